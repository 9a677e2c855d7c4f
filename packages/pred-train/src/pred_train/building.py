"""A new model for a preset: a tokenizer learned from the corpus's words, and random weights."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast, set_seed

from pred_data import Task, formats
from pred_data.corpus import seeded
from pred_data.routing import ROUTE_INSTRUCTION, route_example
from pred_model import PredConfig, PredModel
from pred_model.hooks import encoders
from pred_model.processor import BOUNDARY, placeholder

from .recipe import Preset

PAD, END, REPLY = "<|pad|>", "<|end|>", "<|reply|>"
CHAT_TEMPLATE = "{% for message in messages %}{{ message.content }}{% endfor %}" + REPLY


def build(preset: Preset) -> tuple[PredModel, PreTrainedTokenizerFast]:
    tasks = [preset.corpus.task(name) for name in preset.corpus.sizes]
    tokenizer = _tokenizer(preset, tasks)
    config = PredConfig(
        decoder_settings={**preset.decoder, "vocab_size": len(tokenizer), "eos_token_id": tokenizer.eos_token_id},
        encoders={name: encoders[name](**settings).config for name, settings in preset.encoders.items()},
        placeholders={name: tokenizer.vocab[placeholder(name)] for name in preset.encoders},
        views=sorted({view for task in tasks for view in task.views}),
        tasks={task.name: _as_trained(task) for task in tasks},
        focus=asdict(preset.focus),
    )
    set_seed(preset.seed)
    return PredModel(config), tokenizer


def _as_trained(task: Task) -> dict[str, Any]:
    return {"version": task.version, "views": list(task.views), "focused": task.focused, "labels": list(task.labels)}


def _tokenizer(preset: Preset, tasks: list[Task]) -> PreTrainedTokenizerFast:
    """Byte-level BPE with single digits. Labels, tags and fixed instructions are one token each, which saves time."""
    answers = [
        question.answer
        for task in tasks
        for index in range(min(200, preset.corpus.sizes[task.name]["train"]))
        for question in preset.corpus.example(task.name, "train", index).questions
    ]
    whole = {formats.UNABLE, formats.CHOICE_INSTRUCTION, ROUTE_INSTRUCTION, *formats.OPTION_MARKS}
    whole.update((task.instruction for task in tasks), re.findall(r"</?\w+>", " ".join(answers)))
    whole.update(label for task in tasks for label in task.labels if label.isascii())  # others would not decode
    bpe = Tokenizer(models.BPE())
    words = pre_tokenizers.Split(Regex(r" ?\p{L}+|\p{N}|[^\p{L}\p{N}]"), "isolated")
    bpe.pre_tokenizer = pre_tokenizers.Sequence([words, pre_tokenizers.ByteLevel(False, use_regex=False)])
    bpe.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=preset.vocabulary, initial_alphabet=alphabet, show_progress=False)
    bpe.train_from_iterator([*answers, *_questions(preset, tasks)], trainer)
    bpe.add_tokens(sorted(whole - {""}))
    bpe.add_special_tokens([PAD, END, REPLY, BOUNDARY, *map(placeholder, preset.encoders)])
    return PreTrainedTokenizerFast(tokenizer_object=bpe, pad_token=PAD, eos_token=END, chat_template=CHAT_TEMPLATE)


def _questions(preset: Preset, tasks: list[Task]) -> Iterator[str]:
    rng = seeded("tokenizer", preset.seed)
    for _ in range(4 * preset.vocabulary):
        yield from route_example(rng, tasks)
        yield from (task.phrase(rng, "train") for task in tasks)
