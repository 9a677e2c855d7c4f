"""A recording, and the stretch of time and frequency that it covers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .errors import PredError

BLOCK = 1 << 20  # samples that streaming code holds at a time


@dataclass(frozen=True)
class Span:
    """A box in a recording: time from its first sample, frequency from its centre."""

    start_s: float
    duration_s: float
    offset_hz: float
    bandwidth_hz: float


class StoredSamples:
    """Samples that stay in their file until they are read. A reader subclasses this for long recordings."""

    def __len__(self) -> int:
        raise NotImplementedError

    def __getitem__(self, index: slice) -> np.ndarray:
        """A contiguous slice, as complex64."""
        raise NotImplementedError


class Signal:
    """Complex baseband samples with their physical scale.

    `start_s` and `offset_hz` place a cut or tuned signal in the recording that it came from. `focused` marks the
    output of `focus`. Code that must handle any length uses `len`, `read` and `blocks`, which do not load the rest.
    """

    def __init__(
        self,
        samples: Any,
        sample_rate: float,
        center_frequency: float | None = None,
        *,
        start_s: float = 0.0,
        offset_hz: float = 0.0,
        focused: bool = False,
    ) -> None:
        if not 0 < sample_rate < math.inf:
            raise PredError(f"the sample rate must be a positive number of samples a second, not {sample_rate}")
        self._source = samples if isinstance(samples, StoredSamples) else _checked(samples)
        self.sample_rate = float(sample_rate)
        self.center_frequency = center_frequency
        self.start_s = start_s
        self.offset_hz = offset_hz
        self.focused = focused

    @cached_property
    def samples(self) -> np.ndarray:
        """All samples, as complex64, in memory."""
        return self._source[:]

    @property
    def duration_s(self) -> float:
        return len(self) / self.sample_rate

    @property
    def span(self) -> Span:
        return Span(self.start_s, self.duration_s, self.offset_hz, self.sample_rate)

    def read(self, start: int, stop: int) -> np.ndarray:
        return self._source[start:stop]

    def blocks(self, length: int = BLOCK) -> Iterator[np.ndarray]:
        return (self.read(start, start + length) for start in range(0, len(self), length))

    def __len__(self) -> int:
        return len(self._source)

    def __repr__(self) -> str:
        return f"Signal({len(self)} samples at {self.sample_rate:g} S/s)"


def _checked(samples: Any) -> np.ndarray:
    array = np.asarray(samples)
    if array.ndim != 1 or array.size == 0 or array.dtype.kind not in "iufc":
        raise PredError(f"a signal needs one non-empty row of I + jQ numbers, not {array.dtype} of shape {array.shape}")
    with np.errstate(over="ignore"):
        array = np.ascontiguousarray(array, np.complex64)
    if not (finite := np.isfinite(array.view(np.float32))).all():
        raise PredError(f"sample {finite.argmin() // 2} is NaN or infinite; remove it, or check the sample format")
    return array
