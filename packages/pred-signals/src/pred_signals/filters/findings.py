"""What the diagnosis says about one stretch of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np

Band: TypeAlias = tuple[float, float]
Verdict: TypeAlias = Literal["interference", "alone", "weak"]
"""`alone` has no signal beneath it, so it may be the wanted one; `weak` is too weak to matter."""

ACTIONS = {
    "tone": "notch",
    "sweep": "time-frequency-excision",
    "hopping": "time-frequency-excision",
    "pulsed": "pulse-blanking",
    "narrowband": "frequency-excision",
}


@dataclass(frozen=True)
class Finding:
    """Something that looks like an interferer. Times are in samples, and frequencies in cycles a sample."""

    kind: str
    verdict: Verdict
    power: float  # while it is on
    start: int
    stop: int
    frequency: float = 0.0
    bandwidth: float = 1.0
    duty: float = 1.0  # between `start` and `stop`
    left: float = 0.0  # the mean power once all interference is out
    params: dict[str, Any] = field(default_factory=dict)  # for its filter

    def proved(self, proof: bool = True) -> "Finding":
        return replace(self, verdict="interference") if proof else self

    def resembles(self, other: "Finding") -> bool:
        """Whether both may be one source, seen at two times."""
        if ACTIONS[self.kind] != ACTIONS[other.kind] or not 0.5 < self.power / other.power < 2:
            return False
        if self.kind in ("tone", "narrowband"):
            return abs(self.frequency - other.frequency) < max(self.bandwidth / 2, 1e-3)
        return self.kind != "pulsed" or self.duty < 3 * other.duty


Layer: TypeAlias = tuple[list[Finding], np.ndarray]
"""What one filter would take out, and the samples that it would leave."""


def in_bands(frequency: Any, bands: Sequence[Band]) -> np.ndarray:
    return np.any(
        [np.zeros_like(frequency, bool), *((low <= frequency) & (frequency <= high) for low, high in bands)], 0
    )
