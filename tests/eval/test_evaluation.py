import json
from collections import defaultdict

import pytest

from pred_data import Answer, Corpus, Outcome
from pred_data.corpus import get_task
from pred_eval import evaluate, evaluation, scoring
from pred_eval.metrics import calibration_error
from pred_eval.table import table
from pred_signals import PredError

CORPUS = Corpus({"mr": {"train": 0, "test": 60}, "ssd": {"train": 0, "test": 20}})


class Replay:
    """Gives the reference answers at 0 dB and above, and nonsense below."""

    def __init__(self):
        examples = [
            CORPUS.example(task, "test", index) for task, size in CORPUS.sizes.items() for index in range(size["test"])
        ]
        self.known = {example.signal.samples.tobytes(): example for example in examples}
        self.asked = 0

    def answer(self, requests):
        self.asked += len(requests)
        return [self.one(request) for request in requests]

    def one(self, request):
        example = self.known[request.signal.samples.tobytes()]
        reference = next(each.answer for each in example.questions if each.choices == request.choices)
        text = reference if example.truth["snr_db"] >= 0 else "hmm"
        status, value = get_task(request.task).read(text, request.choices, request.signal.span)
        return Answer(text, value, request.task, status, 1.0, request.signal.span)


@pytest.fixture
def model(monkeypatch):
    replay = Replay()
    monkeypatch.setattr(evaluation, "load_model", lambda name: replay)
    return replay


def test_accuracy_by_task_format_and_snr(model, tmp_path):
    results = evaluate("replay", CORPUS, tmp_path)
    assert results == json.loads((tmp_path / "results.json").read_text())
    for task, size in CORPUS.sizes.items():
        weak = sum(CORPUS.example(task, "test", index).truth["snr_db"] < 0 for index in range(size["test"]))
        for figures in (results["tasks"][task]["open"], results["tasks"][task]["mcqa"]):
            assert figures["unparsed"] == weak > 0
            assert figures["metrics"]["accuracy"] == pytest.approx(1 - weak / size["test"])
            assert all(band["metrics"]["accuracy"] == (band["from_db"] >= 0) for band in figures["by_snr"])


def test_a_killed_run_resumes(model, tmp_path):
    whole = evaluate("replay", CORPUS, tmp_path)
    journal = tmp_path / "answers.jsonl"
    written = journal.read_bytes()
    journal.write_bytes(written[:-20])
    model.asked = 0
    assert evaluate("replay", CORPUS, tmp_path) == whole
    assert (model.asked, journal.read_bytes()) == (2, written)


def test_runs_are_not_mixed_and_other_folders_are_left_alone(model, tmp_path):
    evaluate("replay", CORPUS, tmp_path / "run", limit=1)
    for name, corpus, folder in [
        ("other", CORPUS, "run"),
        ("replay", Corpus(CORPUS.sizes, 1), "run"),
        ("replay", CORPUS, ""),
    ]:
        with pytest.raises(PredError, match="another folder"):
            evaluate(name, corpus, tmp_path / folder)


def test_calibration_error_by_hand():
    pairs = [(0.95, 1), (0.95, 0), (0.25, 0), (0.25, 0)]  # gaps of 0.45 and 0.25, on half of the answers each
    outcomes = [Outcome(None, {}, "", "x", "answered", confidence, score) for confidence, score in pairs]
    assert calibration_error(outcomes) == pytest.approx(0.35)


def test_a_metric_that_is_not_defined_is_null_and_a_model_may_be_a_path(model, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "metrics", defaultdict(lambda: lambda outcomes: float("nan")))
    results = evaluate(tmp_path / "model", CORPUS, tmp_path, ["mr"], limit=1)
    assert json.loads((tmp_path / "results.json").read_text())["tasks"]["mr"]["open"]["metrics"]["accuracy"] is None
    assert table(results).endswith(" -")
