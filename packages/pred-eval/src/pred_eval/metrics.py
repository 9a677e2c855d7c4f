"""The built-in corpus-level metrics."""

from collections.abc import Sequence

import numpy as np

from pred_data import Outcome


def accuracy(outcomes: Sequence[Outcome]) -> float:
    """The mean score."""
    return float(np.mean([outcome.score for outcome in outcomes]))


def calibration_error(outcomes: Sequence[Outcome]) -> float:
    """The mean gap between confidence and accuracy, over ten equal bins of the answered questions' confidence."""
    answered = [outcome for outcome in outcomes if outcome.status == "answered"]
    bins = np.array([min(int(10 * outcome.confidence), 9) for outcome in answered], int)
    gaps = np.bincount(bins, [outcome.confidence - outcome.score for outcome in answered])
    return float(np.abs(gaps).sum() / max(1, len(answered)))
