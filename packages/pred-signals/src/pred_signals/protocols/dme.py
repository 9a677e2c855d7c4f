"""Distance measuring equipment (ICAO Annex 10, volume I)."""

from collections.abc import Callable, Iterator

import numpy as np

from ..dsp import log_uniform
from ..errors import PredError
from ..hooks import Truth
from .choices import choose
from .keying import window
from .morse import identity
from .traffic import Frame, protocol

_SPACINGS_S = {"beacon": {"X": 12e-6, "Y": 30e-6}, "aircraft": {"X": 12e-6, "Y": 36e-6}}
_DEAD_TIME_S = 60e-6
_IDENTITY_HZ = 1350
_EQUALISER_S = 100e-6


def _beacon_intervals(rng: np.random.Generator, key_down: Callable[[np.ndarray], np.ndarray]) -> Iterator[float]:
    """Replies and squitter at random; while the key is down, regular pairs, at some beacons each with a second."""
    mean_s, equalised, time_s = 1 / rng.uniform(700, 2700), rng.random() < 0.5, 0.0
    tone = [_EQUALISER_S, 1 / _IDENTITY_HZ - _EQUALISER_S] if equalised else [1 / _IDENTITY_HZ]
    while True:
        intervals = tone if key_down(np.array(time_s)) else [_DEAD_TIME_S + rng.exponential(mean_s - _DEAD_TIME_S)]
        time_s += sum(intervals)
        yield from intervals


def _aircraft_intervals(rng: np.random.Generator) -> Iterator[float]:
    """Jittered interrogations, from the rate of tracking to that of searching."""
    mean_s = 1 / log_uniform(rng, 16, 150)
    while True:
        yield mean_s * rng.uniform(0.7, 1.3)


@protocol("dme", default_rate_hz=2e6, min_rate_hz=600e3, default_duration_s=0.01)
def dme(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: str | None = None,
    mode: str | None = None,
    source: str | None = None,
) -> tuple[np.ndarray, Truth]:
    """Pairs of Gaussian pulses from a "beacon" or an "aircraft", in mode "X" or "Y". A frame is one pair.

    The payload is a beacon's Morse identity. The bandwidth holds 99% of the power.
    """
    usual = ("beacon",) * 3 + ("aircraft",) * (payload is None)
    source = choose(rng, "source", source, tuple(_SPACINGS_S), usual)
    if source == "aircraft" and payload is not None:
        raise PredError("an aircraft's interrogations carry no payload; leave it out, or use the source 'beacon'")
    mode = choose(rng, "mode", mode, ("X", "Y"), ("X", "X", "Y"))
    spacing_s, width_s = _SPACINGS_S[source][mode], rng.uniform(3.2e-6, 3.8e-6)
    peaks_s = np.array([0, spacing_s]) + 1.5 * width_s
    duration_s = float(peaks_s.sum())
    if source == "beacon":
        letters, key_down = identity(rng, payload, period_s=30)
        intervals = _beacon_intervals(rng, key_down)
    else:
        letters, intervals = "", _aircraft_intervals(rng)

    def render(time_s: np.ndarray) -> np.ndarray:
        return np.exp2(-4 * ((time_s - peaks_s[:, None]) / width_s) ** 2).sum(0)

    frames = (Frame(duration_s, interval - duration_s, letters, render, pulses_s=peaks_s) for interval in intervals)
    truth = {"modulation": None, "bandwidth_hz": 1.365 / width_s, "mode": mode, "source": source}
    return window(rng, sample_rate, n_samples, frames, truth | {"pulse_spacing_s": spacing_s, "pulse_width_s": width_s})
