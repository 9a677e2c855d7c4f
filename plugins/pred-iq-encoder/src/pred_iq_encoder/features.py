"""The CPU's part: a signal as arrays of fixed shapes, none of which depends on its gain."""

import numpy as np
from scipy import fft, ndimage

from pred_signals import Signal, focus
from pred_signals.dsp import power, unit_power
from pred_signals.measure.bursts import activity, busiest
from pred_signals.measure.lines import cyclic_lines, sidebands
from pred_signals.measure.spectrum import spectrogram
from pred_signals.measure.symbols import carrier, constellation_fits, cumulants, raised, recover_symbols

WAVE, SLOW, SPECTRUM, TIMELINE = 1024, 512, 256, 128  # lengths
SLOW_ROWS, SPECTRUM_ROWS, TIMELINE_ROWS, NUMBERS, LINES = 4, 10, 6, 88, 96


def features(signal: Signal, lines: bool = False) -> dict[str, np.ndarray]:
    """The timeline shows the signal as given; the rest show it focused. Time or frequency comes first."""
    samples = (signal if signal.focused else focus(signal)[0]).samples[: 8 * SLOW]
    on = activity(samples)
    arrays = {
        "wave": np.resize(samples[busiest(on, WAVE)], WAVE).view(np.float32).reshape(WAVE, 2),
        "slow": _slow(samples).T,
        "spectra": _spectra(samples).T,
        "timeline": _timeline(signal).T,
        "numbers": _numbers(samples, on, signal.focused),
    }
    if lines:
        arrays["lines"] = np.concatenate([cyclic_lines(samples), sidebands(samples)])
    return {name: np.ascontiguousarray(array, np.float16) for name, array in arrays.items()}


def _turns(samples: np.ndarray) -> np.ndarray:
    """Each sample times the conjugate of the one before: its angle is the frequency."""
    return samples * np.roll(samples, 1).conj()


def _slow(samples: np.ndarray) -> np.ndarray:
    """Level and frequency over all of the focused signal, for keying and chirps that outlast `wave`."""
    filled = np.resize(samples, 8 * SLOW)
    turns, level = _turns(filled).reshape(SLOW, 8).mean(axis=1), power(filled).reshape(SLOW, 8).mean(axis=1)
    return np.stack([np.sqrt(level), np.abs(turns) / (level + 1e-3), np.angle(turns), turns.imag / (level + 0.1)])


def _spectra(samples: np.ndarray) -> np.ndarray:
    """The spectrum; the tones that powers, the envelope and the frequency hold; and the autocorrelation."""
    length = 16 * SPECTRUM if len(samples) > 4 * SPECTRUM else 8 * SPECTRUM
    level, turns = power(samples), _turns(samples)
    swing = turns.imag / (level + 0.1)
    jumps = np.abs(swing - np.roll(swing, 2))
    clocks = np.stack([level, power(samples - np.roll(samples, 1)), swing, jumps])
    carriers = power(fft.fft(np.stack([raised(samples, order) for order in (1, 2, 4, 8)]), length))
    rates = power(fft.rfft(clocks - clocks.mean(axis=1, keepdims=True), length)[:, 1:])
    carriers, rates = (each / (each.mean(axis=1, keepdims=True) + 1e-20) for each in (carriers, rates))
    lags = np.arange(SPECTRUM) + np.geomspace(1, length // 2 - SPECTRUM, SPECTRUM).astype(int)
    echoes = np.maximum.reduceat(np.abs(fft.ifft(carriers[0])[: length // 2]), lags)
    carriers = fft.fftshift(carriers, axes=1)
    density = carriers[0].reshape(SPECTRUM, -1).mean(axis=1)
    peaks = [np.log10(each.reshape(4, SPECTRUM, -1).max(axis=2) + 1e-3) for each in (carriers, rates)]
    return np.vstack([np.log10(density + 1e-5), *peaks, np.log1p(echoes * len(samples) ** 0.5)])


def _timeline(signal: Signal) -> np.ndarray:
    """Power over the whole length: in all, matched to what comes and goes, in the loudest bin, and its frequency."""
    cells = spectrogram(signal, 32, TIMELINE)
    cells = cells[np.arange(TIMELINE) * len(cells) // TIMELINE] / (cells.mean() or 1)
    over_time = ndimage.uniform_filter1d(cells, 8, axis=0)
    quiet = np.sort(over_time, axis=0)[TIMELINE // 16]
    passing = (over_time.max(axis=0) - quiet) ** 2 + 1e-20
    total = cells.mean(axis=1)
    levels = np.stack([total, cells @ passing / passing.sum(), cells.max(axis=1) / 4]) + 1e-5
    centre = cells @ np.exp(2j * np.pi * (np.arange(32) - np.argmax(passing)) / 32) / (32 * total + 1e-5)
    return np.vstack([np.log(levels), np.sqrt(levels[1] / levels[1].max()), centre.real, centre.imag])


def _numbers(samples: np.ndarray, on: np.ndarray, focused: bool) -> np.ndarray:
    """Classical measurements of the busiest stretch: clock, carriers, cumulants, constellation fits, histograms."""
    burst = busiest(on, 2048)
    heard = unit_power(samples[burst] if burst.stop - burst.start >= 32 else samples)
    symbols, clock = recover_symbols(heard)
    steady = symbols[activity(symbols, 12)][:400]
    symbols = unit_power(steady if len(steady) >= 8 else symbols)
    fits = np.array(list(constellation_fits(symbols).values()))
    evidence = (fits[:, 0] - fits[:, 0].max()) * len(symbols)
    turns = _turns(heard)
    frequency = np.angle(turns * turns.sum().conj())
    return np.concatenate(
        [
            [focused, on.mean(), np.log(len(samples)), np.log(len(symbols)), np.log(clock.frequency)],
            np.log1p([clock.strength, *(carrier(symbols, order).strength for order in (1, 2, 4, 8))]),
            np.arcsinh([value for each in (heard, symbols) for value in cumulants(each).values()]),
            fits[:, 0],
            np.log(fits[:, 1]),
            np.arcsinh(evidence),
            _histogram(np.abs(symbols) / 2, 16),
            _histogram(np.abs(heard) / 2.5, 16),
            _histogram(0.5 + frequency / (5 * frequency.std() + 1e-6), 24),
        ]
    )


def _histogram(values: np.ndarray, bins: int) -> np.ndarray:
    """Of values from 0 to 1."""
    return np.sqrt(np.bincount(np.clip(values * bins, 0, bins - 1).astype(int), minlength=bins) * bins / len(values))
