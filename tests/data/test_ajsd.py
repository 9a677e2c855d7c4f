import json
from dataclasses import replace

import numpy as np
import pytest

from pred_data import Outcome
from pred_data.corpus import seeded
from pred_data.tasks.ajsd import cases, table
from pred_data.tasks.ajsd.cases import Case
from pred_data.tasks.ajsd.scoring import goodput_won_back
from pred_data.tasks.ajsd.task import AntiJamming
from pred_signals import Span
from pred_signals.dsp import power
from pred_signals.jammers import JAMMERS
from pred_signals.jammers.scenarios import Interferer
from pred_signals.link.actions import Action
from pred_signals.link.radio import Link
from pred_signals.mitigations import MITIGATIONS
from pred_signals.waveforms import MODULATIONS

TASK = AntiJamming()
SPAN = Span(0, 4.096e-3, 0, 1e6)
CLEAN, TONE = Case(Link(), ()), Case(Link(), (Interferer("tone", 20, 50e3),))


@pytest.fixture(scope="module")
def examples():
    return [TASK.example(seeded("test", index), "test") for index in range(400)]


def outcome(text, truth):
    status, value = TASK.read(text, (), SPAN)
    return Outcome(None, truth, text, value, status, 1.0, TASK.score(value, truth))


def judged(text, case):
    return outcome(text, case.to_truth() | {"seed": 0})


def test_the_table_is_what_the_link_gives_today():
    assert len(table.stored()) == table.ROWS["train"].stop
    assert table.is_current(table.stored(), range(0, len(table.stored()), 140)), (
        "run `python -m pred_data.tasks.ajsd.table`, and raise the task's version"
    )


def test_a_changed_filter_makes_the_table_stale(monkeypatch):
    from pred_signals.mitigations import receiver

    monkeypatch.setattr(receiver, "notch", replace(receiver.notch, function=lambda samples: samples))
    assert not table.is_current(table.stored(), range(30))


@pytest.mark.parametrize(("spoilt", "measured"), [(False, [2, 3]), (True, [0, 1, 2, 3])])
def test_the_table_resumes_unless_the_link_has_changed(tmp_path, monkeypatch, spoilt, measured):
    right, asked, measure = table.measure(range(4)), [], table.measure
    np.savez(tmp_path / "table.unfinished.npz", delivered=~right[:2] if spoilt else right[:2])
    monkeypatch.setattr(table, "measure", lambda rows: asked.append(list(rows)) or measure(rows))
    table.compute(tmp_path / "table.npz", 4)
    assert (table.stored(tmp_path / "table.npz") == right).all()
    assert asked[-1] == measured
    assert [path.name for path in tmp_path.iterdir()] == ["table.npz"]


def test_an_example_is_a_function_of_its_generator(examples):
    again = TASK.example(seeded("test", 7), "test")
    assert (again.signal.samples == examples[7].signal.samples).all()
    assert (again.truth, again.questions) == (examples[7].truth, examples[7].questions)


def test_a_change_to_the_examples_raises_the_version(examples):
    """If this fails, raise the task's version, and then put the new pair here."""
    shapes = [np.abs(each.signal.samples[:100]).mean() / np.abs(each.signal.samples).mean() for each in examples]
    words = sum(len(question.text + question.answer) for each in examples for question in each.questions)
    assert (TASK.version, float(np.sum(shapes, dtype=float)) + words) == (1, pytest.approx(707227.95, abs=0.02))


def test_examples_cover_every_jammer_action_and_wanted_signal(examples):
    truths = [example.truth for example in examples]
    assert json.loads(json.dumps(truths)) == truths
    assert {name for truth in truths for name in truth["interference"]} == set(JAMMERS)
    assert {step for truth in truths for step in truth["action"].split("+")} == set(MITIGATIONS)
    assert {truth["modulation"] for truth in truths} == {*MODULATIONS, None} - {"CW"}


def test_every_reference_parses_to_its_truth_and_is_allowed(examples):
    for example in examples:
        truth = example.truth
        value = {key: truth[key] for key in ("interference", "action", "params")}
        assert [TASK.read(each.answer, (), SPAN) for each in example.questions] == [("answered", value)] * 3
        assert Case.from_truth(truth).allows(Action(truth["action"]))
        assert truth["link"]["spare_channel"] or truth["action"] != "retune"


def test_the_question_states_what_the_recording_cannot_show(examples):
    for example, text in ((each, question.text) for each in examples for question in each.questions):
        link = example.truth["link"]
        assert f"centred at {round(link['offset_hz'] / 1e4):+d}%" in text
        assert f" {link['snr_db']} dB" in text
        assert ("No spare" in text or "No other" in text) != link["spare_channel"]
        assert ("notch" in text) == ("notch" in example.truth["allowed"])


@pytest.mark.parametrize("modulation", [name for name in MODULATIONS if name != "CW"])
def test_the_wanted_signal_lies_in_the_links_band(modulation):
    signal = cases.record(seeded(modulation), Case(Link(1e6, 8, 200e3, 40), ()), modulation)
    spectrum = power(np.fft.fft(signal.samples))
    assert spectrum[np.abs(np.fft.fftfreq(4096) - 0.2) < 0.085].sum() > 0.85 * spectrum.sum()


def test_references_win_back_nearly_all_on_fresh_seeds(examples):
    assert goodput_won_back([outcome(each.questions[0].answer, each.truth) for each in examples[:150]]) > 0.95


def test_the_score_is_what_the_link_wins_back():
    assert judged("Use a notch.", TONE).score == pytest.approx(0.98)
    assert judged("Use a notch at +5%.", TONE).score == judged("Use a notch at 50 kHz.", TONE).score > 0.9
    assert judged("Use a notch at -30%.", TONE).score == 0
    assert judged("Use a notch.", CLEAN).score == pytest.approx(-0.02)
    assert judged("Retune.", CLEAN).score == pytest.approx(-0.35)


@pytest.mark.parametrize("text", ["Hm.", "Do not retune.", "Use rate 8/9 coding.", "Use a notch at 433 MHz."])
def test_unparsed_or_impossible_advice_is_doing_nothing(text):
    assert judged(text, CLEAN).score == 0


def test_barred_advice_is_doing_nothing():
    assert judged("Use a notch.", replace(TONE, allowed=("none", "hopping"))).score == 0


def test_the_headline_is_a_ratio_of_sums():
    outcomes = [judged("Use a notch.", TONE), judged("Hm.", TONE), judged("Retune.", CLEAN)]
    assert goodput_won_back(outcomes) == pytest.approx((0.98 + 0 - 0.35) / (0.98 + 0.98 + 0))
