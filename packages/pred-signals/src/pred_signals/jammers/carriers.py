"""Unmodulated carriers that stand still, sweep or hop."""

import numpy as np

from ..dsp import phasor
from ..errors import PredError
from ..hooks import Truth
from .parameters import band_share, interference, sample_count


def tone(rng: np.random.Generator, sample_rate: float, n_samples: int) -> tuple[np.ndarray, Truth]:
    """One steady carrier."""
    return phasor(np.full(n_samples, rng.random())), interference(0)


def multi_tone(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    count: int | None = None,
    bandwidth_hz: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """`count` equal carriers, evenly spaced, with `bandwidth_hz` between the outer two."""
    count = int(rng.integers(2, 8)) if count is None else count
    if not 2 <= count <= 1000:
        raise PredError(f"count must be from 2 to 1000, not {count}")
    width, time = band_share(rng, sample_rate, bandwidth_hz, (0.06, 0.6)), np.arange(n_samples)
    samples = np.zeros(n_samples, np.complex64)
    for frequency in np.linspace(-width / 2, width / 2, count):
        samples += phasor(time * frequency + rng.random())
    return samples * count**-0.5, interference(width * sample_rate, count=count)


def sweep(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    bandwidth_hz: float | None = None,
    period_s: float | None = None,
    rising: bool | None = None,
) -> tuple[np.ndarray, Truth]:
    """A carrier that crosses `bandwidth_hz` at a steady pace once a period, and flies back."""
    width = band_share(rng, sample_rate, bandwidth_hz, (0.25, 0.95))
    period = sample_count(rng, sample_rate, "period_s", period_s, (300, 4000))
    rising = bool(rng.integers(2) if rising is None else rising)
    progress = (np.arange(n_samples) / period + rng.random()) % 1
    cycles = (1 if rising else -1) * width * period * progress * (progress - 1) / 2
    truth = interference(width * sample_rate, period_s=period / sample_rate, rising=rising)
    return phasor(cycles + rng.random()), truth


def hopping(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    bandwidth_hz: float | None = None,
    dwell_s: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """A carrier that visits eight frequencies across `bandwidth_hz`, in a new order each round."""
    width = band_share(rng, sample_rate, bandwidth_hz, (0.25, 0.95))
    dwell = sample_count(rng, sample_rate, "dwell_s", dwell_s, (100, 600))
    hop = (np.arange(n_samples) + rng.integers(dwell)) // dwell
    rounds = np.tile(np.linspace(-width / 2, width / 2, 8), (hop[-1] // 8 + 1, 1))
    cycles = np.cumsum(rng.permuted(rounds, axis=1).ravel()[hop])
    return phasor(cycles + rng.random()), interference(width * sample_rate, dwell_s=dwell / sample_rate)
