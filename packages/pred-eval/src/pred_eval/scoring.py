"""From the outcomes of one task, split and format to their figures."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from pred_data.formats import UNABLE, chosen, is_unable

from .hooks import metrics
from .journal import Graded
from .metrics import reliability
from .uncertainty import Spread, is_binary, jackknife, wilson

SNR_STEP_DB = 5
APART = ("unable", "unparsed", "failed")

Figures: TypeAlias = dict[str, Any]


def summarise(names: Sequence[str], outcomes: Sequence[Graded]) -> Figures:
    """The named metrics with their intervals, over all and by SNR, and what else the outcomes allow."""
    figures = _figures(names, outcomes)
    clusters = [each.cluster for each in outcomes]
    replicates = {name: jackknife(metrics[name], outcomes, clusters) for name in names}
    for name, value in figures["metrics"].items():
        figures["intervals"].setdefault(name, Spread.of([replicates[name]]).interval(value))
    further = {
        "errors": _errors(outcomes),
        "by_category": _by_category(names, outcomes),
        "declining": _declining(outcomes),
        "reliability": reliability(outcomes) if "calibration_error" in names else None,
    }
    further = {name: found for name, found in further.items() if found}
    return as_json(figures | {"by_snr": _by_snr(names, outcomes), **further, "replicates": replicates})


def as_json(thing: Any) -> Any:
    """With lists for tuples, and None for a number that is not defined."""
    if isinstance(thing, dict):
        return {key: as_json(value) for key, value in thing.items()}
    if isinstance(thing, list | tuple):
        return [as_json(value) for value in thing]
    return None if isinstance(thing, float) and not math.isfinite(thing) else thing


def _figures(names: Sequence[str], outcomes: Sequence[Graded]) -> Figures:
    statuses = Counter[str](outcome.status for outcome in outcomes)
    values = {name: float(metrics[name](outcomes)) for name in names}
    is_share = "accuracy" in names and is_binary(outcomes)
    intervals = {"accuracy": wilson(values["accuracy"], len(outcomes))} if is_share else {}
    return {
        "count": len(outcomes),
        **{name: statuses[name] for name in APART},
        "metrics": values,
        "intervals": intervals,
    }


def _by_snr(names: Sequence[str], outcomes: Sequence[Graded]) -> list[Figures]:
    bands = defaultdict(list)
    for outcome in outcomes:
        if (snr_db := outcome.truth.get("snr_db")) is not None and math.isfinite(snr_db):
            bands[SNR_STEP_DB * math.floor(snr_db / SNR_STEP_DB)].append(outcome)
    return [
        {"from_db": low, "to_db": low + SNR_STEP_DB, "mean_db": float(np.mean([each.truth["snr_db"] for each in some]))}
        | _figures(names, some)
        for low, some in sorted(bands.items())
    ]


def _by_category(names: Sequence[str], outcomes: Sequence[Graded]) -> dict[str, Figures]:
    """A general benchmark's row may name several, with commas between them."""
    groups = defaultdict(list)
    for outcome in outcomes:
        for category in filter(None, str(outcome.truth.get("category", "")).split(",")):
            groups[category.strip()].append(outcome)
    return {category: _figures(names, some) for category, some in sorted(groups.items())}


def _errors(outcomes: Sequence[Graded]) -> dict[str, Figures]:
    """For each number that is asked for: how many such items are right, and its absolute error where stated."""
    asking = defaultdict(list)
    for outcome in outcomes:
        for key, number in outcome.expected.items() if isinstance(outcome.expected, dict) else ():
            if isinstance(number, int | float) and isinstance(outcome.truth.get(key), int | float):
                asking[key].append(outcome)
    found = {}
    for key, some in sorted(asking.items()):
        stated = [each for each in some if isinstance(each.value, dict) and each.value.get(key) is not None]
        errors = [abs(each.value[key] - each.truth[key]) for each in stated] or [math.nan]
        found[key] = {
            "count": len(some),
            "right": float(np.mean([each.score for each in some])),
            "stated": len(stated),
            "median": float(np.median(errors)),
            "mean": float(np.mean(errors)),
        }
    return found


def _declining(outcomes: Sequence[Graded]) -> dict[str, int]:
    """Of the items that call for declining, how many were declined; and how many others were."""
    pairs = Counter((_declines(each), each.status == "unable") for each in outcomes if "cluster" not in each.truth)
    due = pairs[True, True] + pairs[True, False]
    return {"due": due, "declined": pairs[True, True], "needless": pairs[False, True]} if due else {}


def _declines(outcome: Graded) -> bool:
    question = outcome.question
    return is_unable(question.answer) or chosen(question.choices, question.answer) == UNABLE
