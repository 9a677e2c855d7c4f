"""Run a preset's stages on the transformers `Trainer`."""

import json
import shutil
import sys
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_model, save_model
from torch.utils.data import Sampler
from tqdm import tqdm
from transformers import ProgressCallback, Trainer, TrainerCallback, TrainingArguments, set_seed
from transformers.trainer_pt_utils import LengthGroupedSampler
from transformers.utils import logging

from pred_model.checkpoint import processor_of, save_checkpoint
from pred_signals import PredError
from pred_signals.atomic import atomic, check_free

from .building import build
from .cache import Cache
from .hooks import stages
from .objective import Objective
from .recipe import Preset

SAVE_STEPS = 1_000


def train(preset: Preset, out: str | PathLike[str], workers: int | None = None) -> None:
    """Train a new model into the folder `out`. Work is kept in `<out>.partial`, and the same call resumes it."""
    out = Path(out).resolve()
    check_free(out)
    if untrained := [task for task, size in preset.corpus.sizes.items() if not size["train"]]:
        raise PredError(f"the corpus has no training signals for {', '.join(untrained)}; it can only be evaluated on")
    logging.disable_progress_bar()
    network, tokenizer = build(preset)
    processor = processor_of(network, tokenizer)
    work = _claim(out.with_name(f"{out.name}.partial"), preset)
    for stage in preset.stages:
        weights = work / f"{stage.name}.safetensors"
        if not weights.exists():
            objective = stages[stage.kind](preset, stage, network.requires_grad_(), processor)
            owner = next(each for each in preset.stages if each.name == (stage.examples or stage.name))
            source = objective if owner is stage else stages[owner.kind](preset, owner, network, processor)
            if not source.keys():  # as with letters, where no task has labels
                print(f"{stage.name}: left out, since the corpus has no examples for it", file=sys.stderr)
                continue
            _run(objective, source, work, torch.get_num_threads() if workers is None else workers)
            with atomic(weights) as draft:
                save_model(network.cpu(), str(draft))
            shutil.rmtree(work / stage.name)
        load_model(network, weights)
    save_checkpoint(network, tokenizer, out)
    shutil.rmtree(work)


def _claim(work: Path, preset: Preset) -> Path:
    """A work folder serves one recipe."""
    recipe = json.dumps({**asdict(preset), "corpus": preset.corpus.description, "versions": preset.corpus.versions})
    path = work / "recipe.json"
    if work.exists() and not (path.is_file() and path.read_text() == recipe):
        raise PredError(f"{work} holds other work than this recipe's; remove it, or choose another folder")
    if not work.exists():
        with atomic(work) as draft:
            draft.mkdir()
            (draft / path.name).write_text(recipe)
    return work


def _run(objective: Objective, source: Objective, work: Path, workers: int) -> None:
    """Train on the examples that `source` makes."""
    stage, keys, folder = objective.stage, source.keys(), work / objective.stage.name
    if len(keys) < 2:
        raise PredError(f"the stage {stage.name} has {len(keys)} examples; give it a larger corpus")
    cache = Cache(work / source.stage.name / "examples", keys, source.records, workers)
    set_seed(objective.preset.seed)
    arguments = _OneDevice(
        output_dir=str(folder),
        num_train_epochs=stage.epochs,
        per_device_train_batch_size=min(stage.batch_size, len(cache)),
        dataloader_drop_last=True,
        learning_rate=stage.learning_rate,
        weight_decay=stage.weight_decay,
        adam_beta2=0.98,
        lr_scheduler_type="cosine",
        warmup_steps=0.03,
        use_cpu=not torch.cuda.is_available(),
        bf16=_has_bf16(),
        seed=objective.preset.seed,
        save_steps=SAVE_STEPS,
        save_total_limit=2,
        logging_steps=100,
        logging_nan_inf_filter=False,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
    )
    trainer = _Trainer(objective.learner(cache), arguments, objective.collate, cache, callbacks=[_Progress(stage.name)])
    trainer.lengths = objective.lengths(cache)
    trainer.remove_callback(ProgressCallback)
    trainer.train(resume_from_checkpoint=_last_whole_checkpoint(folder))
    trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    vars(trainer.model).pop("_is_accelerate_prepared", None)  # or the next stage would run without bfloat16


def _has_bf16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _last_whole_checkpoint(folder: Path) -> str | None:
    """The trainer writes its state last, so a checkpoint that a kill cut short has none."""
    whole = [
        state.parent for state in folder.glob("checkpoint-*/trainer_state.json") if state.read_text().endswith("}\n")
    ]
    return str(max(whole, key=lambda path: int(path.name.split("-")[1]))) if whole else None


class _OneDevice(TrainingArguments):
    """With more GPUs the trainer would cut each tensor of a batch on its own, and part segments from their rows."""

    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)


class _Trainer(Trainer):
    lengths: list[int] | None = None

    def _get_train_sampler(self, train_dataset: Any = None) -> Sampler | None:
        if self.lengths is None:
            return super()._get_train_sampler(train_dataset)
        return _SimilarLengths(self.args.train_batch_size, self.lengths, self.args.seed)


class _SimilarLengths(LengthGroupedSampler):
    """Batches of similar lengths, in an order that depends only on the seed and the epoch, so that a run can resume."""

    def __init__(self, batch_size: int, lengths: list[int], seed: int) -> None:
        super().__init__(batch_size, lengths=lengths)
        self.seed = seed
        self.set_epoch(0)

    def set_epoch(self, epoch: int) -> None:
        self.generator = torch.Generator().manual_seed(self.seed + epoch)


class _Progress(TrainerCallback):
    """One bar for each stage, on stderr, with the loss."""

    def __init__(self, name: str) -> None:
        self.name = name

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar = tqdm(desc=f"{self.name}: steps", total=state.max_steps, initial=state.global_step, mininterval=1)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if "loss" in logs:
            self.bar.set_postfix(loss=logs["loss"], refresh=False)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.close()
