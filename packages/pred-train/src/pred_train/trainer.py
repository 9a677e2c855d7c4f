"""One stage on the transformers `Trainer`."""

import re
from pathlib import Path
from typing import Any, cast

import torch
from torch.utils.data import Sampler
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm
from transformers import ProgressCallback, Trainer, TrainerCallback, TrainingArguments
from transformers.integrations import TensorBoardCallback
from transformers.trainer_pt_utils import LengthGroupedSampler

from . import ranks
from .recipe import Preset, Stage


def uses_bf16(preset: Preset) -> bool:
    if preset.precision == "float32":
        return False
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def arguments_of(preset: Preset, stage: Stage, folder: Path, **more: Any) -> TrainingArguments:
    return _OneDevice(
        output_dir=str(folder),
        num_train_epochs=stage.epochs,
        max_steps=stage.max_steps or -1,
        gradient_accumulation_steps=stage.accumulation,
        dataloader_drop_last=True,
        learning_rate=stage.learning_rate,
        weight_decay=stage.weight_decay,
        adam_beta2=stage.beta2,
        lr_scheduler_type="cosine",
        warmup_steps=stage.warmup,
        use_cpu=not torch.cuda.is_available(),
        bf16=uses_bf16(preset),
        seed=preset.seed,
        save_steps=stage.save_steps,
        save_total_limit=2,
        logging_steps=stage.log_steps,
        logging_nan_inf_filter=False,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        prediction_loss_only=True,
        **more,
    )


class StageTrainer(Trainer):
    def run(self, stage: Stage, lengths: list[int] | None, logs: Path) -> None:
        """From the last whole checkpoint, if there is one."""
        self.stage, self.lengths = stage, lengths
        last = ranks.first(lambda: _last_whole_checkpoint(Path(self.args.output_dir or "")))
        self.remove_callback(ProgressCallback)
        if ranks.is_first():
            self.add_callback(_Progress(stage.name))
            self.add_callback(TensorBoardCallback(SummaryWriter(logs, purge_step=_step_of(last) + 1 if last else 0)))
        self.train(resume_from_checkpoint=str(last) if last else None)

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        """The encoders have groups of their own, and no group is empty."""
        if self.optimizer is not None:
            return self.optimizer
        optimizer, learner = super().create_optimizer(model), cast(torch.nn.Module, model or self.model)
        seeing = {id(each) for name, each in learner.named_parameters() if name.startswith("encoders.")}
        groups, optimizer.param_groups = optimizer.param_groups, []
        for is_encoder, rate in {False: None, True: self.stage.encoder_learning_rate}.items():
            for group in groups:
                if some := [each for each in group["params"] if (id(each) in seeing) == is_encoder]:
                    optimizer.add_param_group(group | {"params": some, "lr": group["lr"] if rate is None else rate})
        return optimizer

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """DeepSpeed's own checkpoint holds the weights, so they are not gathered for it."""
        if not self.is_deepspeed_enabled:
            super().save_model(output_dir, _internal_call)

    def floating_point_ops(self, inputs: Any) -> int:
        """It would count the parameters at every step."""
        return 0

    def _get_train_sampler(self, train_dataset: Any = None) -> Sampler | None:
        if self.lengths is None:
            return super()._get_train_sampler(train_dataset)
        return _SimilarLengths(self.get_total_train_batch_size(self.args), self.lengths, self.args.seed)


def _step_of(checkpoint: Path) -> int:
    return int(checkpoint.name.split("-")[1])


def _last_whole_checkpoint(folder: Path) -> Path | None:
    """The trainer writes its state last, so a checkpoint that a kill cut short has none."""
    states = folder.glob("checkpoint-*/trainer_state.json")
    return max((state.parent for state in states if state.read_text().endswith("}\n")), key=_step_of, default=None)


class _OneDevice(TrainingArguments):
    """With more GPUs the trainer would cut each tensor of a batch on its own, and part segments from their rows."""

    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)


class _SimilarLengths(LengthGroupedSampler):
    """Batches of similar lengths, in an order that depends only on the seed and the epoch, so that a run can resume."""

    def __init__(self, batch_size: int, lengths: list[int], seed: int) -> None:
        super().__init__(batch_size, lengths=lengths)
        self.seed = seed
        self.set_epoch(0)

    def set_epoch(self, epoch: int) -> None:
        self.generator = torch.Generator().manual_seed(self.seed + epoch)


class _Progress(TrainerCallback):
    """One bar for each stage, on stderr, with the latest losses."""

    def __init__(self, name: str) -> None:
        self.name, self.losses = name, dict[str, float]()

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar = tqdm(desc=f"{self.name}: steps", total=state.max_steps, initial=state.global_step, mininterval=1)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        for key in filter(re.compile(r"loss|eval_.*_loss").fullmatch, logs):
            self.losses[key.removesuffix("_loss")] = logs[key]
        self.bar.set_postfix(self.losses, refresh=False)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.close()
