"""A task whose answer is one label."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from pred_signals import PredError, Signal
from pred_signals.hooks import Truth

from .formats import UNABLE, draw_choices, letter_answer, tagged, untagged
from .task import Example, Question, Task


class Classification(Task):
    """Write `draw`, and both question formats, the parser and the scoring follow."""

    tag: str  # an open answer is <tag>label</tag>
    field: str  # the truth's key for the label; where that is None, the right answer is to decline
    metrics = ("accuracy", "calibration_error")
    exact = True

    def __init__(self) -> None:
        self.instruction = f"\nGive only the result, as {tagged(self.tag, '...')}."

    @abstractmethod
    def draw(self, rng: np.random.Generator, split: str) -> tuple[Signal, Truth]:
        """A signal and its truth."""

    def example(self, rng: np.random.Generator, split: str) -> Example:
        signal, truth = self.draw(rng, split)
        label = truth[self.field]
        return Example(signal, truth, self.questions(rng, split, tagged(self.tag, label or UNABLE), label))

    def example_of(self, rng: np.random.Generator, split: str, signal: Signal, truth: Truth) -> Example:
        """The choices come from all of `labels`, in every split."""
        if self.field not in truth:
            raise PredError(f"a signal for the task {self.name} needs {self.field} in its truth")
        label = truth[self.field]
        worded = [Question(self.phrase(rng, split), tagged(self.tag, label or UNABLE)) for _ in range(3)]
        choices = draw_choices(rng, self.labels, label, split)
        worded.append(Question(self.phrase(rng, split), letter_answer(choices, label), choices))
        return Example(signal, truth, worded)

    def as_open(self, choices: Sequence[str]) -> list[Question]:
        return [Question(self.question, tagged(self.tag, label)) for label in (*choices, UNABLE)]

    def parse(self, text: str) -> str | None:
        said = (untagged(self.tag, text) or "").lower()
        return next((label for label in self.labels if label.lower() == said), None)

    def score(self, value: str | None, truth: Truth) -> float:
        return float(value is not None and value == truth[self.field])
