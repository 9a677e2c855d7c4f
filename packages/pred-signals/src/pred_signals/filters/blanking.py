"""Pulse blanking."""

import numpy as np
from scipy import ndimage

from ..dsp import power
from .levels import level_of_energy, level_of_top

_FLANK = 12  # samples on each side that vouch for a weak sample inside a pulse


def find_pulses(samples: np.ndarray, threshold_db: float = 10.0) -> np.ndarray:
    """True for the samples of pulses that stand `threshold_db` above what lies beneath them."""
    powers = power(samples)
    top = level_of_energy(powers)
    duty = np.count_nonzero(powers > top / 8) / len(powers)
    # The median is the level of a steady wanted signal. One in bursts shows in the values just below the pulses.
    beneath = max(level_of_top(powers, 0.5), level_of_top(powers, min(2 * duty + 0.02, 0.5)) / 2, top / 1000)
    limit = np.float32(beneath * 10 ** (threshold_db / 10))
    loud = ndimage.uniform_filter1d(np.minimum(powers, limit), _FLANK + 1) > limit / 3
    loud = np.pad(loud, _FLANK // 2, "edge")
    return (powers > limit) | (loud[:-_FLANK] & loud[_FLANK:])


def blank_pulses(samples: np.ndarray, *, threshold_db: float = 10.0) -> np.ndarray:
    """Zero the pulses. The wanted signal loses the share of its energy that lay under them."""
    return np.where(find_pulses(samples, threshold_db), 0, samples).astype(np.complex64, copy=False)
