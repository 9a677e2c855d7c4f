"""LoRa, by dechirping."""

import numpy as np
from scipy import fft

from ...dsp import phasor, power
from .statistics import squash
from .window import TINY, Window

LORA_NAMES = ("lora_dechirped", "lora_direction", "lora_sharpness")
# A bandwidth and a spreading factor for each slope. A wider band with the same slope only has longer symbols.
_CHIRPS = (*((125e3, factor) for factor in range(7, 13)), (250e3, 7), (250e3, 8), (500e3, 7), (500e3, 8))


def lora(window: Window) -> tuple[float, ...]:
    """The right slope, one way up, turns each symbol into a tone. Any other signal is the same both ways up."""
    best = 0.0, 0.0, 0.0
    for width_hz, factor in _CHIRPS:
        symbol_s = 2**factor / width_hz
        length = min(fft.next_fast_len(int(symbol_s * window.rate)), len(window.samples))
        if width_hz > 1.1 * window.rate or 4 * length < symbol_s * window.rate:
            continue
        symbols = window.samples[: len(window.samples) // length * length].reshape(-1, length)
        chirp = phasor((np.arange(length) / window.rate) ** 2 * (width_hz / symbol_s / 2))
        (low, _), (high, peak) = sorted(_tones(symbols * each) for each in (chirp, chirp.conj()))
        if high - max(0, low) > best[1] and (lead := high - max(0, low, _tones(symbols)[0])) > best[1]:
            best = high, lead, peak / min(2**factor, length)
    return squash(best[0]), squash(best[1]), 2 * min(best[2], 2)


def _tones(symbols: np.ndarray) -> tuple[float, float]:
    """How far the rows' highest bins stand above those of noise, in standard errors, and the highest of all."""
    spectra = power(fft.fft(symbols))
    peaks = spectra.max(axis=1) / (spectra.mean() + TINY)
    gumbel_mean, gumbel_spread = np.log(symbols.shape[1]) + np.euler_gamma, np.pi / 6**0.5
    return float((peaks.mean() - gumbel_mean) * len(peaks) ** 0.5 / gumbel_spread), float(peaks.max())
