"""What a strong burst leaves around it, in a transmitter or a receiver, and what its patch did not take out."""

from .burst import Burst
from .joining import neighbours
from .patches import RANGE

_NEAR = 16  # rows


def without_by_products(bursts: list[Burst], row: int, length: int) -> list[Burst]:
    """`row` and `length` are those of a spectrogram's row and of the recording, in samples."""
    doomed = set()
    for pair in neighbours(bursts, lambda burst: _NEAR * row):
        weak, strong = sorted(pair, key=lambda burst: burst.power)
        if weak.power < strong.power / 16 and _is_by_product(weak, strong, row, length):
            doomed.add(weak)
    return [burst for burst in bursts if burst not in doomed]


def _is_by_product(weak: Burst, strong: Burst, row: int, length: int) -> bool:
    gap, share = -weak.shared_time(strong), weak.power * weak.on / (strong.power * min(strong.on, _NEAR * row))
    if gap > 2 * row or share < RANGE:
        return share < RANGE and gap < strong.length
    slack = 2 * row + min(strong.length / 50, 8 * row)
    is_within = strong.start - slack < weak.start and weak.stop < strong.stop + slack
    if weak.shared_band(strong) > 0:  # a leaking carrier, or a receiver's DC as it settles
        is_line = weak.width < 16 / row and weak.length < 4 * strong.length
        return is_line or (is_within and strong.length > row) or (row < strong.length > 4 * weak.length)
    is_image = abs(weak.centre + strong.centre) < strong.width / 2 + 1 / row and weak.width < 2 * strong.width
    is_twin = weak.length > 0.85 * strong.length - slack and strong.length < length - 2 * slack
    is_at_edge = min(abs(weak.start - strong.start), abs(weak.stop - strong.stop)) < 2 * row
    is_crumb = weak.length < 6 * row and share < 1e-2 and (weak.width < 8 / row or is_at_edge)
    return is_within and (is_image or is_twin or is_crumb)
