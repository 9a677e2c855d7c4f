"""Where a scene's pulses are, and how much they look like a radar's. Times are in samples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, ndimage

from ..dsp import power, runs
from .background import median
from .pulse_search import Train


@dataclass(frozen=True)
class Pulses:
    starts: np.ndarray
    widths: np.ndarray
    score: float  # about the log-likelihood ratio against noise, in nats
    train: Train | None = None  # where a search found them, rather than a threshold

    @classmethod
    def of(cls, train: Train) -> "Pulses":
        return cls(train.comb.starts, np.full(len(train.comb.starts), train.shape.width), train.comb.score, train)

    @cached_property
    def width(self) -> int:
        return int(median(self.widths))

    @cached_property
    def timing(self) -> tuple[float, float]:
        """The delay and the mean period, which is zero for one pulse. An even train outvotes one blurred edge."""
        starts, half = self.starts, len(self.starts) // 2
        if half > 1:
            period = float(np.median(starts[half:] - starts[:-half])) / half
            delays = starts - period * np.arange(len(starts))
            delay = float(np.median(delays))
            if np.sort(np.abs(delays - delay))[-2] <= 2 + 0.02 * self.width:
                return max(delay, 0), period
        return float(starts[0]), float(starts[-1] - starts[0]) / max(1, len(starts) - 1)

    @property
    def period(self) -> float:
        return self.timing[1]

    @cached_property
    def unevenness(self) -> tuple[float, float]:
        """How far the widths and the intervals stray from their medians at most, beyond a sample, as shares."""
        return _stray(self.widths), _stray(np.diff(self.starts))

    @property
    def is_whole(self) -> bool:
        """Whether a threshold has found a whole train, and not the crests of a weaker one."""
        widths, intervals = self.unevenness
        strong = self.score > 12 * self.widths.sum()
        if len(self.starts) < 3:
            return strong and widths < 0.15
        return widths < 0.3 and intervals < 0.6 if strong else widths < 0.1 and intervals < 0.02

    def mask(self, length: int, margin: int = 0) -> np.ndarray:
        """True within `margin` of a pulse."""
        steps = np.bincount(np.maximum(self.starts - margin, 0), minlength=length + 1)
        steps -= np.bincount(np.minimum(self.starts + self.widths + margin, length), minlength=length + 1)
        return steps.cumsum()[:-1] > 0


def _stray(values: np.ndarray) -> float:
    middle = median(values) if len(values) else 1.0
    return max(float(np.abs(values - middle).max(initial=0)) - 1, 0) / middle


def clear_pulses(samples: np.ndarray) -> Pulses | None:
    """Pulses whose power stands clear of the noise after little smoothing, with their edges at half the amplitude."""
    level = power(samples)
    cells = level[: len(level) // 16 * 16].reshape(-1, 16).mean(1) if len(level) >= 64 else level
    quiet = np.partition(cells, len(cells) // 12)[len(cells) // 12]
    floor = max(float(cells[cells <= 2.2 * quiet].mean()), 1e-6)
    for smoothing in (1, 4, 12, 28):
        smooth = ndimage.uniform_filter1d(level, smoothing)
        least = floor * (1 + 2.9 / smoothing**0.5) ** 2
        loud = smooth[smooth > max(least, smooth.max() / 100)]
        if len(loud) < smoothing or (top := median(loud)) < floor * (1 + 6 / smoothing**0.5) ** 2:
            continue
        spans = _joined(runs(smooth > max(least, top / 12)), len(level), smoothing)
        peaks = np.maximum.reduceat(smooth, spans[:, 0])
        spans = spans[peaks >= min(max(1.5 * least, top / 6), top)]
        starts, stops = _sharpened(np.sqrt(level), spans, floor, smoothing)
        return Pulses(starts, stops - starts, float((stops - starts).sum()) * top / floor)
    return None


def _joined(spans: np.ndarray, length: int, smoothing: int) -> np.ndarray:
    """Without the short dips that an echo or a filter leaves at a code's steps, and that noise leaves anywhere."""
    gaps = np.append(spans[:, 0], length) - np.append(0, spans[:, 1])
    ordered = np.sort(gaps)
    usual = ordered[ordered.cumsum().searchsorted(ordered.sum() / 2)]
    apart = gaps[1:-1] > min(0.2 * usual, max(6 - smoothing / 8, 0.03 * np.diff(spans).max()))
    return np.stack([spans[np.append(True, apart), 0], spans[np.append(apart, True), 1]], 1)


def _sharpened(sizes: np.ndarray, spans: np.ndarray, floor: float, smoothing: int) -> tuple[np.ndarray, np.ndarray]:
    """Each edge moves inwards while the amplitude is nearer to the noise's than to its own pulse's."""
    total = np.concatenate([[0], np.cumsum(sizes, dtype=float)])
    starts, stops = spans.T
    inset = np.minimum(smoothing // 2, (stops - starts - 1) // 3)
    half = ((total[stops - inset] - total[starts + inset]) / (stops - starts - 2 * inset) + 0.89 * floor**0.5) / 2
    reach = smoothing + int(median(stops - starts)) // 4
    steps = np.minimum(np.arange(reach + 1), (stops - starts - 1)[:, None] // 2)
    late = (total[starts[:, None] + steps] - half[:, None] * steps).argmin(1)
    early = (total[stops[:, None] - steps] + half[:, None] * steps).argmax(1)
    return starts + late, stops - early


def likeness(samples: np.ndarray, pulses: Pulses) -> dict[str, float]:
    """A radar's pulses are evenly spaced copies of one waveform of constant amplitude."""
    level, count, width = power(samples), len(pulses.starts), pulses.width
    on = pulses.mask(len(samples))
    inside = float(level[on].mean()) + 1e-9
    outside = float(level[~on].mean()) + 1e-6 * inside if not on.all() else inside
    some = slice(max(0, count // 2 - 8), count // 2 + 8)
    rows = samples.take(pulses.starts[some, None] + np.arange(min(width, 4096)), mode="clip")
    levels = power(rows)
    energies = levels.sum(1) + 1e-9
    alike = 0.0
    if count > 1:
        slack = 3 + len(samples) // 4096  # by which a start may be off
        spectra = fft.fft(rows, fft.next_fast_len(rows.shape[1] + slack + 1))
        matches = power(fft.ifft(spectra[1:] * spectra[:-1].conj()).take(range(-slack, slack + 1), 1, mode="wrap")).max(
            1
        )
        alike = float(np.sqrt(np.mean(matches / (energies[1:] * energies[:-1]))))
    signal = max(1 - outside / inside, 0.05)  # its share of the power in a pulse
    ripple = float(np.mean((levels * (rows.shape[1] / energies[:, None]) - 1) ** 2))
    widths, intervals = pulses.unevenness
    gaps = np.diff(pulses.starts)
    return {
        "score": np.arcsinh(min(pulses.score, 3000) / 8) - 2,
        "number": np.log(count),
        "size": np.log(min(width, 4096)) - 3,
        "duty": np.log(width / (pulses.period or len(samples)) + 1e-3) + 2,
        "contrast": np.arcsinh(4 * np.log(inside / outside)),
        "alike": 3 * alike,
        "unlike": np.log(1.001 - min(alike, 1)) / 2,
        "alike_for_level": np.arcsinh(3 * (alike - signal)),
        "ripple": np.log(ripple + 0.002) / 2,
        "ripple_for_level": np.arcsinh(5 * (min(ripple, 15) - (1 - signal**2))),
        "uneven_widths": np.arcsinh(20 * widths) / 2,
        "uneven_intervals": np.arcsinh(20 * intervals) / 2,
        "jitter": np.arcsinh(30 * gaps.std() / gaps.mean()) if count > 1 else 0.0,
        "uneven_levels": np.arcsinh(10 * energies.std() / energies.mean()),
        "searched": float(pulses.train is not None),
    }
