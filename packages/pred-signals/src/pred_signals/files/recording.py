"""What a reader returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..signal import StoredSamples


@dataclass
class Recording:
    """A file's samples, and what the file says of them. `load` checks, cuts and completes it."""

    samples: np.ndarray | StoredSamples
    sample_rate: float | None = None
    center_frequency: float | None = None
    details: dict[str, str | int | float] = field(default_factory=dict)  # for `pred info`
    retunes: dict[int, float | None] = field(default_factory=dict)  # the centre frequency from a later sample on

    @property
    def tunings(self) -> dict[int, float | None]:
        """The centre frequency from sample 0 on, and from each change on."""
        return {0: self.center_frequency} | self.retunes


class LazySamples(StoredSamples):
    """`length` samples, of which `read(start, stop)` gives a non-empty stretch as complex64."""

    def __init__(self, length: int, read: Callable[[int, int], np.ndarray]) -> None:
        self._length, self._read = length, read

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: slice) -> np.ndarray:
        start, stop, _ = index.indices(self._length)
        return self._read(start, stop) if start < stop else np.empty(0, np.complex64)
