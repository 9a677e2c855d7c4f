import numpy as np
import pytest

from pred_data import Request
from pred_data.corpus import seeded
from pred_data.tasks.ajsd import cases, scoring, wording
from pred_data.tasks.ajsd.cases import Case
from pred_data.tasks.ajsd.stated import Stated, stated
from pred_data.tasks.ajsd.task import AntiJamming
from pred_eval.classical.ajsd import answer
from pred_signals import Signal
from pred_signals.dsp import white_noise
from pred_signals.jammers.scenarios import Interferer
from pred_signals.link.actions import Action
from pred_signals.link.radio import Link
from pred_signals.mitigations import MITIGATIONS

TASK = AntiJamming()


def advice(signal, question=None):
    text, confidence = answer(Request(signal, question, "ajsd"), TASK)
    assert 0 <= confidence <= 1
    return TASK.read(text, (), signal.span)[1], text


@pytest.fixture(scope="module")
def examples():
    return [TASK.example(seeded("advice", index), "test") for index in range(120)]


def test_what_a_question_states_is_read_back(examples):
    for example in examples:
        case, given = Case.from_truth(example.truth), stated(example.questions[0].text)
        link = case.link
        assert (given.allowed, given.spare_channel, given.snr_db) == (case.allowed, link.spare_channel, link.snr_db)
        assert (given.place, given.width) == pytest.approx((link.offset_hz / 1e6, link.bandwidth_hz / 1e6), abs=0.006)
    assert stated("Would a notch help?") == Stated()


def test_advice_is_allowed_and_wins_back_most_goodput_on_the_link(examples):
    won = 0
    for example in examples:
        value, _ = advice(example.signal, example.questions[0].text)
        case = Case.from_truth(example.truth)
        assert case.allows(Action(value["action"]))
        assert case.link.spare_channel or value["action"] != "retune"
        won += TASK.score(value, example.truth)
    assert won / sum(scoring.recoverable(example.truth) for example in examples) > 0.72


@pytest.mark.parametrize(
    ("allowed", "spare", "action"),
    [
        (MITIGATIONS, True, "notch"),
        (("none", "retune", "hopping"), True, "retune"),
        (("none", "retune", "hopping"), False, "hopping"),
        (("none",), True, "none"),
    ],
)
def test_the_options_decide_what_is_done_about_a_tone(allowed, spare, action):
    case = Case(Link(spare_channel=spare), (Interferer("tone", 20, -30e3),), allowed)
    value, text = advice(cases.record(seeded(0), case, "QPSK"), wording.context(seeded(0), case))
    assert (value["interference"], value["action"]) == (["tone"], action)
    assert "at -3%, 20 dB above our link." in text


def test_bare_noise_is_barrage_only_if_a_link_should_be_there():
    noise, case = Signal(white_noise(np.random.default_rng(0), 4096), 1e6), Case(Link(spare_channel=True), ())
    assert advice(noise)[0] == {"interference": [], "action": "none", "params": {}}
    assert advice(noise, wording.context(seeded(0), case))[0]["interference"] == ["barrage"]


def test_too_few_samples_are_declined():
    assert advice(Signal(white_noise(np.random.default_rng(0), 256), 1e6)) == (None, "Unable to answer")
