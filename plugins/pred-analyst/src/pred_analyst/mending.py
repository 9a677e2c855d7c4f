"""Where a group's bursts begin and end, now that its names say which pauses belong to it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .detection import Burst
from .findings import Group
from .grouping import SHARED_CHANNEL_HZ

_REPLY_S = {"mode-ac": 26e-6, "dme": 45e-6}  # the longest that its pulses take
_LOST = 2.5  # periods of a radar without a pulse, which end a train
_SUBFRAME_S = 1e-3  # of LTE
_SPOKEN = ("vor", "WBFM", "AM-DSB", "AM-SSB")
_PAUSING, _SHORT_PAUSE = ("OOK", "PPM", "OFDM"), 64  # reciprocal bandwidths


def mended(group: Group, sample_rate: float) -> list[Burst]:
    """In order of time. None overlaps another, since a transmitter does not overlap itself."""
    bursts = sorted(group.bursts, key=lambda burst: burst.start)
    protocol, modulation = group.value("protocol"), group.value("modulation")
    if group.value("kind") == "radar":
        pulsed = [each if len(each.pulses) else _pulse(each, each.start, each.stop) for each in bursts]
        reach = _LOST * _period(pulsed)
        return _joined(pulsed, lambda start, stop, burst: burst.start - stop < reach)
    if protocol in _REPLY_S:
        longest = _REPLY_S[protocol] * sample_rate
        parts = sorted((part for burst in bursts for part in _parts(burst, longest)), key=lambda part: part.start)
        return _joined(parts, lambda start, stop, burst: burst.start < stop or burst.stop - start < longest)

    def goes_on(start: float, stop: float, burst: Burst) -> bool:
        pause, longer = burst.start - stop, max(stop - start, burst.length)
        if protocol == "lte":
            return pause < _SUBFRAME_S * sample_rate
        if (protocol or modulation) in _SPOKEN and pause < min(0.4 * longer, sample_rate):
            return True
        has_frames = protocol or burst.width * sample_rate > SHARED_CHANNEL_HZ
        may_pause = not has_frames and (modulation in _PAUSING or (not modulation and len(burst.pulses)))
        return pause < (min(_SHORT_PAUSE / burst.width, longer) if may_pause else 0)

    return _joined(bursts, goes_on)


def _joined(bursts: list[Burst], goes_on: Callable[[float, float, Burst], bool]) -> list[Burst]:
    """`goes_on(start, stop, burst)` says whether a burst continues the run of those before it."""
    runs, stop = [[bursts[0]]], bursts[0].stop
    for burst in bursts[1:]:
        if not goes_on(runs[-1][0].start, stop, burst):
            runs.append([])
        runs[-1].append(burst)
        stop = max(stop, burst.stop)
    return [Burst.joined(run) for run in runs]


def _period(bursts: list[Burst]) -> float:
    """That of their pulses; 0 if they keep none, or leave a radar no time to listen."""
    pulses = np.concatenate([burst.pulses for burst in bursts])
    intervals = np.diff(np.sort(pulses[:, 0]))
    usual = float(np.median(intervals)) if len(intervals) > 1 else 0.0
    return (
        usual if usual > 2 * np.median(np.diff(pulses)) and np.mean(np.abs(intervals / usual - 1) < 0.3) > 0.6 else 0.0
    )


def _parts(burst: Burst, longest: float) -> list[Burst]:
    if not longest < burst.length < 1000 * longest or not len(burst.pulses):
        return [burst]
    return [_pulse(burst, start, stop) for start, stop in burst.pulses]


def _pulse(burst: Burst, start: float, stop: float) -> Burst:
    return replace(burst, start=start, stop=stop, on=stop - start, pulses=np.array([[start, stop]]))
