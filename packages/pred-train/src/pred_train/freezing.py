"""What learns in a stage of the paper's curriculum, and LoRA."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import cast

from torch import nn

from pred_model import PredModel
from pred_model.encoder import viewer_of
from pred_signals import PredError

from .recipe import Preset, Stage


def unfreeze(network: PredModel, preset: Preset, stage: Stage) -> None:
    """The projectors in use always learn. The view embedding and the boundary learn with the decoder."""
    network.requires_grad_(False)
    config = network.config
    used = {name for task, some in stage.signals(preset.corpus).items() if some for name in config.encoders_of(task)}
    for name in used | ({viewer_of(network.encoders)} if stage.general else set()):
        network.projectors[name].requires_grad_()
        network.encoders[name].requires_grad_(name in stage.encoders)
    if stage.decoder:
        network.view_embedding.requires_grad_()
        if network.boundary is not None:
            network.boundary.requires_grad_()
        if stage.lora:
            _add_adapters(network, stage.lora)
        else:
            network.decoder.requires_grad_()


def _add_adapters(network: PredModel, rank: int) -> None:
    """In place, with no wrapper: so every checkpoint holds the projectors too."""
    try:
        from peft import LoraConfig, inject_adapter_in_model
    except ImportError as error:
        raise PredError("LoRA needs peft; install pred-train[lora]") from error
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear"), network.decoder)


def merge_adapters(network: PredModel, gathered: Callable[[nn.Module], AbstractContextManager]) -> None:
    """Leave a plain decoder. Within `gathered`, a sharded module is whole."""
    from peft.tuners.lora import LoraLayer

    for name, module in list(network.decoder.named_modules()):
        if isinstance(module, LoraLayer):
            with gathered(cast(nn.Module, module)):
                module.merge()
            network.decoder.set_submodule(name, module.get_base_layer())
