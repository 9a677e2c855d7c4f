"""`pred train --from nano --data DIR`."""

from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner

import pred_model
from pred_data import Corpus, Request
from pred_signals import PredError, save, simulate
from pred_train import adapting, rehearsal
from pred_train.command import train

LINKS = {"Türöffner": ("GFSK", 9_600), "telemetry": ("QPSK", 40_000)}


def recording(name, seed):
    modulation, symbol_rate_hz = LINKS[name]
    return simulate(modulation, 4096, sample_rate=250e3, symbol_rate_hz=symbol_rate_hz, snr_db=20, seed=seed)


@pytest.fixture
def data(tmp_path):
    for name in LINKS:
        (tmp_path / "data" / name).mkdir(parents=True)
        for seed in range(10):
            save(recording(name, seed), tmp_path / "data" / name / f"{seed}.sigmf-meta")
    return tmp_path / "data"


def run(*arguments):
    return CliRunner().invoke(train, list(map(str, arguments)), catch_exceptions=False)


def test_it_learns_new_classes_and_keeps_the_old(data, tmp_path, monkeypatch):
    for name, value in {"REHEARSED": 40, "STRANGERS": 10, "ALL_CLASSES": 160}.items():
        monkeypatch.setattr(rehearsal, name, value)
    result = run("--from", "nano", "--data", data, "--out", tmp_path / "model", "--workers", 0, "--max-steps", 80)
    assert "The classes join the task pr" in result.stderr
    assert "right on 4 of 4 signals" in result.stderr
    model, names = pred_model.load(tmp_path / "model"), list(LINKS) * 5
    answers = model.answer([Request(recording(name, 100 + seed), task="pr") for seed, name in enumerate(names)])
    assert np.mean([answer.value == name for answer, name in zip(answers, names, strict=True)]) >= 0.9
    assert model.ask(simulate("8PSK", 4096, snr_db=20), "What modulation is this?").value == "8PSK"
    assert set(model.task("pr").labels) == {*pred_model.load().task("pr").labels, *LINKS}


@pytest.mark.parametrize(
    ("names", "task"), [(["qpsk", "16-QAM"], "mr"), (["8FSK", "4ASK"], "mr"), (["Mode S", "gate opener"], "pr")]
)
def test_the_classes_names_choose_the_task(tmp_path, names, task):
    for name in names:
        (tmp_path / name).mkdir()
    assert adapting._task_for_new_classes(tmp_path) == task


def test_a_mistyped_model_leaves_nothing_behind(data, tmp_path):
    with pytest.raises(PredError, match="neither an installed model"):
        run("--from", "nanno", "--data", data, "--out", tmp_path / "model")
    assert list(tmp_path.iterdir()) == [data]


def test_a_class_of_long_files_does_not_outweigh_one_of_short_files(data, tmp_path):
    for seed in range(3):
        save(simulate("OOK", 600_000, seed=seed), data / "telemetry" / f"long-{seed}.sigmf-meta")
    own = adapting.own_corpus(data, tmp_path / "model", "pr", None)
    labels = [example.truth["protocol"] for example in own.examples("pr", "train")]
    assert labels.count("telemetry") > 3 * labels.count("Türöffner")
    taught = Counter(labels[index] for index, _ in rehearsal.Rehearsal.of(Corpus({}), {}, own).lessons["pr"])
    assert taught == dict.fromkeys(LINKS, 600)


def test_the_import_is_reused_only_for_the_same_recordings(data, tmp_path):
    first, again = (adapting.own_corpus(data, tmp_path / "model", "pr", None) for _ in range(2))
    assert first.fingerprint == again.fingerprint
    (data / "telemetry").rename(data / "device-1")
    with pytest.raises(PredError, match="holds other recordings"):
        adapting.own_corpus(data, tmp_path / "model", "pr", None)
    with pytest.raises(PredError, match="device-1 is the name of a simulated device"):
        adapting.own_corpus(data, tmp_path / "other", "ei", None)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "model.corpus"]
