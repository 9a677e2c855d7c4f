"""A new decoder's tokenizer, learned from the corpus's words."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from pred_data import Task, formats
from pred_data.corpus import seeded
from pred_data.routing import ROUTE_INSTRUCTION, route_example
from pred_model import PredModel
from pred_model.numbers import CODE_WIDTH, number_code
from pred_model.processor import BOUNDARY, placeholder

from .recipe import Preset

PAD, END, REPLY = "<|pad|>", "<|end|>", "<|reply|>"
CHAT_TEMPLATE = "{% for message in messages %}{{ message.content }}{% endfor %}" + REPLY
READ = 1_000  # examples of each task
_NUMBER, _TAG = r"[1-9]?[0-9](?:\.[0-9])?", r"</?\w+>"


def learn_tokenizer(preset: Preset, tasks: list[Task]) -> PreTrainedTokenizerFast:
    """Byte-level BPE. To save time, one token each goes to a label, a tag, an instruction, a phrase that answers
    repeat, and a number under 100 with at most one decimal.
    """
    asked = [
        question
        for task in tasks
        for index in range(min(READ, preset.corpus.sizes[task.name]["train"]))
        for question in preset.corpus.example(task.name, "train", index).questions
    ]
    answers = [question.answer for question in asked]
    labels = {label for task in tasks for label in task.labels}
    whole = {formats.UNABLE, formats.CHOICE_INSTRUCTION, ROUTE_INSTRUCTION, *formats.OPTION_MARKS}
    whole.update((task.instruction for task in tasks), re.findall(_TAG, " ".join(answers)))
    whole.update(_phrases([*answers, *(choice for question in asked for choice in question.choices)], labels))
    bpe = _words([*answers, *_questions(preset, tasks)], preset.vocabulary)
    bpe = _with_numbers(bpe, decimals=any(re.search(r"\d\.\d", answer) for answer in answers))
    bpe.add_tokens(sorted(whole - {""}))
    spelt = sorted(label for label in labels if label.isascii())  # others would not decode
    bpe.add_tokens([AddedToken(label, single_word=True) for label in spelt])
    bpe.add_special_tokens([PAD, END, REPLY, BOUNDARY, *map(placeholder, preset.encoders)])
    return PreTrainedTokenizerFast(tokenizer_object=bpe, pad_token=PAD, eos_token=END, chat_template=CHAT_TEMPLATE)


def add_labels(network: PredModel, tokenizer: Any, labels: Iterable[str]) -> None:
    """One new token for each, since a small decoder is slow to learn a spelling."""
    bpe, labels = tokenizer.backend_tokenizer, sorted(labels)
    tokenizer.add_tokens([AddedToken(label, single_word=True) for label in labels])
    as_bytes = pre_tokenizers.ByteLevel(False, use_regex=False).pre_tokenize_str
    if spellings := [decoders.Replace(label, as_bytes(label)[0][0]) for label in labels if not label.isascii()]:
        bpe.decoder = decoders.Sequence([*spellings, bpe.decoder])
    network.decoder.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    network.config.decoder_settings["vocab_size"] = len(tokenizer)


@torch.no_grad()
def start_numbers(network: PredModel, tokenizer: PreTrainedTokenizerFast) -> None:
    """The embeddings of number tokens start as their codes, in and out."""
    numbers = {index: float(token) for token, index in tokenizer.vocab.items() if re.fullmatch(_NUMBER, token)}
    codes, rows = torch.from_numpy(number_code(list(numbers.values()))), list(numbers)
    for layer, scale in (network.decoder.get_input_embeddings(), 0.2), (network.decoder.get_output_embeddings(), 0.5):
        layer.weight[rows] /= 4
        layer.weight[rows, :CODE_WIDTH] = scale * codes[:, : layer.weight.shape[1]]


def _words(texts: Iterable[str], size: int) -> Tokenizer:
    bpe = Tokenizer(models.BPE(ignore_merges=True))
    pieces = pre_tokenizers.Split(Regex(rf" ?\p{{L}}+|{_NUMBER}|\P{{L}}"), "isolated")
    bpe.pre_tokenizer = pre_tokenizers.Sequence([pieces, pre_tokenizers.ByteLevel(False, use_regex=False)])
    bpe.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    bpe.train_from_iterator((re.sub(_NUMBER, "\n", text) for text in texts), trainer)
    return bpe


def _with_numbers(bpe: Tokenizer, decimals: bool) -> Tokenizer:
    state = json.loads(bpe.to_str())
    vocabulary = state["model"]["vocab"]
    for number in [*map(str, range(10, 100)), *(f"{tenths / 10:.1f}" for tenths in range(1000 * decimals))]:
        vocabulary[number] = len(vocabulary)
    return Tokenizer.from_str(json.dumps(state))


def _phrases(texts: Iterable[str], labels: set[str]) -> set[str]:
    """What often stands between numbers and punctuation, if it is too long or too odd to turn up in a question."""
    counts = Counter(piece for text in texts for piece in re.split(rf"[+-]?\d[\d.]*|[.,](?= |$)|{_TAG}", text))
    often = {piece for piece, count in counts.items() if count >= 5}
    telling = {piece for piece in often if len(piece.split()) >= 3 or re.search(r"%.|\(", piece)}
    return {piece for piece in telling if not any(piece.startswith(label) for label in labels)}


def _questions(preset: Preset, tasks: list[Task]) -> Iterator[str]:
    rng = seeded("tokenizer", preset.seed)
    for _ in range(4 * preset.vocabulary):
        yield from route_example(rng, tasks)
        yield from (task.phrase(rng, "train") for task in tasks)
