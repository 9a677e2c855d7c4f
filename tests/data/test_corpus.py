import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pred_data import Corpus
from pred_data.presets import PRESETS
from pred_signals import PredError


def test_build_and_stats(tmp_path, run, refusal):
    run("data", "build", "--preset", "tiny", "--task", "mr", "--seed", 3, "--out", tmp_path)
    assert json.loads(run("data", "stats", tmp_path, "--json"))["signals"] == {"mr": {"train": 32, "test": 8}}
    assert Corpus.load(tmp_path).seed == 3
    assert "already" in refusal("data", "build", "--preset", "tiny", "--out", tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"versions": {"mr": 0, "ssd": 0}}, "version 0 of the task mr"),
        ({"format": 99}, "format 99"),
        ({"sizes": 1}, "damaged"),
        ({"sizes": {"mr": {"train": -1, "test": 8}}}, "whole number"),
        ({"sizes": {"mr": {"train": 1}}}, "whole number"),
    ],
)
def test_a_mismatch_is_reported(tmp_path, change, cause):
    PRESETS["tiny"].save(tmp_path)
    path = tmp_path / "corpus.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(PredError, match=cause):
        Corpus.load(tmp_path)


def test_the_paper_preset_has_the_papers_counts_and_figures(tmp_path, run):
    run("data", "build", "--preset", "paper", "--out", tmp_path)
    counts = json.loads(run("data", "stats", tmp_path, "--json", "--figures", tmp_path))["counts"]
    total = sum(map(Counter, counts.values()), Counter())
    assert (total.total(), round(100 * total["mcqa"] / total.total(), 1)) == (1_332_759, 9.7)
    stated = {"spe": (239, 30), "mr": (176, 22), "pr": (234, 29), "ei": (143, 18)}  # section 3.2, in thousands
    assert {task: (counts[task]["open"] / 1000, counts[task]["mcqa"] / 1000) for task in stated} == stated
    assert (sum(counts["ssd"].values()), counts["ajsd"]["mcqa"]) == (198_000, 0)
    assert all(
        len(Image.open(tmp_path / name).getcolors(1 << 20)) > 20 for name in ("composition.png", "hierarchy.png")
    )


@pytest.mark.parametrize("task", PRESETS["paper"].sizes)
def test_every_task_gives_the_questions_that_the_paper_preset_counts(task):
    paper = PRESETS["paper"]
    asked = [question for index in range(30) for question in paper.example(task, "train", index).questions]
    for name, count in paper.counts(task, "train").items():
        found = sum(bool(question.choices) == (name == "mcqa") for question in asked)
        assert found == 30 * count // paper.sizes[task]["train"]


@given(st.integers(1, 6), st.data())
def test_a_corpus_has_exactly_the_pairs_that_it_states(size, data):
    counts = {"open": data.draw(st.integers(0, 3 * size)), "mcqa": data.draw(st.integers(0, size))}
    corpus = Corpus({"mr": {"train": 0, "test": size}}, pairs={"mr": {"test": counts}})
    asked = [bool(question.choices) for example in corpus.examples("mr", "test") for question in example.questions]
    assert {"open": asked.count(False), "mcqa": asked.count(True)} == counts


def test_more_questions_than_a_task_has_are_refused():
    corpus = Corpus({"mr": {"train": 1, "test": 0}}, pairs={"mr": {"train": {"open": 9, "mcqa": 0}}})
    with pytest.raises(PredError, match="needs 9 open"):
        corpus.example("mr", "train", 0)
