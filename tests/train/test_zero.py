"""Real DeepSpeed ZeRO-3 on two CPU ranks. The oracle is a single process that takes both ranks' rows at once."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import pred_model
from pred_signals import simulate
from pred_train import overriding, train
from pred_train.building import build
from pred_train.presets import TINY

SCRIPT = Path(__file__).with_name("zero_runs.py")
RUNS = runpy.run_path(str(SCRIPT))
ON_CPU = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}


def weights(folder):
    return load_file(folder / "model.safetensors")


def logged(folder, stage, tag="train/loss"):
    return [each.value for each in EventAccumulator(f"{folder}.logs/{stage}").Reload().Scalars(tag)]


def alone(preset, folder, **options):
    train(overriding.with_stages(preset, batch_size=8, accumulation=1, checkpointing=False), folder, **options)
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zero")
    network, tokenizer = build(TINY)
    for part in (network.decoder, tokenizer):
        part.save_pretrained(folder / "decoder")
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    result = subprocess.run([*launcher, SCRIPT, folder], capture_output=True, text=True, env=ON_CPU, timeout=900)
    assert "SIGKILL" in result.stderr, result.stderr
    return folder


def test_four_stages_on_two_ranks_have_the_losses_and_weights_of_one_process(runs):
    single = alone(RUNS["PRESET"], runs / "single")
    for stage in RUNS["PRESET"].stages:
        assert len(logged(single, stage.name)) == stage.max_steps
        for tag in ("train/loss", "train/grad_norm"):
            assert logged(runs / "whole", stage.name, tag) == pytest.approx(logged(single, stage.name, tag), rel=1e-3)
    ours, theirs = (pred_model.load(each).network.state_dict() for each in (runs / "whole", single))
    for name in ours.keys() - {name for name in ours if name.endswith("k_proj.bias")}:  # its gradient is just rounding
        torch.testing.assert_close(ours[name], theirs[name], atol=1e-3, rtol=0)
    assert logged(runs / "whole", "signals", "eval/single_loss")


def test_weights_were_sharded_and_freed_and_one_rank_had_only_text(runs):
    first, second = (json.loads((runs / f"rank{rank}.json").read_text()) for rank in range(2))
    pairs = list(zip(first["batches"], second["batches"], strict=True))
    assert any((ours[0] == 0) != (theirs[0] == 0) for ours, theirs in pairs)
    assert {ours[1] for ours, _ in pairs} == {0}
    assert first["alive"] == second["alive"] == 0


def test_the_first_stage_changes_only_the_projector(runs):
    before, after = build(RUNS["align"](runs))[0].state_dict(), weights(runs / "align")
    assert all(after[name].equal(before[name]) != name.startswith("projectors.") for name in after)


def test_lora_merges_into_a_standalone_model_with_its_projector(runs):
    before, after = weights(runs / "align"), weights(runs / "lora")
    changed = {name for name in after if not after[name].equal(before[name])}
    adapted = {name for name in after if name.startswith("decoder.") and name.endswith("_proj.weight")}
    assert changed == adapted | {
        name for name in before if name.startswith(("projectors.", "view_embedding.", "boundary"))
    }
    single = weights(alone(RUNS["LORA"], runs / "single-lora", start=runs / "align"))
    torch.testing.assert_close(after, single, atol=1e-3, rtol=0)


def test_a_lora_checkpoint_holds_the_projector_and_resumes_to_the_same_weights(runs):
    assert logged(runs / "resumed", "signals") == logged(runs / "lora", "signals")[2:]
    torch.testing.assert_close(weights(runs / "resumed"), weights(runs / "lora"), atol=0, rtol=0)


def test_bfloat16_follows_float32_and_answers(runs):
    assert logged(runs / "half", "signals") == pytest.approx(logged(runs / "lora", "signals"), rel=0.02)
    assert pred_model.load(runs / "half").ask(simulate("QPSK", 1024), task="mr").task == "mr"


def test_a_run_that_was_killed_mid_stage_resumes_to_the_same_weights(runs, pred):
    assert (runs / "killed.partial/multi/checkpoint-2").is_dir()
    config = SCRIPT.with_name("zero.toml")
    said = pred("train", "--preset", "tiny", "--config", config, "--nproc", 2, "--out", runs / "killed", env=ON_CPU)
    assert "single: steps" not in said.stderr
    assert "| 2/4 " in said.stderr.partition("multi: steps")[2].splitlines()[0]
    torch.testing.assert_close(weights(runs / "killed"), weights(runs / "whole"), atol=0, rtol=0)
