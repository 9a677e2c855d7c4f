"""A view: the frequency over time."""

import numpy as np

from pred_signals import Signal


def pitch_curve(signal: Signal, points: int) -> np.ndarray:
    """The mean frequency in each of `points` stretches, in cycles a sample."""
    turns = signal.samples[1:] * signal.samples[:-1].conj()
    return np.angle([stretch.sum() for stretch in np.array_split(turns, points)]) / (2 * np.pi)


def pitch(signal: Signal, size: int) -> np.ndarray:
    """Black below the curve and white above it."""
    frequency_of_row = np.linspace(0.5, -0.5, size)[:, None, None]
    above = frequency_of_row > pitch_curve(signal, size)[:, None]
    return above * np.full(3, 255, np.uint8)
