"""Blind guessers: they see a question, its options, the rate and the length, but never a sample."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
from scipy import optimize, sparse

from pred_signals import Span
from pred_signals.hooks import Truth

from .formats import UNABLE, chosen
from .task import Example, Question, Task

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_FAMILIES = ("letter", "option", "setting", "company", "words", "numbers")
_PENALTIES = (1, 30)
_LEAST_SEEN = 5  # times that a clue must occur to be fitted
_CANDIDATES, _JUDGES = 100, 1000  # constant answers that are tried, and the draws that each is tried on
_LEAST_GROUP = 100  # draws of one rate and length that earn an answer of their own


@dataclass(frozen=True)
class Item:
    """A question without its samples. The answer and the truth serve only to fit and to score."""

    question: Question
    sample_rate: float
    length: int
    truth: Truth

    @classmethod
    def all_of(cls, example: Example) -> list["Item"]:
        signal = example.signal
        return [cls(question, signal.sample_rate, len(signal), example.truth) for question in example.questions]

    @property
    def options(self) -> tuple[str, ...]:
        return (*self.question.choices, UNABLE)

    @property
    def right(self) -> int:
        """The place of the right option."""
        return self.options.index(chosen(self.question.choices, self.question.answer) or UNABLE)

    @property
    def span(self) -> Span:
        return Span(0.0, self.length / self.sample_rate, 0.0, self.sample_rate)


def guess_choices(fitted: Sequence[Item], scored: Sequence[Item]) -> float:
    """The accuracy on `scored` of a conditional logit over the options' clues. All items have as many options.

    Many idle clues can drown a faint one, so each family is also tried alone. A fifth of `fitted` picks the model.
    """
    items, count = [*fitted, *scored], len(fitted[0].options)
    clues, families = _encode(items)
    right = np.array([item.right for item in items])
    split, end = len(fitted) * 4 // 5, len(fitted)
    common = clues[: end * count].sum(0) >= _LEAST_SEEN
    subsets = [clues[:, common], *(clues[:, common & np.isin(families, ("letter", each))] for each in _FAMILIES)]

    def held_out_loss(trial: tuple[sparse.csr_array, float]) -> float:
        subset, penalty = trial
        weights = _fit(subset[: split * count], right[:split], penalty)
        return _loss(subset[split * count : end * count] @ weights, right[split:end])[0]

    subset, penalty = min(product(subsets, _PENALTIES), key=held_out_loss)
    logits = subset[end * count :] @ _fit(subset[: end * count], right[:end], penalty)
    return float(np.mean(logits.reshape(-1, count).argmax(1) == right[end:]))


def guess_open(task: Task, fitted: Sequence[Item], scored: Sequence[Item]) -> dict[str, float]:
    """The score of the best constant answer for each rate and length, by the fields that the question asks for."""
    known, results = _by_fields(task, fitted), {}
    for fields, some in sorted(_by_fields(task, scored).items()):
        pools: dict[Hashable, list[tuple[Item, Any]]] = defaultdict(list)
        for item, value in known.get(fields, ()):
            pools[None].append((item, value))
            pools[item.sample_rate, item.length].append((item, value))
        best = {key: _best(task, pool) for key, pool in pools.items() if key is None or len(pool) >= _LEAST_GROUP}
        scores = [task.score(best.get((item.sample_rate, item.length), best.get(None)), item.truth) for item, _ in some]
        results[fields] = float(np.mean(scores))
    return results


def _by_fields(task: Task, items: Sequence[Item]) -> dict[str, list[tuple[Item, Any]]]:
    """Items that have an answer, with its value."""
    groups = defaultdict(list)
    for item in items:
        if (value := task.read(item.question.answer, (), item.span)[1]) is not None:
            groups[", ".join(value) if isinstance(value, dict) else "label"].append((item, value))
    return groups


def _best(task: Task, pool: list[tuple[Item, Any]]) -> Any:
    candidates = {item.question.answer: value for item, value in pool[:_CANDIDATES]}.values()
    return max(candidates, key=lambda value: sum(task.score(value, item.truth) for item, _ in pool[-_JUDGES:]))


def _encode(items: Sequence[Item]) -> tuple[sparse.csr_array, np.ndarray]:
    """A row of flags for each option of each item, and each column's family."""
    columns: dict[tuple[Hashable, ...], int] = {}
    flags, ends = list[int](), [0]
    for item in items:
        for place in range(len(item.options)):
            flags += [columns.setdefault(clue, len(columns)) for clue in _clues(item, place)]
            ends.append(len(flags))
    return sparse.csr_array((np.ones(len(flags)), flags, ends)), np.array([clue[0] for clue in columns])


def _clues(item: Item, place: int) -> Iterator[tuple[Hashable, ...]]:
    """All that can be said of one option. Each clue begins with its family."""
    choices, option, text = item.question.choices, item.options[place], item.question.text.lower()
    yield "letter", place
    if option == UNABLE:
        return
    rate, length = _bin(item.sample_rate, 8), _bin(item.length, 8)
    settings = [("rate", item.sample_rate), ("length", item.length), ("both", item.sample_rate, item.length)]
    settings += [("duration", (length - rate) // 4), ("rough rate", rate // 8), ("rough length", length // 8)]
    others = sorted(choices[:place] + choices[place + 1 :])
    yield "option", option
    yield "option", "size", sum(len(other) < len(option) for other in others)
    yield "option", "alphabet", sum(other < option for other in others)
    yield "option", "alike", sum(other[:2] == option[:2] for other in others)
    yield from (("setting", name, setting) for name in (option, place) for setting in settings)
    yield from (("company", option, *some) for size in (1, 2, 3) for some in combinations(others, size))
    yield "words", "named", option.lower() in text
    yield from (("words", name, word) for name in (option, place) for word in (text, *dict.fromkeys(text.split())))
    numbers = [_NUMBER.search(choice) for choice in (option, *others)]
    if all(numbers):
        kind = _NUMBER.sub("", option)
        for clue in _numeric_clues(*(number[0] for number in numbers if number)):
            yield from (("numbers", clue), ("numbers", clue, kind), ("numbers", clue, kind, rate, length))


def _numeric_clues(written: str, *rest: str) -> Iterator[tuple[Hashable, ...]]:
    """Where a number stands among the others."""
    own, others = float(written), [float(each) for each in rest]
    every = [own, *others]
    rank, mean, nearest = sum(other < own for other in others), sum(every) / len(every), _nearest(every, 0)
    yield "rank", rank
    yield "size", _bin(own, 4)
    yield "rank and size", rank, _bin(own, 2)
    yield "digits", written[-1], len(written.partition(".")[2])
    yield "central", sum(abs(other - mean) < abs(own - mean) for other in others)
    yield "lonely", rank, sum(_nearest(every, place) < nearest for place in range(1, len(every)))
    yield "nearest", _bin(nearest, 2)
    for other in others:
        yield "difference", other > own, _bin(abs(other - own), 2)
        yield "ratio", _bin(other / own if own else 0, 24)


def _nearest(numbers: list[float], place: int) -> float:
    return min(abs(number - numbers[place]) for index, number in enumerate(numbers) if index != place)


def _bin(number: float, an_octave: int) -> int:
    return round(an_octave * math.log2(max(number, 1e-12)))


def _loss(logits: np.ndarray, right: np.ndarray) -> tuple[float, np.ndarray]:
    """The cross-entropy of the right options, and its slope."""
    rows, logits = np.arange(len(right)), logits.reshape(len(right), -1)
    logits = logits - logits.max(1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(1, keepdims=True))
    slope = np.exp(logits)
    slope[rows, right] -= 1
    return float(-logits[rows, right].sum()), slope.ravel()


def _fit(clues: sparse.csr_array, right: np.ndarray, penalty: float) -> np.ndarray:
    # Steps are scaled by how often a clue occurs, so that rare and common ones converge together.
    scale = 1 / np.sqrt(clues.sum(0) / 5 + penalty)

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        weights = steps * scale
        loss, slope = _loss(clues @ weights, right)
        return loss + penalty * weights @ weights / 2, (slope @ clues + penalty * weights) * scale

    return optimize.minimize(objective, 0 * scale, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x * scale
