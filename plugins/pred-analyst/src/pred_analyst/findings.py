"""What an analysis says of a recording."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pred_signals import Signal, Span

from .detection import Burst
from .detection.floor import Spur

NAMED = ("kind", "modulation", "protocol", "emitter")
CLAIMS = (*NAMED, "symbol_rate_hz", "deviation_hz", "pulses", "advice")


class Claim(NamedTuple):
    value: Any
    confidence: float | None  # None where a rule gave the value

    @property
    def sureness(self) -> float:
        return self.confidence or 0.0


@dataclass(eq=False)
class Group:
    """Repeats of one signal."""

    bursts: list[Burst]
    claims: dict[str, Claim] = field(default_factory=dict)
    specimen: Signal | None = None  # a stretch of it alone, as the model saw it; None if the model was not asked

    @property
    def energy(self) -> float:
        return sum(burst.energy for burst in self.bursts)

    def value(self, name: str) -> Any:
        return self.claims[name].value if name in self.claims else None

    def confidence(self, name: str) -> float:
        return self.claims[name].sureness if name in self.claims else 0.0


@dataclass(frozen=True)
class Analysis:
    span: Span  # of the recording, whose bandwidth is its sample rate
    center_frequency: float | None
    groups: list[Group]  # strongest first; they are numbered from 1
    spurs: list[Spur]
    picture: np.ndarray
    notes: list[str]  # what was left out, and why

    @property
    def sample_rate(self) -> float:
        return self.span.bandwidth_hz

    def signals(self) -> list[dict[str, Any]]:
        """Every burst in order of time, with what is known of its group. It is all JSON."""
        found = [
            {"group": number, **self._box(burst), **_stated(group, NAMED)}
            for number, group in enumerate(self.groups, 1)
            for burst in group.bursts
        ]
        return sorted(found, key=lambda signal: (signal["start_s"], signal["offset_hz"]))

    def summaries(self) -> list[dict[str, Any]]:
        """Each group: its first start and last stop, its usual burst's other figures, and every claim."""
        summaries = []
        for number, group in enumerate(self.groups, 1):
            boxes, energies = [self._box(burst) for burst in group.bursts], [burst.energy for burst in group.bursts]
            weights = np.sqrt(energies)  # so that scraps do not outvote whole bursts
            usual = {
                key: None if first is None else _median([box[key] for box in boxes], weights)
                for key, first in boxes[0].items()
            }
            times = {"start_s": min(box["start_s"] for box in boxes)}
            times["stop_s"] = max(box["start_s"] + box["duration_s"] for box in boxes)
            summaries.append({"group": number, "bursts": len(boxes), **usual, **times, **_stated(group, CLAIMS)})
        return summaries

    def _box(self, burst: Burst) -> dict[str, Any]:
        span = burst.span(self.span)
        frequency_hz = None if self.center_frequency is None else self.center_frequency + span.offset_hz
        return vars(span) | {"frequency_hz": frequency_hz, "inband_snr_db": round(10 * math.log10(burst.snr), 1)}


def _stated(group: Group, names: tuple[str, ...]) -> dict[str, Any]:
    confidences = {name: group.claims[name].confidence for name in names if name in group.claims}
    return {name: group.value(name) for name in names} | {"confidences": confidences}


def _median(values: list[float], weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
