"""Frames of switched or frequency-keyed carrier, rendered at any instants, so that cost follows the window."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..dsp import power
from ..hooks import Truth
from ..waveforms.modulators import key_pulses, shift_frequency_at
from .traffic import Frame, lay_out


def pulsed(
    starts_s: np.ndarray,
    widths_s: np.ndarray | float,
    rise_s: float,
    sample_rate: float,
    gap_s: float,
    payload: str,
    **details: Any,
) -> Frame:
    """Pulses with straight edges of at least a sample, the first of which begins the frame."""
    rise_s = max(rise_s, 1 / sample_rate)
    starts_s = starts_s - starts_s[0] + rise_s / 2

    def render(time_s: np.ndarray) -> np.ndarray:
        starts = (starts_s - time_s[0]) * sample_rate + 0.5
        return key_pulses(starts, widths_s * sample_rate, len(time_s), rise_s * sample_rate)

    duration_s = float((starts_s + widths_s)[-1]) + rise_s / 2
    return Frame(duration_s, gap_s, payload, render, details, pulses_s=starts_s + rise_s / 2)


def frequency_keyed(
    levels: np.ndarray,
    rate_hz: float,
    deviation_hz: float,
    bt: float | None,
    ramp_s: float,
    gap_s: float,
    payload: str,
    **details: Any,
) -> Frame:
    """Continuous-phase FSK, in which a level of 1 is `deviation_hz` up. `bt` gives Gaussian steps."""
    duration_s = len(levels) / rate_hz

    def render(time_s: np.ndarray) -> np.ndarray:
        first = max(0, int(time_s[0] * rate_hz) - 3)
        near = levels[first : int(time_s[-1] * rate_hz) + 4]
        fine = min(64, max(16, len(time_s) // len(near)))
        carrier = shift_frequency_at(near, time_s * rate_hz - first, 2 * deviation_hz / rate_hz, bt, fine)
        return carrier * np.clip(np.minimum(time_s, duration_s - time_s) / ramp_s, 0.03, 1).astype(np.float32)

    return Frame(duration_s, gap_s, payload, render, details)


def fsk_truth(rate_hz: float, deviation_hz: float, bt: float | None) -> Truth:
    """Carson's bandwidth. Steps that a filter only rounds, with BT above 1, count as sharp."""
    return {
        "modulation": "GFSK" if bt is not None and bt <= 1 else "CPFSK",
        "bandwidth_hz": float(rate_hz + 2 * deviation_hz),
        "symbol_rate_hz": float(rate_hz),
        "deviation_hz": float(deviation_hz),
    }


def window(
    rng: np.random.Generator, sample_rate: float, n_samples: int, frames: Iterable[Frame], truth: Truth
) -> tuple[np.ndarray, Truth]:
    """Lay the frames out, at unit power over the samples that reach half of the peak amplitude."""
    samples, records = lay_out(rng, sample_rate, n_samples, frames)
    powers = power(samples)
    samples /= np.sqrt(powers[powers >= powers.max() / 4].mean())
    return samples, truth | {"bandwidth_hz": float(min(truth["bandwidth_hz"], sample_rate)), "frames": records}
