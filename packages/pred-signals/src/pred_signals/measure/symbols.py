"""The carrier, the symbol clock and the constellation of a signal that is already tuned."""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ..constellations import CONSTELLATIONS
from ..dsp import phasor, power, resample, root_raised_cosine, shift, unit_power

# The power that turns each constellation into a tone.
SYMMETRY = {"BPSK": 2, "QPSK": 4, "8PSK": 8, "PAM4": 2, "QAM16": 4, "QAM64": 4}
_NOISE_SHARES = np.array([0.003, 0.01, 0.03, 0.08, 0.2, 0.4, 0.65], np.float32)


class Line(NamedTuple):
    frequency: float  # cycles a sample
    phase: float  # cycles, at the first sample
    strength: float  # its power over that of an average bin


def strongest_line(values: np.ndarray, low: float = -0.5, high: float = 0.5) -> Line:
    """The strongest tone between two frequencies, placed between bins by a parabola."""
    length = fft.next_fast_len(3 * len(values))
    spectrum = power(fft.fft(values, length))
    bins = np.arange(int(np.floor(low * length)), int(np.ceil(high * length)) + 1)
    searched = spectrum[bins % length]
    peak = bins[np.argmax(searched)]
    left, top, right = spectrum[(peak + np.arange(-1, 2)) % length].astype(float)
    frequency = (peak + np.clip((right - left) / max(2 * (2 * top - left - right), 1e-30), -0.5, 0.5)) / length
    phase = np.angle(shift(values, -frequency).sum()) / (2 * np.pi)
    return Line(float(frequency), float(phase), float(top / max(searched.mean(), 1e-30)))


def carrier(samples: np.ndarray, order: int) -> Line:
    """The carrier of a signal whose `order`-th power holds a tone."""
    line = strongest_line(raised(samples, order))
    return Line(line.frequency / order, line.phase / order, line.strength)


def raised(samples: np.ndarray, order: int) -> np.ndarray:
    """The samples to a power of two. Beyond the fourth, only the phase is multiplied further."""
    for step in range(order.bit_length() - 1):
        samples = samples * samples if step < 2 else samples * samples / (np.abs(samples) + np.float32(1e-9))
    return samples


def remove_carrier(samples: np.ndarray) -> np.ndarray:
    """Stop the constellation turning, by the tone of the lowest power that clearly has one."""
    samples = unit_power(samples)
    for order in (1, 2, 4, 8):
        line = carrier(samples, order)
        if line.strength > max(20, len(samples) / 8 if order == 1 else 0):
            return shift(samples, -line.frequency, -line.phase)
    return samples


def _equivalent_band(samples: np.ndarray) -> tuple[float, float]:
    """The centre and width of the flat band that has the signal's power and peakedness."""
    density = ndimage.uniform_filter1d(power(fft.fft(samples)).astype(float), len(samples) // 24 + 1, mode="wrap")
    excess = np.maximum(density - 1.3 * np.sort(density)[len(density) // 4], 0) + 1e-30
    centre = np.angle(excess @ phasor(fft.fftfreq(len(samples)))) / (2 * np.pi)
    return float(centre), float(excess.sum() ** 2 / (excess**2).sum() / len(samples))


def recover_symbols(samples: np.ndarray) -> tuple[np.ndarray, Line]:
    """One sample a symbol of a linear modulation, at unit power, and the clock. The carrier offset stays.

    The clock is the tone in the squared envelope and slope, near the signal's width. Of three receive filters, the
    one that leaves the steadiest envelope is taken.
    """
    centre, width = _equivalent_band(samples)
    width = max(width, 12 / len(samples))
    stretch = 2 if width > 0.12 else 1
    spectrum = fft.fft(resample(shift(samples, -centre), stretch * len(samples)))
    frequency, width = fft.fftfreq(len(spectrum)).astype(np.float32), width / stretch
    passed = spectrum * root_raised_cosine(frequency / (1.7 * width), 0.2)
    envelope, slope = power(fft.ifft(np.stack([passed, passed * frequency / np.float32(width)])))
    bounds = 0.5 * width, min(0.5, 1.35 * width)
    lines = [strongest_line(values - values.mean(), *bounds) for values in (envelope, slope)]
    clock = max(lines, key=lambda line: line.strength)
    relative = frequency / np.float32(clock.frequency)
    gains = [root_raised_cosine(relative, 0.35), root_raised_cosine(relative / 1.55, 0.15), np.sinc(relative)]
    trials = [_sample(filtered, clock.frequency) for filtered in fft.ifft(spectrum * np.stack(gains))]
    symbols = min(trials, key=lambda trial: float((power(trial) ** 2).mean()))
    return symbols, clock._replace(frequency=clock.frequency * stretch)


def _sample(filtered: np.ndarray, rate: float) -> np.ndarray:
    """Take the filtered signal once a symbol, where its power peaks."""
    level = power(filtered)
    phase = np.angle(shift(level - level.mean(), -rate).sum()) / (2 * np.pi)
    times = np.arange((-phase % 1) / rate, len(filtered) - 1, 1 / rate)
    return unit_power(np.interp(times, np.arange(len(filtered)), filtered))


def constellation_fits(symbols: np.ndarray) -> dict[str, tuple[float, float]]:
    """For each constellation: the log-likelihood a symbol above that of noise, and the best share of noise."""
    carriers = {order: carrier(symbols, order) for order in set(SYMMETRY.values())}
    fits = {}
    for name, order in SYMMETRY.items():
        points, line = CONSTELLATIONS[name], carriers[order]
        own_phase = np.angle(raised(points, order).sum()) / (2 * np.pi * order)
        still = shift(symbols, -line.frequency, own_phase - line.phase)
        noise = _NOISE_SHARES[:, None, None]
        distances = power(still - np.sqrt(1 - noise) * points[:, None])  # (noise shares, points, symbols)
        density = np.exp(-np.minimum(distances / noise, 30)).mean(axis=1) / noise[:, 0]
        likelihood = np.log(density + 0.01 * np.exp(-np.minimum(power(still), 30))).mean(axis=1) + 1
        fits[name] = float(likelihood.max()), float(_NOISE_SHARES[likelihood.argmax()])
    return fits


def cumulants(samples: np.ndarray) -> dict[str, float]:
    """Cumulants of unit-power samples that no carrier offset changes: -1 and 4 for PSK, 0 and 0 for noise."""
    level = power(samples).astype(float)
    m42, m63 = (level**2).mean(), (level**3).mean()
    return {"c42": float(m42 - 2), "c63": float(m63 - 9 * m42 + 12)}
