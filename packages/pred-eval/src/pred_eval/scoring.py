"""From answers to outcomes, and from outcomes to figures."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from pred_data import Answer, Example, Outcome, Question, Task

from .hooks import metrics

SNR_STEP_DB = 5


def judge(task: Task, example: Example, question: Question, answer: Answer) -> Outcome:
    """Where the reference declines, only declining is right. An answer to another question counts as none."""
    status, reference = task.read(question.answer, question.choices, example.signal.span)
    is_beside = answer.value is not None and reference is not None and not task.addresses(answer.value, reference)
    if status == "unable":
        score = float(answer.status == "unable")
    else:
        score = task.score(None if is_beside else answer.value, example.truth)
    return Outcome(question, example.truth, answer.text, answer.value, answer.status, answer.confidence, score)


def summarise(task: Task, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The task's metrics for each format of question, over all and by SNR."""
    formats = defaultdict(list)
    for outcome in outcomes:
        formats["mcqa" if outcome.question.choices else "open"].append(outcome)
    return {name: _figures(task, some) | {"by_snr": _by_snr(task, some)} for name, some in sorted(formats.items())}


def _figures(task: Task, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    statuses = Counter(outcome.status for outcome in outcomes)
    counts = {"count": len(outcomes), "unable": statuses["unable"], "unparsed": statuses["unparsed"]}
    figures = {name: float(metrics[name](outcomes)) for name in task.metrics}
    return counts | {"metrics": {name: figure if math.isfinite(figure) else None for name, figure in figures.items()}}


def _by_snr(task: Task, outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    bands = defaultdict(list)
    for outcome in outcomes:
        if (snr_db := outcome.truth.get("snr_db")) is not None:
            bands[SNR_STEP_DB * math.floor(snr_db / SNR_STEP_DB)].append(outcome)
    return [{"from_db": low, "to_db": low + SNR_STEP_DB, **_figures(task, bands[low])} for low in sorted(bands)]
