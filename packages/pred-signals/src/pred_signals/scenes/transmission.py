"""What an emitter sends, as it reaches the antenna."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..hooks import Truth
from ..simulation import default_length
from .bursts import bursts

LOOP = 1 << 22  # samples after which a transmission repeats itself, so that memory stays flat


def fresh_length(kind: str, sample_rate: float, n_samples: int) -> int:
    """How many of a transmission's samples are made before it repeats. A slow protocol gets its whole frame."""
    return min(n_samples, max(LOOP, default_length(kind, sample_rate)))


def choose_loop(keyings: np.ndarray, n_samples: int) -> tuple[int, int]:
    """From the first frame or pulse to the last one's start, so that each repeat is whole and in step."""
    return (int(keyings[0, 0]), int(keyings[-1, 0])) if len(keyings) > 1 else (0, n_samples)


@dataclass(frozen=True)
class Transmission:
    """`length` samples on 0 Hz. Those past the end of `loop` repeat that stretch."""

    samples: np.ndarray
    truth: Truth
    sample_rate: float
    length: int
    loop: tuple[int, int]
    carrier_hz: float  # where the scene puts it
    stretch: float  # of its times, by its clock

    def read(self, start: int, stop: int) -> np.ndarray:
        first, last = self.loop
        if stop <= last:
            return self.samples[start:stop]
        index = np.arange(start, stop)
        return self.samples[np.where(index < last, index, first + (index - first) % (last - first))]

    def bursts(self, start_s: float) -> Iterator[Truth]:
        """The truth of each burst, when the transmission begins at `start_s`."""
        duration_s = self.length / self.sample_rate
        first_s, last_s = np.divide(self.loop, self.sample_rate).tolist()
        if self.length <= self.loop[1]:
            yield from bursts(self.truth, duration_s, start_s, self.stretch)
        elif len(self.truth.get("frames", ())) > 1:
            frames = self.truth | {"frames": self.truth["frames"][:-1]}
            for turn in range(math.ceil((duration_s - first_s) / (last_s - first_s))):
                late_s = turn * (last_s - first_s)
                yield from bursts(frames, duration_s - late_s, start_s + late_s, self.stretch)
        else:
            finite = ("pulse_starts_s", "count", "delay_s") if "pulse_starts_s" in self.truth else ("frames",)
            endless = {name: value for name, value in self.truth.items() if name not in finite}
            yield from bursts(endless, duration_s - first_s, start_s + first_s)
