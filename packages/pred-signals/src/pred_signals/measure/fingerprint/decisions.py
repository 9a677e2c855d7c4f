"""The nearest point of a constellation at unit power."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...dsp import phasor
from .marks import Mark


def square(side: int, symbols: np.ndarray) -> np.ndarray:
    return _levels(side, np.ascontiguousarray(symbols, np.complex64).view(np.float32), 2).view(np.complex64)


def line(side: int, symbols: np.ndarray) -> np.ndarray:
    return _levels(side, symbols.real, 1).astype(np.complex64)


def circle(symbols: np.ndarray) -> np.ndarray:
    return phasor(np.rint(np.angle(symbols) * (4 / np.pi)) / 8)


def _levels(side: int, values: np.ndarray, axes: int) -> np.ndarray:
    step = (12 / (side**2 - 1) / axes) ** 0.5
    return (np.clip(np.floor(values / step), -side // 2, side // 2 - 1) + 0.5) * step


def doubted(mark: Mark, misfit: float) -> Mark:
    """Wrong decisions hide a fault. They set in where the mean square error is about half of its limit."""
    return Mark(mark.value, float(np.hypot(mark.error, 1.5 * (abs(mark.value) + 0.005) * max(0, misfit - 0.5))))


# By symmetry: each constellation's decision, and the mean square error below which it is believed.
SLICERS: dict[int, list[tuple[Callable[[np.ndarray], np.ndarray], float]]] = {
    2: [(partial(line, 2), 0.25), (partial(line, 4), 0.07)],
    4: [(partial(square, 2), 0.15), (partial(square, 4), 0.046), (partial(square, 8), 0.0115)],
    8: [(circle, 0.04)],
}
