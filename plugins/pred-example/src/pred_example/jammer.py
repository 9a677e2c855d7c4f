"""A jammer: one slow chirp."""

import numpy as np

from pred_signals.hooks import Truth


def glide(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    bandwidth_hz: float | None = None,
    rising: bool | None = None,
) -> tuple[np.ndarray, Truth]:
    """A carrier that crosses `bandwidth_hz` once. What is left out is drawn, and the truth repeats it."""
    rising = bool(rng.integers(2)) if rising is None else rising
    bandwidth_hz = rng.uniform(0.3, 0.8) * sample_rate if bandwidth_hz is None else bandwidth_hz
    sweep, time = (1 if rising else -1) * bandwidth_hz / sample_rate, np.arange(n_samples) - n_samples // 2
    samples = np.exp(1j * np.pi * sweep * time**2 / n_samples).astype(np.complex64)
    return samples, {"kind": "interference", "bandwidth_hz": bandwidth_hz, "rising": rising}
