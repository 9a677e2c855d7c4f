"""Jammers placed in frequency, time and level, alone or together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..dsp import from_db, shift
from ..errors import PredError
from ..simulation import generate, keywords

FRAME = 4096  # samples in a scenario's recording, after which each jammer's schedule repeats
JSR_DB = (-5, 30)


@dataclass(frozen=True)
class Interferer:
    """A registered jammer, `jsr_db` above a wanted signal of unit power while it is on.

    It is on for the part of each frame between the two shares in `active`. A jammer that has a parameter `victim` is
    given the wanted signal's samples.
    """

    jammer: str
    jsr_db: float = 10.0
    offset_hz: float = 0.0
    params: dict[str, Any] = field(default_factory=dict)
    active: tuple[float, float] = (0.0, 1.0)

    def __post_init__(self) -> None:
        if not 0 <= self.active[0] < self.active[1] <= 1:
            raise PredError(f"active must be a start and a later stop between 0 and 1, not {self.active}")
        if not (abs(self.jsr_db) <= 100 and np.isfinite(self.offset_hz)):
            raise PredError("jsr_db must be between -100 and 100, and offset_hz must be finite")

    def emit(self, rng: np.random.Generator, sample_rate: float, wanted: np.ndarray) -> np.ndarray:
        """What it adds to the `wanted` samples."""
        kind = f"jammer:{self.jammer}"
        heard = {"victim": wanted} if "victim" in keywords(kind) else {}
        samples, _ = generate(kind, rng, sample_rate, len(wanted), self.params | heard)
        share = np.arange(FRAME) / FRAME
        gain = ((self.active[0] <= share) & (share < self.active[1])) * np.float32(from_db(self.jsr_db / 2))
        return shift(samples * np.resize(gain, len(wanted)), self.offset_hz / sample_rate)


def draw_interferer(
    rng: np.random.Generator, jammer: str, sample_rate: float, offset_hz: float, bandwidth_hz: float
) -> Interferer:
    """A jammer that mostly lands on the given band, with every parameter that its truth repeats held fixed."""
    names = keywords(kind := f"jammer:{jammer}")
    _, truth = generate(kind, np.random.default_rng(rng.integers(1 << 62)), sample_rate, FRAME, {})
    room = max(0.0, sample_rate - truth["bandwidth_hz"]) / 2 * 0.96
    aimed = offset_hz + bandwidth_hz * rng.uniform(-0.45, 0.45)
    place = float(np.clip(aimed, -room, room)) if rng.random() < 0.9 else rng.uniform(-room, room)
    length = rng.uniform(0.25, 0.75) if rng.random() < 0.25 else 1.0
    start = rng.uniform(0, 1 - length)
    params = {name: truth[name] for name in names if name in truth}
    return Interferer(
        jammer, rng.uniform(*JSR_DB), 0.0 if "victim" in names else place, params, (start, start + length)
    )


def draw_scenario(
    rng: np.random.Generator, names: Sequence[str], sample_rate: float, offset_hz: float, bandwidth_hz: float
) -> tuple[Interferer, ...]:
    """None (12%), one (63%), two (18%) or three (7%) of the named jammers against a band, the strongest first."""
    count = min(rng.choice(4, p=[0.12, 0.63, 0.18, 0.07]), len(names))
    chosen = [names[index] for index in rng.permutation(len(names))[:count]]
    drawn = (draw_interferer(rng, name, sample_rate, offset_hz, bandwidth_hz) for name in chosen)
    return tuple(sorted(drawn, key=lambda interferer: -interferer.jsr_db))


def jam(rng: np.random.Generator, scenario: Sequence[Interferer], sample_rate: float, wanted: np.ndarray) -> np.ndarray:
    """The wanted samples, which may be silence, with all the scenario's interference."""
    return sum((interferer.emit(rng, sample_rate, wanted) for interferer in scenario), wanted)
