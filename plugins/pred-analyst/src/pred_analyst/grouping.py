"""Which bursts are repeats of one signal: first by their looks, and again once they have names."""

from dataclasses import replace

import numpy as np

from .detection import Burst
from .detection.joining import trains
from .findings import NAMED, Claim, Group

_SHARED_CHANNEL_HZ = 500e3  # several protocols take turns in a band this wide, and their lengths tell them apart
_LONG = 400  # duration times bandwidth, beyond which a length tells nothing
_CELLULAR_PAUSE_S = 1e-3
_UNBROKEN = ("vor", "WBFM", "AM-DSB", "AM-SSB")


def by_looks(bursts: list[Burst], sample_rate: float) -> list[Group]:
    """Strongest first. Each burst joins the likest group, which is known by its strongest burst."""
    groups: list[Group] = []
    leaders = np.empty((len(bursts), 4))
    for burst in sorted(bursts, key=lambda burst: -burst.power * burst.on):
        is_shared = burst.width * sample_rate > _SHARED_CHANNEL_HZ
        length = np.log(min(burst.length * burst.width, _LONG)) if is_shared else np.nan
        low, high, level, lengths = leaders[: len(groups)].T
        shared = np.minimum(high, burst.high) - np.maximum(low, burst.low)
        likeness = shared / np.minimum(high - low, burst.width) + shared / np.maximum(high - low, burst.width)
        likeness[(np.abs(lengths - length) > 0.45) | (np.abs(level - np.log10(burst.power)) > 1.3)] = 0
        if likeness.max(initial=0) > 1.15:
            groups[likeness.argmax()].bursts.append(burst)
        else:
            leaders[len(groups)] = burst.low, burst.high, np.log10(burst.power), length
            groups.append(Group([burst]))
    return sorted(groups, key=lambda group: -group.energy)


def by_names(groups: list[Group]) -> list[Group]:
    """Groups in one band that have the same names become one. The groups come strongest first."""
    merged: list[Group] = []
    for group in groups:
        if host := next((each for each in merged if _are_one(each, group)), None):
            _merge(host, group)
        else:
            merged.append(group)
    return merged


def _are_one(host: Group, group: Group) -> bool:
    one, other = host.bursts[0], group.bursts[0]
    names = ("protocol", "emitter") if host.value("protocol") else NAMED
    is_alike = all(host.value(name) == group.value(name) for name in names)
    return is_alike and one.shared_band(other) > 0.4 * max(one.width, other.width)


def _merge(host: Group, group: Group) -> None:
    share = len(group.bursts) / (len(host.bursts) + len(group.bursts))
    for name, (value, confidence) in list(host.claims.items()):
        if name in NAMED and group.value(name) == value:
            host.claims[name] = Claim(value, (1 - share) * (confidence or 0) + share * (group.claims[name][1] or 0))
    if "advice" in group.claims:
        host.claims.setdefault("advice", group.claims["advice"])
    host.bursts += group.bursts


def is_resource_block(group: Group, cell: Group) -> bool:
    """Whether it lies in the band of an LTE cell, which gives parts of that to its users, and in the cell's time."""
    low, high = min(burst.low for burst in cell.bursts), max(burst.high for burst in cell.bursts)
    start, stop = min(burst.start for burst in cell.bursts), max(burst.stop for burst in cell.bursts)
    inside = [low < burst.centre < high and burst.stop > start and burst.start < stop for burst in group.bursts]
    return 2 * sum(inside) > len(inside) and max(burst.length for burst in group.bursts) <= stop - start


def mended(group: Group, sample_rate: float) -> list[Burst]:
    """Its bursts in order of time. A radar's pulses become trains, and the pauses of a lasting signal are closed."""
    bursts = sorted(group.bursts, key=lambda burst: burst.start)
    if group.value("kind") == "radar":
        single = [
            each if len(each.pulses) else replace(each, pulses=np.array([[each.start, each.stop]])) for each in bursts
        ]
        return [train if len(train.pulses) > 1 else replace(train, pulses=train.pulses[:0]) for train in trains(single)]
    is_cell = group.value("protocol") == "lte"
    if not is_cell and (group.value("protocol") or group.value("modulation")) not in _UNBROKEN:
        return bursts
    runs, stop = [[bursts[0]]], bursts[0].stop
    for burst in bursts[1:]:
        pause = _CELLULAR_PAUSE_S * sample_rate if is_cell else 0.4 * max(stop - runs[-1][0].start, burst.length)
        if burst.start - stop > min(pause, sample_rate):
            runs.append([])
        runs[-1].append(burst)
        stop = max(stop, burst.stop)
    return [Burst.joined(run) for run in runs]
