"""The model that a run starts from: a new one, with random or pretrained parts, or a trained one, extended."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from os import PathLike
from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast, set_seed
from transformers.utils import logging

import pred_model
from pred_data import Task
from pred_model import PredConfig, PredModel
from pred_model.hooks import encoders
from pred_model.network import OWN_BOUNDARY
from pred_model.processor import placeholder
from pred_signals import PredError

from .recipe import Preset
from .vocabulary import add_labels, learn_tokenizer, start_numbers

# For a pretrained decoder that has no chat template.
PLAIN_CHAT = (
    "{% for message in messages %}{{ message.role | capitalize }}: {{ message.content }}"
    "{{ eos_token if message.role == 'assistant' else '\\n' }}{% endfor %}Assistant:"
)
_NOT_SETTINGS = ("pretrained", "_name_or_path", "architectures", "dtype", "transformers_version")


def build(preset: Preset, start: str | PathLike[str] | None = None) -> tuple[PredModel, Any]:
    """The network and its tokenizer. `start` is a model's name or folder."""
    if start is not None:
        model = pred_model.load(start)
        network, tokenizer, known = model.network.cpu(), model.processor.tokenizer, set(model.network.encoders)
        set_seed(preset.seed)
        labels = _labels(network)
        extend(network, preset)
        if not network.config.own_boundary:  # its tokenizer is one of ours
            add_labels(network, tokenizer, _labels(network) - labels)
    elif name := preset.decoder.get("pretrained"):
        with _loading(name):
            overrides = {key: value for key, value in _settings(preset.decoder).items() if key != "model_type"}
            decoder = AutoModelForCausalLM.from_pretrained(
                name, dtype=_dtype(preset), use_safetensors=True, **overrides
            )
            tokenizer, known = _pretrained_tokenizer(name), set()
        config = _config(preset, _settings(decoder.config.to_dict()), None)
        set_seed(preset.seed)
        network = PredModel(config, decoder)
    else:
        tokenizer, known = learn_tokenizer(preset, _tasks(preset)), set()
        config = _config(preset, preset.decoder, tokenizer)
        set_seed(preset.seed)
        network = PredModel(config)
        start_numbers(network, tokenizer)
    for encoder, settings in preset.encoders.items():
        if encoder not in known and "pretrained" in settings:
            with _loading(settings["pretrained"]):
                network.encoders[encoder].load_pretrained(settings["pretrained"])
    _check_encoders(preset, network)
    return network.to(_dtype(preset)), tokenizer


def outline(preset: Preset, start: PredConfig | None = None) -> PredModel:
    """What `build` gives, on the meta device. Where a preset spells a pretrained part out, the hub is not asked."""
    if start:
        config = PredConfig.from_dict(start.to_dict())
    elif name := preset.decoder.get("pretrained"):
        with _loading(name):
            stated = {} if "model_type" in preset.decoder else AutoConfig.from_pretrained(name).to_dict()
        config = _config(preset, _settings(stated | dict(preset.decoder)), None)
    else:
        config = _config(preset, preset.decoder, learn_tokenizer(preset, _tasks(preset)))
    with torch.device("meta"):
        network = PredModel(config)
        if start:
            extend(network, preset)
    _check_encoders(preset, network)
    return network


def extend(network: PredModel, preset: Preset) -> None:
    """Give a trained network the preset's encoders, views, tasks and labels that it lacks. It keeps its own."""
    config, added = network.config, [name for name in preset.encoders if name not in network.encoders]
    tasks = {name: task | {"encoders": config.encoders_of(name)} for name, task in config.tasks.items()}
    for name in added:
        config.encoders[name] = _encoder_config(name, preset.encoders[name])
        config.placeholders[name] = min([OWN_BOUNDARY, *config.placeholders.values()]) - 1
        network.attach(name, encoders[name](**config.encoders[name]))
    for name, task in _as_trained(preset).items():
        if old := tasks.get(name):
            task["labels"] = list(dict.fromkeys(old["labels"] + task["labels"]))
            task["lettered"] = old.get("lettered", True)
            task["encoders"] = old["encoders"] + [each for each in task["encoders"] if each in added]
        tasks[name] = task
    views = [view for view in _views(preset) if view not in config.views]
    config.tasks, config.views = tasks, config.views + views
    longer = nn.functional.pad(network.view_embedding.weight.detach(), (0, 0, 0, len(views)))
    network.view_embedding = nn.Embedding.from_pretrained(longer, freeze=False)


def _config(preset: Preset, decoder: Mapping[str, Any], learned: PreTrainedTokenizerFast | None) -> PredConfig:
    """A learned tokenizer has tokens for the boundary and the placeholders. A pretrained one stays as it is."""
    if learned:
        decoder = {**decoder, "vocab_size": len(learned), "eos_token_id": learned.eos_token_id}
    return PredConfig(
        decoder_settings=dict(decoder),
        encoders={name: _encoder_config(name, settings) for name, settings in preset.encoders.items()},
        placeholders={
            name: learned.vocab[placeholder(name)] if learned else OWN_BOUNDARY - number
            for number, name in enumerate(preset.encoders, 1)
        },
        own_boundary=not learned,
        views=_views(preset),
        tasks=_as_trained(preset),
        focus=asdict(preset.focus),
    )


def _encoder_config(name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    stated = _settings(settings)
    if "pretrained" in settings and "hidden_size" not in settings:
        with _loading(settings["pretrained"]):
            stated = encoders[name].pretrained_settings(settings["pretrained"]) | stated
    with torch.device("meta"):
        return encoders[name](**stated).config


def _check_encoders(preset: Preset, network: PredModel) -> None:
    for stage in preset.stages:
        if unknown := set(stage.encoders) - set(network.encoders):
            raise PredError(f"the stage {stage.name} names {min(unknown)}, which is none of the model's encoders")


def _labels(network: PredModel) -> set[str]:
    return {label for task in network.config.tasks.values() for label in task["labels"]}


def _tasks(preset: Preset) -> list[Task]:
    return [preset.corpus.task(name) for name in preset.corpus.sizes]


def _views(preset: Preset) -> list[str]:
    return sorted({view for task in _tasks(preset) for view in task.views})


def _as_trained(preset: Preset) -> dict[str, dict[str, Any]]:
    """No tasks, if no stage takes signals."""
    return {
        task.name: {
            "version": task.version,
            "views": list(task.views),
            "focused": task.focused,
            "labels": list(task.labels),
            "lettered": preset.lettered,
            "encoders": [name for name in preset.encoders if task.name in preset.serves.get(name, [task.name])],
        }
        for task in _tasks(preset)
        if any(stage.signals(preset.corpus) for stage in preset.stages)
    }


def _settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in _NOT_SETTINGS}


def _dtype(preset: Preset) -> torch.dtype:
    return torch.bfloat16 if preset.precision == "bfloat16" else torch.float32


def _pretrained_tokenizer(name: str) -> PreTrainedTokenizerFast:
    own: Any = AutoTokenizer.from_pretrained(name)
    tokens = {key: token for key in ("bos_token", "eos_token", "pad_token") if (token := getattr(own, key))}
    template = own.get_chat_template() if own.chat_template else PLAIN_CHAT
    return PreTrainedTokenizerFast(tokenizer_object=own.backend_tokenizer, chat_template=template, **tokens)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Without transformers' report of the weights that a part does not use."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        cause = str(error).strip().splitlines()[0]
        raise PredError(f"{name} cannot be loaded ({cause}); name a folder or a hub model in `pretrained`") from error
    finally:
        logging.set_verbosity(verbosity)
