"""Intervals and paired tests. All are two-sided, at 95%."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from pred_data import Outcome

GROUPS = 40  # of the jackknife
_Z = float(special.ndtri(0.975))


@dataclass(frozen=True)
class Pooled:
    """A metric that pools some numbers for each item, which its interval then need not find again."""

    numbers: Callable[[Sequence[Outcome]], np.ndarray]  # (items, numbers)
    pool: Callable[[np.ndarray], Any] = np.mean

    def __call__(self, outcomes: Sequence[Outcome]) -> float:
        return float(self.pool(self.numbers(outcomes)))


def jackknife(
    metric: Callable[[Sequence[Outcome]], float], outcomes: Sequence[Outcome], clusters: Sequence[str]
) -> list[float]:
    """The metric without each group in turn. Clusters are dealt out in order, so runs on the same items pair."""
    numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(clusters))}
    groups = np.array([numbers[cluster] % GROUPS for cluster in clusters])
    rests = [np.flatnonzero(groups != group) for group in np.unique(groups)] if len(numbers) > 1 else []
    if isinstance(metric, Pooled):
        each = metric.numbers(outcomes)
        return [float(metric.pool(each[rest])) for rest in rests]
    return [float(metric([outcomes[place] for place in rest.tolist()])) for rest in rests]


@dataclass(frozen=True)
class Spread:
    """The jackknife's variance of a sum of independent estimates, with Satterthwaite's degrees of freedom."""

    variance: float
    freedom: float

    @classmethod
    def of(cls, replicates: Sequence[Any]) -> "Spread":
        if min(map(len, replicates)) < 2:
            return cls(math.nan, 1)
        freedoms = np.array([len(each) - 1 for each in replicates])
        variances = np.array([np.var(np.array(each, float)) for each in replicates]) * freedoms
        total = float(variances.sum())
        return cls(total, total**2 / (variances**2 / freedoms).sum() if total > 1e-24 else 1)

    def interval(self, value: float) -> tuple[float, float]:
        margin = float(special.stdtrit(self.freedom, 0.975)) * math.sqrt(self.variance)
        return value - margin, value + margin

    def p_value(self, difference: float) -> float:
        """Student's t. Without any spread, a difference cannot be tested."""
        if self.variance <= 1e-24:
            return 1.0 if abs(difference) < 1e-12 else math.nan
        return float(2 * special.stdtr(self.freedom, -abs(difference) / math.sqrt(self.variance)))


def is_binary(outcomes: Sequence[Outcome]) -> bool:
    return all(outcome.score in (0, 1) for outcome in outcomes)


def wilson(share: float, count: int) -> tuple[float, float]:
    middle = share + _Z**2 / (2 * count)
    margin = _Z * math.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    return max(0.0, (middle - margin) / (1 + _Z**2 / count)), min(1.0, (middle + margin) / (1 + _Z**2 / count))


def mcnemar(wins: int, losses: int) -> float:
    """The exact test, from the items that only one of two models has right."""
    return min(1.0, 2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5))) if wins + losses else 1.0
