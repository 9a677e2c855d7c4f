"""Baselines that never look at a sample."""

import re
import zlib
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from pred_data import Answer, Request
from pred_data.corpus import get_task, seeded
from pred_data.formats import UNABLE, chosen, letter_answer
from pred_data.guessing import Item
from pred_data.outsiders import read_reply, task_of

_CANDIDATES = 150  # open answers among which the blind guesser chooses
_LEAST_SEEN = 10  # times that a clue must occur to be fitted
_PENALTY = 30


class Random:
    """Any option but declining, any class, or the answer to another question. A request always gets the same."""

    draws = 200  # simulated examples that it knows

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        return [self._answer(request) for request in requests]

    def _answer(self, request: Request) -> Answer:
        signal = request.signal
        key = zlib.crc32(signal.read(0, 64).tobytes()) if signal else getattr(request, "id", "")
        rng = seeded("random", key, ascii(request.question), *request.choices)
        if signal is None:
            options = getattr(request, "options", ()) or [UNABLE]
            return read_reply(request, str(rng.choice(options)), None, 1 / len(options))
        texts, chances = self._choices(request) if request.choices else self._open(request)
        best = rng.choice(np.flatnonzero(chances == chances.max()))
        return read_reply(request, texts[best], signal.span, float(np.clip(chances[best], 0, 1)))

    def _choices(self, request: Request) -> tuple[Sequence[str], np.ndarray]:
        """The texts that might be given, and the chance that each is right."""
        texts = [letter_answer(request.choices, choice) for choice in request.choices]
        return texts, np.full(len(texts), 1 / len(texts))

    def _open(self, request: Request) -> tuple[Sequence[str], np.ndarray]:
        task = task_of(request)
        if task.exact and task.labels:
            return task.labels, np.full(len(task.labels), 1 / len(task.labels))
        texts = [item.question.answer for item, _ in _answered(task.name, self.draws)] or [UNABLE]
        return texts, np.zeros(len(texts))


class Blind(Random):
    """The likeliest answer given the words, the options, the rate and the length of simulated examples."""

    draws = 2000

    def _choices(self, request: Request) -> tuple[Sequence[str], np.ndarray]:
        offered, right = _options_seen(task_of(request).name, self.draws)
        odds = np.array([(right[choice] + 1) / (offered[choice] + 4) for choice in request.choices])
        return super()._choices(request)[0], odds / odds.sum()

    def _open(self, request: Request) -> tuple[Sequence[str], np.ndarray]:
        assert request.signal is not None
        task, signal = task_of(request), request.signal
        if task.labels != get_task(task.name).labels or not _answered(task.name, self.draws):  # other classes
            return super()._open(request)
        texts, columns, weights = _regression(task.name, self.draws)
        clues = _clues(request.question or task.question, signal.sample_rate, len(signal))
        return texts, weights[[columns[clue] for clue in clues if clue in columns]].sum(0)


@cache
def _drawn(name: str, draws: int) -> list[Item]:
    """From the tests' distribution, as the audit's are, with seeds that no corpus and no benchmark has."""
    task = get_task(name)
    return [item for index in range(draws) for item in Item.all_of(task.example(seeded("guess", name, index), "test"))]


@cache
def _answered(name: str, draws: int) -> list[tuple[Item, object]]:
    """One open question about each signal, where it has an answer, with that answer's value."""
    task, firsts = (
        get_task(name),
        {id(item.truth): item for item in _drawn(name, draws)[::-1] if not item.question.choices},
    )
    pairs = ((item, task.read(item.question.answer, (), item.span)[1]) for item in firsts.values())
    return [(item, value) for item, value in pairs if value is not None]


@cache
def _options_seen(name: str, draws: int) -> tuple[Counter[str], Counter[str | None]]:
    """How often each option was offered, and how often it was right."""
    questions = [item.question for item in _drawn(name, draws) if item.question.choices]
    offered = Counter(choice for question in questions for choice in question.choices)
    return offered, Counter(chosen(question.choices, question.answer) for question in questions)


@cache
def _regression(name: str, draws: int) -> tuple[list[str], dict[Hashable, int], np.ndarray]:
    """Candidate answers, and a ridge regression from the clues to each one's worth.

    Where a candidate agrees with the reference, it is worth what the reference scores, and elsewhere nothing.
    """
    task, pairs = get_task(name), _answered(name, draws)
    clues = [_clues(item.question.text, item.sample_rate, item.length) for item, _ in pairs]
    seen = Counter(clue for some in clues for clue in some)
    common = [clue for clue in seen if seen[clue] >= min(_LEAST_SEEN, len(pairs))]
    flags = np.array([[clue in some for clue in common] for some in clues], float)
    candidates = pairs[:_CANDIDATES]
    worth = np.array([[task.agrees(value, other) for _, value in candidates] for _, other in pairs], float)
    worth *= np.array([[task.score(value, item.truth)] for item, value in pairs])
    penalties = np.diag(np.where([clue == "" for clue in common], 0, _PENALTY))  # the empty clue is always there
    weights = np.linalg.solve(flags.T @ flags + penalties, flags.T @ worth)
    return [item.question.answer for item, _ in candidates], {clue: row for row, clue in enumerate(common)}, weights


def _clues(question: str, sample_rate: float, length: int) -> dict[Hashable, None]:
    words = re.findall(r"[a-z]+", question.lower())
    return dict.fromkeys(["", (sample_rate, length), *words, *pairwise(words)])
