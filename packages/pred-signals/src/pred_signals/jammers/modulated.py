"""Interference that is itself a communication signal."""

from functools import partial

import numpy as np

from ..dsp import phasor
from ..errors import PredError
from ..hooks import Truth
from ..waveforms.fsk import binary_fsk
from ..waveforms.linear import linear
from .parameters import band_share, interference, sample_count

MODULATIONS = ("BPSK", "QPSK", "8PSK", "QAM16", "GFSK", "CPFSK")


def _transmission(
    usual: tuple[float, float],
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    bandwidth_hz: float | None = None,
    modulation: str | None = None,
) -> tuple[np.ndarray, Truth]:
    """Random data in one of `MODULATIONS`."""
    width = band_share(rng, sample_rate, bandwidth_hz, usual) * sample_rate
    modulation = modulation or str(rng.choice(MODULATIONS))
    if modulation not in MODULATIONS:
        raise PredError(f"modulation must be one of {', '.join(MODULATIONS)}, not {modulation!r}")
    if modulation.endswith("FSK"):
        samples, _ = binary_fsk(modulation, rng, sample_rate, n_samples, symbol_rate_hz=width / 1.5, index=0.5, bt=0.4)
    else:
        samples, _ = linear(modulation, rng, sample_rate, n_samples, symbol_rate_hz=width / 1.35, rolloff=0.35)
    return samples, interference(width, modulation=modulation)


narrowband, co_channel = partial(_transmission, (0.008, 0.04)), partial(_transmission, (0.1, 0.5))


def repeater(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    delay_s: float | None = None,
    victim: np.ndarray | None = None,
) -> tuple[np.ndarray, Truth]:
    """The wanted signal again, `delay_s` later; its end stands in for what came before it. Alone, it repeats QPSK."""
    delay = sample_count(rng, sample_rate, "delay_s", delay_s, (16, 800))
    if victim is None:
        victim, _ = linear("QPSK", rng, sample_rate, n_samples, symbol_rate_hz=sample_rate / 4, rolloff=0.25)
    if np.shape(victim) != (n_samples,):
        raise PredError(f"victim must be the wanted signal's {n_samples} samples")
    truth = interference(sample_rate / 4 * 1.25, delay_s=delay / sample_rate)
    return np.roll(victim, delay) * phasor(rng.random(1)), truth
