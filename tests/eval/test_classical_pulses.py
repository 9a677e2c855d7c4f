import json

import numpy as np
import pytest

from pred_data import Request
from pred_data.corpus import get_task, seeded
from pred_eval.classical.model import Classical
from pred_signals import Signal, load

RATE = 10e6
TRUTH = {"pulse_width_s": 12e-6, "period_s": 55e-6, "count": 5, "delay_s": 30e-6}


def radar(count=5, start_s=0.0):
    samples = np.random.default_rng(0).normal(size=(4096, 2)) @ [1, 1j]
    samples[300 + 550 * np.arange(count)[:, None] + np.arange(120)] += 6 * np.exp(0.004j * np.arange(120) ** 2)
    return Signal(samples, RATE, start_s=start_s)


def ask(signal, task, question=None, choices=()):
    return Classical().answer([Request(signal, question, task, choices)])[0]


def strong(name, split, count):
    examples = (get_task(name).example(seeded("test", name, split, index), split) for index in range(count))
    return [example for example in examples if example.truth["snr_db"] >= 5]


@pytest.mark.parametrize(
    ("question", "keys"),
    [
        ("How long does each pulse last?", ["pulse_width_s"]),
        ("What is the PRI?", ["period_s"]),
        ("How many pulses are there?", ["count"]),
        ("How long until the first pulse arrives?", ["delay_s"]),
        ("Give me the width and period.", list(TRUTH)),
        (None, list(TRUTH)),
    ],
)
def test_spe_states_what_was_asked(question, keys):
    answer = ask(radar(), "spe", question)
    assert answer.value == pytest.approx({key: TRUTH[key] for key in keys}, abs=3e-7)
    assert answer.confidence > 0.9


def test_the_delay_runs_from_the_recordings_start():
    signal = radar(start_s=1e-3)
    assert ask(signal, "spe", "Delay?").value == pytest.approx({"delay_s": 1.03e-3}, abs=3e-7)
    choices = ["delay 30.0 µs (7.32%)", "delay 1030.0 µs (7.32%)"]
    assert ask(signal, "spe", choices=choices).value == pytest.approx({"delay_s": 1.03e-3})


def test_spe_declines_what_is_not_there():
    assert ask(radar(), "spe", choices=["count 3", "count 5"]).value == {"count": 5}
    assert ask(radar(), "spe", choices=["count 3", "count 8"]).status == "unable"
    assert ask(radar(1), "spe", "Period?").status == "unable"
    assert ask(radar(1), "spe").value["period_s"] is None
    assert ask(radar(0), "spe").confidence < 0.3


def test_ssd_gives_the_kind_and_the_times():
    answer = ask(radar(), "ssd")
    assert answer.value == {
        "kind": "radar",
        "start_s": pytest.approx(30e-6, abs=2e-6),
        "duration_s": pytest.approx(232e-6, abs=4e-6),
    }
    assert ask(radar(0), "ssd").value["kind"] == "noise"
    assert ask(radar(), "ssd", choices=["noise", "communication"]).status == "unable"


@pytest.mark.parametrize(
    ("name", "split", "least"), [("spe", "test", 0.97), ("spe", "unable", 0.75), ("ssd", "test", 0.85)]
)
def test_strong_examples_are_answered(name, split, least):
    task, right = get_task(name), []
    for example in strong(name, split, 60):
        for question in (example.questions[0], example.questions[-1]):
            answer = ask(example.signal, name, question.text, question.choices)
            status, reference = task.read(question.answer, question.choices, example.signal.span)
            right.append(answer.status == status and (status == "unable" or task.agrees(answer.value, reference)))
    assert np.mean(right) >= least


def test_recorded_communication_is_seldom_anything_else(shared):
    index = [each for each in json.loads((shared / "captures" / "index.json").read_text()) if each["protocol"]]
    signals = (load(shared / "captures" / each["file"], sample_rate=each["sample_rate"]) for each in index)
    kinds = [ask(signal, "ssd").value["kind"] for signal in signals]
    assert kinds.count("communication") >= 0.9 * len(kinds)
