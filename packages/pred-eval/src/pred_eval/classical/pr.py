"""Protocol recognition from each standard's signatures."""

from functools import lru_cache

import numpy as np

from pred_data import Request, Task
from pred_signals import Signal, focus
from pred_signals.measure.signatures import measure_signatures

from .regression import decide, fitted


@lru_cache(1)  # the questions about one signal come together
def measure(signal: Signal, offset_hz: float | None = None, bandwidth_hz: float | None = None) -> np.ndarray:
    """One row, which pools the bursts."""
    return np.array([list(measure_signatures(signal, focus(signal, offset_hz, bandwidth_hz)).values())])


def answer(request: Request, task: Task) -> tuple[str, float]:
    measurements = measure(request.signal, request.offset_hz, request.bandwidth_hz)
    return decide(fitted("pr").probabilities(measurements), request, task, "protocol")
