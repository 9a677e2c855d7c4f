import json
from dataclasses import replace

import numpy as np
import pytest

from pred_data import Classification, Corpus, Question, corpus, formats
from pred_data.audit import audit, content_marks
from pred_data.corpus import seeded
from pred_signals import PredError, Signal
from pred_signals.dsp import white_noise


class Fair(Classification):
    name, tag, field, question = "toy", "class", "label", "Which?"
    labels = tuple("stuvwxyz")

    def draw(self, rng, split):
        index = int(rng.integers(8))
        return self.signal(rng, index), {"label": self.labels[index]}

    def signal(self, rng, index):
        return Signal(white_noise(rng, 64), 1e6)


class ByRate(Fair):
    def signal(self, rng, index):
        return Signal(white_noise(rng, 64), 1e6 * (1 + index % 2))


class ByLength(Fair):
    def signal(self, rng, index):
        return Signal(white_noise(rng, 64 + index % 2), 1e6)


class Rigged(Fair):
    def choice_question(self, rng, split, label):
        text, choices, right = self.rig(rng, label)
        choices = tuple(map(str, rng.permutation(choices)))
        return Question(text, formats.letter_answer(choices, right), choices)


class ByCompany(Rigged):
    """The distractors are the next three classes."""

    def rig(self, rng, label):
        return "Which?", (2 * self.labels)[self.labels.index(label) :][:4], label


class ByWords(Rigged):
    def rig(self, rng, label):
        return f"Is it {label}?", formats.draw_choices(rng, self.labels, label, "test"), label


class BySpacing(Rigged):
    """The truth's rank is balanced, but the distractors are all made from it."""

    def rig(self, rng, label):
        true, signs = rng.uniform(100, 900), rng.permutation([[1, 1, 1], [1, 1, -1], [1, -1, -1], [-1, -1, -1]])[0]
        signs = rng.permutation(signs)
        values = [true, true * 2.0 ** signs[0], true + signs[1] * rng.uniform(3, 9), true + signs[2] * 50]
        return "Which?", [f"{value:.2f} µs" for value in values], f"{true:.2f} µs"


class ByLetter(Fair):
    def choice_question(self, rng, split, label):
        question = super().choice_question(rng, split, label)
        choices = tuple(sorted(question.choices, key=lambda choice: choice != label))
        return replace(question, answer="<answer>A</answer>", choices=choices) if rng.random() < 0.3 else question


class Overlapping(Fair):
    """Every split is cut from one recording."""

    def signal(self, rng, index):
        return Signal(white_noise(seeded(0), 20_000)[rng.integers(19_000) :][:1000], 1e6)


@pytest.fixture
def report(monkeypatch):
    def run(kind, draws=600):
        monkeypatch.setattr(corpus, "get_task", lambda name: kind())
        return audit(Corpus({"toy": {"train": 1000, "test": 100}}), draws=draws, signals=200)

    return run


def test_a_fair_task_passes(report):
    found = report(Fair)
    assert found["faults"] == []
    assert found["tasks"]["toy"]["blind"]["mcqa"] == pytest.approx(1 / 4, abs=0.05)
    assert found["tasks"]["toy"]["blind"]["open"]["label"] == pytest.approx(1 / 8, abs=0.04)
    assert [(each["read"], each["signals"]) for each in found["tasks"]["toy"]["splits"].values()] == [
        (200, 1000),
        (100, 100),
    ]


@pytest.mark.parametrize(
    ("kind", "least"), [(ByRate, 0.4), (ByLength, 0.4), (ByCompany, 0.95), (ByWords, 0.95), (BySpacing, 0.6)]
)
def test_the_guesser_finds_each_kind_of_leak(report, kind, least):
    found = report(kind)
    assert found["tasks"]["toy"]["blind"]["mcqa"] > least
    assert ["a blind guesser scores" in fault for fault in found["faults"]] == [True]


def test_open_answers_are_guessed_from_the_rate(report):
    assert report(ByRate)["tasks"]["toy"]["blind"]["open"]["label"] == pytest.approx(1 / 4, abs=0.05)


def test_a_favoured_letter_is_found(report):
    assert any("one letter is right in 4" in fault for fault in report(ByLetter)["faults"])


def test_shifted_cuts_of_one_recording_are_overlap(report):
    found = report(Overlapping, draws=20)
    assert found["tasks"]["toy"]["splits"]["test"]["shared"] == 100
    assert "100 signals of toy test share samples with another split" in found["faults"]


def test_silence_and_clipping_are_not_overlap():
    first, second = (
        np.concatenate([white_noise(seeded(seed), 300), np.zeros(300), np.full(300, 9)]) for seed in (0, 1)
    )
    assert not set(content_marks(first)) & set(content_marks(second))


def test_the_command_audits_a_corpus(run, tmp_path):
    Corpus({name: {"train": 30, "test": 10} for name in ("spe", "pr")}).save(tmp_path)
    found = json.loads(run("data", "audit", tmp_path, "--task", "spe", "--draws", 200, "--json"))
    assert (list(found["tasks"]), found["faults"]) == (["spe"], [])
    assert found["tasks"]["spe"]["blind"]["open"]["period_s"] < 0.15
    assert "train: read 30 of 30 signals, 0 shared" in run("data", "audit", tmp_path, "--draws", 20)
    for arguments, cause in [
        ((tmp_path, "--task", "mr"), "--task must be one of spe, pr"),
        (("--draws", 0), "--draws"),
        ((tmp_path / "missing",), "corpus.json"),
    ]:
        with pytest.raises(PredError, match=cause):
            run("data", "audit", *arguments)
