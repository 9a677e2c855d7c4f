from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from pred_data import formats
from pred_data.corpus import get_task, seeded
from pred_data.tasks import pr
from pred_data.tasks.trains import QUANTITIES, Trains
from pred_signals import PredError, Span
from pred_signals.dsp import runs

NAMES = ["spe", "pr", "ei"]
SPAN = Span(1.0, 2.0, 0.0, 1e6)
SPE = get_task("spe")


@cache
def some(name, split):
    return [get_task(name).example(seeded(name, split, index), split) for index in range(400)]


def declines(name, example, question):
    return get_task(name).read(question.answer, question.choices, example.signal.span)[0] == "unable"


@pytest.mark.parametrize("split", ["train", "test", "unable"])
@pytest.mark.parametrize("name", NAMES)
def test_the_reference_is_right_and_every_other_option_is_wrong(name, split):
    task = get_task(name)
    for example in some(name, split):
        assert sum(not question.choices for question in example.questions) >= 3
        assert split == "train" or len(example.questions[-1].choices) == 4
        assert {key for key, value in example.truth.items() if isinstance(value, str)} <= {"kind", "protocol", "device"}
        for question in example.questions:
            assert not set("{}|") & set(question.text)
            assert task.known_choices(question.choices) == question.choices
            status, value = task.read(question.answer, question.choices, example.signal.span)
            assert status != "unparsed"
            assert task.score(value, example.truth) == (status == "answered")
            right = sum(task.score(task.value_of(choice), example.truth) for choice in question.choices)
            assert right == (status == "answered" and bool(question.choices))


@pytest.mark.parametrize("name", NAMES)
def test_declining_is_right_for_three_reasons_but_never_in_the_main_test(name):
    def reasons(split):
        for example in some(name, split):
            if declines(name, example, example.questions[0]):
                yield "does not apply" if example.truth["kind"] == "noise" else "outside the catalogue"
            elif declines(name, example, example.questions[-1]):
                yield "not among the options"

    assert len(set(reasons("train"))) == len(set(reasons("unable"))) == 3
    assert not set(reasons("test"))


@pytest.mark.parametrize("name", NAMES)
def test_training_never_sees_the_tests_phrasings(name):
    trained, tested = ({q.text for each in some(name, split) for q in each.questions} for split in ("train", "test"))
    assert len(trained) > 500
    assert len(tested) > 5
    assert trained & tested <= {get_task(name).question}


@pytest.mark.parametrize(("name", "low", "high", "rates"), [("spe", -20, 20, 2), ("pr", -20, 18, 9), ("ei", 10, 30, 4)])
def test_the_benchmarks_levels_and_rates(name, low, high, rates):
    assert {each.truth["snr_db"] for each in some(name, "test")} == set(range(low, high + 1, 2))
    assert len({each.signal.sample_rate for each in some(name, "test")}) == rates


def test_trains_keep_to_the_benchmarks_ranges():
    for example in some("spe", "test"):
        width, period, delay = (example.truth[key] * 1e6 for key in ("pulse_width_s", "period_s", "delay_s"))
        assert (len(example.signal), example.signal.sample_rate) in [(4096, 10e6), (4096, 12e6)]
        assert 2 <= round(width, 6) <= 30 and 10 <= round(period, 6) <= 100 and 1 <= round(delay, 6) <= 50
        assert width <= 0.7 * period + 1e-9
        assert delay + (example.truth["count"] - 1) * period + width <= example.signal.duration_s * 1e6 + 1e-9
    assert {each.truth["count"] for each in some("spe", "test")} == set(range(2, 9))


def test_a_threshold_measures_strong_trains_as_their_truth_says():
    scores = []
    for example in (each for each in some("spe", "test") if each.truth["snr_db"] >= 14):
        level = ndimage.uniform_filter1d(np.abs(example.signal.samples), 9)
        starts, stops = runs(level > (level.max() + np.quantile(level, 0.1)) / 2).T / example.signal.sample_rate
        times = {"pulse_width_s": np.median(stops - starts), "period_s": np.ptp(starts) / max(1, len(starts) - 1)}
        scores.append(SPE.score(times | {"count": len(starts), "delay_s": starts[0]}, example.truth))
    assert len(scores) > 50
    assert np.mean(scores) > 0.85


def test_each_quantity_comes_first_as_often_and_all_four_come_last():
    asked = [[SPE.parse(question.answer) for question in each.questions[:5]] for each in some("spe", "test")]
    assert all([len(value) for value in values] == [1, 1, 1, 1, 4] for values in asked)
    assert list(Counter(next(iter(values[0])) for values in asked).values()) == pytest.approx([100] * 4, abs=30)


@given(st.sampled_from(QUANTITIES), st.sampled_from([10e6, 12e6]), st.integers(0, 10**9))
def test_options_are_apart_and_each_could_be_the_truth(quantity, rate, seed):
    trains, rng = Trains.usual(rate), seeded(seed)
    options = trains.options(rng, quantity)
    assert np.diff(sorted(options)).min() >= (1 if quantity == "count" else round(3e-6 * rate))
    assert [trains.draw(rng, **{quantity: option})[quantity] for option in options] == options


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("width 2.50%", {"pulse_width_s": 0.05}),
        ("delay 25%", {"delay_s": 1.5}),
        (" Period 12.5 µs ", {"period_s": 12.5e-6}),
        ("delay 3us", {"delay_s": 3e-6}),
        ("count 4", {"count": 4}),
        (
            "width 1%, period none, count 1, delay 5 μs",
            {"pulse_width_s": 0.02, "period_s": None, "count": 1, "delay_s": 5e-6},
        ),
        *((said, None) for said in ("", "12.5", "width 12.5", "width 3 ms", "width -1%", "width 101%", "count 2.5")),
        *((said, None) for said in ("count 0", "period none", "count 2, count 3", "width 1%, count 3", "count 2,")),
        ("width 1%, width 2 us, count 1, delay 5%", None),
    ],
)
def test_pulses_are_read_strictly_and_in_seconds(said, value):
    expected = ("answered", pytest.approx(value)) if value else ("unparsed", None)
    assert SPE.read(formats.tagged("pulses", said), (), SPAN) == expected


def test_times_are_right_within_a_microsecond_and_counts_exactly():
    truth = {"pulse_width_s": 5e-6, "period_s": 40e-6, "count": 4, "delay_s": 7e-6}
    assert [SPE.score({"period_s": period / 1e6}, truth) for period in (38.9, 39, 41, 41.1)] == [0, 1, 1, 0]
    assert [SPE.score(value, truth) for value in (truth, truth | {"count": 5}, {}, None)] == [1, 0, 0, 0]
    assert SPE.addresses(truth, {"count": 4})
    assert not SPE.addresses({"count": 4}, {"period_s": 40e-6})


def test_a_users_options_for_spe_are_checked():
    assert SPE.known_choices(["Width 5us (1%)", " width 9 µs (2%)"]) == ("width 5 µs (1%)", "width 9 µs (2%)")
    for choices in (["5us", "9us"], ["width 5us", "width 9us"], ["count 2", "Count 2"]):
        with pytest.raises(PredError):
            SPE.known_choices(choices)


def test_protocols_are_balanced_and_their_windows_hold_them():
    _, members, weights = pr._line_ups()
    assert weights @ members == pytest.approx(0.25, abs=1e-4)
    least_s = {"vor": 2 / 30, "ais": 256 / 9600, "pocsag": 32 / 512, "lora": 2**12 / 125e3}  # from their standards
    for example in some("pr", "test"):
        assert len(example.signal) <= 16_384
        assert example.signal.duration_s >= 0.95 * least_s.get(example.truth["protocol"], 0.5e-3)
    assert {each.truth["protocol"] for each in some("pr", "test")} == set(get_task("pr").labels)


def test_devices_are_long_tailed_in_training_and_tested_in_new_conditions():
    train, test = ([each.truth for each in some("ei", split)] for split in ("train", "test"))
    heard, tested = (Counter(truth["device"] for truth in truths) for truths in (train, test))
    assert heard["device-0"] > 6 * heard["device-15"] > 0
    assert list(tested.values()) == pytest.approx([25] * 16, abs=15)
    for condition in ("day", "channel", "receiver"):
        assert max(truth[condition] for truth in train) < min(truth[condition] for truth in test)


@pytest.mark.parametrize(
    ("name", "version", "digest"), [("spe", 1, 378954.35), ("pr", 1, 217744.14), ("ei", 1, 222288.74)]
)
def test_a_change_to_the_examples_raises_the_version(name, version, digest):
    """If this fails, raise the task's version and the benchmark's, and then put the new pair here."""
    examples = some(name, "train") + some(name, "test")
    shapes = [np.abs(each.signal.samples[:100]).mean() / np.abs(each.signal.samples).mean() for each in examples]
    words = sum(len(q.text + q.answer + "".join(q.choices)) for each in examples for q in each.questions)
    assert (get_task(name).version, np.sum(shapes, dtype=float) + words) == (version, pytest.approx(digest, abs=0.02))
