from dataclasses import replace

import numpy as np
import pytest

from pred_data import Request
from pred_data.corpus import get_task, seeded
from pred_data.formats import UNABLE
from pred_eval.classical.fitting import draw, fit
from pred_eval.classical.model import Classical
from pred_eval.classical.regression import fitted
from pred_signals import PredError, Signal, load, simulate
from pred_signals.dsp import white_noise

NOISE = Signal(white_noise(np.random.default_rng(0), 8192), 1e6)


def ask(signal, task, **options):
    return Classical().answer([Request(signal, task=task, **options)])[0]


@pytest.mark.parametrize(("name", "least"), [("pr", 0.75), ("mr", 0.6)])
def test_the_stored_weights_suit_todays_measurements(name, least):
    task, right = get_task(name), []
    for index in range(100):
        example = task.example(seeded("check", index), "test")
        answer = ask(example.signal, name, choices=example.questions[-1].choices)
        right.append(answer.text == example.questions[-1].answer)
    assert np.mean(right) >= least
    assert set(fitted(name).labels) == {*task.labels, UNABLE}


@pytest.mark.parametrize("modulation", ["BPSK", "QPSK", "QAM16", "GFSK", "OFDM"])
def test_a_clean_modulation_is_named(modulation):
    answers = [ask(simulate(modulation, n_samples=4096, snr_db=20, seed=seed), "mr") for seed in range(5)]
    assert sum(answer.text == f"<mode>{modulation}</mode>" and answer.confidence > 0.5 for answer in answers) >= 4


@pytest.mark.parametrize(
    ("file", "rate", "protocol"),
    [
        ("c01.cu8", 2e6, "mode-s"),
        ("c04.cs16", 20e6, "wifi-ag"),
        ("c08.cs16", 20e6, "wifi-n"),
        ("c11.cf32", 10e6, "ble"),
        ("c19.cu8", 250e3, "ism-ook"),
        ("c29.wav", 48e3, None),
        ("c30.sigmf-meta", 640e3, None),
    ],
)
def test_other_peoples_protocols(shared, file, rate, protocol):
    assert ask(load(shared / "captures" / file, sample_rate=rate), "pr").value == protocol


@pytest.mark.parametrize("task", ["mr", "pr"])
@pytest.mark.parametrize("rate", [48e3, 250e3, 1e6, 2.4e6, 20e6])
def test_noise_gets_no_confident_label(task, rate):
    """It may get a doubtful one, since a signal at -20 dB looks the same."""
    assert ask(Signal(NOISE.samples, rate), task).confidence < 0.5


def test_choices_are_answered_by_letter_and_declined_if_none_fits():
    signal = simulate("BPSK", n_samples=4096, snr_db=20, seed=1)
    assert ask(signal, "mr", choices=["qpsk", "bpsk"]).text == "<answer>B</answer>"
    assert ask(signal, "mr", choices=["GFSK", "OFDM"]).text == "<answer>C</answer>"
    assert ask(signal, "mr", classes=["BPSK", "32APSK"], choices=["32APSK", "BPSK"]).value == "BPSK"
    with pytest.raises(PredError, match="not a choice"):
        ask(signal, "mr", choices=["BPSK", "semaphore"])


def test_other_requests_are_declined():
    request = Request(NOISE, "What is this?")
    requests = [request, replace(request, task="weather"), replace(request, signal=None, task="mr")]
    assert [answer.status for answer in Classical().answer(requests)] == ["unable"] * 3


def test_fitting_learns_a_class_that_lies_between_two_others():
    values = np.random.default_rng(0).uniform(0, 3, (600, 1))
    regression = fit(values, ["inner" if 1 < value < 2 else UNABLE for value in values[:, 0]], penalty=0.1)
    inner = [regression.probabilities(np.array([[value]]))["inner"] for value in (0.3, 1.5, 2.7)]
    assert inner == pytest.approx([0, 1, 0], abs=0.15)


def test_draws_repeat():
    (first, labels), (second, again) = draw("mr", 3), draw("mr", 3)
    assert np.array_equal(first, second)
    assert labels == again
