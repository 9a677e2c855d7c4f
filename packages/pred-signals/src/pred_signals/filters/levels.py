"""Robust levels, which tell a strong layer of a recording from the weaker one beneath it."""

import numpy as np

_ENOUGH = 16384  # values that settle a quantile


def _thinned(values: np.ndarray) -> np.ndarray:
    """A sample of the values, at steps of the golden ratio so that no period can hide from it."""
    flat = values.ravel()
    if len(flat) <= _ENOUGH:
        return flat
    return flat[np.arange(_ENOUGH) * int(len(flat) * 0.6180339887 + 1) % (len(flat) - 1)]


def normalised(samples: np.ndarray) -> tuple[np.ndarray, float]:
    """The samples over their peak, so that their fourth power fits in float32, and that peak: a power of 2."""
    parts = np.ascontiguousarray(samples, np.complex64).view(np.float32)
    exponent = int(np.frexp(np.abs(parts).max())[1])
    return np.ldexp(parts, -exponent).view(np.complex64), 2.0**exponent


def rescaled(samples: np.ndarray, peak: float) -> np.ndarray:
    """The reverse of `normalised`."""
    return samples * (peak / 2) * 2  # the peak itself may be past float32


def level_of_top(powers: np.ndarray, share: float) -> float:
    """The power that `share` of the values exceed."""
    ordered = np.sort(_thinned(powers))
    return float(ordered[int((1 - share) * (len(ordered) - 1))])


def level_of_energy(powers: np.ndarray) -> float:
    """The power above which half of the energy lies: the level of the strongest layer, however seldom it is on."""
    ordered = np.sort(powers[powers >= powers.mean() / 2])
    energy = np.cumsum(ordered[::-1], dtype=float)
    return float(ordered[::-1][min(np.searchsorted(energy, powers.sum(dtype=float) / 2), len(ordered) - 1)])


def block_means(values: np.ndarray, length: int) -> np.ndarray:
    """The mean of each whole stretch of `length` values."""
    return values[: len(values) // length * length].reshape(-1, length) @ np.full(length, 1 / length, values.dtype)


def join(spans: np.ndarray, gap: float) -> np.ndarray:
    """Ordered `[start, stop)` spans, with those that lie less than `gap` apart made one."""
    if len(spans) == 0:
        return spans
    apart = spans[1:, 0] - spans[:-1, 1] >= gap
    return np.stack([spans[np.append(True, apart), 0], spans[np.append(apart, True), 1]], 1)
