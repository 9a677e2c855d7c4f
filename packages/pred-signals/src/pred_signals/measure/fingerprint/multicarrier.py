"""OFDM. Each symbol's prefix repeats its end, which shows the carrier, and the leakage sits in an empty subcarrier."""

import numpy as np
from scipy import fft, ndimage

from ...dsp import phasor, power
from .marks import Keying, Mark, Marks, magnitude, regress, smooth
from .subcarriers import decided_marks, subcarriers
from .turn_on import fit_phase

_MIN_LAG = 24
_MAX_SYMBOLS = 64


def multicarrier_marks(keying: Keying) -> Marks | None:
    samples, rate = keying.samples, keying.sample_rate
    level = power(samples)
    if len(samples) < 10 * _MIN_LAG or keying.peakedness < 1.35:
        return None
    echoes = fft.ifft(power(fft.fft(samples, fft.next_fast_len(3 * len(samples) // 2))))[: len(samples) // 3]
    likeness = np.abs(echoes) / len(samples)
    lag = _MIN_LAG + int(np.argmax(likeness[_MIN_LAG:]))
    if likeness[lag] ** 2 * len(samples) < 16 * (2 * (likeness[:8] ** 2).sum() - 1):
        return None
    guard = int(np.clip(1.1 * likeness[lag], 1 / 16, 0.22) * lag)
    frequency = float(np.angle(echoes[lag])) / (2 * np.pi * lag)
    products = smooth(samples[lag:] * samples[:-lag].conj(), guard) * np.exp(-2j * np.pi * frequency * lag)
    match = products.real / (smooth(level[lag:] + level[:-lag], guard) / 2 + 1e-3)
    starts = np.flatnonzero(match == ndimage.maximum_filter1d(match, int(1.6 * lag)))
    starts = starts[match[starts] > 0.8 * np.median(match[starts])][:_MAX_SYMBOLS]
    if len(starts) < 3:
        return None
    coherence = float(np.clip(np.median(match[starts]), 0.3, 0.997))
    shift, is_marked = _whole_subcarriers(keying, starts, lag, frequency)
    frequency += shift / lag
    # Each prefix gives the frequency at its time, so their errors add up as a walk of the phase.
    times = np.append(starts, starts[-1] + lag).astype(float)
    turns = np.angle(products[starts]) / (2 * np.pi * lag)
    variance = 1.5 * (1 / coherence**2 - 1) / (2 * guard) / (2 * np.pi * lag) ** 2
    cycles = np.concatenate([[0], np.cumsum(turns * np.diff(times))])
    marks = fit_phase(keying, times, cycles, np.zeros(len(times)), frequency, variance * np.diff(times).mean())
    steady = level[min(len(level) // 3, 8 * lag) :]
    flatness = (2 - (steady**2).mean() / steady.mean() ** 2) / coherence**2
    marks["compression"] = Mark(float(flatness / 8), 0.3 / len(steady) ** 0.5 / coherence**2)
    cycles = _phase(keying, marks)
    if decided := decided_marks(keying, starts, lag, cycles):
        return marks | decided
    if is_marked:
        return marks | _leakage(keying, starts, lag, cycles, marks["carrier"].error / rate)
    return marks | {"carrier": Mark(marks["carrier"].value, rate / lag)}


def _whole_subcarriers(keying: Keying, starts: np.ndarray, lag: int, frequency: float) -> tuple[int, bool]:
    """How far the carrier is from `frequency`, and whether an empty subcarrier marks it. The band mirrors about it."""
    cycles = frequency * np.arange(len(keying.samples))
    levels = np.log(power(subcarriers(keying.samples, starts, lag, cycles)).mean(axis=0) + 1e-3 / lag)
    mirrored = -fft.ifft(fft.fft(levels - np.roll(levels, 1)) ** 2).real
    shifts = np.arange(lag) - lag // 2
    # With an even count of subcarriers, one more lies below the carrier.
    match = np.maximum(mirrored[(2 * shifts + 1) % lag], 0.7 * mirrored[2 * shifts % lag])
    astray = (shifts / lag + frequency - keying.band[0] + 0.5) % 1 - 0.5
    shift = int(shifts[np.argmax(match / (np.abs(match).max() + 1e-9) - 6 * np.abs(astray))])
    return shift, bool(levels[shift] < (levels[shift - 1] + levels[(shift + 1) % lag]) / 2 - 0.35)


def _phase(keying: Keying, marks: Marks) -> np.ndarray:
    """Of the carrier, in cycles."""
    times = np.arange(len(keying.samples))
    cycles = marks["carrier"].value / keying.sample_rate * times
    if "settle" in marks:
        settle = np.exp(marks["settle"].value) * keying.sample_rate
        cycles -= marks["swing"].value * np.exp(-np.maximum(times + keying.age, 0) / settle)
    return cycles


def _leakage(keying: Keying, starts: np.ndarray, lag: int, cycles: np.ndarray, carrier_error: float) -> Marks:
    """Without decisions: the empty subcarrier against its neighbours."""
    heard = subcarriers(keying.samples, starts, lag, cycles)
    levels = power(heard)
    beside = levels[:, [-3, -2, -1, 1, 2, 3]].mean(axis=1)
    good = beside > 0.15 * np.median(beside)  # not a preamble of few subcarriers
    good &= levels.sum(axis=1) > 0.6
    if good.sum() < 6:
        return {}
    used = np.count_nonzero(levels.mean(axis=0) > 0.25 * np.quantile(levels.mean(axis=0), 0.75))
    middles = starts[good] + lag // 2
    centre = heard[good, 0] / float(beside[good].mean() * used) ** 0.5
    spike = phasor(keying.spike * middles - cycles[middles])
    drift = carrier_error * np.linspace(-2, 2, 9)
    trials = phasor(np.outer(drift, middles))
    trials_alone = trials - np.outer(trials @ spike.conj() / len(spike), spike)
    fits = power(trials_alone.conj() @ centre) / (power(trials_alone).sum(axis=1) + 1e-2)
    found, variances = regress(np.column_stack([trials[np.argmax(fits)], spike]), centre)
    error = float(np.hypot(1.3 * (variances[0] / 2) ** 0.5, 0.2 * abs(found[0]) / good.sum() ** 0.5))
    return {"leakage": magnitude(complex(found[0]), error)}
