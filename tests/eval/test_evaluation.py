"""Runs: their figures, resuming, and the models that need no server."""

import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from pred_data import Answer, Corpus, Request, benchmark, load_model
from pred_data.benchmark import Section, build_benchmark
from pred_data.corpus import get_task
from pred_data.formats import UNABLE
from pred_eval import ablate_views, compare, evaluate, evaluation, report, scoring
from pred_eval.exams.signals import TaskExam
from pred_eval.hooks import metrics
from pred_eval.models import guessers
from pred_eval.table import table
from pred_signals import PredError, simulate

pytestmark = pytest.mark.usefixtures("no_charts")

CORPUS = Corpus({"mr": {"train": 0, "test": 60}, "ssd": {"train": 0, "test": 20}})
FORMAT_1 = Path(__file__).with_name("format-1")  # written by the first release


def corpus_of(**sizes):
    return Corpus({task: {"train": 0, "test": size} for task, size in sizes.items()})


def outcomes_in(folder):
    return [
        each for line in (folder / "answers.jsonl").read_text().splitlines() for each in json.loads(line)["outcomes"]
    ]


class Replay:
    """Gives the reference answers at 0 dB and above, and nonsense below."""

    def __init__(self):
        examples = [example for task in CORPUS.sizes for example in CORPUS.examples(task, "test")]
        self.known = {example.signal.samples.tobytes(): example for example in examples}
        self.asked = []

    def answer(self, requests):
        self.asked += requests
        return [self.one(request) for request in requests]

    def one(self, request):
        example = self.known[request.signal.samples.tobytes()]
        reference = next(each.answer for each in example.questions if each.choices == request.choices)
        text = reference if example.truth["snr_db"] >= 0 and "iq" in (request.views or ["iq"]) else "hmm"
        status, value = get_task(request.task).read(text, request.choices, request.signal.span)
        return Answer(text, value, request.task, status, float(status == "answered"), request.signal.span)


@pytest.fixture
def model(monkeypatch):
    replay = Replay()
    monkeypatch.setattr(evaluation, "load_model", lambda name: replay)
    return replay


def test_accuracy_by_task_format_and_snr(model, tmp_path):
    results = evaluate("replay", CORPUS, tmp_path)
    assert results == json.loads((tmp_path / "results.json").read_text())
    for task, size in CORPUS.sizes.items():
        weak = sum(example.truth["snr_db"] < 0 for example in CORPUS.examples(task, "test"))
        interval = stats.binomtest(size["test"] - weak, size["test"]).proportion_ci(method="wilson")
        for figures in (results["tasks"][task]["open"], results["tasks"][task]["mcqa"]):
            assert figures["unparsed"] == weak > 0
            assert figures["metrics"]["accuracy"] == pytest.approx(1 - weak / size["test"])
            assert figures["intervals"]["accuracy"] == pytest.approx(tuple(interval))
            assert all(band["metrics"]["accuracy"] == (band["from_db"] >= 0) for band in figures["by_snr"])
    assert all(one.signal is other.signal for one, other in zip(model.asked[::2], model.asked[1::2], strict=True))
    assert model.asked[0].classes == get_task("mr").labels
    assert outcomes_in(tmp_path)[1]["prompt"] == get_task("mr").prompt(model.asked[1].question, model.asked[1].choices)


def test_the_references_score_full_marks(tmp_path, predictions):
    sizes = {task: {"train": 0, "test": 5, "unable": 8} for task in ("spe", "mr", "pr", "ei")}
    corpus = Corpus(sizes | corpus_of(ssd=5, ajsd=5).sizes)
    results = evaluate(predictions(tmp_path / "right.jsonl", corpus), corpus, tmp_path / "run")
    advice = results["tasks"].pop("ajsd")["open"]["metrics"]
    assert advice.pop("goodput-won-back") > 0.9  # its best action is picked with hindsight
    assert advice.pop("cider-d") == pytest.approx(10)
    assert list(advice.values()) == pytest.approx([1] * 5, abs=1e-3)
    figures = [
        each
        for split in (results["tasks"], results["extra_splits"]["unable"])
        for task in split.values()
        for each in task.values()
    ]
    assert [each["metrics"]["accuracy"] for each in figures] == [1] * 18
    assert results["scores"]["test"]["average"]["value"] == pytest.approx(1, abs=1e-3)


def test_declining_is_right_only_where_the_reference_declines(tmp_path, predictions):
    corpus = Corpus({"mr": {"train": 0, "test": 4, "unable": 20}})
    results = evaluate(predictions(tmp_path / "p.jsonl", corpus, lambda *_: UNABLE), corpus, tmp_path / "run")
    due = sum(example.truth["modulation"] is None for example in corpus.examples("mr", "unable"))
    figures = results["extra_splits"]["unable"]["mr"]["open"]
    assert figures["metrics"]["accuracy"] == due / 20 > 0 == results["scores"]["test"]["mr"]["value"]
    assert figures["declining"] == {"due": due, "declined": due, "needless": 20 - due}


def test_numbers_are_scored_by_tolerance_and_error(tmp_path, predictions):
    corpus = corpus_of(spe=24)

    def late(example, question):
        width, delay = (1e6 * example.truth[key] for key in ("pulse_width_s", "delay_s"))
        return f"width {width + 0.5:.4f} us" if "width" in question.answer else f"delay {delay + 3:.4f} us"

    results = evaluate(predictions(tmp_path / "p.jsonl", corpus, late), corpus, tmp_path / "run")
    errors = results["tasks"]["spe"]["open"]["errors"]
    assert [errors["pulse_width_s"][key] for key in ("right", "median")] == pytest.approx([1, 0.5e-6], rel=1e-3)
    assert [errors["delay_s"][key] for key in ("right", "mean")] == pytest.approx([0, 3e-6], rel=1e-3)
    assert (errors["count"]["stated"], errors["count"]["median"]) == (0, None)
    assert re.search(r"delay, µs .* 3\.000 \| 3\.000 \|", (tmp_path / "run/results.md").read_text("utf-8"))


def test_random_scores_chance_whatever_the_order(tmp_path):
    corpus = corpus_of(mr=300)
    figures = evaluate("random", corpus, tmp_path)["tasks"]["mr"]
    for name, chance in {"mcqa": 1 / 4, "open": 1 / len(get_task("mr").labels)}.items():
        assert stats.binomtest(round(300 * figures[name]["metrics"]["accuracy"]), 300, chance).pvalue > 0.01
    letters = Counter(each["text"] for each in outcomes_in(tmp_path) if each["question"]["choices"])
    assert len(letters) == 4 and stats.chisquare(list(letters.values())).pvalue > 0.01
    last = TaskExam(corpus, "mr", "test").items(299)[-1].request
    assert load_model("random").answer([last])[0].text == outcomes_in(tmp_path)[-1]["text"]


def test_blind_learns_from_the_words_and_never_from_the_samples(monkeypatch):
    monkeypatch.setattr(guessers.Blind, "draws", 200)
    free, taken = (
        f"Our link takes 31% of the sampled band. {each} channel is free. What now?" for each in ("A spare", "No other")
    )
    requests = [
        Request(simulate(kind, 4096, seed=0), words, "ajsd") for kind in ("QPSK", "noise") for words in (free, taken)
    ]
    actions = [answer.value["action"] for answer in load_model("blind").answer(requests)]
    assert actions[:2] == actions[2:]
    assert actions[0] == "retune" != actions[1]


def test_a_killed_run_resumes(model, tmp_path):
    whole = evaluate("replay", CORPUS, tmp_path)
    journal = tmp_path / "answers.jsonl"
    written = journal.read_bytes()
    journal.write_bytes(written[:-20])
    model.asked = []
    assert evaluate("replay", CORPUS, tmp_path) == whole
    assert (len(model.asked), journal.read_bytes()) == (2, written)
    assert evaluate("replay", CORPUS, tmp_path, limit=3)["tasks"]["mr"]["open"]["count"] == 3


def test_runs_are_not_mixed_and_other_folders_are_left_alone(model, tmp_path):
    evaluate("replay", CORPUS, tmp_path / "run", limit=1)
    for name, corpus, folder, views, cause in [
        ("other", CORPUS, "run", None, "its model"),
        ("replay", Corpus(CORPUS.sizes, 1), "run", None, "its seed"),
        ("replay", CORPUS, "run", ["iq"], "its views"),
        ("replay", CORPUS, "", None, "other than a run"),
    ]:
        with pytest.raises(PredError, match=f"{cause}; choose another folder"):
            evaluate(name, corpus, tmp_path / folder, views=views)
    model.fingerprint = "retrained"
    with pytest.raises(PredError, match="its fingerprint"):
        evaluate("replay", CORPUS, tmp_path / "run")


def test_a_sample_is_even_over_snr_and_formats(tmp_path):
    bench = build_benchmark(tmp_path / "bench", [Section("ssd", 24, 12, range(-10, 20, 10))], workers=1)
    evaluate("random", bench, tmp_path / "run", sample=6)
    strata = Counter(
        (bool(each["question"]["choices"]), each["truth"]["snr_db"] // 10) for each in outcomes_in(tmp_path / "run")
    )
    assert list(strata.values()) == [2] * 6
    with pytest.raises(PredError, match="its corpus and benchmark"):
        evaluate("random", Corpus(bench.sizes, 0, bench.pairs, bench.stores, 2), tmp_path / "run")


def test_a_missing_benchmark_is_built_once(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(benchmark, "build_benchmark", lambda out: build_benchmark(out, [Section("ssd", 4, 0)], 1))
    for out in ("first", "second"):
        assert json.loads(command("--model", "random", "--data", "bench", "--out", out, "--json"))["benchmark"] == 1


def test_a_run_is_scored_again_without_its_model(model, tmp_path, monkeypatch):
    first = evaluate("replay", CORPUS, tmp_path / "first", limit=10)
    monkeypatch.setattr(evaluation, "load_model", load_model)
    again = f"predictions:{tmp_path / 'first'}"
    assert evaluate(again, CORPUS, tmp_path / "second", limit=10)["tasks"] == first["tasks"]
    wider = evaluate(again, CORPUS, tmp_path / "second", limit=11)["tasks"]["mr"]["open"]
    assert wider["failed"] == 1 and wider["unparsed"] == first["tasks"]["mr"]["open"]["unparsed"]
    with pytest.raises(PredError, match="another question"):
        evaluate(again, Corpus(CORPUS.sizes, 1), tmp_path / "third", limit=10)


@pytest.mark.parametrize(
    "line",
    [
        "[]",
        '{"id": 1, "text": ""}',
        '{"id": "b"}',
        '{"id": "b", "text": "", "confidence": 80}',
        '{"id": "a", "text": ""}',
        "a,b",
    ],
)
def test_a_bad_prediction_is_named_by_its_line(line, tmp_path):
    (tmp_path / "p.jsonl").write_text('\ufeff{"id": "a", "text": "é"}\r\n\r\n' + line, "utf-8")
    with pytest.raises(PredError, match="line 3"):
        load_model(f"predictions:{tmp_path / 'p.jsonl'}")


def test_the_fifteen_combinations_of_views(model, tmp_path):
    comparison = ablate_views("replay", CORPUS, tmp_path, ["mr"], limit=6)
    scores = {row["run"]: row["value"] for row in comparison["scores"] if row["measure"] == "mr"}
    whole = scores.pop("whole-input")
    assert len(scores) == 15 and whole > 0
    assert all(value == whole * ("iq" in name.split("+")) for name, value in scores.items())
    with pytest.raises(PredError, match="'eye' is not a view"):
        evaluate("replay", CORPUS, tmp_path / "eye", views=["eye"])


def test_results_of_format_1_open_compare_and_resume(model, tmp_path, command):
    old = json.loads((FORMAT_1 / "results.json").read_text())
    for name in ("one", "two"):
        shutil.copytree(FORMAT_1, tmp_path / name)
    run = report(tmp_path / "one")
    assert len(run.figures) == 4 and "mr, open" in table(old)
    for (_, task, name), figures in run.figures.items():
        assert figures["metrics"] == pytest.approx(old["tasks"][task][name]["metrics"])
    assert all(each.expected == each.truth["modulation"] for each in run.outcomes["test", "mr", "mcqa"])
    assert all((tmp_path / "one" / path.name).read_bytes() == path.read_bytes() for path in FORMAT_1.iterdir())
    assert "paired difference from one" in command("compare", tmp_path / "one", tmp_path / "two")

    stamp = tmp_path / "two" / "run.json"
    stamp.write_text(json.dumps(json.loads(stamp.read_text()) | {"versions": CORPUS.versions}))
    assert evaluate("constant", CORPUS, tmp_path / "two", ["mr"], limit=4)["tasks"]["mr"]["open"]["count"] == 4
    assert len(model.asked) == 2
    stamp.write_text('{"format": 3}')
    with pytest.raises(PredError, match="upgrade"):
        compare([tmp_path / "one", tmp_path / "two"])


def test_a_metric_that_is_not_defined_is_null_and_a_model_may_be_a_path(model, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "metrics", {name: lambda outcomes: float("nan") for name in metrics})
    results = evaluate(tmp_path / "model", CORPUS, tmp_path, ["mr"], limit=2)
    assert "NaN" not in (tmp_path / "results.json").read_text()
    assert results["tasks"]["mr"]["open"]["metrics"]["accuracy"] is None is results["scores"]["test"]["mr"]["value"]
    assert ["model", "-", "-"] in map(str.split, table(results).splitlines())


def test_an_array_of_other_peoples_signals_is_a_test_set(tmp_path):
    kinds = ["BPSK", "GFSK", "QAM16", "16APSK"] * 3
    frames = np.array([simulate("QPSK", 256, seed=seed).samples for seed in range(12)])
    np.savez(tmp_path / "set.npz", iq=np.stack([frames.real, frames.imag], 1), label=kinds, snr_db=[0, 10] * 6)
    for _ in range(2):
        figures = evaluate("random", tmp_path / "set.npz", tmp_path / "run")["tasks"]["mr"]["open"]
    assert [(band["mean_db"], band["count"]) for band in figures["by_snr"]] == [(0, 6), (10, 6)]
    assert Counter(each["expected"] for each in outcomes_in(tmp_path / "run")) == Counter(2 * kinds)
    np.savez(tmp_path / "bad.npz", iq=np.ones((2, 2, 64)), label=np.array([{}, {}]))
    with pytest.raises(PredError, match=r"bad\.npz is not a set"):
        evaluate("random", tmp_path / "bad.npz", tmp_path / "bad")


PLUGIN = """
import numpy as np
from pred_data import Classification
from pred_signals import Signal, hookimpl

class Side(Classification):
    name = tag = field = "side"
    labels, views, focused, question = ("upper", "lower"), ("fft",), False, "Which side is the tone on?"
    metrics = ("uppers", "accuracy")

    def draw(self, rng, split):
        sign = rng.choice([-1, 1])
        return Signal(np.exp(1j * sign * np.arange(256)), 1e3), {"side": self.labels[int(sign < 0)]}

@hookimpl
def register_tasks():
    return {"side": Side}

@hookimpl
def register_metrics():
    return {"uppers": lambda outcomes: sum(each.truth["side"] == "upper" for each in outcomes)}
"""


def test_a_plugins_task_is_evaluated_and_reported_without_torch(tmp_path, pred):
    site = tmp_path / "site"
    (site / "side-1.dist-info").mkdir(parents=True)
    (site / "side-1.dist-info/METADATA").write_text("Name: side\nVersion: 1\n")
    (site / "side-1.dist-info/entry_points.txt").write_text("[pred]\nside = side\n")
    (site / "side.py").write_text(PLUGIN)
    for name in ("torch", "transformers"):
        (site / f"{name}.py").write_text("raise SystemExit('imported')")
    manifest = {"format": 1, "sizes": {"side": {"train": 0, "test": 12}}, "seed": 0, "versions": {"side": 1}}
    (tmp_path / "corpus.json").write_text(json.dumps(manifest))
    arguments = ("eval", "--model", "random", "--data", tmp_path, "--out", tmp_path / "run", "--json")
    results = json.loads(pred(*arguments, env=os.environ | {"PYTHONPATH": str(site)}).stdout)
    uppers = sum(each["expected"] == "upper" for each in outcomes_in(tmp_path / "run")[::2])
    assert results["tasks"]["side"]["open"]["metrics"]["uppers"] == uppers > 0
    page = (tmp_path / "run/report.html").read_text()
    assert "side uppers" in page and "<th>upper</th>" in page and "data:image/png" in page
    assert report(tmp_path / "run").figures["test", "side", "open"]["count"] == 12  # here the plugin is not installed
