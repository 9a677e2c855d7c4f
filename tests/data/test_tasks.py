import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pred_data import Corpus, formats
from pred_data.corpus import get_task, seeded
from pred_data.presets import PRESETS
from pred_data.routing import route_example
from pred_signals import PredError, Span

CORPUS = PRESETS["tiny"]
SPAN = Span(1.0, 2.0, 0.0, 1e6)


@pytest.mark.parametrize("task", ["ssd", "spe", "mr", "pr", "ei"])
@settings(max_examples=12)
@given(st.integers(0, 10**9), st.data())
def test_an_example_is_a_pure_function(task, index, data):
    split = data.draw(st.sampled_from(["train", "test", *get_task(task).extra_splits]))
    first, other, again = (CORPUS.with_tasks([task]).example(task, split, each) for each in (index, index + 1, index))
    assert (first.truth, first.questions) == (again.truth, again.questions)
    assert np.array_equal(first.signal.samples, again.signal.samples)
    assert not np.array_equal(first.signal.samples, other.signal.samples)
    assert json.loads(json.dumps(first.truth)) == first.truth


@given(st.sampled_from(list(CORPUS.sizes)), st.sampled_from(["train", "test"]), st.integers(0, 10**9))
def test_reference_answers_are_right(name, split, index):
    task, example = get_task(name), CORPUS.example(name, split, index)
    for question in example.questions:
        status, value = task.read(question.answer, question.choices, example.signal.span)
        if status == "answered":
            assert task.score(value, example.truth) == 1
        else:
            assert status == "unable"
            assert not any(task.score(task.value_of(choice), example.truth) for choice in question.choices)


def test_segments_keep_to_the_benchmarks_ranges():
    drawn = [CORPUS.example("ssd", "test", index) for index in range(200)]
    assert {(len(each.signal), each.signal.sample_rate) for each in drawn} == {(4096, 20e6)}
    assert {each.truth["snr_db"] // 2 for each in drawn} == set(range(-5, 10))
    assert list(Counter(each.truth["kind"] for each in drawn).values()) == pytest.approx([50] * 4, abs=20)
    shares = [each.truth["duration_s"] * 20e6 / 4096 for each in drawn if each.truth["kind"] != "noise"]
    assert 0.1 <= min(shares) < 0.15 and 0.85 < max(shares) <= 0.9 + 1 / 4096


@pytest.mark.parametrize(("split", "length"), [("test", 1024), ("short", 128)])
def test_modulations_keep_to_the_benchmarks_ranges(split, length):
    drawn = [CORPUS.example("mr", split, index) for index in range(200)]
    radioml = {"BPSK", "QPSK", "8PSK", "PAM4", "QAM16", "QAM64", "GFSK", "CPFSK", "WBFM", "AM-DSB", "AM-SSB"}
    assert {(len(each.signal), each.signal.sample_rate) for each in drawn} == {(length, 1e6)}
    assert {each.truth["snr_db"] for each in drawn} == set(range(-20, 20, 2))
    assert {each.truth["modulation"] for each in drawn} == radioml
    assert {choice for each in drawn for choice in each.questions[-1].choices} == radioml


@pytest.mark.parametrize("name", CORPUS.sizes)
def test_training_never_sees_the_tests_phrasings(name):
    task, rng = get_task(name), seeded(0)
    trained, tested = ({task.phrase(rng, split) for _ in range(1000)} for split in ("train", "test"))
    assert len(trained) > 500
    assert len(tested) > 3
    assert trained & tested <= {task.question}


def test_splits_and_seeds_share_no_signal():
    corpora = [(CORPUS, "train"), (CORPUS, "test"), (Corpus(CORPUS.sizes, seed=1), "train")]
    signals = [corpus.example("mr", split, index).signal for corpus, split in corpora for index in range(40)]
    assert len({signal.samples.tobytes() for signal in signals}) == len(signals)


@pytest.mark.parametrize("name", CORPUS.sizes)
def test_test_questions_have_five_options_and_balanced_letters(name):
    task, rng = get_task(name), seeded(0)
    questions = [task.choice_question(rng, "test", task.labels[0]) for _ in range(2000)]
    assert all("\nE. Unable to answer\n" in task.prompt(each.text, each.choices) for each in questions)
    letters = Counter(formats.untagged("answer", each.answer) for each in questions)
    assert [letters[letter] for letter in "ABCD"] == pytest.approx([500] * 4, abs=70)


@pytest.mark.parametrize(
    ("text", "choices", "expected"),
    [
        ("<mode>QPSK</mode>", (), ("answered", "QPSK")),
        ("It is <mode> qam16 </mode>.", (), ("answered", "QAM16")),
        ("<mode>Unable to answer</mode>", (), ("unable", None)),
        ("QPSK", (), ("unparsed", None)),
        ("<mode>QPSK or BPSK</mode>", (), ("unparsed", None)),
        ("<mode>QPSK</mode><mode>BPSK</mode>", (), ("unparsed", None)),
        ("<answer>B</answer>", ("BPSK", "OOK"), ("answered", "OOK")),
        ("<answer>C</answer>", ("BPSK", "OOK"), ("unable", None)),
        ("<answer>D</answer>", ("BPSK", "OOK"), ("unparsed", None)),
        ("<answer></answer>", ("BPSK", "OOK"), ("unparsed", None)),
    ],
)
def test_the_parser_never_guesses(text, choices, expected):
    assert get_task("mr").read(text, choices, SPAN) == expected


def test_a_segment_gets_seconds_and_needs_enough_overlap():
    task = get_task("ssd")
    _, value = task.read("<segment>radar from 25% to 75%</segment>", (), SPAN)
    assert value == {"kind": "radar", "start_s": 1.5, "duration_s": 1.0}
    assert task.score(value, {"kind": "radar", "start_s": 1.6, "duration_s": 1.0}) == 1  # 0.9 of 1.1
    assert task.score(value, {"kind": "radar", "start_s": 1.62, "duration_s": 1.0}) == 0  # 0.88 of 1.12
    assert task.score(value, {"kind": "both", "start_s": 1.5, "duration_s": 1.0}) == 0
    assert task.parse("<segment>radar from 75% to 25%</segment>") is None


def test_choices_are_checked():
    assert get_task("mr").known_choices([" bpsk", "Am-Dsb"]) == ("BPSK", "AM-DSB")
    for choices in (["BPSK", "FSK9"], ["BPSK", "bpsk"]):
        with pytest.raises(PredError):
            get_task("mr").known_choices(choices)


def test_every_template_expands_fully():
    rng, tasks = seeded(0), [get_task(name) for name in CORPUS.sizes]
    prompts, answers = zip(*(route_example(rng, tasks) for _ in range(3000)), strict=True)
    assert not set("{}|") & set("".join(prompts))
    assert set(answers) == {"mr", "ssd", formats.UNABLE}
