"""A jammer's parameters: given in physical units, or drawn on the scale of the sample rate."""

import numpy as np

from ..dsp import log_uniform
from ..errors import PredError
from ..hooks import Truth
from ..simulation import MAX_SAMPLES


def band_share(
    rng: np.random.Generator, sample_rate: float, given_hz: float | None, usual: tuple[float, float]
) -> float:
    """A width in cycles a sample."""
    return log_uniform(rng, *usual) if given_hz is None else given_hz / sample_rate


def sample_count(
    rng: np.random.Generator, sample_rate: float, name: str, given_s: float | None, usual: tuple[float, float]
) -> int:
    """A time in whole samples."""
    if given_s is None:
        return max(1, round(log_uniform(rng, *usual)))
    if not 0.5 < given_s * sample_rate <= MAX_SAMPLES:
        raise PredError(f"{name} must be from 1 to {MAX_SAMPLES:,} samples of {1 / sample_rate:g} s, not {given_s:g}")
    return round(given_s * sample_rate)


def pulse_timing(
    rng: np.random.Generator, sample_rate: float, pulse_width_s: float | None, period_s: float | None
) -> tuple[int, int]:
    """A pulse's width and period in samples, drawn for a duty of 3% to 30%."""
    if pulse_width_s is None:
        period = sample_count(rng, sample_rate, "period_s", period_s, (250, 1600))
        return max(1, round(period * log_uniform(rng, 0.03, 0.3))), period
    width = sample_count(rng, sample_rate, "pulse_width_s", pulse_width_s, (1, 1))
    period = sample_count(rng, sample_rate, "period_s", period_s, (width / 0.3, width / 0.03))
    if width > period:
        raise PredError("pulse_width_s must not be longer than period_s")
    return width, period


def interference(bandwidth_hz: float, **parameters: object) -> Truth:
    return {"kind": "interference", "bandwidth_hz": float(bandwidth_hz), **parameters}
