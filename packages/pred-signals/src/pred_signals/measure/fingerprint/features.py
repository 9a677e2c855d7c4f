"""A fingerprint as a fixed row of numbers, for a network to read."""

import math
from collections.abc import Sequence

from ...signal import Signal
from .marks import ANGLES, Mark
from .reading import FAMILIES, Fingerprint, read_fingerprint

# Each mark's usual middle, and the step that becomes 1.
_SCALES = {
    "crystal": (0, 5),
    "leakage": (0.035, 0.012),
    "image": (0.02, 0.005),
    "twist": (0, 1),
    "axis": (0, 1),
    "compression": (0.02, 0.015),
    "rise": (-13, 0.6),
    "swing": (0, 0.15),
    "settle": (-11, 0.5),
    "linewidth": (2.3, 1.2),
}
_CRYSTAL_PERIODS_PPM = (24, 10)


def measure_fingerprint(recording: Signal, bursts: Sequence[Signal]) -> dict[str, float]:
    """Finite numbers under `NAMES`, of any signal. `bursts` is what `focus(recording)` gave.

    A mark's `_weight` runs from 0, where it was not measured, to 1 where it is exact, and its value fades with it.
    """
    return _row(read_fingerprint(recording, bursts))


def _row(fingerprint: Fingerprint) -> dict[str, float]:
    row = {f"is_{family}": float(fingerprint.family == family) for family in FAMILIES}
    row["carrier"] = math.asinh(fingerprint.marks.get("carrier", Mark(0, 0)).value / 3e4)
    marks = fingerprint.marks | ({"crystal": crystal} if (crystal := fingerprint.crystal_ppm) else {})
    for name, (middle, step) in _SCALES.items():
        value, error = marks.get(name, Mark(middle, math.inf))
        row[f"{name}_weight"] = 1 / (1 + error / step)
        if name in ANGLES:
            row |= _wave(name, value, error)
        else:
            row[name] = 5 * math.tanh((value - middle) / step / 5) / (1 + (error / step / 2) ** 2)
        for period in _CRYSTAL_PERIODS_PPM if name == "crystal" else ():
            row |= _wave(f"crystal_{period}", math.tau * value / period, math.tau * error / period)
    return row


def _wave(name: str, angle: float, error: float) -> dict[str, float]:
    size = 2 * math.exp(-(error**2) / 2)
    return {f"{name}_cos": size * math.cos(angle), f"{name}_sin": size * math.sin(angle)}


NAMES = tuple(_row(Fingerprint("none", {}, None)))
