"""Whether a fingerprint is a known transmitter's."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .marks import Mark, difference, pool
from .reading import CRYSTAL_PPM, Fingerprint

STRANGER_ODDS = 0.5  # against the known transmitters together
_MIN_RIVALS = 4
_ELSEWHERE = 0.1  # the odds of a transmitter on a channel where it was never heard
_FAINT_LEAKAGE = 0.009  # below this, its angle changes from one real recording to the next
_RESONATOR_PPM = 20  # the most that any transmitter is taken to drift
_USUAL_CARRIER_HZ = 1.5e9  # scales a crystal's drift where no centre frequency is known


class _Habit(NamedTuple):
    """How a mark behaves. Each pair is an amount, and a share of the mark's size."""

    drift: tuple[float, float]  # of one transmitter, over days, channels and waveforms
    spread: tuple[float, float]  # the width over which transmitters differ
    mishaps: float  # the share of readings that say nothing


class _Gap(NamedTuple):
    """How far one carrier lies above a known one, and the errors of both."""

    ppm: float
    heard_error: float
    known_error: float
    is_direct: bool  # they are known to be on one channel, or neither says where it is


_HABITS = {
    "crystal": _Habit((1.1, 0), (40, 0), 0.01),
    "leakage": _Habit((0.0007, 0.06), (0.008, 1.9), 0.02),
    "image": _Habit((0.0009, 0.06), (0.035, 0), 0.03),
    "twist": _Habit((0.07, 0), (math.tau, 0), 0.03),
    "axis": _Habit((0.07, 0), (math.tau, 0), 0.03),
    "compression": _Habit((0.003, 0.2), (0.015, 1.6), 0.05),
    "rise": _Habit((0.1, 0), (3, 0), 0.05),
    "swing": _Habit((0.01, 0.07), (0.4, 1.8), 0.05),
    "settle": _Habit((0.07, 0), (2.3, 0), 0.1),
    "linewidth": _Habit((0.4, 0), (4.6, 0), 0.3),
}


def chances(
    heard: Fingerprint, known: Mapping[str, Sequence[Fingerprint]], days: int = 1, stranger_odds: float = STRANGER_ODDS
) -> dict[str, float]:
    """The probability of each known transmitter. What is left of 1 is a stranger's."""
    logs = {name: sum(evidence(heard, prints, days).values()) for name, prints in known.items()}
    # A stranger is a rival only to those on the same frequency.
    rivals = sum(any(_near_gaps(heard, prints)) for prints in known.values())
    total = stranger_odds * max(rivals, _MIN_RIVALS) + sum(map(math.exp, logs.values()))
    return {name: math.exp(log) / total for name, log in logs.items()}


def evidence(heard: Fingerprint, known: Sequence[Fingerprint], days: int = 1) -> dict[str, float]:
    """For each mark that both have, the log of how much likelier it is from the known transmitter than from any other.

    The known fingerprints are from this many days.
    """
    found = {}
    if known and "carrier" in heard.marks:
        gaps = _near_gaps(heard, known)
        found["crystal"] = _crystal_evidence(gaps, len(known), days) if gaps else math.log(_HABITS["crystal"].mishaps)
    for name, (value, error) in heard.marks.items():
        if name == "twist" and heard.marks.get("leakage", Mark(0, 0)).value < _FAINT_LEAKAGE:
            continue
        if name in _HABITS and (marks := [other.marks[name] for other in known if name in other.marks]):
            habit = _HABITS[name]
            scatter = habit.drift[0] + habit.drift[1] * abs(value)
            usual = pool(name, [Mark(mark.value, math.hypot(mark.error, scatter)) for mark in marks])
            size, apart = (abs(value) + abs(usual.value)) / 2, float(difference(name, value, usual.value))
            found[name] = _log_ratio(habit, apart, math.hypot(error, usual.error), size, days)
    return found


def _near_gaps(heard: Fingerprint, known: Sequence[Fingerprint]) -> list[_Gap]:
    gaps = (_crystal_gap(heard, other) for other in known)
    return [gap for gap in gaps if gap and abs(gap.ppm) < CRYSTAL_PPM + 3 * (gap.heard_error + gap.known_error)]


def _crystal_gap(heard: Fingerprint, known: Fingerprint) -> _Gap | None:
    """On one channel the carriers themselves are compared, wherever the receiver was tuned; on two, their errors.

    If either centre frequency is unknown, they are taken to be the same.
    """
    if "carrier" not in heard.marks or "carrier" not in known.marks:
        return None
    ours, theirs = heard.marks["carrier"], known.marks["carrier"]
    centre = heard.center_frequency or known.center_frequency or _USUAL_CARRIER_HZ
    scale = 1e6 / abs(centre)
    ppm = (centre - (known.center_frequency or centre) + ours.value - theirs.value) * scale
    if abs(ppm) > 2 * CRYSTAL_PPM and heard.crystal_ppm and known.crystal_ppm:
        ours, theirs = heard.crystal_ppm, known.crystal_ppm
        return _Gap(ours.value - theirs.value, ours.error, theirs.error, False)
    return _Gap(
        ppm, ours.error * scale, theirs.error * scale, bool(heard.center_frequency) == bool(known.center_frequency)
    )


def _crystal_evidence(gaps: Sequence[_Gap], captures: int, days: int) -> float:
    """Known captures that differ by more than a crystal does show a resonator, and resonators also spread further."""
    habit = _HABITS["crystal"]
    ppm, _, errors, _ = np.array(gaps).T
    astray = np.maximum(np.abs(ppm - np.median(ppm)) - errors, 0)
    drift = float(np.clip(1.5 * np.median(astray), habit.drift[0], _RESONATOR_PPM))
    usual = pool("crystal", [Mark(gap.ppm, math.hypot(gap.known_error, drift)) for gap in gaps])
    error = math.sqrt(max(usual.error**2 - drift**2 / len(gaps), 0) + gaps[0].heard_error ** 2)
    habit = habit._replace(drift=(drift, 0), spread=(max(habit.spread[0], 20 * drift), 0))
    odds = len(gaps) / captures * (1 if any(gap.is_direct for gap in gaps) else _ELSEWHERE)
    return _log_ratio(habit, usual.value, error, 0, days) + math.log(odds)


def _log_ratio(habit: _Habit, gap: float, error: float, size: float, days: int) -> float:
    """Student's t with 6 degrees of freedom, against an even spread."""
    width = math.hypot(error, (habit.drift[0] + habit.drift[1] * size) * math.sqrt(1 + 1 / days))
    density = 0.3827 / width * (1 + (gap / width) ** 2 / 6) ** -3.5
    spread = math.hypot(habit.spread[0] + habit.spread[1] * size, 2.6 * width)
    return math.log(habit.mishaps + (1 - habit.mishaps) * density * spread)
