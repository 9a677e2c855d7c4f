"""VHF omnidirectional range (ICAO Annex 10, volume I)."""

import numpy as np

from ..dsp import phasor
from ..hooks import Truth
from .choices import within
from .morse import identity
from .traffic import protocol

_TURNS_HZ, _SUBCARRIER_HZ, _DEVIATION_HZ, _IDENTITY_HZ = 30, 9960, 480, 1020


@protocol("vor", default_rate_hz=48e3, min_rate_hz=22e3, default_duration_s=0.2)
def vor(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: str | None = None,
    bearing_degrees: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """A carrier whose 30 Hz AM lags the 30 Hz FM of a subcarrier by the bearing. The payload is its Morse identity."""
    bearing = rng.uniform(0, 360) if bearing_degrees is None else within("bearing_degrees", bearing_degrees, 0, 360)
    letters, key_down = identity(rng, payload, period_s=10)
    time_s = np.arange(n_samples) / sample_rate + rng.random()
    turns = time_s * _TURNS_HZ
    swing = phasor(turns).imag * (_DEVIATION_HZ / _TURNS_HZ / (2 * np.pi))
    variable, reference = phasor(turns - bearing / 360).real, phasor(time_s * _SUBCARRIER_HZ + swing).real
    tone = phasor(time_s * _IDENTITY_HZ).real * key_down(time_s)
    envelope = 1 + rng.uniform(0.28, 0.32) * variable + rng.uniform(0.28, 0.32) * reference
    envelope += rng.uniform(0.05, 0.1) * tone
    duration_s = n_samples / sample_rate
    frame = {"start_s": 0.0, "duration_s": duration_s, "payload": letters, "complete": duration_s >= 1 / _TURNS_HZ}
    truth = {
        "modulation": "AM-DSB",
        "bandwidth_hz": 2.0 * (_SUBCARRIER_HZ + _DEVIATION_HZ + _TURNS_HZ),
        "bearing_degrees": float(bearing),
        "frames": [frame],
    }
    return envelope * (phasor(rng.random(1)) / np.sqrt(np.mean(envelope**2))), truth
