"""Stretches of time in which a band is louder than at other times.

A band is compared only with itself, so that spurs, coloured noise and a filter's roll-off count for nothing.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from ..signal import Signal
from .background import median, shortened
from .spectrum import spectrogram

BINS = 32
SURE = 13.0  # nats, which noise seldom reaches
_ROWS, _FINE_ROWS = 256, 4096


class Box(NamedTuple):
    start: int  # a row
    stop: int
    band: np.ndarray  # 1 in its bins
    score: float  # the log-likelihood ratio, in nats
    ratio: float  # of the power inside to the power at other times


@cache
def _bands() -> tuple[np.ndarray, np.ndarray]:
    """Bands of all widths, which may wrap around, and the independent values in a Hann frame of each."""
    widths = (1, 2, 3, 5, 8, 12, 18, 26)
    spans = [(low, width) for width in widths for low in range(0, BINS, (width + 3) // 4 + (width > 2))]
    lows, sizes = np.array([*spans, (0, BINS)]).T
    bands = (np.arange(BINS) - lows[:, None]) % BINS < sizes[:, None]
    return bands.astype(np.float32), 0.95 * sizes**2 / (1.94 * sizes - 0.94)


@cache
def _lengths(rows: int) -> np.ndarray:
    lengths = np.rint(np.geomspace(1, rows / 2, 9))
    return np.unique(np.concatenate([lengths, rows - lengths[lengths > rows / 16]])).astype(int)


def loudest_box(cells: np.ndarray, frames: float) -> Box:
    """The likeliest box in a spectrogram of `BINS` bins, whose rows are each the mean of `frames` frames."""
    bands, values = _bands()
    rows = len(cells)
    if rows < 4:
        return Box(0, rows, bands[-1], 0.0, 1.0)
    means, sums = cells.mean(0), np.zeros((rows + 1, len(bands)), np.float32)
    np.matmul((cells - means).cumsum(0), bands.T / (bands @ means), out=sums[1:])
    lengths = _lengths(rows)
    excess = np.stack([(sums[length:] - sums[:-length]).max(0) for length in lengths])
    length, band = np.unravel_index((_contrast(excess, lengths[:, None], rows) * values).argmax(), excess.shape)
    total, length = sums[:, band].astype(float), lengths[length]
    start = int((total[length:] - total[:-length]).argmax())
    stop = start + length
    for _ in range(2):
        later = np.arange(1, min(rows - start, rows - 2) + 1)
        stop = start + int(later[_contrast(total[start + later] - total[start], later, rows).argmax()])
        earlier = np.arange(1, min(stop, rows - 2) + 1)
        scores = _contrast(total[stop] - total[stop - earlier], earlier, rows)
        start = stop - int(earlier[scores.argmax()])
    gain, length = max(total[stop] - total[start], 0), stop - start
    ratio = (1 + gain / length) / max(1 - gain / (rows - length), 1e-6)
    return Box(start, stop, bands[band], float(scores.max() * values[band] * frames), float(ratio))


def _contrast(excess: np.ndarray, length: np.ndarray, rows: int) -> np.ndarray:
    """The log-likelihood ratio of two levels to one, for `length` of the rows that exceed the mean by this in sum."""
    excess = np.maximum(excess, 0)
    return -length * np.log1p(excess / length) - (rows - length) * np.log(
        np.maximum(1 - excess / (rows - length), 1e-6)
    )


def span(boxes: list[Box]) -> tuple[int, int]:
    return min(box.start for box in boxes), max(box.stop for box in boxes)


@dataclass(frozen=True)
class Scene:
    samples: np.ndarray
    fine: np.ndarray  # their spectrogram
    quiet: np.ndarray  # each bin's power in its quietest tenth of the time
    cells: np.ndarray  # the spectrogram in fewer rows, relative to that

    @classmethod
    def of(cls, samples: np.ndarray) -> Self:
        fine = spectrogram(Signal(samples, 1), BINS, _FINE_ROWS).astype(np.float32) + 1e-6
        coarse = shortened(fine, _ROWS)
        quiet = ndimage.uniform_filter1d(coarse, max(1, len(coarse) // 10), 0, mode="wrap").min(0).clip(1e-6)
        floor = median(quiet)  # some is added, because a filter's stopband holds only leakage from other bins
        return cls(samples, fine, quiet, (coarse + 0.1 * floor) / np.maximum(quiet, floor))

    @property
    def frames(self) -> float:
        """In a row of the cells."""
        return len(self.samples) / (BINS / 2) / len(self.cells)

    @cached_property
    def boxes(self) -> list[Box]:
        return self.boxes_in(np.arange(len(self.cells)))

    def boxes_in(self, rows: np.ndarray) -> list[Box]:
        """The loudest box in these rows, sure or not; then each sure one outside the span of those before it."""
        if len(rows) < 4:
            return [Box(0, len(self.cells), np.ones(BINS, np.float32), 0.0, 1.0)]
        boxes: list[Box] = []
        while len(boxes) < 8:
            box = loudest_box(self.cells[rows], self.frames)
            if boxes and (box.score < SURE or box.ratio < 1.05):
                break
            boxes.append(box._replace(start=int(rows[box.start]), stop=int(rows[box.stop - 1]) + 1))
            start, stop = span(boxes)
            rows = rows[(rows < start) | (rows >= stop)]
            if box.score < SURE or len(rows) < len(self.cells) / 40 + 4:
                break
        return boxes

    def idle(self) -> np.ndarray:
        """True for the samples before and after all that is sure."""
        idle, (start, stop) = np.ones(len(self.samples), bool), span(self.boxes)
        if self.boxes[0].score > SURE:
            idle[start * len(idle) // len(self.cells) : stop * len(idle) // len(self.cells)] = False
        return idle

    def lasting(self) -> tuple[float, float]:
        """The power of what is on all the time, over that of a bin's noise and over that of the loudest box."""
        floor, box = np.sort(self.quiet[6:-5])[2], self.boxes[0]
        lasting = np.maximum(self.quiet - 2.2 * floor, 0).sum()
        loudest = self.cells[box.start : box.stop].mean(0) * np.maximum(self.quiet, median(self.quiet))
        return float(lasting / floor), float(lasting / max((loudest - 1.6 * self.quiet).sum(), floor))
