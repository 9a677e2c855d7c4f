"""Power over time and frequency, and the noise floor under it."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..dsp import power
from ..signal import BLOCK, Signal


@lru_cache(64)
def hann(length: int) -> np.ndarray:
    """A Hann window with no zero ends, and unit energy."""
    window = np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2
    return (window / np.linalg.norm(window)).astype(np.float32)


def spectrogram(signal: Signal, bins: int, rows: int, hop: int | None = None) -> np.ndarray:
    """Mean power in at most `rows` equal stretches of time by `bins` frequencies, lowest first.

    White noise of power p gives p in every cell. The frames span the whole signal, `hop` samples apart at most
    (half a frame by default), and any length is read in flat memory.
    """
    length = min(bins, len(signal))
    frames = -(-(len(signal) - length) // (hop or max(1, length // 2))) + 1
    rows = min(rows, frames)
    cells = np.zeros((rows, bins))
    step = max(1, BLOCK // bins)
    for first in range(0, frames, step):
        frame = np.arange(first, min(first + step, frames))
        starts = np.rint(frame * ((len(signal) - length) / max(1, frames - 1))).astype(int)
        block = signal.read(starts[0], starts[-1] + length)
        scale = float(np.abs(block.view(np.float32)).max()) or 1.0  # squares must not leave float32's range
        windowed = sliding_window_view(block, length)[starts - starts[0]]
        windowed *= hann(length) / np.float32(scale)
        powers = power(fft.fft(windowed, bins, overwrite_x=True))
        row = frame * rows // frames
        if rows < frames:
            powers = _sum_rows(powers, row - row[0])
        cells[row[0] : row[-1] + 1] += powers * np.float64(scale**2)
    cells /= np.diff(-(-np.arange(rows + 1) * frames // rows))[:, None]
    return fft.fftshift(cells, axes=1)


def _sum_rows(powers: np.ndarray, row: np.ndarray) -> np.ndarray:
    return np.add.reduceat(powers, np.searchsorted(row, np.arange(row[-1] + 1)))


def noise_floor(cells: np.ndarray) -> float:
    """The noise power in a spectrogram whose cells are each the mean of at least 16 or so independent values.

    It rests on the quietest tenth of the cells, without digital silence and the band's edges, where filters roll off.
    """
    edge = cells.shape[1] // 10
    inner = cells[cells.any(axis=1), edge : cells.shape[1] - edge].ravel()
    if inner.size == 0:
        return 0.0
    quiet = np.partition(inner, inner.size // 10)[inner.size // 10]
    return float(inner[inner <= 2 * quiet].mean())


def occupied(density: np.ndarray, share: float) -> tuple[float, float]:
    """The edges, in bins from the start of the first, that hold the middle `share` of the power."""
    total = np.concatenate([[0], np.cumsum(density)])
    low, high = np.interp(np.array([1 - share, 1 + share]) / 2 * total[-1], total, np.arange(len(total)))
    return float(low), float(high)
