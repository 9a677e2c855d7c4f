"""Pieces that belong to one burst: across blocks, pauses of keying, and the tones of FSK."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet

from pred_signals import Signal
from pred_signals.dsp import power, unit_power
from pred_signals.tuning import excerpt, tune

from .burst import PAUSE, Burst

_KEYED = 12  # pulse widths of silence, which end a run of pulses
_LINE = 4  # bins

_Reach = Callable[[Burst], float]
_Relation = Callable[[Burst, Burst], bool]


def join(pieces: list[Burst], signal: Signal, row: int) -> list[Burst]:
    """In order of time. `row` is the length of a spectrogram's row, in samples."""
    bursts = _linked(pieces, _reach, lambda one, other: _continues(one, other, row))
    bursts = _linked(bursts, lambda burst: row, lambda one, other: _take_turns(one, other, signal, row))
    bursts = _linked(bursts, _reach, lambda one, other: _continues(one, other, row))
    return _trains(_combs(bursts, row, len(signal)))


def neighbours(bursts: list[Burst], reach: _Reach) -> Iterator[tuple[Burst, Burst]]:
    """Each pair of which the later starts before the earlier has been over for its `reach`."""
    open_: list[tuple[float, Burst]] = []
    for burst in sorted(bursts, key=lambda burst: burst.start):
        open_ = [each for each in open_ if each[0] > burst.start]
        yield from ((earlier, burst) for _, earlier in open_)
        open_.append((burst.stop + reach(burst), burst))


def _sets(bursts: list[Burst], reach: _Reach, belong: _Relation) -> list[list[Burst]]:
    sets = DisjointSet(bursts)
    for one, other in neighbours(bursts, reach):
        if not sets.connected(one, other) and belong(one, other):
            sets.merge(one, other)
    return [sorted(parts, key=lambda part: (part.start, part.low)) for parts in sets.subsets()]


def _linked(bursts: list[Burst], reach: _Reach, belong: _Relation) -> list[Burst]:
    return sorted(map(Burst.joined, _sets(bursts, reach, belong)), key=lambda burst: (burst.start, burst.low))


def _reach(burst: Burst) -> float:
    """The longest silence after which it may go on. A long signal may fade for longer than a short one."""
    pause = PAUSE / burst.width
    pulses = burst.pulses[-32:]
    width = float(np.median(np.diff(pulses))) if len(pulses) else 0
    keyed = width * (_KEYED if width < 6 or width > 2000 else 3 * _KEYED)
    if len(pulses) >= 8:  # its own gaps tell best
        keyed = min(keyed, 3 * float((pulses[1:, 0] - pulses[:-1, 1]).max()))
    return max(pause, keyed, min(burst.length / 50, 8 * pause))


def _continues(one: Burst, other: Burst, row: int) -> bool:
    narrow, wide = sorted((one, other), key=lambda burst: burst.width)
    weak, strong = sorted((one.power, other.power))
    gap, shared = -one.shared_time(other), one.shared_band(other)
    if other.stop < one.stop and shared > -one.width / 2 and 2 * one.on > one.length:  # an excursion of its frequency?
        is_brief = 8 * other.length < one.length and other.length * other.width < 32
        if strong < (6 if is_brief else 1.3) * weak and (shared > 0 or is_brief) and 1.5 * other.length < one.length:
            return True
    if wide.width > max(1 / 4, 8 * narrow.width):
        return False
    if len(one.pulses) and len(other.pulses):  # the bands of single pulses differ with their widths
        return shared > narrow.width / 3 and strong < 10 * weak and (len(other.pulses) < 8 or gap < _reach(other))
    if gap < -4 * row - PAUSE / narrow.width:  # at the same time
        return shared > 0.6 * wide.width or (shared > -1 / row and strong < 10 * weak and wide.width < 3 * narrow.width)
    is_near = gap <= max(PAUSE / narrow.width, min(_reach(one), other.length / 50))
    return is_near and shared > -1 / row and strong < (16 if wide.width < 4 * narrow.width else 3) * weak


def _take_turns(one: Burst, other: Burst, signal: Signal, row: int) -> bool:
    """Whether one constant power moves back and forth between two bands."""
    apart = abs(one.centre - other.centre)
    if not 1 / 8 < one.energy / other.energy < 8 and not 0.5 < one.power / other.power < 2:
        return False
    if one.shared_band(other) > 0 or apart > 40 * max(one.width, other.width):
        return False
    shared = one.shared_time(other)
    if shared < 2 * row:  # slow keying shows as single tones that hand over
        are_tones = len(one.pulses) == len(other.pulses) == 1
        return are_tones and shared > -row / 4 and 0.5 < one.power / other.power < 2
    rate = min(apart, 2 * max(one.width, other.width))
    cut = excerpt(signal, max(one.start, other.start) + shared / 2, min(0.9 * shared, 2048 / rate, 1 << 18))
    bands = (tune(cut, cut.offset_hz + each.centre * cut.sample_rate, rate * cut.sample_rate) for each in (one, other))
    swings = np.array([power(unit_power(band.samples)) for band in bands])
    swings -= ndimage.uniform_filter1d(swings, 128, axis=1)
    likeness = swings[0] @ swings[1] / max(np.linalg.norm(swings, axis=1).prod(), 1e-30)
    least = 0.2 if 3 * shared > max(one.length, other.length) else 0.4  # a sidelobe, too, peaks as its main lobe dips
    return bool(likeness < -max(least, 3 / swings.shape[1] ** 0.5))


def _combs(bursts: list[Burst], row: int, length: int) -> list[Burst]:
    """Lines that come and go together are one signal, such as a fast pulse train. Endless ones must be regular."""

    def are_teeth(one: Burst, other: Burst) -> bool:
        is_together = max(abs(one.start - other.start), abs(one.stop - other.stop)) < 1.5 * row
        return is_together and one.length > 3 * row and min(one.width, other.width) < _LINE / row

    done = []
    for parts in _sets(bursts, lambda burst: 0, are_teeth):
        lines = [part for part in parts if part.width < _LINE / row]
        if len(parts) > 2 and len(lines) > 1 and parts[0].length < length - 4 * row:
            parts = [Burst.joined(parts)]
        elif len(lines) > 7:
            steps = np.diff(sorted(line.centre for line in lines))
            if np.mean(np.abs(steps - np.median(steps)) < 1 / row) > 0.5:
                parts = [Burst.joined(lines), *(part for part in parts if part not in lines)]
        done += parts
    return sorted(done, key=lambda burst: (burst.start, burst.low))


def _trains(bursts: list[Burst]) -> list[Burst]:
    """Three or more lone pulses at even intervals, with nothing else like them between, are one train."""
    done = [burst for burst in bursts if len(burst.pulses) != 1]
    channels: list[list[Burst]] = []
    open_: list[list[Burst]] = []
    for burst in bursts:
        like = [each for each in open_ if burst.shared_band(each[-1]) > max(burst.width, each[-1].width) / 3]
        if len(burst.pulses) != 1:
            open_ = [each for each in open_ if each not in like]
        elif like:
            like[0].append(burst)
        else:
            channels.append([burst])
            open_.append(channels[-1])
    for pulses in channels:
        gaps, first = np.diff([pulse.start for pulse in pulses]), 0
        while first < len(pulses):
            last = first
            while last < len(gaps) and 0.6 * gaps[first] <= gaps[last] <= 1.6 * gaps[first]:
                last += 1
            last = last if last - first >= 2 else first
            done.append(Burst.joined(pulses[first : last + 1]))
            first = last + 1
    return sorted(done, key=lambda burst: (burst.start, burst.low))
