"""The linear classifier that weighs the measurements of `mr` and `pr`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from pred_data import Request, Task
from pred_data.formats import UNABLE, letter_answer, tagged

_LEAST_MASS = 0.05  # that the offered labels must hold together; a signal lost in noise leaves them more
_CAUTION = 3  # how much commoner noise and unknown signals are taken to be on the air than in training


@dataclass(frozen=True)
class Regression:
    """Softmax regression. A measurement counts as itself and by how far it passes each of its two thresholds."""

    labels: np.ndarray  # the last is `UNABLE`: noise, or a signal outside the catalogue
    thresholds: np.ndarray  # (2, measurements)
    weights: np.ndarray  # (terms, labels)

    def probabilities(self, measurements: np.ndarray) -> dict[str, float]:
        """Of each label, from rows of measurements of one signal."""
        scores = (terms(measurements, self.thresholds) @ self.weights).mean(axis=0)
        return dict(zip(self.labels.tolist(), softmax(scores).tolist(), strict=True))


def terms(measurements: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """A row for each row of measurements; its last term is 1."""
    beyond = [np.maximum(measurements - each, 0) for each in thresholds]
    return np.hstack([measurements, *beyond, np.ones((len(measurements), 1))])


def path_of(task: str) -> Path:
    return Path(__file__).with_name(f"{task}.npz")


@cache
def fitted(task: str) -> Regression:
    with np.load(path_of(task)) as stored:
        return Regression(**stored)


def decide(probabilities: dict[str, float], request: Request, task: Task, tag: str) -> tuple[str, float]:
    """The likeliest label on offer, as the task's text, or a refusal."""
    offered = {label: probabilities.get(label, 0.0) for label in request.choices or task.labels}
    best, mass = max(offered, key=offered.__getitem__), sum(offered.values())
    if request.choices:
        if mass < _LEAST_MASS:
            return letter_answer(request.choices, None), 0.0
        return letter_answer(request.choices, best), offered[best] / mass
    doubt = _CAUTION * probabilities[UNABLE]
    if mass < _LEAST_MASS or doubt > offered[best]:
        return tagged(tag, UNABLE), 0.0
    return tagged(tag, best), offered[best] / (1 - probabilities[UNABLE] + doubt)
