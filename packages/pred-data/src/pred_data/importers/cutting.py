"""Cut a long recording into examples in which its signal is on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import gammaincinv

from pred_signals import Focus, PredError, Signal
from pred_signals.dsp import power
from pred_signals.focusing import MIN_SAMPLES
from pred_signals.measure.bands import Survey, strongest
from pred_signals.tuning import Band, excerpt

from .reporting import LeftOut

PER_FILE = 100
LONGEST = 1 << 20  # samples in one example
_LONGEST_DEFAULT = 1 << 18
_QUIET = 0.05  # the share of a recording that must be silent for its silence to be found
_FALSE_ALARM = 1e-6  # of one spectrogram row in steady noise
_WANDER = 1.1  # how much a real noise level moves besides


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
        # Weak, rare bursts may show only in the power of the whole band.
        bands = [band] if band else [found.band, whole] if (found := strongest(survey)) else [whole]
        live = np.where(survey.cells.any(axis=1), 1.0, 0.0)
        heard = next((weights for each in bands if (weights := _heard(survey, each)).any()), live)
        length = min(self.length or _default_length(bands[0].width / signal.sample_rate), len(signal))
        # A slot is whole rows of the spectrogram, so that what is heard in it lies in it.
        rows = len(heard)
        slots = rows // math.ceil(length * rows / len(signal))
        edges = np.arange(slots + 1) * rows // slots
        room = rows // slots * len(signal) // rows // length  # windows in the shortest slot
        energy = np.add.reduceat(heard, edges[:-1])
        # One with a mere sliver of a burst does not show the class.
        busy = np.flatnonzero(energy > (np.median(energy[energy > 0]) / 8 if energy.any() else 0))
        taken = min(self.most, len(busy))
        shares = np.diff(np.arange(taken + 1) * min(self.most, len(busy) * room) // max(taken, 1))
        yield LeftOut("silent windows", (slots - len(busy)) * room)
        yield LeftOut("windows beyond --per-file", max(0, len(busy) * room - self.most))
        for slot, share in zip(busy[np.arange(taken) * len(busy) // max(taken, 1)], shares, strict=True):
            start, stop = (int(edge) * len(signal) // rows for edge in edges[slot : slot + 2])
            yield from _loudest(excerpt(signal, (start + stop) / 2, stop - start), length, share)


def _loudest(slot: Signal, length: int, count: int) -> Iterator[Signal | LeftOut]:
    """The loudest window of each of `count` equal stretches, unless it is far below the loudest of all."""
    total = np.concatenate([[0], np.cumsum(power(slot.samples.astype(complex)))])
    energy = total[length:] - total[:-length]  # by the window's first sample
    for first, stop in pairwise(np.arange(count + 1) * len(slot) // count):
        start = first + np.argmax(energy[first : stop - length + 1])
        is_on = energy[start] > energy.max() / 4
        yield excerpt(slot, start + length / 2, length) if is_on else LeftOut("silent windows")


def _default_length(bandwidth: float) -> int:
    wanted = Focus.max_samples / (Focus.oversampling * max(bandwidth, 1e-9))
    return min(max(1 << round(math.log2(wanted)), Focus.max_samples), _LONGEST_DEFAULT)


def _heard(survey: Survey, band: Band) -> np.ndarray:
    """The weight of the signal in each row: 0 where the band holds only noise, and 1 if it is steadily busy."""
    live = survey.cells.any(axis=1)
    if not live.any():
        return np.zeros(len(survey.cells))
    first, last = np.clip((np.array(band) - survey.lowest) // survey.spacing, 0, survey.bins - 1).astype(int)
    level = survey.cells[:, first : last + 1].mean(axis=1)
    # The power of noise in a row is gamma distributed, by the number of independent values in it.
    looks = max(1.0, band.width / survey.spacing) * len(survey.signal) / survey.bins / len(level)
    low, high = gammaincinv(looks, [_QUIET, 1 - _FALSE_ALARM]) / looks
    noise = np.quantile(level[live], _QUIET) / low
    on = level > (threshold := _WANDER * high * noise)
    is_strong = noise > 3 * survey.floor and level.max() < 10 * threshold
    if is_strong or np.median(level[live & ~on]) > (noise + threshold) / 2:  # what is quiet is not noise
        return np.where(live, 1.0, 0.0)
    return np.minimum(on * level, np.median(level[on])) if on.any() else np.zeros(len(on))
