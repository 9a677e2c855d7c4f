"""A radar in the link's band."""

import numpy as np

from ..dsp import phasor
from ..errors import PredError
from ..hooks import Truth
from ..waveforms.radar import BARKER, radar
from .parameters import band_share, interference, pulse_timing


def _train(
    rng: np.random.Generator, sample_rate: float, n_samples: int, pulse: np.ndarray, period: int
) -> tuple[np.ndarray, Truth]:
    """One pulse a period, from anywhere in the first, with its timing."""
    into = (np.arange(n_samples) - rng.integers(min(period, n_samples))) % period
    samples = np.append(pulse * phasor(rng.random(1)), np.complex64(0))[np.minimum(into, len(pulse))]
    return samples, {"pulse_width_s": len(pulse) / sample_rate, "period_s": period / sample_rate}


def lfm_radar(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    pulse_width_s: float | None = None,
    period_s: float | None = None,
    bandwidth_hz: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """Pulses that each sweep `bandwidth_hz`."""
    width, period = pulse_timing(rng, sample_rate, pulse_width_s, period_s)
    sweep = band_share(rng, sample_rate, bandwidth_hz, (0.2, 0.8))
    pulse, _ = radar(rng, 1, width, code="lfm", pulse_width_s=width, count=1, delay_s=0, sweep_hz=sweep)
    samples, timing = _train(rng, sample_rate, n_samples, pulse, period)
    return samples, interference(sweep * sample_rate, **timing)


def coded_radar(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    pulse_width_s: float | None = None,
    period_s: float | None = None,
    chips: int | None = None,
) -> tuple[np.ndarray, Truth]:
    """Pulses that carry the Barker code of `chips` chips. The bandwidth is a chip's main lobe."""
    width, period = pulse_timing(rng, sample_rate, pulse_width_s, period_s)
    chips = int(rng.choice(list(BARKER))) if chips is None else chips
    if chips not in BARKER:
        raise PredError(f"chips must be the length of a Barker code, one of {list(BARKER)}, not {chips}")
    pulse = BARKER[chips][(np.arange(width) * chips // width).astype(int)].astype(np.complex64)
    samples, timing = _train(rng, sample_rate, n_samples, pulse, period)
    return samples, interference(min(2 * chips / width, 1) * sample_rate, chips=chips, **timing)
