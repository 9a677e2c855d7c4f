"""The kinds of stage that keep their examples."""

from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

import pred_model
from pred_data import Corpus
from pred_signals import PredError, simulate
from pred_train import Stage, cache, presets, train, trainer
from pred_train.building import build

TINY = replace(
    presets.TINY,
    precision="mixed",
    stages=(
        Stage("views", "truth", ("siglip",), batch_size=16, save_steps=2),
        Stage("letters", "letters", (), batch_size=16),
        Stage("decoder", "answers", (), epochs=20, batch_size=16, learning_rate=1e-2, save_steps=22),
        Stage("whole", "answers", ("siglip",), epochs=2, batch_size=16, learning_rate=3e-3),
    ),
)


def weights(folder):
    return load_file(folder / "model.safetensors")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny") / "model"
    train(TINY, folder, workers=0)
    return folder


def test_every_part_learns_and_the_model_answers_in_form(trained):
    before, after = build(TINY)[0].state_dict(), weights(trained)
    assert not [name for name in after if after[name].is_floating_point() and after[name].equal(before[name])]
    assert pred_model.load(trained).ask(simulate("QPSK", 1024), task="mr").text.startswith("<mode>")
    assert sorted(path.name for path in trained.parent.iterdir()) == ["model", "model.logs"]


def test_frozen_encoders_stay_as_they_were(tmp_path):
    train(replace(TINY, stages=(replace(TINY.stages[2], epochs=1),)), tmp_path / "model", workers=0)
    before, after = build(TINY)[0].state_dict(), weights(tmp_path / "model")
    assert all(after[name].equal(before[name]) == name.startswith("encoders.") for name in after)


@pytest.mark.parametrize(("stage", "step"), [("views", 3), ("decoder", 23)])
def test_a_killed_run_resumes_to_the_same_weights_with_any_workers(trained, tmp_path, monkeypatch, stage, step):
    steps = []

    def count_or_die(self, args, state, control, **_):
        steps.append((self.name, state.global_step))
        if steps[-1] == (stage, step) and steps.count(steps[-1]) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(cache, "SHARD", 64)
    monkeypatch.setattr(trainer._Progress, "on_step_end", count_or_die)
    with pytest.raises(KeyboardInterrupt):
        train(TINY, tmp_path / "model", workers=2)
    with pytest.raises(PredError, match="other work"):
        train(replace(TINY, seed=1), tmp_path / "model")
    train(TINY, tmp_path / "model", workers=2)
    assert len(steps) == len(set(steps)) + 1  # only the step that was killed ran twice
    torch.testing.assert_close(weights(tmp_path / "model"), weights(trained))


def test_nothing_is_overwritten(trained):
    with pytest.raises(PredError, match="already holds"):
        train(TINY, trained)


def test_a_task_without_labels_trains_without_letters(tmp_path, capsys):
    stages = tuple(replace(stage, epochs=1) for stage in TINY.stages[1:3])
    train(replace(TINY, corpus=Corpus({"spe": {"train": 8, "test": 0}}), stages=stages), tmp_path / "model", workers=0)
    assert "letters: left out" in capsys.readouterr().err
    assert pred_model.load(tmp_path / "model").tasks == ["spe"]


def test_several_gpus_do_not_split_a_batch(tmp_path):
    arguments = trainer._OneDevice(output_dir=str(tmp_path), per_device_train_batch_size=16, use_cpu=True)
    arguments._n_gpu = 4  # as transformers sets it on such a machine
    assert (arguments.n_gpu, arguments.train_batch_size) == (1, 16)


def test_a_stage_takes_only_its_tasks_from_shared_examples(tmp_path, monkeypatch):
    steps = []
    monkeypatch.setattr(trainer._Progress, "on_step_end", lambda self, *_, **__: steps.append(self.name))
    first = Stage("first", "answers", (), examples="decoder", only=("ssd",), batch_size=8)
    stages = (first, replace(first, name="idle", only=("spe",)), Stage("decoder", "answers", (), batch_size=8))
    train(replace(TINY, stages=stages), tmp_path / "model", workers=0)
    assert [steps.count(stage.name) for stage in stages] == [32 // 8, 0, round(1.15 * 64) // 8]
