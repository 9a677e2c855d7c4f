"""A scene of any length in bounded memory, without what a receiver adds to it."""

import math

import numpy as np
from scipy import fft, ndimage

from ..dsp import phasor, power, unit_power
from ..signal import Signal

_LEAST = 64  # samples; each of fewer is repeated
_PIECES, _PIECE = 1024, 2048
_COHERENT = 1 << 16  # samples over which a spur may be taken to keep its phase


def overview(signal: Signal) -> np.ndarray:
    """All samples at unit power; of a long recording, evenly spread pieces, so that shares of its length still hold."""
    if len(signal) <= _PIECES * _PIECE:
        samples = unit_power(signal.read(0, len(signal)))
        return samples if len(samples) >= _LEAST else samples.repeat(-(-_LEAST // len(samples)))
    starts = np.linspace(0, len(signal) - _PIECE, _PIECES).astype(int)
    return unit_power(np.concatenate([signal.read(start, start + _PIECE) for start in starts]))


def shortened(rows: np.ndarray, most: int) -> np.ndarray:
    """The means of at most `most` equal stretches."""
    if len(rows) <= most:
        return rows
    borders = np.arange(most + 1) * len(rows) // most
    return (np.add.reduceat(rows, borders[:-1]).T / np.diff(borders).astype(np.float32)).T


def median(values: np.ndarray) -> float:
    """The upper median, at a fraction of `np.median`'s cost."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def noise_power(samples: np.ndarray) -> float:
    """From the median of the spectrum, without the band's edges, where filters roll off."""
    return _floor(power(fft.fft(samples, norm="ortho")))


def _floor(spectrum: np.ndarray) -> float:
    reach = len(spectrum) // 3
    return max(median(np.concatenate([spectrum[: reach + 1], spectrum[-reach:]])) / math.log(2), 1e-7)


def _centre(samples: np.ndarray) -> complex:
    """The geometric median, by Weiszfeld's steps."""
    centre = complex(samples.mean())
    for _ in range(8):
        centre = complex(np.average(samples, weights=1 / (np.abs(samples - centre) + 1e-3)))
    return centre


def without_tones(samples: np.ndarray, quiet: np.ndarray | None = None) -> np.ndarray:
    """Take out a DC spike and up to four spurs, as measured where `quiet` is true. The same array, if there are none.

    A line stays if it is absent for a while or, unless the pulses are masked, if it has a pulse train's sidebands.
    """
    length = len(samples)
    if length > _COHERENT and quiet is None:
        return samples - _centre(samples[:: length // 8192])
    mask = np.ones(length, bool) if quiet is None else quiet
    if (heard := int(mask.sum())) < 128 or length > _COHERENT:
        return samples
    time, size = np.arange(length), fft.next_fast_len(2 * length)
    spectrum = power(fft.fft(samples * mask, size)) / heard
    floor, reach = _floor(spectrum[::2]), size // 32
    for _ in range(4):
        peak = int(spectrum.argmax())
        if spectrum[peak] <= (13 if quiet is None else 16) * floor:
            break
        sharp = spectrum
        if heard < length / 2:  # all of the scene tells the frequency better
            sharp = power(fft.fft(samples, size))
            near = np.arange(peak - size // heard, peak + size // heard + 1) % size
            peak = int(near[(sharp[near] * spectrum[near] ** 2).argmax()])
        below, middle, above = sharp.take([peak - 1, peak, peak + 1], mode="wrap").astype(float) ** 0.4
        offset = np.clip(0.5 * (below - above) / min(below - 2 * middle + above, -1e-30), -0.5, 0.5)
        carrier = phasor(time * ((peak + offset) / size if peak else 0.0))
        base = samples * carrier.conj()
        level = complex(base[mask].mean())
        line = abs(level) ** 2 * heard + 1e-30
        blocks = np.add.reduceat((base - level) * mask, np.arange(128) * length // 128)
        sidebands = float(power(fft.fft(blocks, 256)).max()) / heard if quiet is None else 0.0
        dip = -128 * ndimage.uniform_filter1d((blocks * level.conjugate()).real, 10, mode="wrap").min() / line
        if sidebands < max(0.1 * line, 11 * floor) and dip < 0.5 + (60 * floor / line) ** 0.5 and line > 10 * floor:
            samples = samples - level * carrier
            spectrum = power(fft.fft(samples * mask, size)) / heard * (spectrum > 0)
        else:
            spectrum.put(range(peak - reach, peak + reach), 0, mode="wrap")
    return samples
