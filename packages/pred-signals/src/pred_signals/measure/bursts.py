"""When a signal is on."""

import numpy as np
from scipy import ndimage

from ..dsp import power


def smoothed_power(samples: np.ndarray, length: int) -> np.ndarray:
    return ndimage.uniform_filter1d(power(samples).astype(float), length)


def activity(samples: np.ndarray, smoothing: int = 48) -> np.ndarray:
    """True where the smoothed power stands clear of the quiet stretches; everywhere, if there are none."""
    level = smoothed_power(samples, smoothing)
    loud = level.max()
    heard = level[level > loud * 1e-9]
    if len(heard) == 0:
        return np.ones(len(samples), bool)
    quiet = np.partition(heard, len(heard) // 20)[len(heard) // 20]
    return level > (max(loud / 30, 2.5 * quiet) if loud > 6 * quiet else loud * 1e-9)


def busiest(on: np.ndarray, length: int) -> slice:
    """The first stretch of `length` samples that is on the most, without its silent ends."""
    count = np.concatenate([[0], np.cumsum(on)])
    start = int(np.argmax(count[length:] - count[:-length])) if len(on) > length else 0
    inside = np.flatnonzero(on[start : start + length])
    return slice(start + int(inside[0]), start + int(inside[-1]) + 1)
