"""The columns of the paper's tables. Each is a weighted sum of a run's metrics."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .runs import Run, Section
from .scoring import Figures
from .uncertainty import Spread, is_binary, mcnemar, wilson

SHARES = ("composite", "hallusion", "f1", "accuracy", "goodput-won-back")
"""Metrics that are shown in percent. The first that a task has is its score in the average."""
AVERAGE = "average"


class Estimate(NamedTuple):
    value: float  # NaN, like the others, where it is not defined
    low: float
    high: float
    p: float = math.nan  # of a difference


class Term(NamedTuple):
    section: Section
    metric: str
    weight: float = 1.0


@dataclass(frozen=True)
class Measure:
    title: str
    terms: Sequence[Term]

    @property
    def is_share(self) -> bool:
        return self.terms[0].metric in SHARES

    @property
    def _is_one_accuracy(self) -> bool:
        return all((term.section.task, term.metric) == (self.terms[0].section.task, "accuracy") for term in self.terms)

    def of(self, figures: Mapping[Section, Figures]) -> Estimate | None:
        """None if the run lacks a part of it."""
        if any(term.metric not in figures.get(term.section, {}).get("metrics", ()) for term in self.terms):
            return None
        value = sum(term.weight * _number(figures[term.section]["metrics"][term.metric]) for term in self.terms)
        if len(self.terms) == 1:
            low, high = map(_number, figures[self.terms[0].section]["intervals"][self.terms[0].metric])
            return Estimate(value, low, high)
        spread = Spread.of(self._replicates(figures))
        if self._is_one_accuracy and spread.variance < 1e-24 and round(value, 9) in (0, 1):
            return Estimate(value, *wilson(round(value), sum(figures[term.section]["count"] for term in self.terms)))
        return Estimate(value, *spread.interval(value))

    def difference(self, run: Run, base: Run) -> Estimate | None:
        """`run` less `base`, on the same items. The test is McNemar's for right and wrong, or the jackknife's t."""
        ours, theirs = self.of(run.figures), self.of(base.figures)
        if ours is None or theirs is None:
            return None
        value, pairs = ours.value - theirs.value, zip(*map(self._replicates, (run.figures, base.figures)), strict=True)
        spread = Spread.of([one - other for one, other in pairs])
        sides = [[each for term in self.terms for each in side.outcomes[term.section]] for side in (run, base)]
        (low, high), p = spread.interval(value), spread.p_value(value)
        if self._is_one_accuracy and all(map(is_binary, sides)):
            gains = [one.score - other.score for one, other in zip(*sides, strict=True)]
            clusters = len({each.cluster for each in sides[0]})
            if clusters == len(gains):
                p = mcnemar(gains.count(1), gains.count(-1))
            if len(set(gains)) == 1:  # no spread was seen, yet this share of all items could go any other way
                unseen = wilson(0, clusters)[1]
                low, high = value - unseen * (1 + value), value + unseen * (1 - value)
        return Estimate(value, low, high, p)

    def _replicates(self, figures: Mapping[Section, Figures]) -> list[np.ndarray]:
        """Those of each independent part. A task's formats may ask about the same signals, and so leave together."""
        parts = defaultdict(list)
        for section, metric, weight in self.terms:
            replicates = np.array(figures[section]["replicates"][metric], float)
            parts[section.task, len(replicates)].append(weight * replicates)
        return [np.sum(part, 0) for part in parts.values()]


def by_format(figures: Mapping[Section, Figures], split: str) -> list[Measure]:
    """Table 3: each metric of each task and format, calibration aside."""
    return [
        Measure(f"{section.task} {section.format if name == 'accuracy' else name}", [Term(section, name)])
        for section, each in figures.items()
        if section.split == split
        for name in each["metrics"]
        if name != "calibration_error"
    ]


def by_task(figures: Mapping[Section, Figures], split: str) -> list[Measure]:
    """Tables 6 and 7: each task's score over the items of both formats, and then the plain mean of those."""
    counted: dict[str, list[Term]] = {}
    for section, each in figures.items():
        if section.split == split and (name := next((name for name in SHARES if name in each["metrics"]), None)):
            counted.setdefault(section.task, []).append(Term(section, name, each["count"]))
    tasks = [Measure(task, _scaled(terms, sum(term.weight for term in terms))) for task, terms in counted.items()]
    every = [term for task in tasks for term in task.terms]
    return [*tasks, Measure(AVERAGE, _scaled(every, len(tasks)))] if len(tasks) > 1 else tasks


def _scaled(terms: Sequence[Term], total: float) -> list[Term]:
    return [term._replace(weight=term.weight / total) for term in terms]


def _number(stored: float | None) -> float:
    return math.nan if stored is None else stored
