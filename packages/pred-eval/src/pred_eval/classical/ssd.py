"""Segment detection: energy and pulse detectors give the times, and a linear classifier weighs them for the kind.

`python -m pred_eval.classical.ssd` fits the classifier on the train split.
"""

from dataclasses import asdict
from functools import lru_cache

import numpy as np
from tqdm import trange

from pred_data import Request, Task
from pred_data.corpus import get_task, seeded
from pred_data.formats import UNABLE, letter_answer, tagged
from pred_signals import Signal
from pred_signals.measure.segment import measure_segment

from .regression import fitted, path_of

EXAMPLES = 4000
_BOTH = "radar and communication"
_PAUSE = -1.5  # a fall of the power by 11 dB
_LEAST_MASS = 0.01  # that the offered kinds must hold together


@lru_cache(1)  # the questions about one signal come together
def _measure(signal: Signal) -> dict[str, float]:
    return measure_segment(signal)


def answer(request: Request, task: Task) -> tuple[str, float]:
    """The confidence is the kind's: where that is sure, the times seldom fail."""
    if request.signal is None:
        return UNABLE, 0.0
    measured = _measure(request.signal)
    chances = fitted("ssd").probabilities(np.array([list(measured.values())]))
    chances[_BOTH] = chances.pop("both")
    if measured["pulses_searched"] < 0:  # bursts without a pulse train are no radar
        chances["communication"] += chances.pop("radar") + chances.pop(_BOTH)
    if measured["steady_dip"] < _PAUSE:  # noise never pauses, but back-to-back OFDM frames, which look like it, do
        chances["communication"] += chances.pop("noise")
    offered = {label: chances.get(label, 0.0) for label in request.choices or task.labels}
    best, mass = max(offered, key=offered.__getitem__), sum(offered.values())
    if request.choices:
        return letter_answer(request.choices, best if mass > _LEAST_MASS else None), offered[best] / max(mass, 1e-9)
    times = f" from {100 * measured['start_share']:.5f}% to {100 * measured['end_share']:.5f}%"
    return tagged("segment", best if best == "noise" else best + times), offered[best]


def main() -> None:
    """The kinds are made equally likely, which in the train split they are not."""
    from .fitting import fit

    rows, kinds = [], []
    for index in trange(EXAMPLES, disable=None):
        example = get_task("ssd").example(seeded("classical", "ssd", "train", index), "train")
        rows.append(list(_measure(example.signal).values()))
        kinds.append(example.truth["kind"])
    regression = fit(np.array(rows), kinds)
    regression.weights[-1, :-1] -= np.log([4 * kinds.count(kind) / len(kinds) for kind in regression.labels[:-1]])
    np.savez(path_of("ssd"), **asdict(regression))


if __name__ == "__main__":
    main()
