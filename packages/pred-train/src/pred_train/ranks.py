"""The processes of a run. Under a launcher they share the weights by DeepSpeed's ZeRO-3; one alone needs none."""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import distributed, nn

from pred_signals import PredError

T = TypeVar("T")

PATIENCE = timedelta(hours=12)  # for the first rank to download weights and to check millions of images

if not torch.cuda.is_available():  # or DeepSpeed, which accelerate imports if it is there, warns on stdout
    os.environ.setdefault("DS_ACCELERATOR", "cpu")


def is_launched() -> bool:
    """By torchrun or deepspeed."""
    return "LOCAL_RANK" in os.environ


def count() -> int:
    return int(os.environ["WORLD_SIZE"]) if is_launched() else 1


def is_first() -> bool:
    return not is_launched() or os.environ["RANK"] == "0"


def check_room(local: int) -> None:
    """For this many ranks on this machine."""
    if 0 < torch.cuda.device_count() < local:
        raise PredError(f"{local} ranks need a GPU each, and this machine has {torch.cuda.device_count()}")
    if not find_spec("deepspeed"):
        raise PredError("several ranks need DeepSpeed; install pred-train[deepspeed]")


def first(function: Callable[[], T]) -> T:
    """Run it on the first rank alone. All wait for it, and get its result or its refusal."""
    if not is_launched():
        return function()
    group, outcome = _waiting_room(), list[Any]([None])
    distributed.barrier(group)
    if is_first():
        try:
            outcome[0] = function()
        except PredError as error:
            outcome[0] = error
    distributed.broadcast_object_list(outcome, 0, group)
    if isinstance(outcome[0], PredError):
        raise outcome[0]
    return outcome[0]


def gathered(module: nn.Module) -> AbstractContextManager:
    """Within it the module's weights are whole, and the first rank's changes to them last."""
    if not is_launched():
        return nullcontext()
    import deepspeed

    return deepspeed.zero.GatheredParameters(list(module.parameters()), modifier_rank=0)


def zero_config(more: dict[str, Any], width: int) -> dict[str, Any]:
    """It has no `optimizer`, which would replace the trainer's and with it the vision tower's own learning rate."""
    zero = {
        "stage": 3,
        "overlap_comm": torch.cuda.is_available(),
        "reduce_bucket_size": max(width**2, 1 << 16),
        "stage3_prefetch_bucket_size": width**2,
        "stage3_param_persistence_threshold": 10 * width,
        "stage3_gather_16bit_weights_on_model_save": True,
    }
    automatic = (
        "train_batch_size",
        "train_micro_batch_size_per_gpu",
        "gradient_accumulation_steps",
        "gradient_clipping",
    )
    return dict.fromkeys(automatic, "auto") | {
        "bf16": {"enabled": "auto"},
        "zero_optimization": zero | more,
        "zero_force_ds_cpu_optimizer": False,
    }


@cache
def _waiting_room() -> Any:
    """Join the other ranks. Long waits have a group of their own, so that a hang in training still times out."""
    check_room(int(os.environ["LOCAL_RANK"]) + 1)
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)  # where ninja is, to build its operators
    import deepspeed

    # On a CPU it would take two minutes to compile this operator, which serves only inference.
    deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
    deepspeed.init_distributed()
    return distributed.new_group(backend="gloo", timeout=PATIENCE)
