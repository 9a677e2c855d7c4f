"""Parameter estimation: a search for the pulse train gives the numbers, and a linear classifier says how sure they are.

`python -m pred_eval.classical.spe` fits the classifier on the train split.
"""

import math
import re
from dataclasses import asdict
from functools import lru_cache

import numpy as np
from tqdm import trange

from pred_data import Request, Task
from pred_data.corpus import get_task, seeded
from pred_data.formats import UNABLE, letter_answer, tagged
from pred_data.tasks.spe import KEYS, TAG
from pred_data.tasks.trains import QUANTITIES, TOLERANCE_S
from pred_signals import Signal
from pred_signals.measure.pulses import measure_pulses

from .regression import fitted, path_of

EXAMPLES = 2000
_WORDS = {
    "width": r"width|wide|\bpw\b|duration|pulse length|how long (is|are|does)",
    "period": r"period|\bpri\b|repe[at]|interval|spacing|apart|between|how often",
    "count": r"count|how many|number of",
    "delay": r"delay|first pulse|arriv",
}
_SURE = 0.9  # of an estimate, before options that all miss it are declined


@lru_cache(1)  # the questions about one signal come together
def _measure(signal: Signal) -> dict[str, float]:
    return measure_pulses(signal)


def answer(request: Request, task: Task) -> tuple[str, float]:
    if request.signal is None:
        return UNABLE, 0.0
    if request.choices:
        return _choose(request.signal, request, task)
    measured = _measure(request.signal)
    named = [quantity for quantity, words in _WORDS.items() if re.search(words, request.question or "", re.IGNORECASE)]
    asked = named if len(named) == 1 else list(QUANTITIES)
    chances = min((_chances(request.signal, quantity) for quantity in asked), key=lambda each: each["right"])
    if chances[UNABLE] > chances["right"] or (asked == ["period"] and measured["count"] == 1):
        return tagged(TAG, UNABLE), 0.0
    return tagged(TAG, ", ".join(_said(measured, quantity) for quantity in asked)), chances["right"]


def _said(measured: dict[str, float], quantity: str) -> str:
    if quantity == "count":
        return f"count {measured['count']:.0f}"
    if quantity == "period" and measured["count"] == 1:
        return "period none"
    return f"{quantity} {100 * measured[f'{quantity}_share']:.7f}%"


def _choose(signal: Signal, request: Request, task: Task) -> tuple[str, float]:
    """The option at the estimate, else the one at its runner-up, else the nearest."""

    def miss(choice: str, prefix: str = "") -> float:
        """In tolerances."""
        quantity = choice.split()[0]
        value = task.value_of(choice)[KEYS[quantity]]
        return abs(value - _estimate(signal, quantity, prefix)) / (0.5 if quantity == "count" else TOLERANCE_S)

    best = min(request.choices, key=lambda choice: min(miss(choice), 1.5 + miss(choice, "other_")))
    quantity, near = best.split()[0], miss(best) < 1.5
    chances = _chances(signal, quantity)
    chance = chances["right"] * near + chances["wrong"] / len(request.choices)
    inapplicable = quantity == "period" and _measure(signal)["count"] == 1
    if chances[UNABLE] > max(chance, 0.5 * chances["right"]) or (chances["right"] > _SURE and not near) or inapplicable:
        return letter_answer(request.choices, None), 0.0
    return letter_answer(request.choices, best), chance / (chance + chances["wrong"] * 0.75 + chances[UNABLE])


def _estimate(signal: Signal, quantity: str, prefix: str = "") -> float:
    """In seconds, with the delay from the recording's first sample. A width is its own runner-up."""
    measured, name = _measure(signal), quantity if quantity == "count" else f"{quantity}_share"
    value = measured.get(prefix + name, measured[name])
    return value if quantity == "count" else value * signal.duration_s + signal.start_s * (quantity == "delay")


def _evidence(signal: Signal, quantity: str) -> list[float]:
    """A time is surer the more of the scene its tolerance covers."""
    measured = _measure(signal)
    evidence = [value for name, value in measured.items() if not name.endswith(("share", "count"))]
    tolerance = 0.0 if quantity == "count" else float(np.clip(math.log(300 * TOLERANCE_S / signal.duration_s), -4, 2))
    return [*evidence, tolerance, *(float(quantity == each) for each in QUANTITIES)]


def _chances(signal: Signal, quantity: str) -> dict[str, float]:
    """That the estimate is right, that it is wrong, and that there is no train to measure."""
    return fitted("spe").probabilities(np.array([_evidence(signal, quantity)]))


def main() -> None:
    from .fitting import fit

    task, rows, outcomes = get_task("spe"), [], []
    for index in trange(EXAMPLES, disable=None):
        example = task.example(seeded("classical", "spe", "train", index), "train")
        for quantity, key in KEYS.items():
            if example.truth[key] is None and example.truth["count"]:
                continue
            right = task.score({key: _estimate(example.signal, quantity)}, example.truth)
            rows.append(_evidence(example.signal, quantity))
            outcomes.append(UNABLE if example.truth[key] is None else "right" if right else "wrong")
    np.savez(path_of("spe"), **asdict(fit(np.array(rows), outcomes)))


if __name__ == "__main__":
    main()
