import json
import shutil
from collections import Counter
from dataclasses import replace

import pytest

from pred_data import Answer, Corpus, benchmark
from pred_data.benchmark import SECTIONS, VERSION, Section, build_benchmark
from pred_data.corpus import get_task
from pred_data.presets import PRESETS
from pred_data.stats import statistics
from pred_eval import evaluate, evaluation
from pred_eval.table import table
from pred_signals import PredError

SMALL = (
    Section("mr", 0, 24, range(-20, 20, 10), "modulation"),
    Section("ssd", 9, 4, range(-10, 20, 10), "kind"),
    Section("spe", 8, 2),
    Section("ajsd", 2, 0),
)


def build(folder, sections=SMALL, workers=1):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(benchmark, "EXTRA_ITEMS", 4)
        return build_benchmark(folder, sections, workers)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    build(path := tmp_path_factory.mktemp("bench"))
    return path


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_sections_are_the_papers_table_1():
    counts = {each.task: (each.open, each.mcqa) for each in SECTIONS if each.split == "test"}
    recognition = {"mr": (0, 500), "pr": (0, 500), "ei": (0, 458)}
    assert counts == {"spe": (2250, 750), "ssd": (1700, 300), **recognition, "ajsd": (2000, 0)}
    assert sum(map(sum, counts.values())) == 8458


def test_a_change_to_a_task_raises_the_benchmarks_version():
    """If this fails, raise `VERSION`, put the new numbers here, and run the baselines again."""
    versions = {each.task: get_task(each.task).version for each in SECTIONS}
    assert (VERSION, versions) == (1, {"ssd": 1, "spe": 1, "mr": 1, "pr": 1, "ei": 1, "ajsd": 1})


def test_extra_splits_stand_apart_from_the_counts(folder):
    corpus = Corpus.load(folder)
    stats = statistics(corpus)
    assert stats["counts"] == {each.task: {"open": each.open, "mcqa": each.mcqa} for each in SMALL}
    assert (stats["total"], set(stats["splits"])) == (49, {"test", "short", "unable"})
    for task, split, _ in corpus.select():
        asked = Counter(
            "mcqa" if each.choices else "open" for e in corpus.examples(task, split) for each in e.questions
        )
        assert asked == Counter(stats["splits"][split][task])
    assert {len(example.signal) for example in corpus.examples("mr", "short")} == {128}


def test_snr_and_classes_are_even(folder):
    truths = [example.truth for example in Corpus.load(folder).examples("mr", "test")]
    assert Counter(truth["snr_db"] // 10 for truth in truths) == {-2: 6, -1: 6, 0: 6, 1: 6}
    assert sorted(Counter(truth["modulation"] for truth in truths).values()) == [2] * 9 + [3] * 2


def test_no_letter_and_no_habit_of_declining_pays(folder):
    corpus = Corpus.load(folder)
    letters = Counter(example.questions[0].answer for example in corpus.examples("mr", "test"))
    assert letters == {f"<answer>{letter}</answer>": 6 for letter in "ABCD"}
    for task in ("mr", "spe"):
        asked = [example.questions[0] for example in corpus.examples(task, "unable")]
        kinds = Counter((bool(each.choices), "Unable" in each.answer or ">E<" in each.answer) for each in asked)
        assert list(kinds.values()) == [2] * 4


def test_no_corpus_has_its_signals(folder):
    stored = {example.signal.samples.tobytes() for example in Corpus.load(folder).examples("mr", "test")}
    drawn = [PRESETS["nano"].example("mr", split, index) for split in ("train", "test") for index in range(50)]
    assert len(stored) == 24
    assert not stored & {example.signal.samples.tobytes() for example in drawn}


def test_one_and_two_workers_give_the_same_bytes(folder, tmp_path):
    build(tmp_path, workers=2)
    assert contents(tmp_path) == contents(folder)


@pytest.mark.parametrize("name", ["samples.cf32", "signals.jsonl", "questions.jsonl", "test.npy", "unable.npy"])
@pytest.mark.parametrize(
    ("harm", "cause"), [("flip", "fingerprint"), ("cut", "short|fingerprint"), ("lose", "missing")]
)
def test_any_change_is_found_on_load(folder, tmp_path, name, harm, cause):
    path = shutil.copytree(folder, tmp_path / "copy") / "mr" / name
    data = path.read_bytes()
    path.unlink()
    if harm != "lose":
        path.write_bytes(data[:-9] + (bytes([data[-9] ^ 1]) + data[-8:] if harm == "flip" else b""))
    with pytest.raises(PredError, match=cause):
        Corpus.load(tmp_path / "copy")


def test_an_edited_manifest_is_found(folder, tmp_path):
    path = shutil.copytree(folder, tmp_path / "copy") / "corpus.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"benchmark": 2}))
    with pytest.raises(PredError, match="fingerprint"):
        Corpus.load(path.parent)


def test_a_range_that_the_task_does_not_give_is_refused(tmp_path):
    with pytest.raises(PredError, match="range of SNR"):
        build(tmp_path / "bench", [replace(SMALL[0], snr_db=range(0, 20, 10))])
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten(folder):
    with pytest.raises(PredError, match="already"):
        build(folder)


class Replay:
    """Gives the reference answer, as `change` leaves it."""

    def __init__(self, corpus, change=lambda example: example.questions[0].answer):
        examples = (example for task, split, _ in corpus.select() for example in corpus.examples(task, split))
        self.texts = {example.signal.samples.tobytes(): change(example) for example in examples}

    def answer(self, requests):
        return [self.one(request, self.texts[request.signal.samples.tobytes()]) for request in requests]

    def one(self, request, text):
        status, value = get_task(request.task).read(text, request.choices, request.signal.span)
        return Answer(text, value, request.task, status, 1.0, request.signal.span)


def test_it_opens_and_is_scored_after_the_generators_have_moved_on(folder, tmp_path, monkeypatch):
    for section in SMALL:
        monkeypatch.setattr(type(get_task(section.task)), "version", 99)
        monkeypatch.setattr(type(get_task(section.task)), "example", None)
    corpus = Corpus.load(folder)
    monkeypatch.setattr(evaluation, "load_model", lambda name: Replay(corpus))
    results = evaluate("replay", corpus, tmp_path)
    assert (results["benchmark"], results["corpus"]) == (VERSION, corpus.fingerprint)
    assert 99 not in statistics(corpus)["versions"].values()
    assert "goodput-won-back" in results["tasks"].pop("ajsd")["open"]["metrics"]
    assert {split: set(tasks) for split, tasks in results["extra_splits"].items()} == {
        "short": {"mr"},
        "unable": {"mr", "spe"},
    }
    for split, tasks in {"test": results["tasks"], **results["extra_splits"]}.items():
        for task, formats in tasks.items():
            assert {name: each["count"] for name, each in formats.items()} == +Counter(corpus.counts(task, split))
            assert all(each["metrics"]["accuracy"] == 1 for each in formats.values())
    assert "Extra split unable" in table(results)


def test_a_right_answer_to_another_question_scores_nothing(folder, tmp_path, monkeypatch):
    corpus = Corpus.load(folder)
    model = Replay(corpus, lambda example: f"<pulses>count {example.truth.get('count')}</pulses>")
    monkeypatch.setattr(evaluation, "load_model", lambda name: model)
    results = evaluate("counter", corpus, tmp_path, ["spe"], splits=["test"])
    asked = sum("count" in example.questions[0].answer for example in corpus.examples("spe", "test"))
    assert results["tasks"]["spe"]["open"]["metrics"]["accuracy"] == asked / 8 < 1
