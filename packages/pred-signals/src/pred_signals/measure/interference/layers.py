"""What the searches for each family of interferer share. Times are in samples, and frequencies in cycles a sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import fft, ndimage

from ...dsp import power
from ..spectrum import hann

WINDOW = 64  # samples in a row of the fast spectrogram, which overlap by half
TINY = 1e-8  # of a frame's power: what lies below is rounding


@dataclass(frozen=True)
class Layer:
    """One emitter, under the name of the jammer that it is most like."""

    kind: str
    power: float  # while it is on
    start: float
    stop: float
    place: float = 0.0
    width: float = 0.0
    period: float = 0.0  # or a hop's dwell, or a repeater's delay
    duty: float = 1.0
    count: int = 1  # of tones, pulses or hops
    doubtful: bool = False  # a wanted signal looks just like this


@dataclass(frozen=True, eq=False)
class Frame:
    """Samples from which layers are taken one by one. `heard` is the gain that blanking has left each of them."""

    samples: np.ndarray
    heard: np.ndarray

    @cached_property
    def spectrum(self) -> np.ndarray:
        return fft.fft(self.samples)

    @cached_property
    def cells(self) -> np.ndarray:
        return cells_of(self.samples, WINDOW)

    @cached_property
    def usual(self) -> np.ndarray:
        """The spectrum of what is there most of the time."""
        ordered = np.sort(self.cells, axis=0)
        return smooth(ordered[int(len(ordered) * (1 - self.heard.mean() / 2))] / math.log(2), 3) + np.float32(TINY)

    @cached_property
    def whitened(self) -> np.ndarray:
        """The samples with that spectrum made flat, so that whatever comes and goes stands out."""
        return self.filtered(self.usual**-0.5)

    def filtered(self, gains: np.ndarray) -> np.ndarray:
        """Through a filter with these gains, at equal steps of frequency in FFT order."""
        places = np.arange(len(self.samples)) * (len(gains) / len(self.samples))
        fine = np.interp(places, np.arange(len(gains) + 1), np.append(gains, gains[0]))
        return fft.ifft(self.spectrum * fine.astype(np.float32))


class Peel(NamedTuple):
    """A search's evidence, whether or not it convinces; what it found; and the frame without that."""

    evidence: dict[str, float]
    layers: Sequence[Layer] = ()
    rest: Frame | None = None


def cells_of(samples: np.ndarray, window: int) -> np.ndarray:
    """Power by time and by frequency in FFT order. White noise of power p gives p."""
    step = samples.strides[0]
    rows = as_strided(samples, (2 * len(samples) // window - 1, window), (window // 2 * step, step))
    return power(fft.fft(rows * hann(window), overwrite_x=True))


def smooth(values: np.ndarray, length: int) -> np.ndarray:
    """A circular moving average, summed directly so that strong values leave no rounding in the weak ones."""
    return ndimage.correlate1d(values, np.full(length, 1 / length), mode="wrap")


def sums(values: np.ndarray) -> np.ndarray:
    """The sum before each index, and of all."""
    return np.concatenate([[0.0], np.cumsum(values, dtype=np.result_type(values, float))])


def middle(values: np.ndarray) -> float:
    """The median, or the upper of two; 0 of nothing."""
    return float(np.sort(values, axis=None)[values.size // 2]) if values.size else 0.0


def best_stretch(benefits: np.ndarray) -> tuple[int, int]:
    """`[start, stop)` with the greatest sum. It is never empty."""
    total = sums(benefits)
    stop = int((total[1:] - np.minimum.accumulate(total[:-1])).argmax()) + 1
    return int(total[:stop].argmin()), stop


def louder(powers: np.ndarray, low: float, high: float) -> np.ndarray:
    """From -1 to 1: how much each power speaks for the level `high` rather than `low`."""
    threshold = max((low * high) ** 0.5, high / 10, TINY)
    return np.clip(powers - threshold, (low - threshold) * 2, (threshold - low) * 2) / max(2 * (threshold - low), TINY)


def wrapped(frequency: np.ndarray) -> np.ndarray:
    return frequency - np.rint(frequency)


def vertex(below: np.ndarray, top: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Where a peak of these three powers lies, in bins from the middle one."""
    left, right = np.log((top + 1e-20) / (below + 1e-20)), np.log((top + 1e-20) / (above + 1e-20))
    return (left - right) / np.maximum(2 * (np.abs(left) + np.abs(right)), 1e-9)


def peak(powers: np.ndarray) -> tuple[float, float]:
    """The frequency and the height of a spectrum's peak."""
    index = int(powers.argmax())
    offset = vertex(powers[index - 1], powers[index], powers[(index + 1) % len(powers)])
    return float(wrapped((index + offset) / len(powers))), float(powers[index])


def bels(above: float, below: float = 1.0) -> float:
    """log10 of a ratio, kept between -5 and 7."""
    return min(max(math.log10((max(above, 0) + 1e-20) / (max(below, 0) + 1e-20)), -5.0), 7.0)
