"""Gaussian noise over the whole band, over part of it, or in bursts."""

import numpy as np
from scipy import fft

from ..dsp import unit_power, white_noise
from ..hooks import Truth
from .parameters import band_share, interference, pulse_timing


def barrage(rng: np.random.Generator, sample_rate: float, n_samples: int) -> tuple[np.ndarray, Truth]:
    """White noise, all the time."""
    return white_noise(rng, n_samples), interference(sample_rate)


def partial_band(
    rng: np.random.Generator, sample_rate: float, n_samples: int, *, bandwidth_hz: float | None = None
) -> tuple[np.ndarray, Truth]:
    """Noise that is flat over `bandwidth_hz` and absent outside it."""
    width = band_share(rng, sample_rate, bandwidth_hz, (0.05, 0.5))
    bins = max(1, round(width * n_samples))
    spectrum = np.zeros(n_samples, np.complex64)
    spectrum[np.arange(bins) - bins // 2] = white_noise(rng, bins)
    return unit_power(fft.ifft(spectrum)), interference(width * sample_rate)


def pulsed(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    pulse_width_s: float | None = None,
    period_s: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """Regular bursts of white noise."""
    width, period = pulse_timing(rng, sample_rate, pulse_width_s, period_s)
    on = (np.arange(n_samples) - rng.integers(min(period, n_samples))) % period < width
    samples = np.zeros(n_samples, np.complex64)
    samples[on] = white_noise(rng, int(on.sum()))
    return samples, interference(sample_rate, pulse_width_s=width / sample_rate, period_s=period / sample_rate)
