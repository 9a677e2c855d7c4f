"""Which bursts are repeats of one signal: strictly by their looks, and more freely once they have names."""

from statistics import median

import numpy as np

from .detection import Burst
from .findings import NAMED, Claim, Group

SHARED_CHANNEL_HZ = 500e3  # several protocols take turns in a band this wide, and their lengths tell them apart
_SCRAP = 100  # duration times bandwidth, below which a burst's band and names are rough
_SURE = 0.7  # a name that is less sure than this keeps no groups apart
_FRAME_S = 5.5e-3  # an idle LTE cell sends its synchronisation this often
_RELATIVES = {"PPM": "OOK", "GFSK": "CPFSK", "QAM64": "QAM16"}  # which a model takes for each other


def by_looks(bursts: list[Burst], sample_rate: float) -> list[Group]:
    """Strongest first. Each burst joins the likest group, which is known by its strongest burst."""
    groups: list[Group] = []
    leaders = np.empty((len(bursts), 5))
    for burst in sorted(bursts, key=lambda burst: -burst.energy):
        is_shared = burst.width * sample_rate > SHARED_CHANNEL_HZ
        is_solid = burst.on * burst.width > _SCRAP and not len(burst.pulses)
        looks = burst.low, burst.high, np.log10(burst.power), np.log(burst.length), is_solid
        low, high, level, length, are_solid = leaders[: len(groups)].T
        shared = np.minimum(high, burst.high) - np.maximum(low, burst.low)
        likeness = shared / np.minimum(high - low, burst.width) + shared / np.maximum(high - low, burst.width)
        louder, longer = np.abs(level - looks[2]), np.abs(length - looks[3])
        are_like = (likeness > (1.6 if is_shared else 1.15)) & (louder < 1.3) & (longer < (0.45 if is_shared else 99))
        are_like &= (are_solid * is_solid == 0) | ((likeness > 1.6) & (louder < 0.5) & (longer < 0.7))
        if are_like.any():
            groups[(likeness * are_like).argmax()].bursts.append(burst)
        else:
            leaders[len(groups)] = looks
            groups.append(Group([burst]))
    return sorted(groups, key=lambda group: -group.energy)


def join_cell(group: Group, cell: Group, sample_rate: float) -> None:
    """Move to an LTE cell the bursts in its band and time. A cell gives parts of those to its users, at any power."""
    band = Burst.joined(cell.bursts)
    starts = np.sort([burst.start for burst in cell.bursts]) - _FRAME_S * sample_rate
    stops = np.sort([burst.stop for burst in cell.bursts]) + _FRAME_S * sample_rate

    def is_near(time: float) -> bool:
        return bool(starts.searchsorted(time) > stops.searchsorted(time))

    inside = {each for each in group.bursts if band.low < each.centre < band.high and each.width < 1.3 * band.width}
    inside = {each for each in inside if is_near(each.start) and is_near(each.stop)}
    cell.bursts += [burst for burst in group.bursts if burst in inside]
    group.bursts = [burst for burst in group.bursts if burst not in inside]


def by_names(groups: list[Group], sample_rate: float) -> list[Group]:
    """Groups in one band become one, unless their names differ. Both lists have the strongest first."""
    merged: list[Group] = []
    for group in groups:
        hosts = [each for each in merged if _are_one(each, group, sample_rate)]
        if hosts:
            _merge(max(hosts, key=lambda host: host.value("protocol") == group.value("protocol")), group)
        else:
            merged.append(group)
    merged.sort(key=lambda group: -group.energy)
    for index, cell in enumerate(merged):
        for group in merged[index + 1 :] if cell.value("protocol") == "lte" and cell.bursts else ():
            if group.value("protocol") in ("lte", None):
                join_cell(group, cell, sample_rate)
    return [group for group in merged if group.bursts]


def _are_one(host: Group, group: Group, sample_rate: float) -> bool:
    one, other = host.bursts[0], group.bursts[0]
    shared = one.shared_band(other)
    if shared < 0.4 * min(one.width, other.width) or host.value("emitter") != group.value("emitter"):
        return False
    if _is_scrap_of(host, group) or host.value("protocol") == group.value("protocol") is not None:
        return True
    if shared < 0.4 * max(one.width, other.width):
        return False
    protocols = [each.value("protocol") for each in (host, group) if each.confidence("protocol") >= _SURE]
    if len(protocols) == 2 or any(_differ(host, group, name) for name in ("kind", "modulation")):
        return False
    if not protocols or one.width * sample_rate < SHARED_CHANNEL_HZ or 0.6 < one.length / other.length < 1 / 0.6:
        return True
    # On a shared channel, packets of another length borrow a protocol only if they have its modulation, and no pulses.
    return host.value("modulation") == group.value("modulation") not in (None, "OOK", "PPM")


def _is_scrap_of(host: Group, group: Group) -> bool:
    """Whether it is a few short bursts with no sure protocol, amid far more of the host."""
    if group.confidence("protocol") >= _SURE or group.energy > host.energy / 8:
        return False
    if median(burst.on * burst.width for burst in group.bursts) > _SCRAP:
        return False
    start, stop = min(burst.start for burst in host.bursts), max(burst.stop for burst in host.bursts)
    reach = (stop - start) / len(host.bursts) if len(host.bursts) > 1 else 0
    return all(start - reach < burst.start and burst.stop < stop + reach for burst in group.bursts)


def _differ(one: Group, other: Group, name: str) -> bool:
    values = {_RELATIVES.get(each.value(name), each.value(name)) for each in (one, other)}
    return len(values) > 1 and min(one.confidence(name), other.confidence(name)) >= _SURE


def _merge(host: Group, group: Group) -> None:
    """A name's confidence becomes its mean over the bursts of both. What the host lacks, it takes."""
    share = len(group.bursts) / (len(host.bursts) + len(group.bursts))
    for name in NAMED:
        if host.confidence(name) and group.value(name) == host.value(name):
            confidence = (1 - share) * host.confidence(name) + share * group.confidence(name)
            host.claims[name] = Claim(host.value(name), confidence)
    agree = all(host.value(name) in (None, group.value(name)) for name in ("kind", "modulation", "protocol"))
    if agree and share >= 1 / 3:
        host.claims = group.claims | host.claims
    host.bursts += group.bursts
