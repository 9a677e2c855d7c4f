import json
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from PIL import Image

from pred_data import Corpus
from pred_data.corpus import get_task
from pred_data.exporting import export
from pred_data.exporting.export import LAYOUTS, Export
from pred_signals import PredError, focus, render

CORPUS = Corpus({"mr": {"train": 9, "test": 3}, "spe": {"train": 5, "test": 0}})
SIZE = 48


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(export, "PART", 4)


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def seen(task, example):
    """What the model is shown."""
    signal = focus(example.signal)[0] if task == "mr" else example.signal
    return [render(signal, view, SIZE) for view in get_task(task).views]


def test_llava_has_a_conversation_for_each_pair_and_the_models_pictures(tmp_path):
    assert Export(CORPUS, tmp_path, "llava", SIZE).run(1)
    pairs = [
        (task, e, question) for task in CORPUS.sizes for e in CORPUS.examples(task, "train") for question in e.questions
    ]
    records = json.loads((tmp_path / "train.json").read_text())
    assert len({record["id"] for record in records}) == 28
    for record, (task, example, question) in zip(records, pairs, strict=True):
        human, gpt = record["conversations"]
        assert (human["from"], gpt) == ("human", {"from": "gpt", "value": question.answer})
        assert human["value"].count("<image>") == len(record["image"])
        assert all(words in human["value"] for words in (question.text, *question.choices))
        np.testing.assert_array_equal([Image.open(tmp_path / name) for name in record["image"]], seen(task, example))
    assert len(json.loads((tmp_path / "test.json").read_text())) == 6


def test_datasets_loads_the_parquet(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    Export(CORPUS, tmp_path / "out", "parquet", SIZE).run(1)
    loaded = datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")
    assert loaded.num_rows == {"train": 14, "test": 3}
    for row in loaded["train"]:
        example = CORPUS.example(row["task"], "train", int(row["id"].rpartition("-")[2]))
        np.testing.assert_array_equal(np.array(row["i"]) + 1j * np.array(row["q"]), example.signal.samples)
        np.testing.assert_array_equal(row["images"], seen(row["task"], example))
        assert [each["answer"] for each in row["questions"]] == [each.answer for each in example.questions]
        assert (json.loads(row["truth"]), row["sample_rate"]) == (example.truth, example.signal.sample_rate)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_workers_and_shards_give_the_same_bytes_and_the_size_is_foreseen(tmp_path, layout):
    job = Export(CORPUS, tmp_path / "one", layout, SIZE)
    foreseen = job.estimate()
    job.run(1)
    whole = contents(tmp_path / "one")
    assert foreseen == pytest.approx(sum(len(data or b"") for data in whole.values()), rel=0.1)
    assert job.estimate() == 0
    Export(CORPUS, tmp_path / "two", layout, SIZE).run(2)
    ends = [Export(CORPUS, tmp_path / "shared", layout, SIZE, shard=(index, 3)).run(1) for index in (2, 0, 1)]
    assert ends == [False, False, True]
    assert contents(tmp_path / "two") == contents(tmp_path / "shared") == whole


def test_a_killed_export_leaves_no_worker_and_resumes(tmp_path, pred, monkeypatch):
    monkeypatch.undo()
    corpus, out = Corpus({"mr": {"train": 4, "test": 200}}), tmp_path / "out"
    corpus.save(tmp_path / "corpus")
    arguments = ["data", "export", tmp_path / "corpus", "--out", out, "--size", "16", "--workers", "2"]
    command = [sys.executable, "-c", "from pred_signals.cli import main; main()", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(out.glob("images/test/.draft-*/*/*.png")):
            time.sleep(0.002)
        workers = psutil.Process(process.pid).children()
        process.kill()
        assert process.communicate(timeout=30)[1].startswith("204 signals to write: about")  # the workers hold the pipe
    assert len(workers) >= 2
    assert not (out / "test.json").exists()
    assert pred(*arguments).stderr.startswith("200 signals to write")
    Export(corpus, tmp_path / "unbroken", size=16).run(1)
    assert contents(out) == contents(tmp_path / "unbroken")


def test_other_folders_and_other_exports_are_left_alone(tmp_path):
    Export(CORPUS, tmp_path / "out", size=SIZE, tasks=["spe"]).run(1)
    for corpus, folder, size in [(CORPUS, "", SIZE), (CORPUS, "out", 32), (Corpus(CORPUS.sizes, 1), "out", SIZE)]:
        with pytest.raises(PredError, match="another folder"):
            Export(corpus, tmp_path / folder, size=size, tasks=["spe"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--shard", "2/2"], "from 0 to N-1"), (["--split", "dev"], "no split 'dev'"), (["--size", "48"], "needs about")],
)
def test_bad_options_and_a_full_disk_are_refused_before_anything_is_written(tmp_path, monkeypatch, run, options, cause):
    CORPUS.save(tmp_path)
    monkeypatch.setattr(Export, "free_space", lambda self: 1000)
    with pytest.raises(PredError, match=cause):
        run("data", "export", tmp_path, "--out", tmp_path / "out", *options)
    assert not (tmp_path / "out").exists()
