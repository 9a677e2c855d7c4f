"""A task owns its signals, its questions, the parsing of its answers and its scoring."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from pred_signals import PredError, Signal, Span
from pred_signals.hooks import Truth
from pred_signals.views import PAPER_VIEWS

from . import formats
from .phrasing import expand, pick, roughen

Status: TypeAlias = Literal["answered", "unable", "unparsed"]


@dataclass(frozen=True)
class Question:
    text: str  # without the options or the instruction, which `Task.prompt` adds
    answer: str  # the reference
    choices: tuple[str, ...] = ()  # empty for an open question


@dataclass(frozen=True)
class Example:
    signal: Signal
    truth: Truth  # JSON values; `snr_db`, if it is there, groups the results
    questions: list[Question]


@dataclass(frozen=True)
class Outcome:
    """One scored answer. A corpus-level metric is a function from a list of these to a number."""

    question: Question
    truth: Truth
    text: str
    value: Any
    status: Status
    confidence: float
    score: float


class Task(ABC):
    name: str
    version = 1  # raise it with any change to what `example` gives
    views: tuple[str, ...] = PAPER_VIEWS
    focused = True  # the model sees the focused signal; otherwise the whole scene
    metrics: tuple[str, ...] = ("accuracy",)
    question: str  # asked when a user names the task and gives no words
    phrasings: tuple[str, ...] = ()  # more ways to ask; `{a|b}` is either
    test_phrasings: tuple[str, ...] = ()  # ways to ask that training never sees
    instruction = ""  # follows an open question, and says what form the answer takes
    labels: tuple[str, ...] = ()  # what can be offered as a choice
    simulated: tuple[str, ...] = ()  # labels of things that exist only in the simulator, and are named only if offered
    extra_splits: tuple[str, ...] = ()  # further tests, which stand apart from the main one
    detector = ""  # a task that tells the kind "noise", for one whose training signals may be too faint to see
    exact = False  # only one text gives each value, so that text's probability is the confidence

    @abstractmethod
    def example(self, rng: np.random.Generator, split: str) -> Example:
        """A signal for "train", "test" or an extra split. All randomness comes from `rng`.

        Give several questions of each format; a corpus takes as many as it needs from the front.
        """

    @abstractmethod
    def parse(self, text: str) -> Any:
        """The value of an open answer, or None. It never guesses."""

    @abstractmethod
    def score(self, value: Any, truth: Truth) -> float:
        """How good one value is; 1 or 0 if it is right or wrong. The value is None if there was no answer."""

    def agrees(self, value: Any, other: Any) -> bool:
        """Whether `value` would be right if `other` were the truth."""
        return bool(value == other)

    def addresses(self, value: Any, reference: Any) -> bool:
        """Whether `value` states what the question asked for, as the value of its reference answer does."""
        return True

    def value_of(self, label: str) -> Any:
        """The value of a choice."""
        return label

    def as_open(self, choices: Sequence[str]) -> list[Question]:
        """For each choice, and last for declining: an open question, and enough of its answer to tell that choice.

        With these a model picks among choices without having learned letters. A task need not give them.
        """
        return []

    def locate(self, value: Any, span: Span) -> Any:
        """Give physical units to a parsed value that is relative to the span that was looked at."""
        return value

    def phrase(self, rng: np.random.Generator, split: str) -> str:
        """One way to ask."""
        if split == "train":
            return roughen(rng, expand(rng, pick(rng, (self.question, *self.phrasings))))
        return expand(rng, pick(rng, (self.question, *(self.test_phrasings or self.phrasings))))

    def offered(self, split: str) -> Sequence[str]:
        """The labels from which a split's choices are drawn."""
        return self.labels

    def questions(self, rng: np.random.Generator, split: str, answer: str, label: str | None) -> list[Question]:
        """Three open questions with this answer, and a five-option one whose answer is `label`."""
        worded = [Question(self.phrase(rng, split), answer) for _ in range(3)]
        return [*worded, self.choice_question(rng, split, label)]

    def example_of(self, rng: np.random.Generator, split: str, signal: Signal, truth: Truth) -> Example:
        """Like `example`, for a signal that was imported with this truth."""
        raise PredError(f"the task {self.name} takes no imported signals")

    def with_labels(self, labels: Sequence[str]) -> Self:
        """The same task over other classes, such as an imported set's."""
        task = copy(self)
        task.labels = tuple(dict.fromkeys(labels))
        return task

    def for_set(self, labels: Sequence[str], truths: Iterable[Truth]) -> Self:
        """The task whose `example_of` serves an imported set with these classes, and these truths in random order."""
        return self.with_labels(labels)

    def choice_question(self, rng: np.random.Generator, split: str, label: str | None) -> Question:
        choices = formats.draw_choices(rng, self.offered(split), label, split)
        return Question(self.phrase(rng, split), formats.letter_answer(choices, label), choices)

    def known_choices(self, choices: Sequence[str]) -> tuple[str, ...]:
        """A user's choices, spelt as the labels are."""
        spelling = {label.lower(): label for label in self.labels}
        for choice in choices:
            if choice.strip().lower() not in spelling:
                known = ", ".join(self.labels) or "nothing; ask without choices"
                raise PredError(f"{choice!r} is not a choice of the task {self.name}, which knows {known}")
        known_choices = tuple(dict.fromkeys(spelling[choice.strip().lower()] for choice in choices))
        if choices and not 2 <= len(known_choices) <= formats.MAX_CHOICES:
            raise PredError(f"give 2 to {formats.MAX_CHOICES} different choices")
        return known_choices

    def prompt(self, question: str, choices: Sequence[str] = ()) -> str:
        return question + (formats.options(choices) if choices else self.instruction)

    def read(self, text: str, choices: Sequence[str], span: Span) -> tuple[Status, Any]:
        """The status and the value of a model's text, in either format."""
        option = formats.chosen(choices, text) if choices else None
        if option == formats.UNABLE or formats.is_unable(text):
            return "unable", None
        if choices:
            return ("answered", self.value_of(option)) if option else ("unparsed", None)
        value = self.parse(text)
        return ("unparsed", None) if value is None else ("answered", self.locate(value, span))
