"""Cut a long recording into examples in which its signal is on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pred_signals import Focus, PredError, Signal
from pred_signals.dsp import power
from pred_signals.focusing import MIN_SAMPLES
from pred_signals.measure.bands import Survey, strongest
from pred_signals.tuning import Band, excerpt
from scipy.special import gammaincinv

from .reporting import LeftOut

PER_FILE = 100
LONGEST = 1 << 20  # samples in one example
_LONGEST_DEFAULT = 1 << 18
_QUIET = 0.05  # the share of a recording that must be silent for its silence to be found
_FALSE_ALARM = 1e-6  # of one spectrogram row in steady noise
_WANDER = 1.3  # how much a real noise level moves besides


@dataclass(frozen=True)
class Cutter:
    length: int | None = None  # samples; by default as many as `focus` looks at in a signal of that bandwidth
    most: int = PER_FILE

    def __post_init__(self) -> None:
        if self.length is not None and not MIN_SAMPLES <= self.length <= LONGEST:
            raise PredError(f"--length must be from {MIN_SAMPLES} to {LONGEST:,} samples, not {self.length}")
        if self.most < 1:
            raise PredError(f"--per-file must be 1 or more, not {self.most}")

    def __call__(self, signal: Signal, band: Band | None = None) -> Iterator[Signal | LeftOut]:
        """Windows that do not overlap, spread over the time in which the band is busy: by default the strongest."""
        if len(signal) < MIN_SAMPLES:
            yield LeftOut(f"stretches of under {MIN_SAMPLES} samples")
        elif len(signal) <= (self.length or Focus.max_samples):
            yield excerpt(signal, 0, len(signal)) if signal.samples.any() else LeftOut("silent windows")
        else:
            yield from self._windows(signal, band)

    def _windows(self, signal: Signal, band: Band | None) -> Iterator[Signal | LeftOut]:
        survey, whole = Survey(signal), Band.around(signal.offset_hz, signal.sample_rate)
        band = band or (found.band if (found := strongest(survey)) else whole)
        rows = len(survey.cells)
        length = min(self.length or _default_length(band.width / signal.sample_rate), len(signal))
        # A slot is whole rows, so that what is heard in it lies in it, and gives one window or several.
        slots = max(1, rows // math.ceil(length * rows / len(signal) - 1e-9))
        edges = np.arange(slots + 1) * rows // slots
        energy = np.add.reduceat(_heard(survey, band), edges[:-1])
        # A slot with a mere sliver of a burst does not show the class.
        busy = np.flatnonzero(energy > (np.median(energy[energy > 0]) / 8 if energy.any() else 0))
        yield LeftOut("silent windows", slots - len(busy))
        yield LeftOut("windows beyond --per-file", max(0, len(busy) - self.most))
        taken = min(self.most, len(busy))
        for slot in busy[np.arange(taken) * len(busy) // max(taken, 1)]:
            start, stop = (int(edge) * len(signal) // rows for edge in edges[slot : slot + 2])
            total = np.concatenate([[0], np.cumsum(power(signal.read(start, stop).astype(complex)))])
            size = min(length, stop - start)
            window = excerpt(signal, start + np.argmax(total[size:] - total[:-size]) + size / 2, size)
            yield window if window.samples.any() else LeftOut("silent windows")


def _default_length(bandwidth: float) -> int:
    wanted = Focus.max_samples / (Focus.oversampling * max(bandwidth, 1e-9))
    return min(max(1 << round(math.log2(wanted)), Focus.max_samples), _LONGEST_DEFAULT)


def _heard(survey: Survey, band: Band) -> np.ndarray:
    """The weight of the signal in each row: 0 where the band holds only noise, and alike where it is always on."""
    bins = max(1.0, band.width / survey.spacing)
    live = survey.cells.any(axis=1)
    if not live.any():
        return live.astype(float)
    first, last = np.clip((np.array(band) - survey.lowest) // survey.spacing, 0, survey.bins - 1).astype(int)
    level = survey.cells[:, first : last + 1].mean(axis=1)
    # The power of noise in a row is gamma distributed, by the number of independent values in it.
    looks = bins * len(survey.signal) / survey.bins / len(level)
    low, high = gammaincinv(looks, [_QUIET, 1 - _FALSE_ALARM]) / looks
    noise = np.quantile(level[live], _QUIET) / low
    on = level > _WANDER * high * noise
    is_steady = noise > 3 * survey.floor and level.max() < 10 * high * noise
    return live.astype(float) if is_steady or not on.any() else np.minimum(on * level, np.median(level[on]))
