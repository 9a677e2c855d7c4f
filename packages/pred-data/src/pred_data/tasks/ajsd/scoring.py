"""Advice is carried out on the link, on seeds that neither the labels nor the recordings have used."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pred_signals import PredError
from pred_signals.hooks import Truth
from pred_signals.link.actions import Action
from pred_signals.link.trial import Trial

from ...corpus import seeded
from ...task import Outcome
from .cases import Case

FRAMES = 8


def _trial(case: Case, truth: Truth) -> Trial:
    return Trial(seeded("ajsd score", truth["seed"]), case.link, case.scenario, FRAMES)


def _action(value: dict[str, Any], sample_rate: float) -> Action:
    params = dict(value["params"])
    if "frequencies_hz" in params:
        params["frequencies"] = [frequency / sample_rate for frequency in params.pop("frequencies_hz")]
    if any(abs(frequency) > 0.5 for frequency in params.get("frequencies", ())):
        raise PredError("a notch must lie inside the sampled band")
    return Action(value["action"], params)


def won_back(value: dict[str, Any] | None, truth: Truth) -> float:
    """Goodput with the advice, less that with nothing done. Advice that is barred or impossible is not carried out."""
    case = Case.from_truth(truth)
    if value is None or value["action"] == "none" or not case.allows(Action(value["action"])):
        return 0.0
    trial = _trial(case, truth)
    nothing = trial.goodput(Action())
    try:
        return trial.goodput(_action(value, case.link.sample_rate)) - nothing
    except PredError:
        return 0.0


def recoverable(truth: Truth) -> float:
    """What the best allowed action of the grid wins back, chosen with hindsight on the very run that scores advice."""
    return _recoverable(json.dumps(truth))


@lru_cache(1 << 14)  # an item counts in several groups of results
def _recoverable(written: str) -> float:
    truth = json.loads(written)
    case = Case.from_truth(truth)
    trial = _trial(case, truth)
    return trial.best(case.actions)[1] - trial.goodput(Action())


def goodput_won_back(outcomes: Sequence[Outcome]) -> float:
    """The corpus-level metric: sum(advice - nothing) / sum(best - nothing). NaN if there was nothing to win."""
    total = sum(recoverable(outcome.truth) for outcome in outcomes)
    return sum(outcome.score for outcome in outcomes) / total if total else float("nan")
