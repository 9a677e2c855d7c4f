"""A new model for a preset: a tokenizer learned from the corpus's words, and random weights."""

from dataclasses import asdict
from typing import Any

from transformers import PreTrainedTokenizerFast, set_seed

from pred_data import Task
from pred_model import PredConfig, PredModel
from pred_model.hooks import encoders
from pred_model.processor import placeholder

from .recipe import Preset
from .vocabulary import learn_tokenizer, start_numbers


def build(preset: Preset) -> tuple[PredModel, PreTrainedTokenizerFast]:
    tasks = [preset.corpus.task(name) for name in preset.corpus.sizes]
    tokenizer = learn_tokenizer(preset, tasks)
    config = PredConfig(
        decoder_settings={**preset.decoder, "vocab_size": len(tokenizer), "eos_token_id": tokenizer.eos_token_id},
        encoders={name: encoders[name](**settings).config for name, settings in preset.encoders.items()},
        placeholders={name: tokenizer.vocab[placeholder(name)] for name in preset.encoders},
        views=sorted({view for task in tasks for view in task.views}),
        tasks={task.name: _as_trained(preset, task) for task in tasks},
        focus=asdict(preset.focus),
    )
    set_seed(preset.seed)
    network = PredModel(config)
    start_numbers(network, tokenizer)
    return network, tokenizer


def _as_trained(preset: Preset, task: Task) -> dict[str, Any]:
    return {
        "version": task.version,
        "views": list(task.views),
        "focused": task.focused,
        "labels": list(task.labels),
        "lettered": preset.lettered,
        "encoders": [name for name in preset.encoders if task.name in preset.serves.get(name, [task.name])],
    }
