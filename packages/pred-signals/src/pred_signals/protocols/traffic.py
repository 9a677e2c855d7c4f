"""What all protocols share: their rates, and the laying out of frames in a window."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import update_wrapper
from typing import Any

import numpy as np

from ..dsp import phasor
from ..errors import PredError
from ..hooks import Truth, Waveform


def check_rate(what: str, sample_rate: float, least_hz: float) -> None:
    if not sample_rate >= least_hz:
        raise PredError(f"{what} needs a sample rate of at least {math.ceil(least_hz)} S/s, not {sample_rate:.10g}")


@dataclass
class Protocol:
    """A waveform that knows its rates. At `min_rate_hz` or more, whatever it draws fits the sampled band."""

    waveform: Waveform
    name: str
    default_rate_hz: float
    min_rate_hz: float
    default_duration_s: float  # long enough for a whole frame

    def __post_init__(self) -> None:
        update_wrapper(self, self.waveform)

    def __call__(
        self, rng: np.random.Generator, sample_rate: float, n_samples: int, **params: Any
    ) -> tuple[np.ndarray, Truth]:
        check_rate(self.name, sample_rate, self.min_rate_hz)
        samples, truth = self.waveform(rng, sample_rate, n_samples, **params)
        return samples, {"kind": "communication", "protocol": self.name, **truth}


def protocol(
    name: str, *, default_rate_hz: float, min_rate_hz: float, default_duration_s: float
) -> Callable[[Waveform], Protocol]:
    """Decorate a waveform: refuse too low a rate, and put `kind` and `protocol` in its truth."""
    return lambda waveform: Protocol(waveform, name, default_rate_hz, min_rate_hz, default_duration_s)


@dataclass
class Frame:
    """One transmission, and the silence after it. Only the part inside the window is ever rendered."""

    duration_s: float
    gap_s: float
    payload: str  # hex or text
    render: Callable[[np.ndarray], np.ndarray]  # the times of consecutive samples, from the frame's start, to samples
    details: Truth = field(default_factory=dict)  # further truth about this frame
    pulses_s: np.ndarray | None = None  # for a frame with silences inside: times at which the carrier is on


def lay_out(
    rng: np.random.Generator, sample_rate: float, n_samples: int, frames: Iterable[Frame]
) -> tuple[np.ndarray, list[Truth]]:
    """Fill a window from an endless stream of frames: its samples, and the truth's `frames`.

    The first frame is whole if it fits, and otherwise covers most of the window; the last may be cut. Each frame
    has a carrier phase of its own. A frame's `start_s` and `duration_s` are those of its part inside the window.
    """
    samples, records = np.zeros(n_samples, np.complex64), list[Truth]()
    start = None  # in samples
    for frame in frames:
        if start is None:
            start = _first_start(rng, frame, sample_rate, n_samples)
        end = round(start + frame.duration_s * sample_rate, 6)
        first, stop = max(0, math.ceil(start)), min(n_samples, math.ceil(end))
        if first < stop:
            turn = phasor(rng.random(1))
            samples[first:stop] += frame.render((np.arange(first, stop) - start) / sample_rate) * turn
            records.append(
                {
                    "start_s": max(0, start) / sample_rate,
                    "duration_s": (min(n_samples, end) - max(0, start)) / sample_rate,
                    "payload": frame.payload,
                    "complete": bool(start >= 0 and end <= n_samples),
                    **frame.details,
                }
            )
        start = end + frame.gap_s * sample_rate
        if start > n_samples - 1:
            break
    return samples, records


def _first_start(rng: np.random.Generator, frame: Frame, sample_rate: float, n_samples: int) -> float:
    """Where the first frame starts, in samples from the window's start."""
    spare = n_samples - frame.duration_s * sample_rate
    if spare >= 0:
        return float(min(spare, max(frame.gap_s * sample_rate, 1)) * rng.uniform(0.1, 0.9))
    early = int(rng.integers(n_samples // 5 + 1))
    start = early if rng.random() < 0.3 else rng.uniform(spare, 0)  # a receiver that triggers on energy sees the head
    if frame.pulses_s is not None:
        places = start + frame.pulses_s * sample_rate
        if not ((places >= 0) & (places <= n_samples - 1)).any():
            start += early - places[np.abs(places).argmin()]
    return float(start)
