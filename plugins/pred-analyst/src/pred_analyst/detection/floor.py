"""What a recording holds when no signal is on: its noise, and its steady tones."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pred_signals import Signal
from pred_signals.dsp import power, runs
from pred_signals.measure.background import shortened
from pred_signals.measure.spectrum import spectrogram

MOST_BINS = 1024
RIPPLE = 2.5  # noise may be this much stronger in one part of the band than in another
_PIECES, _PIECE = 64, 1 << 15  # the sample of a long recording
_ZOOM = 16
_DEPTH = 1e-7  # a noiseless recording gets a floor this far below its peak


@dataclass(frozen=True)
class Spur:
    offset_hz: float
    level_db: float  # over the noise in one bin


@dataclass(frozen=True)
class Floor:
    noise: np.ndarray  # the power in each bin, lowest frequency first
    tones: np.ndarray  # what the spurs add to it
    spurs: list[Spur]

    @classmethod
    def of(cls, signal: Signal) -> "Floor":
        bins = int(np.clip(2 ** int(math.log2(len(signal) / 32)), 16, MOST_BINS))
        sample = _sample(signal)
        cells = spectrogram(sample, bins, max(1, len(sample) // bins))
        cells = cells[cells.any(axis=1)] if cells.any() else cells + 1e-30
        quiet = _quiet(cells)
        inner = ndimage.uniform_filter1d(quiet, bins // 32 + 1)[bins // 8 : -bins // 8]
        level = max(float(np.quantile(inner, 0.15)), _DEPTH * cells.max())
        if (between := _between_bursts(sample.samples)) < level / RIPPLE:
            level = max(between, _DEPTH * cells.max())
        noise = np.clip(ndimage.median_filter(quiet, bins // 4 + 1, mode="mirror"), level, RIPPLE * level)
        tones, spurs = np.zeros(bins), []
        for place, reach in _spurs(sample, quiet, noise):
            tones[reach] = np.maximum(2 * (quiet - noise)[reach], 0)
            spurs.append(
                Spur(signal.offset_hz + place * signal.sample_rate, 10 * math.log10((quiet / noise)[reach].max()))
            )
        return cls(noise, tones, spurs)

    @property
    def bins(self) -> int:
        return len(self.noise)


def _sample(signal: Signal) -> Signal:
    if len(signal) <= _PIECES * _PIECE:
        return Signal(signal.read(0, len(signal)), signal.sample_rate)
    starts = np.linspace(0, len(signal) - _PIECE, _PIECES).astype(int)
    return Signal(np.concatenate([signal.read(start, start + _PIECE) for start in starts]), signal.sample_rate)


def _quiet(cells: np.ndarray) -> np.ndarray:
    """Each bin's mean over the stretches in which its surroundings are about as quiet as they get."""
    rows = shortened(cells, max(min(len(cells), 16), len(cells) // 16))
    around = ndimage.uniform_filter1d(rows, 9, axis=1, mode="wrap").clip(0)
    looks = 8 * len(cells) / len(rows)
    calm = around <= np.quantile(around, 0.15, axis=0) * (1 + 6 / looks**0.5)
    return (rows * calm).sum(axis=0) / calm.sum(axis=0)


def _between_bursts(samples: np.ndarray) -> float:
    """The noise power in pauses that are too short for a spectrogram to show."""
    levels = power(samples[: len(samples) // 16 * 16].astype(complex)).reshape(-1, 16).mean(axis=1)
    levels = levels[levels > 0]
    return 2 * float(np.quantile(levels, 0.02)) if len(levels) else math.inf


def _spurs(sample: Signal, quiet: np.ndarray, noise: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """The frequency, in cycles a sample, and the bins of each steady line that has no sidebands."""
    bins = len(quiet)
    zoom = int(np.clip(2 ** int(math.log2(len(sample) / bins / 16)), 1, _ZOOM))
    rows = spectrogram(sample, zoom * bins, len(sample), hop=zoom * bins)
    excess = _quiet(rows[rows.any(axis=1)] if rows.any() else rows) / noise.repeat(zoom) - 1
    found = []
    for low, high in runs(quiet > noise * (1.3 + 16 * (bins / len(sample)) ** 0.5)):
        near = np.arange((low - 4) * zoom, (high + 4) * zoom) % len(excess)
        peak = int(near[excess[near].argmax()])
        in_line = np.abs((near - peak + len(excess) // 2) % len(excess) - len(excess) // 2) <= 3
        line, rest = excess[near[in_line]].sum(), excess[near[~in_line]]
        is_spike = abs(peak - len(excess) // 2) <= 1 and high - low <= 8  # whose own noise widens it
        doubt = 0.1 * len(rest) + 6 * (len(rest) / len(rows)) ** 0.5
        if high - low <= 16 and rest.sum() < (0.5 if is_spike else 0.01) * line + doubt:
            found.append((peak / len(excess) - 0.5, np.arange(low - 1, high + 1) % bins))
    return found
