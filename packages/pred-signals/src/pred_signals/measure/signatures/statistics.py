"""Detection statistics that the signatures share. In noise, each has a known level whatever the gain."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ...dsp import power
from ..spectrum import hann
from .window import TINY


def squash(evidence: float) -> float:
    """Linear within the reach of noise, and logarithmic beyond."""
    return float(np.arcsinh(evidence / 4))


def log_scale(value: float, usual: float) -> float:
    """Decades above the usual value."""
    return float(np.clip(np.log10(max(value, TINY) / usual), -5, 5))


def middle(values: np.ndarray, share: float = 0.5) -> float:
    """A quantile, without interpolation."""
    index = min(int(values.size * share), values.size - 1)
    return float(np.partition(values, index, axis=None)[index])


def pooled(values: np.ndarray, count: int) -> np.ndarray:
    """The means of `count` nearly equal stretches, or the values if they are no more than that."""
    if len(values) <= count:
        return values
    edges = np.arange(count + 1) * len(values) // count
    sizes = np.diff(edges).astype(np.float32)
    return (np.add.reduceat(values, edges[:-1]).T / sizes).T


def moving_sum(values: np.ndarray, length: int) -> np.ndarray:
    """Over each whole stretch of `length` values."""
    total = np.concatenate([[0], values.cumsum(dtype=np.result_type(values, float))])
    return total[length:] - total[:-length]


def short_spectra(samples: np.ndarray, length: int, hop: int, bins: int, tapered: bool = True) -> np.ndarray:
    """Power by time and frequency, from 0 Hz up and around."""
    frames = sliding_window_view(padded(samples, length), length)[::hop]
    return power(fft.fft(frames * hann(length) if tapered else frames, bins))


def padded(values: np.ndarray, length: int) -> np.ndarray:
    return values if len(values) >= length else np.concatenate([values, np.zeros(length - len(values), values.dtype)])


def line(values: np.ndarray, frequency: float, tolerance: float = 1e-3) -> float:
    """The strongest tone within a relative tolerance of a frequency in cycles a sample, over its surroundings."""
    return line_in(line_spectrum(values), frequency, tolerance)


def line_spectrum(values: np.ndarray) -> np.ndarray:
    return power(fft.fft(values - values.mean(), fft.next_fast_len(max(2 * len(values), 256))))


def line_in(spectrum: np.ndarray, frequency: float, tolerance: float = 1e-3) -> float:
    place = round(frequency * len(spectrum))
    near = 1 + int(abs(place) * tolerance)
    around = spectrum.take(np.arange(place - near - 48, place + near + 49), mode="wrap")
    return float(around[48:-48].max() / (middle(around) / np.log(2) + TINY))


def fold(values: np.ndarray, period: float) -> np.ndarray:
    """The sums over whole periods, for each place in a period; the last axis is folded."""
    starts = np.rint(np.arange(int((values.shape[-1] - 1) / period)) * period).astype(int)
    return values[..., starts[:, None] + np.arange(int(period))].sum(axis=-2)


def match(values: np.ndarray, template: np.ndarray, floor: float = 0.25) -> np.ndarray:
    """The correlation coefficient at each place. Stretches quieter than `floor` of the usual count for less."""
    values = padded(values - values.mean(), len(template)).astype(np.float32)
    template = (template - template.mean()).astype(np.float32)
    spread = moving_sum(values**2, len(template)) - moving_sum(values, len(template)) ** 2 / len(template)
    spread = np.maximum(spread, floor * spread.mean() + TINY) * (template @ template + TINY)
    return np.correlate(values, template) / np.sqrt(spread)


def held(levels: np.ndarray, samples_per_symbol: float) -> np.ndarray:
    """Each level held for a symbol."""
    return levels[((np.arange(int(len(levels) * samples_per_symbol)) + 0.5) / samples_per_symbol).astype(int)]


@lru_cache(32)
def levels_of(bits: str) -> np.ndarray:
    return np.array([2 * int(bit) - 1 for bit in bits], np.float32)


class Bands:
    """Mean power in bands of a spectrum that wraps around, for every centre at once."""

    def __init__(self, density: np.ndarray, rate: float, count: int = 1024) -> None:
        levels = pooled(density, count)
        self.count, self.spacing, self.looks = len(levels), rate / len(levels), len(density) / len(levels)
        self._total = np.concatenate([[0], np.tile(levels, 3).cumsum(dtype=float)])
        self._least = 1e-4 * float(levels.mean()) + TINY

    def mean(self, low_hz: float, high_hz: float) -> np.ndarray:
        """Between two offsets from each centre; they lie within the rate either way."""
        low = round(low_hz / self.spacing) + self.count
        high = max(low + 1, round(high_hz / self.spacing) + self.count)
        total = self._total[high : high + self.count] - self._total[low : low + self.count]
        return total / (high - low) + self._least

    def contrast(self, inside: np.ndarray, outside: np.ndarray, width_hz: float) -> np.ndarray:
        """The log of a ratio of two means, in standard errors of a mean over `width_hz`."""
        return np.log(inside / outside) * (self.looks * max(1, width_hz / self.spacing)) ** 0.5

    def frequency(self, index: int | np.integer) -> float:
        """Of a centre, from minus to plus half the rate."""
        return float(((index + self.count // 2) % self.count - self.count // 2) * self.spacing)
