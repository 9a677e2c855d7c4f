"""The facts that `pred info` prints."""

import math
import os
from typing import Any

import numpy as np

from ..signal import Signal
from .loading import open_recording

_STRETCHES, _STRETCH = 256, 1 << 16  # the levels of a longer signal come from this many stretches, spread evenly


def describe(path: str | os.PathLike[str], **reading: Any) -> dict[str, Any]:
    """What `load(path, **reading)` gives and why, as JSON data."""
    opened = open_recording(path, **reading)
    signal, recording = opened.signal, opened.recording
    tunings = recording.tunings if recording.retunes else {}
    return {
        "file": str(path),
        "format": opened.format,
        "sample_rate": signal.sample_rate,
        "center_frequency": signal.center_frequency,
        "sources": opened.sources,
        "start_s": signal.start_s,
        "duration_s": signal.duration_s,
        "n_samples": len(signal),
        "n_samples_in_file": len(recording.samples),
        "tunings": [{"start_s": at / signal.sample_rate, "center_frequency": hz} for at, hz in tunings.items()],
        "levels": _levels(signal),
        "details": recording.details,
    }


def _levels(signal: Signal) -> dict[str, float | None]:
    """Powers in decibels from a sample of magnitude 1, or None for no power, and how many samples were measured."""
    count, total, energy, peak = 0, 0j, 0.0, 0.0
    for start in range(0, len(signal), max(_STRETCH, -(-len(signal) // _STRETCHES))):
        block = signal.read(start, start + _STRETCH).astype(np.complex128)  # float32 could overflow when squared
        powers = block.real**2 + block.imag**2
        count, total, energy = count + len(block), total + block.sum(), energy + powers.sum()
        peak = max(peak, powers.max())
    found = {"mean_dbfs": energy / count, "peak_dbfs": peak, "dc_dbfs": abs(total / count) ** 2}
    return {name: round(10 * math.log10(value), 2) if value else None for name, value in found.items()} | {
        "n_samples": count
    }
