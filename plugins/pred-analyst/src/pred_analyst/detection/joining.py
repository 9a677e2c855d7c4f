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


def join(pieces: list[Burst], signal: Signal, row: int) -> list[Burst]:
    """In order of time. `row` is the length of a spectrogram's row, in samples."""
    bursts = _linked(pieces, _reach, lambda one, other: _continues(one, other, row))
    bursts = _linked(bursts, lambda burst: row, lambda one, other: _take_turns(one, other, signal, row))
    bursts = _linked(bursts, _reach, lambda one, other: _continues(one, other, row))
    return trains(bursts)


def neighbours(bursts: list[Burst], reach: Callable[[Burst], float] = lambda burst: 0) -> Iterator[tuple[Burst, Burst]]:
    """Each pair of which the later starts before the earlier has been over for its `reach`."""
    open_: list[tuple[float, Burst]] = []
    for burst in sorted(bursts, key=lambda burst: burst.start):
        open_ = [each for each in open_ if each[0] > burst.start]
        yield from ((earlier, burst) for _, earlier in open_)
        open_.append((burst.stop + reach(burst), burst))


def _linked(
    bursts: list[Burst], reach: Callable[[Burst], float], belong: Callable[[Burst, Burst], bool]
) -> list[Burst]:
    sets = DisjointSet(bursts)
    for one, other in neighbours(bursts, reach):
        if not sets.connected(one, other) and belong(one, other):
            sets.merge(one, other)
    joined = (Burst.joined(sorted(parts, key=lambda part: (part.start, part.low))) for parts in sets.subsets())
    return sorted(joined, key=lambda burst: (burst.start, burst.low))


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
    if len(one.pulses) and len(other.pulses):  # the bands of single pulses differ with their widths
        return shared > narrow.width / 3 and strong < 10 * weak and (len(other.pulses) < 8 or gap < _reach(other))
    if gap < -4 * row - PAUSE / narrow.width:  # at the same time
        return shared > 0.6 * wide.width or (shared > -1 / row and strong < 10 * weak and wide.width < 3 * narrow.width)
    is_near = gap <= max(PAUSE / narrow.width, min(_reach(one), other.length / 50))
    return is_near and shared > -1 / row and strong < (16 if wide.width < 4 * narrow.width else 3) * weak


def _take_turns(one: Burst, other: Burst, signal: Signal, row: int) -> bool:
    """Whether one constant power moves back and forth between two bands."""
    apart = abs(one.centre - other.centre)
    if not 1 / 8 < one.power * one.on / other.power / other.on < 8 and not 0.5 < one.power / other.power < 2:
        return False
    if one.shared_band(other) > 0 or apart > 40 * max(one.width, other.width):
        return False
    shared = one.shared_time(other)
    if shared < 2 * row:  # slow keying shows as single tones that hand over
        return shared > -row / 4 and len(one.pulses) > 0 and len(other.pulses) > 0 and 0.5 < one.power / other.power < 2
    rate = min(apart, 2 * max(one.width, other.width))
    cut = excerpt(signal, max(one.start, other.start) + shared / 2, min(0.9 * shared, 2048 / rate, 1 << 18))
    bands = (tune(cut, cut.offset_hz + each.centre * cut.sample_rate, rate * cut.sample_rate) for each in (one, other))
    swings = np.array([power(unit_power(band.samples)) for band in bands])
    swings -= ndimage.uniform_filter1d(swings, 128, axis=1)
    likeness = swings[0] @ swings[1] / max(np.linalg.norm(swings, axis=1).prod(), 1e-30)
    return bool(likeness < -max(0.2, 3 / swings.shape[1] ** 0.5))


def trains(bursts: list[Burst]) -> list[Burst]:
    """Three or more lone pulses in one band at even intervals are one train, however sparse."""
    done = [burst for burst in bursts if len(burst.pulses) != 1]
    channels: list[list[Burst]] = []
    for pulse in (burst for burst in bursts if len(burst.pulses) == 1):
        like = (each for each in channels if pulse.shared_band(each[-1]) > max(pulse.width, each[-1].width) / 3)
        if channel := next(like, None):
            channel.append(pulse)
        else:
            channels.append([pulse])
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
