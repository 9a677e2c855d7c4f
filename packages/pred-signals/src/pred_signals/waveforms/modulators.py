"""Symbols to samples, at any number of samples a symbol (`sps`), whole or not."""

from collections.abc import Callable

import numpy as np
from scipy import fft, ndimage

from ..dsp import log_uniform, phasor
from ..errors import PredError
from ..hooks import Truth

_FINE = 16  # points a symbol on which a smoothed frequency is integrated


def shape_pulses(symbols: np.ndarray, sps: float, gain: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Linear modulation by a pulse whose spectrum is `gain(cycles a symbol)`.

    Symbol k is centred on sample k·sps, and the ends wrap around.
    """
    length = max(1, round(len(symbols) * sps))
    bins = fft.ifftshift(np.arange(length) - length // 2)
    spectrum = fft.fft(symbols.astype(np.complex64), norm="forward")[bins % len(symbols)]
    return fft.ifft((spectrum * gain((bins / len(symbols)).astype(np.float32))).astype(np.complex64), norm="forward")


def shift_frequency(levels: np.ndarray, sps: float, index: float, bt: float | None = None) -> np.ndarray:
    """Continuous-phase FSK: a level of 1 turns the phase by π·index in a symbol. `bt` gives Gaussian steps."""
    steps = np.asarray(levels, float)
    points = 1 if bt is None else _FINE
    if bt is not None:
        sigma = np.sqrt(np.log(2)) / (2 * np.pi * bt) * points
        steps = ndimage.gaussian_filter1d(np.repeat(steps, points), sigma, mode="nearest")
    cycles = np.concatenate([[0], np.cumsum(steps)]) * (index / 2 / points)
    time = np.arange(round(len(levels) * sps)) * (points / sps)
    return phasor(np.interp(time, np.arange(len(cycles)), cycles))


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
