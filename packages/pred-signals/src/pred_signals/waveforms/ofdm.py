"""Multicarrier signals of no one standard."""

import numpy as np
from scipy import fft

from ..constellations import CONSTELLATIONS
from ..dsp import resample, unit_power
from ..hooks import Truth
from .modulators import communication, cut


def _grid(rng: np.random.Generator, symbols: int, carriers: int) -> np.ndarray:
    """What each subcarrier sends in each symbol: a full load, frames with a training field, or an idle cell."""
    points = CONSTELLATIONS[rng.choice(["BPSK", "QPSK", "QAM16", "QAM64"])]
    grid = points[rng.integers(len(points), size=(symbols, carriers))]
    style = rng.random()
    if style < 0.3:
        frame = int(rng.integers(7, 60))
        training = grid[0] * np.where(np.arange(carriers) % 4 == carriers // 2 % 4, 2, 0)
        grid[::frame] = grid[1::frame] = training
        grid[2::frame] = grid[3::frame] = np.sign(grid[0].real + grid[-1].real)
    elif style < 0.6 and carriers >= 48:
        booked = rng.random((symbols // 14 + 1, carriers // 12 + 1)) < rng.random()
        if rng.random() < 0.5:
            booked[:] = booked[:, :1]
        used = booked.repeat(14, 0).repeat(12, 1)[:symbols, :carriers]
        used[::7, ::6] = used[4::7, 3::6] = True
        grid *= used
    if rng.random() < 0.7:
        grid[:, carriers // 2] = 0
    return grid


def ofdm(
    rng: np.random.Generator, sample_rate: float, n_samples: int, *, bandwidth_hz: float | None = None
) -> tuple[np.ndarray, Truth]:
    """12 to 1,200 subcarriers with a cyclic prefix."""
    width = min(bandwidth_hz / sample_rate, 0.95) if bandwidth_hz else rng.uniform(0.15, 0.85)
    sizes = (12, 24, 48, 52, 52, 52, 56, 56, 72, 72, 114, 180, 300, 600, 1200)
    carriers = int(rng.choice([size for size in sizes if size <= max(24, n_samples * width / 2)]))
    length = fft.next_fast_len(int(1.25 * carriers) + 1)
    prefix = max(1, round(length * rng.choice([1 / 4, 1 / 4, 1 / 8, 1 / 14])))
    stretch = carriers / length / width
    symbols = int(n_samples / stretch / (length + prefix)) + 3
    spectrum = np.zeros((symbols, length), np.complex64)
    spectrum[:, np.arange(carriers) - carriers // 2] = _grid(rng, symbols, carriers)
    bodies = fft.ifft(spectrum)
    stream = np.concatenate([bodies[:, -prefix:], bodies], 1).ravel()
    samples = cut(rng, resample(stream, round(len(stream) * stretch)), n_samples)
    return unit_power(samples), communication("OFDM", width * sample_rate, subcarriers=carriers)
