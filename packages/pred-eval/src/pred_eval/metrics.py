"""The built-in corpus-level metrics of answers that are right or wrong."""

import math
from collections.abc import Sequence

import numpy as np

from pred_data import Outcome

BINS = 10


def accuracy(outcomes: Sequence[Outcome]) -> float:
    """The mean score."""
    return float(np.mean([outcome.score for outcome in outcomes]))


def reliability(outcomes: Sequence[Outcome]) -> list[dict[str, float]]:
    """The answered questions in equal bins of confidence; nothing for a model that states no confidence."""
    answered = np.array([(each.confidence, each.score) for each in outcomes if each.status == "answered"]).reshape(
        -1, 2
    )
    if not answered[:, 0].any():
        return []
    bins = np.minimum((BINS * answered[:, 0]).astype(int), BINS - 1)
    groups = (answered[bins == each] for each in np.unique(bins))
    return [
        {"count": len(group), "confidence": float(group[:, 0].mean()), "accuracy": float(group[:, 1].mean())}
        for group in groups
    ]


def calibration_error(outcomes: Sequence[Outcome]) -> float:
    """The mean gap between confidence and accuracy, over the bins of `reliability`."""
    bins = reliability(outcomes)
    gaps = [abs(each["confidence"] - each["accuracy"]) for each in bins]
    return float(np.average(gaps, weights=[each["count"] for each in bins])) if bins else math.nan


def f1(outcomes: Sequence[Outcome]) -> float:
    """POPE's score: F1 of "Yes". A row counts once for each of its comma-separated categories."""
    weights = np.array([each.truth.get("category", "").count(",") + 1 for each in outcomes])
    said = np.array([each.value == "Yes" for each in outcomes])
    true = np.array([each.question.answer.capitalize() == "Yes" for each in outcomes])
    return float(2 * weights[said & true].sum() / max(1, weights[said].sum() + weights[true].sum()))


def figure_accuracy(outcomes: Sequence[Outcome]) -> float:
    """HallusionBench's fAcc: the share of figures about which every answer is right."""
    return _all_right(outcomes, "figure")


def question_accuracy(outcomes: Sequence[Outcome]) -> float:
    """HallusionBench's qAcc: the share of questions that are right about every figure of their set."""
    return _all_right(outcomes, "question")


def hallusion(outcomes: Sequence[Outcome]) -> float:
    """HallusionBench's score: the mean of aAcc, fAcc and qAcc."""
    return (accuracy(outcomes) + figure_accuracy(outcomes) + question_accuracy(outcomes)) / 3


def _all_right(outcomes: Sequence[Outcome], field: str) -> float:
    worst: dict[tuple[str, str], float] = {}
    for outcome in outcomes:
        key = outcome.truth["cluster"], outcome.truth[field]
        worst[key] = min(worst.get(key, 1.0), outcome.score)
    return sum(worst.values()) / len(worst)
