"""Advice, where the samples show interference. A model alone may take any strong signal for a jammer."""

import re
from typing import NamedTuple

from pred_data import Model, Request
from pred_signals import Signal, Span
from pred_signals.filters.diagnosis import diagnose
from pred_signals.filters.findings import ACTIONS

from .detection import Burst
from .findings import Claim, Group
from .isolation import Isolator
from .wording import stretch

_ELSEWHERE = "Another signal overlaps it in time and frequency. Move one of the two to a free channel."
_CHECKED = 200  # bursts of a group, the strongest
_CLEAR = 6  # the SNR from which two boxes can be trusted to be two signals


class Interference(NamedTuple):
    kinds: list[str]
    specimen: Signal
    cleaned: Signal | None  # the specimen without it, if a filter can take it out


def find_interference(group: Group, isolator: Isolator) -> Interference | None:
    """Another signal on a tenth of its bursts, or an interferer that `pred mitigate` proves in the strongest."""
    if group.value("kind") in ("radar", "noise") or group.value("modulation") == "CW":  # there is no link to protect
        return None
    own, strongest = set(group.bursts), sorted(group.bursts, key=lambda burst: -burst.energy)[:_CHECKED]
    if 10 * strongest[0].on < strongest[0].length:  # sparse pulses are more likely the interference
        return None
    hits = {burst: share for burst in strongest if (share := _covered(burst, own, isolator))}
    burst = next(iter(hits)) if len(hits) >= len(strongest) / 10 else strongest[0]
    specimen = isolator.specimen(burst, own)
    kinds, cleaned = _proved(specimen, burst.span(isolator.signal.span))
    if group.value("modulation") in ("OOK", "PPM"):  # whose own pulses pass for a jammer's
        kinds = [kind for kind in kinds if kind != "pulsed"]
    if kinds:
        return Interference(kinds, specimen, cleaned)
    if len(hits) < len(strongest) / 10 or group.value("protocol") == "lte":  # a cell's own users overlap its box
        return None
    others = [each for each in isolator.during(burst.start, burst.stop) if each not in own]
    is_pulsed = hits[burst] < 0.25 and sum(len(each.pulses) or 1 for each in others if each.shared_band(burst) > 0) > 3
    return Interference(["pulsed" if is_pulsed else "co-channel"], specimen, None)


def advise(model: Model, interference: Interference) -> Claim:
    """The model's advice; where it has none, the filter that fits, or another channel."""
    answer = model.answer([Request(interference.specimen, task="ajsd")])[0]
    if answer.status == "answered" and answer.value["interference"] and answer.value["action"] != "none":
        text = re.sub(r"</?\w+>", "", answer.text)
        if "%" in text:
            text += f" Percentages are of what was looked at: {stretch(answer.span or interference.specimen.span)}."
        return Claim(answer.value | {"text": text}, answer.confidence)
    kind = interference.kinds[0]
    text = f"There is {kind} interference on it, which pred mitigate may filter out." if kind in ACTIONS else _ELSEWHERE
    value = {"interference": interference.kinds, "action": ACTIONS.get(kind, "retune"), "params": {}, "text": text}
    return Claim(value, None)


def _covered(burst: Burst, own: set[Burst], isolator: Isolator) -> float:
    """The share of its time in which other signals lie on it and are strong enough to matter; 0 if that is brief."""
    time = sum(
        burst.shared_time(other) * other.on / other.length
        for other in isolator.during(burst.start, burst.stop)
        if other not in own
        and min(burst.snr, other.snr) > _CLEAR
        and burst.shared_band(other) > 0.5 * min(burst.width, other.width)
        and other.snr * burst.shared_band(other) > burst.power / 4
    )
    return time / burst.length if time > max(200 / burst.width, burst.length / 100) else 0.0


def _proved(specimen: Signal, box: Span) -> tuple[list[str], Signal]:
    """The kinds of interference that `pred mitigate` finds in the box, with a signal beneath; and that signal."""
    rate = specimen.sample_rate
    first = round((box.start_s - specimen.start_s) * rate)
    findings, rest = diagnose(specimen.read(max(0, first), first + round(box.duration_s * rate)))
    kinds = []
    for finding in findings:
        away = abs(specimen.offset_hz + finding.frequency * rate - box.offset_hz)
        is_own_carrier = finding.kind in ("tone", "narrowband") and away < box.bandwidth_hz / 30
        is_inside = 2 * away < box.bandwidth_hz + finding.bandwidth * rate
        if finding.verdict == "interference" and is_inside and not is_own_carrier:
            kinds.append(finding.kind)
    return list(dict.fromkeys(kinds)), Signal(rest, rate, specimen.center_frequency, offset_hz=specimen.offset_hz)
