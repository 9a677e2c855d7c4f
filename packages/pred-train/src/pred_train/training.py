"""Run a preset's stages, each from the checkpoint that the one before it wrote."""

import gc
import json
import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, cast

import torch
from transformers import PreTrainedTokenizerFast, set_seed
from transformers.integrations.deepspeed import unset_hf_deepspeed_config
from transformers.utils import logging

from pred_data.general import Conversations, Published
from pred_data.general.published import Indexed
from pred_data.parallel import cores
from pred_model import PredConfig, PredModel, PredProcessor
from pred_model.checkpoint import processor_of, save_checkpoint
from pred_signals import PredError
from pred_signals.atomic import atomic, check_free

from . import ranks
from .building import build
from .cache import Cache
from .checking import check
from .freezing import merge_adapters, unfreeze
from .hooks import stages
from .mixture import KIND, Mixture
from .recipe import Preset, Stage
from .streaming import Stream
from .trainer import StageTrainer, arguments_of, uses_bf16

REFUSED = "refused.jsonl"
MAX_WORKERS = 8  # for each rank of a streamed stage, by default


def train(
    preset: Preset, out: str | PathLike[str], workers: int | None = None, start: str | PathLike[str] | None = None
) -> None:
    """Train a new model, or the model `start`, into the folder `out`.

    Work is kept in `<out>.partial`, and the same call resumes it. TensorBoard's logs go to `<out>.logs`.
    """
    out = Path(out).resolve()
    check(preset, ranks.is_launched())
    logging.disable_progress_bar()
    run = _Run(preset, out.with_name(f"{out.name}.partial"), out.with_name(f"{out.name}.logs"), workers)
    done = ranks.first(lambda: run.prepare(out, start))
    for number, stage in list(enumerate(preset.stages))[done:]:
        (run.streamed if stage.kind == KIND else run.cached)(stage, run.model(number), run.model(number + 1))
        ranks.first(partial(run.tidy, number))
        if ranks.is_launched() or torch.cuda.is_available():
            gc.collect()  # the trainer's cycles hold the last stage's weights
    ranks.first(lambda: run.finish(out))


@dataclass
class _Run:
    preset: Preset
    work: Path
    logs: Path
    workers: int | None

    def model(self, stages_done: int) -> Path:
        return self.work / f"after-{stages_done}"

    def prepare(self, out: Path, start: str | PathLike[str] | None) -> int:
        """Claim the work folder, check the data, and write the model to start from. Gives the stages that are done."""
        check_free(out)
        corpus = self.preset.corpus
        described = {"corpus": corpus.description, "versions": corpus.versions, "start": start and str(start)}
        recipe = json.dumps(asdict(self.preset) | described | {"ranks": ranks.is_launched() and ranks.count()})
        path = self.work / "recipe.json"
        if self.work.exists() and not (path.is_file() and path.read_text() == recipe):
            raise PredError(f"{self.work} holds other work than this recipe's; remove it, or choose another folder")
        done = [number for number in range(len(self.preset.stages) + 1) if self.model(number).exists()]
        if done:
            return max(done)
        published = {name: source for name, source in self._general().items() if isinstance(source, Published)}
        for source in published.values():
            source.check_paths()
        with atomic(self.work, alone=True) as draft:  # so a refusal leaves nothing that blocks the mended command
            save_checkpoint(*build(self.preset, start), draft / self.model(0).name)
            (draft / path.name).write_text(recipe)
            for name, source in published.items():
                _say(f"{name}: {source.index(draft / 'general' / name)}")
        for stale in self.logs.glob(f"*/{REFUSED}"):
            stale.unlink()
        return 0

    def tidy(self, number: int) -> None:
        for folder in (self.work / self.preset.stages[number].name, self.model(number)):
            shutil.rmtree(folder, ignore_errors=True)

    def finish(self, out: Path) -> None:
        self.model(len(self.preset.stages)).replace(out)
        shutil.rmtree(self.work)

    def cached(self, stage: Stage, source: Path, target: Path) -> None:
        """An `Objective` prepares its examples once; or it takes those of the stage that `stage.examples` names."""
        network, processor = _load(source, torch.float32)
        objective = stages[stage.kind](self.preset, stage, network, processor)
        owner = next(each for each in self.preset.stages if each.name == (stage.examples or stage.name))
        maker = objective if owner is stage else stages[owner.kind](self.preset, owner, network, processor)
        keys = maker.keys()
        taken = [index for index, (task, _) in enumerate(keys) if task in (stage.only or [task])]
        if not taken:  # as with letters, where no task has labels
            _say(f"{stage.name}: left out, since the corpus has no examples for it")
            source.replace(target)
            return
        if len(taken) < 2:
            raise PredError(f"the stage {stage.name} has {len(taken)} examples; give it a larger corpus")
        workers = torch.get_num_threads() if self.workers is None else self.workers
        cache = Cache(self.work / owner.name / "examples", keys, maker.records, workers)
        cache.keep(taken)
        set_seed(self.preset.seed)
        size = min(stage.batch_size, len(cache))
        arguments = arguments_of(self.preset, stage, self.work / stage.name, per_device_train_batch_size=size)
        trainer = StageTrainer(objective.learner(cache), arguments, objective.collate, cache)
        trainer.run(stage, objective.lengths(cache), self.logs / stage.name)
        save_checkpoint(network, processor.tokenizer, target)

    def streamed(self, stage: Stage, source: Path, target: Path) -> None:
        sets, logs = self._opened(), self.logs / stage.name
        rows = len(Mixture(self.preset, stage, {name: each.count("train") for name, each in sets.items()}))
        if rows < ranks.count():
            raise PredError(f"the stage {stage.name} has {rows} examples; give it a larger corpus")
        size = min(stage.batch_size, rows // ranks.count())
        options: dict[str, Any] = {"per_device_train_batch_size": size, "per_device_eval_batch_size": size}
        if ranks.is_launched():
            with torch.device("meta"):  # this also imports its classes, which DeepSpeed breaks if that happens later
                width = PredModel(PredConfig.from_pretrained(source)).width
            options["deepspeed"] = ranks.zero_config(dict(self.preset.zero), width)
        arguments = arguments_of(self.preset, stage, self.work / stage.name, eval_steps=stage.eval_steps, **options)
        is_half = uses_bf16(self.preset) and (ranks.is_launched() or self.preset.precision == "bfloat16")
        network, processor = _load(source, torch.bfloat16 if is_half else torch.float32)  # sharded, under ZeRO
        set_seed(self.preset.seed)
        _make_ready(network, self.preset, stage)
        stream = Stream(self.preset, stage, processor, sets, logs / REFUSED)
        logs.mkdir(parents=True, exist_ok=True)
        held_out = stream.held_out()
        arguments.eval_strategy = "steps" if held_out else "no"
        arguments.dataloader_num_workers = 0 if stream.is_kept else self._streaming_workers()
        arguments.dataloader_multiprocessing_context = "fork" if arguments.dataloader_num_workers else None
        trainer = StageTrainer(
            network, arguments, stream.collate, stream.training(), held_out or None, callbacks=[stream]
        )
        trainer.run(stage, stream.lengths(), logs)
        ranks.first(lambda: _report(stage, stream))
        if stage.decoder and stage.lora:
            merge_adapters(network, ranks.gathered)
        weights = trainer.accelerator.get_state_dict(trainer.model_wrapped) if ranks.is_launched() else None
        unset_hf_deepspeed_config()
        ranks.first(lambda: self._save(network, processor, target, weights))
        if ranks.is_launched():
            cast(Any, trainer.model_wrapped).destroy()  # DeepSpeed's engine
        trainer.accelerator.free_memory()

    def _save(self, network: PredModel, processor: PredProcessor, target: Path, weights: Any) -> None:
        if weights is None and self.preset.precision == "bfloat16":
            network.bfloat16()
        save_checkpoint(network, processor.tokenizer, target, weights)

    def _general(self) -> dict[str, Any]:
        """The general sets that its stages take."""
        names = {name for stage in self.preset.stages for name in stage.general}
        return {name: source for name, source in self.preset.general.items() if name in names}

    def _opened(self) -> Mapping[str, Conversations]:
        return {
            name: Indexed(source, self.work / "general" / name) if isinstance(source, Published) else source
            for name, source in self._general().items()
        }

    def _streaming_workers(self) -> int:
        spare = cores() // int(os.environ.get("LOCAL_WORLD_SIZE", os.environ.get("LOCAL_SIZE", 1))) - 1
        default = min(spare, MAX_WORKERS) if torch.cuda.is_available() else 0  # a CPU's cores are busy training
        wanted = max(default, 0) if self.workers is None else self.workers
        return wanted if hasattr(os, "fork") else 0  # they inherit the stream


def _load(folder: Path, dtype: torch.dtype) -> tuple[PredModel, PredProcessor]:
    network = PredModel.from_pretrained(folder, dtype=dtype)
    return network, processor_of(network, PreTrainedTokenizerFast.from_pretrained(folder))


def _make_ready(network: PredModel, preset: Preset, stage: Stage) -> None:
    unfreeze(network, preset, stage)
    for parameter in network.parameters():
        if parameter.requires_grad and not ranks.is_launched():  # DeepSpeed keeps its own float32 copy
            parameter.data = parameter.data.float()
    if stage.checkpointing:  # the other kind finds frozen weights sharded again when it recomputes
        network.activation_checkpointing_enable({"use_reentrant": True})
        network.disable_input_require_grads()  # the projectors see to that, and a frozen tower needs none


def _report(stage: Stage, stream: Stream) -> None:
    if refused := stream.refused():
        message = f"{stage.name}: {len(refused):,} samples were refused; {stream.log} gives the causes"
        if 2 * len(refused) > len(stream.mixture):
            raise PredError(message)
        _say(message)


def _say(message: str) -> None:
    print(message, file=sys.stderr)
