"""One pulse in noise of unit power: its edges, and its waveform. Times are in samples, and scores in nats."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import fft

from ..dsp import phasor, power

_MEMORIES = np.array([1, 2, 4, 8, 16])  # samples over which an unknown waveform's phase may hold
_HOLD = 0.85  # how well it does
_DROP = 8.0  # a pulse has ended once its likelihood has fallen by this much


@dataclass(frozen=True)
class Shape:
    """A linear chirp, of which a plain pulse is one; a phase `code`; or any waveform with this `memory` of phase."""

    start: int
    stop: int
    frequency: float  # at sample 0
    rate: float = 0.0  # of the frequency, by the sample
    energy: float = 0.0  # that it explains
    code: np.ndarray | None = field(default=None, compare=False)
    memory: int = 0
    doubts: tuple[float, float] = (0.0, 0.0)  # of the two edges

    @property
    def width(self) -> int:
        return self.stop - self.start

    @property
    def score(self) -> float:
        """The energy, less what the choice of a waveform costs."""
        return self.energy - (3.0 if self.rate or self.code is not None else 0.0)

    def carrier(self, time: np.ndarray) -> np.ndarray:
        return phasor(time * (self.frequency + time * (self.rate / 2)))

    def waveform(self) -> np.ndarray:
        """At unit energy."""
        time = np.arange(self.width)
        chips = 1 if self.code is None else self.code[(2 * time + 1) * len(self.code) // (2 * self.width)]
        return self.carrier(time + self.start) * chips / np.float32(self.width**0.5)

    def moved(self, by: int) -> Self:
        return replace(self, start=self.start + by, stop=self.stop + by, frequency=self.frequency - self.rate * by)


def fit_chirp(samples: np.ndarray, core: Shape, widest: int) -> Shape:
    """Grown from a `core` that lies mostly within the pulse."""
    chirp = _trimmed(samples, _tuned(samples, core, 0), widest)
    for _ in range(5):
        before = chirp
        chirp = max(before, _trimmed(samples, _tuned(samples, before, before.width // 5), widest), key=_score)
        if chirp.width < 1.12 * before.width:
            break
    return chirp if chirp.width < 1.05 * before.width else _trimmed(samples, _tuned(samples, chirp, 0), widest)


def _score(shape: Shape) -> float:
    return shape.score


def fit_unknown(samples: np.ndarray, core: Shape, widest: int) -> Shape:
    """Each sample is predicted from those just nearer to the middle, about the band's centre, for each memory."""
    middle, length = (core.start + core.stop) // 2, len(samples)
    level = max(float(power(samples[core.start : core.stop]).mean()) - 1, 2 / core.width)
    near = samples[max(0, middle - core.width) : middle + core.width]
    lags = fft.ifft(power(fft.fft(near, fft.next_fast_len(len(near) + 17))))[:17]
    centres = fft.fft(lags * (np.arange(17) <= _MEMORIES[:, None]), 128).real.argmax(1) / 128
    base = samples * phasor(-centres[:, None] * np.arange(length))
    sums = np.zeros((len(base), length + 33), np.complex64)
    sums[:, 17:-16] = base
    predicted = np.empty_like(base)
    for row, memory, total in zip(predicted, _MEMORIES, sums.cumsum(1), strict=True):
        row[middle:] = total[16 + middle : 16 + length] - total[16 + middle - memory : 16 + length - memory]
        row[:middle] = total[17 + memory : 17 + memory + middle] - total[17 : 17 + middle]
    known = (_MEMORIES * level / (1 + _MEMORIES * level))[:, None].astype(np.float32)
    variance = 1 + np.float32(level) * (1 - _HOLD**2 * known)
    errors = power(base - predicted * (_HOLD * known / _MEMORIES[:, None]).astype(np.float32))
    gains = power(samples) - errors / variance - np.log(variance)
    best = int(gains[:, core.start : core.stop].sum(1).argmax())
    start, stop, doubts = _edges(gains[best], middle, widest)
    energy = float(gains[best, start:stop].sum())
    return Shape(start, stop, float(centres[best]), 0.0, energy, None, int(_MEMORIES[best]), doubts)


def _tuned(samples: np.ndarray, shape: Shape, margin: int) -> Shape:
    """The best chirp of about the same rate, or of none, over the shape and a margin on each side."""
    start, stop = max(shape.start - margin, 0), min(shape.stop + margin, len(samples))
    width, middle = stop - start, (start + stop - 1) / 2
    rates = np.append(shape.rate + np.arange(-6, 7) * (0.8 if margin else 0.6) / width**2, 0)
    size = fft.next_fast_len(3 * width)
    turns = phasor(rates[:, None].astype(np.float32) * (np.arange(start - middle, stop - middle, dtype="f") ** 2 / -2))
    sizes = np.abs(fft.fft(samples[start:stop] * turns, size))
    peaks = sizes.max(1) ** 2 / width
    row = int(peaks.argmax()) if peaks.max() > 1.02 * peaks[-1] + 2.5 else -1
    peak = int(sizes[row].argmax())
    below, top, above = sizes[row].take([peak - 1, peak, peak + 1], mode="wrap").tolist()
    frequency = (peak + 0.5 * (below - above) / min(below - 2 * top + above, -1e-30)) / size - rates[row] * middle
    return Shape(shape.start, shape.stop, float(frequency), float(rates[row]), float(peaks[row]))


def _trimmed(samples: np.ndarray, chirp: Shape, widest: int) -> Shape:
    """The same chirp between its likeliest edges."""
    base = samples * chirp.carrier(np.arange(len(samples))).conj()
    level = complex(base[chirp.start : chirp.stop].mean())
    gains = 2 * (base * level.conjugate()).real - abs(level) ** 2
    start, stop, doubts = _edges(gains, (chirp.start + chirp.stop) // 2, widest)
    energy = abs(complex(base[start:stop].sum())) ** 2 / (stop - start)
    return Shape(start, stop, chirp.frequency, chirp.rate, energy, doubts=doubts)


def _climb(gains: np.ndarray) -> np.ndarray:
    """The log-likelihood of an edge after none, one or more of these samples, until the pulse has surely ended."""
    total = np.zeros(len(gains) + 1, np.float32)
    np.cumsum(np.maximum(gains, -_DROP / 3), out=total[1:])
    ended = total < np.maximum.accumulate(total) - _DROP
    return total[: ended.argmax() or None]


def _edges(gains: np.ndarray, middle: int, widest: int) -> tuple[int, int, tuple[float, float]]:
    """The posterior medians of both edges, and half the range between their 10% and 90% points."""
    climbs = [_climb(gains[:middle][::-1][:widest]), _climb(gains[middle:][:widest])]
    if climbs[0].argmax() + climbs[1].argmax() > widest:
        ahead = np.maximum.accumulate(climbs[1])[np.minimum(widest - np.arange(len(climbs[0])), len(climbs[1]) - 1)]
        split = int((climbs[0] + ahead).argmax())
        climbs = [climbs[0][: split + 1], climbs[1][: widest - split + 1]]
    masses = [np.cumsum(np.exp(climb - climb.max())) for climb in climbs]
    before, after = (mass.searchsorted(mass[-1] * np.array([0.1, 0.5, 0.9])).tolist() for mass in masses)
    return middle - before[1], middle + max(1, after[1]), ((before[2] - before[0]) / 2, (after[2] - after[0]) / 2)
