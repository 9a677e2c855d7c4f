"""The spectrogram that is searched, and when a box in it is more than noise."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, special

from pred_signals.measure.spectrum import hann

FALSE_ALARMS = 1e-11  # in a box of any size
_LOOKS = 0.9  # independent values in a cell, in the mean over many


def cells_of(samples: np.ndarray, bins: int) -> np.ndarray:
    """A row for every `bins` samples: the mean power of two half-overlapping frames, lowest frequency first.

    It is `spectrogram` for one fixed layout, which takes a third of the time.
    """
    rows, window = len(samples) // bins, hann(bins) * np.float32(0.5**0.5)
    window[1::2] *= -1  # which moves 0 Hz to the middle
    frames = sliding_window_view(samples, bins)[:: bins // 2][: 2 * rows]
    squares = fft.fft(frames * window, overwrite_x=True).view(np.float32)
    np.square(squares, out=squares)
    powers = squares[:, ::2] + squares[:, 1::2]
    cells = powers[::2].copy()
    cells[: len(powers) // 2] += powers[1::2]
    cells[len(powers) // 2 :] += powers[-1] / 2 + powers[-2] / 2 if len(powers) > 1 else powers[-1]
    return cells


def pooled(cells: np.ndarray, height: int, width: int) -> np.ndarray:
    """The mean of each box of `height` rows by `width` bins."""
    rows = cells[: len(cells) // height * height].reshape(-1, height, cells.shape[1])
    summed = rows.sum(axis=1) if height > 1 else rows
    means = summed.reshape(-1, width) @ np.full(width, 1 / (height * width), np.float32)
    return means.reshape(len(rows), cells.shape[1] // width)


def threshold(height: int, width: int) -> float:
    """The mean over a box that noise of unit power all but never reaches."""
    looks = max(_LOOKS * height * width, 1.9)
    return float(special.gammainccinv(looks, FALSE_ALARMS) / looks)


def widened(profile: np.ndarray, span: slice, least: float, patience: float) -> slice:
    """Each end moves out to where most was above `least`, and gives up once it has lost `patience` from there."""
    scores = np.clip(profile / max(least, 1e-3) - 1, -1, 1)
    scores[np.isnan(scores)] = 0

    def reach(ahead: np.ndarray) -> int:
        total = np.concatenate([[0], ahead.cumsum()])
        lost = np.flatnonzero(np.maximum.accumulate(total) - total > patience)
        return int(total[: lost[0] if len(lost) else None].argmax())

    return slice(span.start - reach(scores[: span.start][::-1]), span.stop + reach(scores[span.stop :]))
