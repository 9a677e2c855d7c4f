"""Advice, where the samples prove interference. A model alone may take any strong signal for a jammer."""

import re

from pred_data import Model, Request
from pred_signals import Signal, Span
from pred_signals.filters.diagnosis import diagnose
from pred_signals.filters.findings import ACTIONS

from .detection import Burst
from .findings import Claim

_ELSEWHERE = "Another signal overlaps it in time and frequency. Move one of the two to a free channel."


def collides(burst: Burst, other: Burst) -> bool:
    """Whether `other` covers a part of the burst, and is strong enough to matter."""
    in_time = burst.shared_time(other) > max(0.2 * min(burst.length, other.length), 100 / burst.width)
    in_band = burst.shared_band(other) > 0.5 * min(burst.width, other.width)
    return in_time and in_band and other.snr * burst.shared_band(other) > burst.power / 10


def advise(model: Model, specimen: Signal, box: Span, has_collision: bool) -> Claim | None:
    """The model's advice; where it has none, the filter that fits, or another channel."""
    first = round((box.start_s - specimen.start_s) * specimen.sample_rate)
    inside = specimen.read(max(0, first), first + round(box.duration_s * specimen.sample_rate))
    proved = [
        finding.kind
        for finding in diagnose(inside)[0]
        if finding.verdict == "interference"
        and abs(specimen.offset_hz + finding.frequency * specimen.sample_rate - box.offset_hz)
        < (box.bandwidth_hz + finding.bandwidth * specimen.sample_rate) / 2
    ]
    if not proved and not has_collision:
        return None
    answer = model.answer([Request(specimen, task="ajsd")])[0]
    if answer.status == "answered" and answer.value["interference"] and answer.value["action"] != "none":
        return Claim(answer.value | {"text": re.sub(r"</?\w+>", "", answer.text)}, answer.confidence)
    if proved:
        text = f"There is {proved[0]} interference on it, which pred mitigate can filter out."
        value = {"interference": list(dict.fromkeys(proved)), "action": ACTIONS[proved[0]], "params": {}, "text": text}
    else:
        value = {"interference": ["co-channel"], "action": "retune", "params": {}, "text": _ELSEWHERE}
    return Claim(value, None)
