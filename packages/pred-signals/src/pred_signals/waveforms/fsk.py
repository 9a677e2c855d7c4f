"""Frequency keying."""

from functools import partial

import numpy as np

from ..dsp import log_uniform, phasor, root_raised_cosine
from ..hooks import Truth
from .modulators import communication, cut, samples_per_symbol, shape_pulses, shift_frequency
from .payloads import packet_bits


def _draw_index(rng: np.random.Generator, sps: float, widest: float) -> float:
    style = rng.random()
    index = 0.5 if style < 0.3 else rng.uniform(0.25, 1.1) if style < 0.7 else log_uniform(rng, 0.8, widest)
    return min(index, max(0.5, 0.6 * sps - 1))


def binary_fsk(
    modulation: str,
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    symbol_rate_hz: float | None = None,
    index: float | None = None,
    bt: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """Two tones `index` symbol rates apart, with sharp steps (CPFSK) or Gaussian ones (GFSK). Carson's bandwidth."""
    sps = samples_per_symbol(rng, sample_rate, symbol_rate_hz)
    gaussian = modulation == "GFSK"
    index = index or _draw_index(rng, sps, widest=3 if gaussian else 12)
    bt = (bt or rng.triangular(0.08, 0.4, 0.6)) if gaussian else None
    samples = shift_frequency(2 * packet_bits(rng, int(n_samples / sps) + 3) - 1, sps, index, bt)
    rate = sample_rate / sps
    truth = communication(modulation, rate * (1 + index), symbol_rate_hz=rate, deviation_hz=index * rate / 2)
    return cut(rng, samples, n_samples), truth


gfsk = partial(binary_fsk, "GFSK")


def cpfsk(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    symbol_rate_hz: float | None = None,
    index: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """Sharp steps have no `bt`."""
    return binary_fsk("CPFSK", rng, sample_rate, n_samples, symbol_rate_hz=symbol_rate_hz, index=index)


def fsk4(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    symbol_rate_hz: float | None = None,
    index: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """Four tones `index` symbol rates apart. Steps are sharp, Gaussian, or Nyquist-filtered as in land mobile radio."""
    sps = samples_per_symbol(rng, sample_rate, symbol_rate_hz)
    levels = 2 * rng.integers(4, size=int(n_samples / sps) + 3) - 3
    style = rng.random()
    if style < 0.45:
        index = index or rng.uniform(0.22, 0.4)
        exponent, rolloff = rng.uniform(1, 2), rng.uniform(0.2, 0.5)
        frequency = shape_pulses(levels, sps, lambda f: np.abs(root_raised_cosine(f, rolloff)) ** exponent).real
        samples = phasor(np.cumsum(frequency, dtype=float) * (index / 2 / sps))
    else:
        index = index or min(log_uniform(rng, 0.25, 2), max(0.25, sps / 5 - 0.3))
        samples = shift_frequency(levels, sps, index, rng.uniform(0.4, 1) if style < 0.65 else None)
    rate = sample_rate / sps
    truth = communication("4FSK", rate * (1 + 3 * index), symbol_rate_hz=rate, deviation_hz=1.5 * index * rate)
    return cut(rng, samples, n_samples), truth
