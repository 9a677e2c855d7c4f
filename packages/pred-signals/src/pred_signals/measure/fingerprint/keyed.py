"""A bare carrier, however its amplitude is keyed: OOK, AM and pulses."""

import numpy as np
from scipy import ndimage

from ...dsp import phasor, power, runs
from ..symbols import strongest_line
from .marks import Keying, Mark, Marks, magnitude, smooth
from .turn_on import follow_phase

_MIN_PULSES = 8


def keyed_marks(keying: Keying) -> Marks | None:
    """Its frequency is one while it is on. The phase may start afresh with each frame, or each pulse."""
    level = smooth(power(keying.samples), 3)
    on = level > 0.3 * np.quantile(level, 0.98)
    lit = keying.samples * on
    products = [lit[lag:] * lit[:-lag].conj() for lag in (1, 2, 4)]
    if any(abs(product.sum()) <= 0.8 * np.abs(product).sum() for product in products):
        return None
    pulses = _longest_frame(runs(on))
    first, last = pulses[0, 0], pulses[-1, 1]
    line = strongest_line(lit[first:last])
    if marks := _frame_marks(keying, pulses, on, line.frequency):
        return marks
    if line.strength * power(lit[first:last]).sum() > 0.5 * np.abs(lit[first:last]).sum() ** 2:
        frequency, error = line.frequency, 0.2 / (last - first)
    else:
        parts = np.array([part.sum() for part in np.array_split(products[0], 8)])
        frequency = float(np.angle(parts.sum())) / (2 * np.pi)
        across = (parts * parts.sum().conj()).imag / power(parts.sum())
        error = float(np.linalg.norm(across)) / (2 * np.pi) + 0.2 / on.sum()
    return {"carrier": Mark(frequency * keying.sample_rate, float(error * keying.sample_rate))}


def _longest_frame(pulses: np.ndarray) -> np.ndarray:
    if len(pulses) < 3:
        return pulses
    gaps = pulses[1:, 0] - pulses[:-1, 1]
    return max(np.split(pulses, 1 + np.flatnonzero(gaps > 2.5 * np.quantile(gaps, 0.75))), key=len)


def _frame_marks(keying: Keying, pulses: np.ndarray, on: np.ndarray, frequency: float) -> Marks | None:
    """The pulses give the carrier's phase, and the leakage is what is left of it between them."""
    times = np.arange(len(on))
    still = keying.samples * phasor(-frequency * times)
    sums = np.concatenate([[0], np.cumsum(still)])
    means, middles = np.diff(sums[pulses])[:, 0] / np.diff(pulses)[:, 0], pulses.mean(axis=1)
    steps = means[1:] * means[:-1].conj()
    if len(pulses) < _MIN_PULSES or steps.real.sum() < 0.8 * np.abs(steps).sum():
        return None
    marks = follow_phase(keying, middles, means, 1, frequency)
    marks = {name: marks[name] for name in ("carrier", "linewidth")}
    between = ~ndimage.maximum_filter1d(on, 5) & (times > pulses[0, 0]) & (times < pulses[-1, 1])
    if between.sum() < 32:
        return marks
    rest = (smooth(smooth(still, 2), 2) / (np.interp(times, middles, means) + 1e-9))[between]
    spike = phasor((keying.spike - frequency) * times[between])
    if abs(spike.mean()) > 0.5:  # the receiver's own spike would pass for it
        return marks
    rest -= spike * np.vdot(spike - spike.mean(), rest) / power(spike - spike.mean()).sum()
    return marks | {"leakage": magnitude(complex(rest.mean()), float(1.4 * rest.std() / len(rest) ** 0.5) + 1e-4)}
