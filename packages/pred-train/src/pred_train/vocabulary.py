"""A new decoder's tokenizer, learned from the corpus's words."""

import re
from collections.abc import Iterator

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from pred_data import Task, formats
from pred_data.corpus import seeded
from pred_data.routing import ROUTE_INSTRUCTION, route_example
from pred_model.processor import BOUNDARY, placeholder

from .recipe import Preset

PAD, END, REPLY = "<|pad|>", "<|end|>", "<|reply|>"
CHAT_TEMPLATE = "{% for message in messages %}{{ message.content }}{% endfor %}" + REPLY


def learn_tokenizer(preset: Preset, tasks: list[Task]) -> PreTrainedTokenizerFast:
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
