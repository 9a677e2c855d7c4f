"""Spread spectrum, by a repeating code or by chirps. The symbol rate counts chips."""

from functools import partial

import numpy as np

from ..constellations import CONSTELLATIONS
from ..dsp import phasor, unit_power
from ..hooks import Truth
from .linear import PULSES, draw_pulse
from .modulators import communication, cut, samples_per_symbol, shape_pulses
from .radar import BARKER


def dsss(
    rng: np.random.Generator, sample_rate: float, n_samples: int, *, symbol_rate_hz: float | None = None
) -> tuple[np.ndarray, Truth]:
    """BPSK or QPSK data times a Barker or random code, which repeats at least six times where it fits."""
    sps = samples_per_symbol(rng, sample_rate, symbol_rate_hz, (2, 6))
    count = int(n_samples / sps) + 3
    length = int(rng.choice([length for length in (7, 11, 11, 13, 15, 16, 31, 32, 63) if length <= max(7, count / 6)]))
    code = BARKER[length] if length in BARKER else rng.permutation(np.arange(length) % 2 * 2 - 1)
    data = rng.choice(CONSTELLATIONS[rng.choice(["BPSK", "QPSK"])], count // length + 2)
    chips = cut(rng, np.outer(data, code).ravel(), count)
    pulse, rolloff = draw_pulse(rng, None, None)
    samples = shape_pulses(chips, sps, partial(PULSES[pulse], rolloff=rolloff))
    rate = sample_rate / sps
    truth = communication("DSSS", min(rate * (1 + rolloff), sample_rate), symbol_rate_hz=rate, code_length=length)
    return unit_power(cut(rng, samples, n_samples)), truth


def chirps(values: np.ndarray, chips: int, time: np.ndarray) -> np.ndarray:
    """Up-chirps of `chips` chips, each shifted cyclically by its value, at `time` counted in chips."""
    symbol, into = np.divmod(time, chips)
    value = values[symbol.astype(int)]
    wrapped = np.maximum(into + value - chips, 0)
    return phasor(into**2 / (2 * chips) + (value / chips - 0.5) * into - wrapped)


def css(
    rng: np.random.Generator, sample_rate: float, n_samples: int, *, symbol_rate_hz: float | None = None
) -> tuple[np.ndarray, Truth]:
    """Chirp spread spectrum with 32 to 4,096 chips a chirp, sometimes led by unshifted chirps."""
    sps = samples_per_symbol(rng, sample_rate, symbol_rate_hz, (1.5, 8))
    chips = 2 ** int(rng.integers(5, np.clip(np.log2(n_samples / sps / 1.5), 5, 12) + 1))
    time = np.arange(n_samples) / sps + rng.uniform(0, chips)
    values = rng.integers(chips, size=int(time[-1] / chips) + 1)
    values[: rng.choice([0, 0, 8])] = 0
    samples = chirps(values, chips, time)
    truth = communication("CSS", sample_rate / sps, symbol_rate_hz=sample_rate / sps, chips=chips)
    return samples if rng.random() < 0.6 else samples.conj(), truth
