"""Modulation recognition from cumulants, spectral lines, instantaneous amplitude and frequency, and constellations."""

from functools import lru_cache

import numpy as np
from scipy import fft, ndimage

from pred_data import Request, Task
from pred_signals import Signal, focus
from pred_signals.dsp import power, unit_power
from pred_signals.measure.bursts import activity
from pred_signals.measure.lines import cyclic_lines, sidebands
from pred_signals.measure.symbols import carrier, constellation_fits, cumulants, recover_symbols, strongest_line

from .regression import decide, fitted

_BURSTS = 4
_SHARES = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)


@lru_cache(1)  # the questions about one signal come together
def measure(signal: Signal, offset_hz: float | None = None, bandwidth_hz: float | None = None) -> np.ndarray:
    """A row for each of the strongest bursts."""
    groups = cyclic_lines, sidebands, _constellation, _amplitude, _frequency, _repetition
    bursts = focus(signal, offset_hz, bandwidth_hz)[:_BURSTS]
    return np.array([np.concatenate([group(burst.samples) for group in groups]) for burst in bursts])


def answer(request: Request, task: Task) -> tuple[str, float]:
    measurements = measure(request.signal, request.offset_hz, request.bandwidth_hz)
    return decide(fitted("mr").probabilities(measurements), request, task, "mode")


def _constellation(samples: np.ndarray) -> np.ndarray:
    """Of the recovered symbols: the clock, the carrier's symmetry, cumulants, and each constellation's likelihood."""
    symbols, clock = recover_symbols(samples[:2048])
    steady = symbols[activity(symbols, 12)][:400]
    symbols = unit_power(steady if len(steady) >= 8 else symbols)
    likelihoods, noise_shares = np.array(list(constellation_fits(symbols).values())).T
    lines = np.log1p([clock.strength, *(carrier(symbols, order).strength for order in (1, 2, 4, 8))])
    shortfalls = np.arcsinh((likelihoods - likelihoods.max()) * len(symbols))
    overall = [likelihoods.max(), np.log(noise_shares[likelihoods.argmax()]), np.log(clock.frequency)]
    return np.concatenate([lines, np.arcsinh(list(cumulants(symbols).values())), shortfalls, overall])


def _amplitude(samples: np.ndarray) -> np.ndarray:
    """Its quantiles, its cumulants, and how steady its mean is, as under a pulse in every symbol."""
    envelope = ndimage.uniform_filter1d(np.abs(samples), 3)
    steadiness = [np.log(ndimage.uniform_filter1d(envelope, length).std() + 0.01) for length in (1, 16, 64)]
    return np.concatenate([np.quantile(envelope, _SHARES), np.arcsinh(list(cumulants(samples).values())), steadiness])


def _frequency(samples: np.ndarray) -> np.ndarray:
    """The quantiles of its swing, which show two or four tones, and how abruptly it moves."""
    turns = ndimage.uniform_filter1d(samples[1:] * samples[:-1].conj(), 2)
    loud = np.abs(turns) >= np.quantile(np.abs(turns), 0.9) / 4
    frequency = np.angle(turns * turns.sum().conj())[loud]
    swing, steps = np.abs(frequency - frequency.mean()), np.abs(frequency - np.roll(frequency, 2))
    usual = swing.mean() + 1e-6
    shapes = np.concatenate([np.quantile(swing, _SHARES), np.quantile(steps, _SHARES)]) / usual
    return np.log([usual, *(shapes + 0.02)])


def _repetition(samples: np.ndarray) -> np.ndarray:
    """Distant echoes, as of a prefix or a spreading code, and the tone that a chirp times its past makes."""
    rows = np.stack([samples, samples * np.roll(samples, 4).conj(), power(samples)])
    echoes = np.abs(fft.ifft(power(fft.fft(rows - rows.mean(axis=1, keepdims=True), 2 * len(samples)))))
    distant = echoes[:, min(24, len(samples) // 4) : len(samples) // 2]
    peaks = np.concatenate([distant.max(axis=1) / (each + 1e-9) for each in (echoes[:, 0], distant.mean(axis=1))])
    chirps = [strongest_line(samples * np.roll(samples, lag).conj()).strength / len(samples) for lag in (6, 16, 48)]
    return np.log(np.concatenate([peaks, chirps, [len(samples)]]) + 1e-3)
