"""The bursts of the wideband protocols. Only the stretch that a window asks for is rendered."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import fft

from ..dsp import power
from ..hooks import Truth
from .keying import frequency_keyed, fsk_truth
from .traffic import Frame, lay_out

_MARGIN = 32  # symbols on each side of a stretch that still shape it
_BLOCK = 1 << 15  # samples shaped at a time
_RAMP_US = 2


@dataclass(frozen=True)
class Pulse:
    """A spectrum `gain(cycles a symbol)` that is zero beyond `edge`."""

    gain: Callable[[np.ndarray], np.ndarray]
    edge: float

    @classmethod
    def low_pass(cls, flat: float, edge: float) -> "Pulse":
        return cls(lambda frequency: np.sin(np.pi / 2 * np.clip((edge - frequency) / (edge - flat), 0, 1)) ** 2, edge)

    def shape(self, read: Callable[[int, int], np.ndarray], length: int, position: np.ndarray) -> np.ndarray:
        """Linear modulation at rising positions, in symbols. `read(first, stop)` makes some of `length` symbols."""
        blocks = [self._block(read, length, position[at : at + _BLOCK]) for at in range(0, len(position), _BLOCK)]
        return np.concatenate(blocks)

    def _block(self, read: Callable[[int, int], np.ndarray], length: int, position: np.ndarray) -> np.ndarray:
        origin, end = math.floor(position[0]) - _MARGIN, math.ceil(position[-1]) + _MARGIN
        first, stop = max(origin, 0), min(end, length)
        symbols = np.zeros(fft.next_fast_len(end - origin), np.complex64)
        symbols[first - origin : stop - origin] = read(first, stop)
        spectrum = fft.fft(symbols, norm="forward")
        # Straight lines join points four times as dense as the band needs; the gain makes up for their droop.
        half = int(self.edge * len(symbols))
        fine = np.zeros(fft.next_fast_len(8 * half), np.complex64)
        bins = np.arange(half + 1, dtype=np.float32)
        gain = self.gain(bins / len(symbols)) * (1 + (bins * (np.pi / len(fine))) ** 2 / 3)
        fine[: half + 1], fine[-half:] = spectrum[: half + 1] * gain, spectrum[-half:] * gain[:0:-1]
        fine = fft.ifft(fine, norm="forward", overwrite_x=True)
        point = (position - origin) * (len(fine) / len(symbols))
        index = point.astype(np.intp)
        before = fine.take(index)
        return before + (fine.take(index + 1) - before) * (point - index).astype(np.float32)


@dataclass(frozen=True)
class FskRadio:
    """A 2.4 GHz transmitter, whose bare carrier comes up `lead_us` before the first symbol and outlasts the last."""

    megabaud: int
    index: float
    bt: float | None
    lead_us: int

    @classmethod
    def draw(cls, rng: np.random.Generator, megabaud: int, index: float, bt: float | None) -> "FskRadio":
        return cls(megabaud, index, bt, lead_us=int(rng.integers(2, 17)))

    @property
    def truth(self) -> Truth:
        rate_hz = self.megabaud * 1e6
        return fsk_truth(rate_hz, self.index * rate_hz / 2, self.bt) | {"lead_s": self.lead_us / 1e6}

    def frame(self, bits: np.ndarray, gap_s: float, payload: bytes, **details: object) -> Frame:
        """A one raises the frequency. `gap_s` runs from the last symbol to the next frame's first, as in standards."""
        levels = np.zeros(len(bits) + (self.lead_us + _RAMP_US) * self.megabaud, np.int8)
        levels[self.lead_us * self.megabaud :][: len(bits)] = 2 * bits - 1
        rate_hz, gap_s = self.megabaud * 1e6, gap_s - (self.lead_us + _RAMP_US) / 1e6
        deviation_hz = self.index * rate_hz / 2
        return frequency_keyed(levels, rate_hz, deviation_hz, self.bt, _RAMP_US / 1e6, gap_s, payload.hex(), **details)


def fill(
    rng: np.random.Generator, sample_rate: float, n_samples: int, frames: Iterable[Frame]
) -> tuple[np.ndarray, list[Truth]]:
    """`lay_out`, at unit power over the frames, whatever their envelopes."""
    samples, records = lay_out(rng, sample_rate, n_samples, frames)
    energy = power(samples)
    samples *= float(np.count_nonzero(energy) / energy.sum()) ** 0.5
    return samples, records
