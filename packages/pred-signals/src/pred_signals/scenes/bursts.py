"""From a waveform's truth to the bursts that a recording of it holds."""

import math
from collections.abc import Iterator

import numpy as np

from ..hooks import Truth

NARROWEST = 1 / 1024  # share of the sampled band over which a bare carrier's in-band SNR is taken


def band_gain_db(bandwidth_hz: float, sample_rate: float) -> float:
    """The in-band SNR less the SNR over the whole band."""
    return -10 * math.log10(min(max(bandwidth_hz / sample_rate, NARROWEST), 1))


def keyings(truth: Truth, sample_rate: float, n_samples: int) -> np.ndarray:
    """`[start, stop)` of each frame or pulse, or of the whole waveform; shape (n, 2)."""
    if "frames" in truth:
        times = [(frame["start_s"], frame["start_s"] + frame["duration_s"]) for frame in truth["frames"]]
    elif "pulse_starts_s" in truth:
        times = [(start, start + truth["pulse_width_s"]) for start in truth["pulse_starts_s"]]
    else:
        return np.array([[0, n_samples]])
    return np.rint(np.reshape(times, (-1, 2)) * sample_rate).astype(int)


def bursts(truth: Truth, duration_s: float, start_s: float = 0.0, stretch: float = 1.0) -> Iterator[Truth]:
    """One record for each frame, else one for a whole pulse train or waveform.

    The waveform begins at `start_s`, and its clock makes all of its times `stretch` times as long.
    """
    shared = {name: value for name, value in truth.items() if name != "frames"}
    frames = truth.get("frames")
    if pulses := truth.get("pulse_starts_s"):
        shared["delay_s"] = start_s + pulses[0] * stretch
        shared["pulse_starts_s"] = [start_s + pulse * stretch for pulse in pulses]
        frames = [{"start_s": pulses[0], "duration_s": pulses[-1] - pulses[0] + truth["pulse_width_s"]}]
    if frames is None:
        yield shared | {"start_s": start_s, "duration_s": duration_s}
    for frame in frames or ():
        if (begin := frame["start_s"] * stretch) < duration_s:
            lasting = min(frame["duration_s"] * stretch, duration_s - begin)
            yield shared | frame | {"start_s": start_s + begin, "duration_s": lasting}
