"""A task whose answer is one label."""

from abc import abstractmethod

import numpy as np
from pred_signals import Signal
from pred_signals.hooks import Truth

from .formats import UNABLE, tagged, untagged
from .task import Example, Task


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

    def parse(self, text: str) -> str | None:
        said = (untagged(self.tag, text) or "").lower()
        return next((label for label in self.labels if label.lower() == said), None)

    def score(self, value: str | None, truth: Truth) -> float:
        return float(value is not None and value == truth[self.field])
