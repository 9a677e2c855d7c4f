"""A simulated recording to a file, with its truth."""

import math
import os
from collections.abc import Callable

import numpy as np

from ..files.progress import with_progress
from ..files.raw import COMPONENTS
from ..files.recording import LazySamples
from ..files.saving import output_format, save
from ..hooks import Truth
from ..signal import Signal

PEAK = 0.9  # of full scale, in a format that has one


def write(signal: Signal, truth: Callable[[], list[Truth]], path: str | os.PathLike[str], format: str | None) -> None:
    """Save it, scaled to fill integers or WAV without clipping. Only SigMF asks for the truth, as annotations."""
    container, kind = output_format(path, format)
    annotations = [annotation(burst, signal) for burst in truth()] if container.startswith("sigmf") else []
    has_full_scale = COMPONENTS[kind].kind != "f" or container == "wav"  # audio tools clip floats too
    save(_filling(signal) if has_full_scale else signal, path, format, annotations)


def _filling(signal: Signal) -> Signal:
    blocks = with_progress(signal.blocks(), 8 * len(signal), "finding the peak")
    gain = PEAK / (max(float(np.abs(block.view(np.float32)).max()) for block in blocks) or 1)
    scaled = LazySamples(len(signal), lambda start, stop: signal.read(start, stop) * gain)
    return Signal(scaled, signal.sample_rate, signal.center_frequency)


def annotation(burst: Truth, signal: Signal) -> Truth:
    """A burst's box and label in SigMF's core fields, and all of its truth under `pred:`."""
    start = min(round(burst["start_s"] * signal.sample_rate), len(signal) - 1)
    middle_hz = (signal.center_frequency or 0) + burst["offset_hz"]
    return {
        "core:sample_start": start,
        "core:sample_count": min(max(1, round(burst["duration_s"] * signal.sample_rate)), len(signal) - start),
        "core:freq_lower_edge": middle_hz - burst["bandwidth_hz"] / 2,
        "core:freq_upper_edge": middle_hz + burst["bandwidth_hz"] / 2,
        "core:label": burst["waveform"],
        **{f"pred:{name}": value for name, value in finite(burst).items()},
    }


def finite(burst: Truth) -> Truth:
    """Without the SNR of a noiseless signal, which JSON cannot hold."""
    return {name: value for name, value in burst.items() if not (isinstance(value, float) and math.isinf(value))}
