"""Checkpoints: Hugging Face folders with safetensors weights and a tokenizer."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, cast

import torch
from safetensors import SafetensorError
from transformers import PreTrainedTokenizerBase, PreTrainedTokenizerFast
from transformers.utils import logging

from pred_data import load_model
from pred_data.answers import DEFAULT_MODEL
from pred_signals import PredError
from pred_signals.atomic import atomic

from .assistant import Assistant
from .config import FORMAT, PredConfig
from .network import PredModel
from .processor import PredProcessor

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def load(name: str | PathLike[str] = DEFAULT_MODEL) -> Assistant:
    """The default model; or a registered name, a checkpoint's folder, or its name on the Hugging Face hub."""
    model = load_model(name)
    if not isinstance(model, Assistant):
        raise PredError(f"{name} is not a PReD checkpoint; load it with pred_data.load_model")
    return model


def load_checkpoint(place: str | PathLike[str]) -> Assistant:
    """On the GPU, if there is one."""
    config_of(place)
    logging.disable_progress_bar()
    with _reading(place):
        loaded: Any = PredModel.from_pretrained(place, use_safetensors=True, output_loading_info=True)
        network, report = loaded
        if report["missing_keys"] or report["unexpected_keys"]:
            raise ValueError("its weights do not fit its config")
        tokenizer = PreTrainedTokenizerFast.from_pretrained(place)
        processor = processor_of(network, tokenizer)
    return Assistant(network.to("cuda" if torch.cuda.is_available() else "cpu"), processor)


def config_of(place: str | PathLike[str]) -> PredConfig:
    """A checkpoint's config, without its weights."""
    path = Path(place)
    is_hub_name = _HUB_NAME.fullmatch(str(place)) and not path.parent.exists()
    if not is_hub_name and not (path / "config.json").is_file():
        raise PredError(f"{place} is neither an installed model nor a checkpoint's folder; see `pred plugins`")
    with _reading(place):
        settings, _ = PredConfig.get_config_dict(place)
        if settings.get("model_type") != PredConfig.model_type:
            raise PredError(f"{place} is not a PReD checkpoint; give a folder that `pred train` wrote")
        if settings["format"] != FORMAT:
            raise PredError(f"{place} has format {settings['format']}, and this release reads {FORMAT}; upgrade")
        return PredConfig.from_dict(settings)


@contextmanager
def _reading(place: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise PredError(f"{place} cannot be loaded: {str(error).strip().splitlines()[0]}") from error


def processor_of(network: PredModel, tokenizer: PreTrainedTokenizerBase) -> PredProcessor:
    return PredProcessor(network.config, tokenizer, cast(dict, dict(network.encoders)))


def save_checkpoint(
    network: PredModel,
    tokenizer: PreTrainedTokenizerBase,
    folder: str | PathLike[str],
    weights: dict[str, torch.Tensor] | None = None,
) -> None:
    """The folder must be new or empty. It appears whole or not at all. `weights` stand in for a sharded network's."""
    with atomic(folder) as draft:
        network.save_pretrained(draft, state_dict=weights, save_original_format=False)
        tokenizer.save_pretrained(draft)
        for file in draft.glob("*.safetensors"):  # their library lets only the owner read them
            shutil.copymode(draft / "config.json", file)
