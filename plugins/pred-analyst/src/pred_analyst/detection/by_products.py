"""What a strong burst leaves around it, in a transmitter or a receiver, and what its patch did not take out."""

import numpy as np

from .burst import Burst
from .joining import neighbours
from .patches import RANGE

_NEAR = 16  # rows
_FAINT = 1.5  # an SNR at which a band cannot be told from the skirts of a strong neighbour


def without_by_products(bursts: list[Burst], row: int, length: int) -> list[Burst]:
    """`row` and `length` are those of a spectrogram's row and of the recording, in samples."""
    doomed = {burst for burst in bursts if _is_settling(burst, row)}
    for one, other in neighbours(bursts, lambda burst: _NEAR * row):
        weak, strong = (one, other) if one.power < other.power else (other, one)
        is_far_weaker = 16 * weak.power < strong.power and 8 * weak.mean_power < strong.mean_power
        if is_far_weaker and _is_by_product(weak, strong, row, length):
            doomed.add(weak)
        weak, strong = (one, other) if one.energy < other.energy else (other, one)
        if _are_clicks(weak, strong, row):
            doomed.add(weak)
    return [burst for burst in bursts if burst not in doomed]


def _is_settling(burst: Burst, row: int) -> bool:
    """Whether it is a receiver's DC, in the moment before its filter takes hold."""
    return burst.stop < row and burst.low < 0 < burst.high and burst.length * burst.width < 4 and burst.width < 1 / 32


def _is_at_edge(weak: Burst, strong: Burst, row: int) -> bool:
    return weak.length < 3 * row and min(abs(weak.start - strong.start), abs(weak.stop - strong.stop)) < 2 * row


def _are_clicks(weak: Burst, strong: Burst, row: int) -> bool:
    """Whether it is the wide, brief splatter of the strong one's keying."""
    if weak.energy > strong.energy / 30 or weak.width < 3 * strong.width or weak.shared_band(strong) < 0:
        return False
    if not len(weak.pulses) or weak.shared_time(strong) < -row / 8:
        return False
    edges = strong.pulses.ravel() if len(strong.pulses) else np.array([strong.start, strong.stop])
    after = edges.searchsorted(times := weak.pulses[:64, 0]).clip(1, len(edges) - 1)
    return bool(np.median(np.minimum(abs(edges[after] - times), abs(edges[after - 1] - times))) < 2 / strong.width)


def _is_by_product(weak: Burst, strong: Burst, row: int, length: int) -> bool:
    gap, share = -weak.shared_time(strong), weak.energy / (strong.power * min(strong.on, _NEAR * row))
    if gap > 2 * row or share < RANGE:
        return share < RANGE and gap < strong.length
    slack = 2 * row + min(strong.length / 50, 8 * row)
    is_within = strong.start - slack < weak.start and weak.stop < strong.stop + slack
    if weak.shared_band(strong) > 0:  # a leaking carrier, or a receiver's DC as it settles
        is_line = weak.width < 16 / row and weak.length < 4 * strong.length
        return is_line or (is_within and strong.length > row) or (row < strong.length > 4 * weak.length)
    is_mirrored = abs(weak.centre + strong.centre) < strong.width / 2 + 1 / row and weak.width < 2 * strong.width
    is_image = is_mirrored and weak.snr < strong.snr / 30
    is_twin = weak.length > 0.85 * strong.length - slack and strong.length < length - 2 * slack
    is_twin = is_twin and weak.snr < strong.snr / 30
    is_crumb = share < 1e-2 and ((weak.length < 6 * row and weak.width < 8 / row) or _is_at_edge(weak, strong, row))
    return is_within and (is_image or is_twin or is_crumb or weak.snr < _FAINT)
