import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pred_data import Corpus, Labelled, import_signals, with_imports
from pred_data.audit import audit
from pred_data.corpus import get_task, seeded
from pred_data.hooks import importers
from pred_data.presets import PRESETS
from pred_signals import PredError, Signal, save, simulate


def labelled(rows):
    """Noise for each (label, recording), numbered in its truth."""
    for number, (label, recording) in enumerate(rows):
        samples = seeded(label, number).normal(size=128).view(complex)
        yield Labelled(Signal(samples, 1e6 + number), "mr", {"modulation": label, "number": number}, str(recording))


def imported(folder, labels=("bpsk", "32PSK", "Gerät"), each=10):
    return import_signals(
        labelled((label, f"{label} {take}") for label in labels for take in range(each)), folder, "own"
    )


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 7)), min_size=1, max_size=25))
def test_nothing_is_lost_no_recording_is_divided_and_every_class_trains(rows):
    with tempfile.TemporaryDirectory() as scratch:
        corpus, given = import_signals(labelled(rows), Path(scratch, "set"), "own"), list(labelled(rows))
        found = {}
        for split in ("train", "test"):
            found[split] = [example.truth["number"] for example in corpus.examples("mr", split)]
            for index, number in enumerate(found[split]):
                signal = corpus.example("mr", split, index).signal
                np.testing.assert_array_equal(signal.samples, given[number].signal.samples)
                assert (signal.sample_rate, corpus.stores[0].recording(split, index)) == (
                    1e6 + number,
                    str(rows[number][1]),
                )
    assert sorted(found["train"] + found["test"]) == list(range(len(rows)))
    assert not {rows[number][1] for number in found["train"]} & {rows[number][1] for number in found["test"]}
    assert {rows[number][0] for number in found["train"]} == {label for label, _ in rows}


def test_each_class_is_tested_in_its_share_and_asked_about_among_the_sets_own(tmp_path):
    corpus = imported(tmp_path)
    assert Counter(each.truth["modulation"] for each in corpus.examples("mr", "test")) == {
        "BPSK": 2,
        "32PSK": 2,
        "Gerät": 2,
    }
    task = corpus.task("mr")
    assert task.labels == ("32PSK", "BPSK", "Gerät")
    for example in [*corpus.examples("mr", "train"), *corpus.examples("mr", "test")]:
        worded, lettered = example.questions
        label = example.truth["modulation"]
        assert set(lettered.choices) <= set(task.labels)
        assert task.read(worded.answer, (), example.signal.span)[1] == label
        assert task.read(lettered.answer, lettered.choices, example.signal.span)[1] == (
            label if label in lettered.choices else None
        )
    assert len({each.truth["modulation"] for each in list(corpus.examples("mr", "train"))[:8]}) > 1


def test_an_import_keeps_its_test_when_the_task_moves_on_and_the_folder_moves(tmp_path, monkeypatch):
    before = [example.questions for example in imported(tmp_path / "old").examples("mr", "test")]
    monkeypatch.setattr(type(get_task("mr")), "version", 99)
    monkeypatch.setattr(type(get_task("mr")), "test_phrasings", ("Well?",))
    moved = Corpus.load(shutil.move(tmp_path / "old", tmp_path / "new"))
    assert [example.questions for example in moved.examples("mr", "test")] == before


def test_a_damaged_example_is_found_when_it_is_read(tmp_path):
    imported(tmp_path)
    with (tmp_path / "mr" / "samples.cf32").open("r+b") as file:
        file.write(b"harm")
    corpus = Corpus.load(tmp_path)
    with pytest.raises(PredError, match=r"samples\.cf32 does not match"):
        [list(corpus.examples("mr", split)) for split in ("train", "test")]


@pytest.mark.parametrize("label", ["", "a<b", "a,b", "unable to answer", "a\0"])
def test_a_name_that_an_answer_could_not_hold_is_refused(tmp_path, label):
    with pytest.raises(PredError, match="cannot name a class"):
        imported(tmp_path / "set", ("BPSK", label))
    assert not list(tmp_path.iterdir())


def test_what_is_left_out_or_untested_is_said(tmp_path, caplog):
    silent = Labelled(Signal(np.zeros(64), 1e6), "mr", {"modulation": "a"}, "silent")
    corpus = import_signals([*labelled([("a", 1), ("a", 2), ("rare", 3)]), silent], tmp_path, "own")
    assert corpus.sizes == {"mr": {"train": 2, "test": 1}}
    assert "1 because every sample is zero" in caplog.text
    assert "test split of mr has no signal of rare" in caplog.text


def test_a_set_stands_in_for_the_simulator_or_mixes_evenly_with_it(tmp_path, run):
    own, other, tiny = imported(tmp_path / "own"), imported(tmp_path / "other", ("x", "y"), 5), PRESETS["tiny"]
    replaced = with_imports(tiny, instead=[own])
    assert (replaced.sizes, replaced.task("mr").labels) == (tiny.sizes | own.sizes, own.task("mr").labels)
    mixing = ("--mix", tmp_path / "own", "--mix", tmp_path / "other")
    run("data", "build", "--preset", "tiny", *mixing, "--out", tmp_path / "mix")
    mixed = Corpus.load(tmp_path / "mix")
    assert set(mixed.task("mr").labels) == {*get_task("mr").labels, "32PSK", "Gerät", "x", "y"}
    signals = [[e.signal.samples.tobytes() for e in each.examples("mr", "train")] for each in (mixed, tiny, own, other)]
    assert sorted(signals[0]) == sorted(signals[1] + signals[2] + signals[3])
    assert [sum(signal in part for signal in signals[0][:32]) for part in signals[1:]] == [16, 12, 4]
    paper = with_imports(PRESETS["paper"], instead=[own])
    assert (
        sum(len(each.questions) for each in paper.examples("mr", "train"))
        == sum(paper.counts("mr", "train").values())
        == 72
    )
    for joining, cause in [([own, own], "twice"), ([mixed], "pred data import")]:
        with pytest.raises(PredError, match=cause):
            with_imports(tiny, beside=joining)
    shutil.rmtree(tmp_path / "other")
    with pytest.raises(PredError, match=r"other.*is missing"):
        Corpus.load(tmp_path / "mix")


@given(st.floats(1e-6, 2e-5), st.floats(0, 3e-5), st.integers(1, 5), st.integers(0, 999))
def test_an_imported_pulse_train_has_one_right_option_and_right_references(width_s, delay_s, count, seed):
    task, signal = get_task("spe"), Signal(np.ones(512), 3.2e6)
    truth = {"pulse_width_s": width_s, "period_s": 2.5e-5, "count": count, "delay_s": delay_s}
    example = task.for_set((), [truth] * 9).example_of(seeded(seed), "test", signal, truth)  # a set of one radar
    assert example.truth == pytest.approx(example.truth | truth | ({} if count > 1 else {"period_s": None}))
    for question in example.questions:
        status, value = task.read(question.answer, question.choices, signal.span)
        assert task.score(value, example.truth) or (status, count) == ("unable", 1)
    choices = task.known_choices(example.questions[-1].choices)
    assert sorted(task.score(task.value_of(choice), example.truth) for choice in choices) == [0, 0, 0, 1]


def test_narrow_ranges_do_not_give_an_imported_pulse_train_away(tmp_path):
    def trains():
        for number in range(1500):
            rng = seeded(number)
            width, period, delay = rng.uniform([10e-6, 17e-6, 1e-6], [16e-6, 23e-6, 10e-6])  # RadChar's
            truth = {"pulse_width_s": width, "period_s": period, "count": int(rng.integers(2, 7)), "delay_s": delay}
            yield Labelled(Signal(rng.normal(size=512), 3.2e6), "spe", truth, str(number))

    corpus, task = import_signals(trains(), tmp_path, "own", test_share=0.8), get_task("spe")
    assert audit(corpus, signals=1)["tasks"]["spe"]["blind"]["mcqa"] < 0.3
    for split in ("train", "test"):
        for example in (corpus.example("spe", split, index) for index in range(100)):
            values = [task.value_of(choice) for choice in example.questions[-1].choices]
            assert sum(task.score(value, example.truth) for value in values) == 1
            assert all(10e-6 <= value.get("pulse_width_s", 13e-6) <= 16e-6 for value in values)


def test_a_tuned_signal_keeps_its_place_in_the_band(tmp_path):
    signal = Signal(simulate("QPSK", 256).samples, 1e5, 433e6, start_s=2.0, offset_hz=3e5)
    corpus = import_signals([Labelled(signal, "ei", {"device": "a"}, "one")], tmp_path, "own")
    stored = corpus.example("ei", "train", 0).signal
    assert (stored.center_frequency, stored.offset_hz, stored.start_s) == (433e6, 3e5, 0)


def test_what_a_killed_import_left_is_cleared_and_a_mount_point_is_refused_at_once(tmp_path, monkeypatch):
    (tmp_path / ".draft-set/set/mr").mkdir(parents=True)
    imported(tmp_path / "set")
    assert [path.name for path in tmp_path.iterdir()] == ["set"]
    monkeypatch.setattr("os.path.ismount", lambda path: True)
    with pytest.raises(PredError, match="mount point"):
        imported(tmp_path / "volume")


@pytest.mark.parametrize("kind", list(importers))
def test_each_importers_small_file_goes_through_train_and_eval(kind, small_set, tmp_path, run):
    data, model = tmp_path / "data", tmp_path / "model"
    run("data", "import", kind, small_set(kind), "--out", data)
    stats = json.loads(run("data", "stats", data, "--json"))
    [(task, size)] = stats["signals"].items()
    run("train", "--preset", "tiny", "--data", data, "--workers", 0, "--out", model)
    assert json.loads((model / "config.json").read_text())["tasks"][task]["labels"] == stats["classes"][task]
    results = json.loads(run("eval", "--model", model, "--data", data, "--out", tmp_path / "results", "--json"))
    figures = results["tasks"][task]
    assert figures["open"]["count"] == figures["mcqa"]["count"] == size["test"] > 0
    records = map(json.loads, (tmp_path / "results" / "answers.jsonl").read_text().splitlines())
    offered = {choice for record in records for each in record["outcomes"] for choice in each["question"]["choices"]}
    assert offered <= set(stats["classes"][task]) or task == "spe"


def test_a_model_knows_the_classes_that_it_was_trained_on(tmp_path, run):
    imported(tmp_path / "own", ("Gerät", "Tür öffner"))
    imported(tmp_path / "other", ("x", "y"), 5)
    run("train", "--preset", "tiny", "--data", tmp_path / "own", "--workers", 0, "--out", tmp_path / "model")
    save(simulate("QPSK", 1024), file := tmp_path / "x.sigmf-meta")
    ask = ("ask", file, "--task", "mr", "--model", tmp_path / "model", "--json")
    assert json.loads(run(*ask, "--choices", "gerät,TÜR ÖFFNER"))[0]["task"] == "mr"

    from pred_model import load

    model = load(tmp_path / "model")
    with pytest.raises(PredError, match="knows Gerät, Tür öffner"):
        model.ask(simulate("QPSK", 1024), task="mr", choices=["BPSK", "QPSK"])
    tokenizer = model.processor.tokenizer
    assert tokenizer.decode(tokenizer.encode("<mode>Tür öffner</mode>")) == "<mode>Tür öffner</mode>"
    results = run(
        "eval", "--model", tmp_path / "model", "--data", tmp_path / "other", "--out", tmp_path / "out", "--json"
    )
    assert json.loads(results)["tasks"]["mr"]["open"]["metrics"]["accuracy"] == 0  # scored, though it knows neither
