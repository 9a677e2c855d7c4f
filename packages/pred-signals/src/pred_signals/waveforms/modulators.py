"""Symbols to samples, at any number of samples a symbol (`sps`), whole or not."""

import math
from collections.abc import Callable

import numpy as np
from scipy import fft, ndimage

from ..dsp import log_uniform, phasor
from ..errors import PredError
from ..hooks import Truth


def shape_pulses(symbols: np.ndarray, sps: float, gain: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Linear modulation by a pulse whose spectrum is `gain(cycles a symbol)`.

    Symbol k is centred on sample k·sps, and the ends wrap around.
    """
    return fft.ifft(pulse_spectrum(symbols, sps, gain), norm="forward", overwrite_x=True)


def pulse_spectrum(symbols: np.ndarray, sps: float, gain: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """The spectrum of `shape_pulses`: that of the symbols, which repeats at their rate, times the pulse's."""
    length = max(1, round(len(symbols) * sps))
    bins = fft.ifftshift(np.arange(length) - length // 2)
    spectrum = fft.fft(symbols.astype(np.complex64), norm="forward")[bins % len(symbols)]
    return (spectrum * gain((bins / len(symbols)).astype(np.float32))).astype(np.complex64)


def shift_frequency(levels: np.ndarray, sps: float, index: float, bt: float | None = None) -> np.ndarray:
    """Continuous-phase FSK: a level of 1 turns the phase by π·index in a symbol. `bt` gives Gaussian steps."""
    return shift_frequency_at(levels, np.arange(round(len(levels) * sps)) * (1 / sps), index, bt)


def shift_frequency_at(
    levels: np.ndarray, time: np.ndarray, index: float, bt: float | None, fine: int = 16
) -> np.ndarray:
    """The same at any `time`, counted in symbols. Gaussian steps are integrated on `fine` points a symbol."""
    steps, points = np.asarray(levels, float), 1
    if bt is not None:
        steps, points = _gaussian_steps(steps, bt, fine), fine
    cycles = np.concatenate([[0], np.cumsum(steps)]) * (index / 2 / points)
    return phasor(np.interp(time * points, np.arange(len(cycles)), cycles))


def _gaussian_steps(levels: np.ndarray, bt: float, points: int) -> np.ndarray:
    """Each level held for `points` points and filtered: the sum of its own and its neighbours' filtered pulses."""
    sigma = math.sqrt(math.log(2)) / (2 * math.pi * bt)  # in symbols
    reach = int(4 * sigma) + 1
    lags = np.arange(-reach, reach + 1)
    pulse = ndimage.gaussian_filter1d(np.repeat(lags == 0, points).astype(float), sigma * points, mode="constant")
    return (levels.take(np.arange(len(levels))[:, None] - lags, mode="clip") @ pulse.reshape(-1, points)).ravel()


def key_pulses(starts: np.ndarray, widths: np.ndarray | float, n_samples: int, rise: float = 1.0) -> np.ndarray:
    """The envelope of ordered, separate pulses, timed in samples. Each sample is the mean over `rise` samples."""
    if len(starts) == 0:
        return np.zeros(n_samples, np.float32)
    widths = np.broadcast_to(widths, len(starts))
    ends = np.cumsum(widths)
    edges, on_time = np.stack([starts, starts + widths], 1).ravel(), np.stack([ends - widths, ends], 1).ravel()
    middle = np.arange(n_samples) + 0.5
    on = np.interp(middle + rise / 2, edges, on_time) - np.interp(middle - rise / 2, edges, on_time)
    return (on / rise).astype(np.float32)


def samples_per_symbol(
    rng: np.random.Generator, sample_rate: float, symbol_rate_hz: float | None, usual: tuple[float, float] = (4, 12)
) -> float:
    """From the given symbol rate, or drawn from the usual range."""
    if symbol_rate_hz is None:
        return log_uniform(rng, *usual)
    if not sample_rate / 1e6 <= symbol_rate_hz <= sample_rate:
        raise PredError(f"symbol_rate_hz must be between {sample_rate / 1e6:g} and the sample rate, {sample_rate:g}")
    return sample_rate / symbol_rate_hz


def cut(rng: np.random.Generator, samples: np.ndarray, n_samples: int) -> np.ndarray:
    """A stretch from a random place, so that a recording does not begin on a symbol."""
    start = rng.integers(len(samples) - n_samples + 1)
    return samples[start : start + n_samples]


def communication(modulation: str, bandwidth_hz: float, **details: object) -> Truth:
    return {"kind": "communication", "modulation": modulation, "bandwidth_hz": float(bandwidth_hz), **details}
