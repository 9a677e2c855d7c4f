"""When a patch is on, to the sample. A spectrogram's rows are too long to part short bursts."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import fft, ndimage, special

from pred_signals.dsp import power, runs

from .burst import PAUSE, Burst
from .floor import Floor
from .patches import Patch

_PULSE = 32  # the most duration times bandwidth of a pulse; anything longer carries a message of its own
_SOLID = 0.85  # the share of its time for which a burst is on, if its gaps are only dips of its modulation
_WIDE = 100  # bins, of which a few can be cut out without smearing the edges
_HEEDED = 32  # patches, the longest, which are kept out of the others' envelopes


def bursts_in(samples: np.ndarray, patches: Sequence[Patch], floor: Floor) -> list[Burst]:
    """The patches come strongest first. The samples are scaled as the floor is, and a row is `floor.bins` of them."""
    longest: dict[Patch, list[Burst]] = {patch: [] for patch in sorted(patches, key=lambda p: -p.height)[:_HEEDED]}
    bursts = []
    for patch in patches:
        near = {other: own for other, own in longest.items() if other is not patch and other.is_near(patch)}
        bursts += (found := list(_bursts(samples, patch, near, floor)))
        if patch in longest:
            longest[patch] = found
    return bursts


def _bursts(samples: np.ndarray, patch: Patch, near: dict[Patch, list[Burst]], floor: Floor) -> Iterator[Burst]:
    """A narrow neighbour that crosses the patch is filtered out, and a far stronger one at its end is blanked."""
    bins, rows = floor.bins, patch.rows
    first = max(0, (rows.start - 2) * bins)
    crossing = [
        other
        for other in near
        if (other.rows.start < rows.start - 2 or other.rows.stop > rows.stop + 2)
        and (other.rows.start < rows.stop and rows.start < other.rows.stop)
        and 3 * other.width < patch.band[1] - patch.band[0] + 2
    ]
    level, step = envelope(samples[first : (rows.stop + 2) * bins], patch, crossing, floor)
    for other, own in near.items():
        is_at_end = min(other.rows.stop, rows.stop) - max(other.rows.start, rows.start) <= min(2, patch.height // 2)
        for burst in own if is_at_end and other not in crossing and other.level > 30 * patch.level else ():
            level[max(0, int((burst.start - first) / step) - 2) : max(0, int((burst.stop - first) / step) + 3)] = 1
    start, stop = (rows.start * bins - first) / step, (rows.stop * bins - first) / step
    spans, smoothing = _spans(level)
    spans = spans[(spans[:, 1] > start - bins / step / 2) & (spans[:, 0] < stop + bins / step / 2)]
    if not len(spans):
        spans, smoothing = np.array([[int(start), min(math.ceil(stop), len(level))]]), len(level)
    return assembled(level, spans, PAUSE + smoothing, first, step, patch, bins)


def assembled(
    level: np.ndarray, spans: np.ndarray, pause: int, first: int, step: float, patch: Patch, bins: int
) -> Iterator[Burst]:
    """The spans of an envelope that starts at sample `first`, as bursts. A gap of more than `pause` parts them."""
    low, high = patch.edges(bins)
    total, squares = _running(level - 1), _running((level - 1) ** 2)
    spans = _bridged(spans, total)
    for some in np.split(spans, np.flatnonzero(spans[1:, 0] - spans[:-1, 1] > pause) + 1) if len(spans) else ():
        if (some[:, 1] - some[:, 0]).sum() > _SOLID * (some[-1, 1] - some[0, 0]):
            some = np.array([[some[0, 0], some[-1, 1]]])
        widths, times = some[:, 1] - some[:, 0], first + some * step
        mean, square = (float((each[some[:, 1]] - each[some[:, 0]]).sum() / widths.sum()) for each in (total, squares))
        is_flat = square < (1.45 + 3 / max(mean, 1)) * mean**2 or widths.max() < 6
        are_pulses = is_flat and np.sort(widths)[len(widths) // 2] * step * patch.core / bins < _PULSE
        snr, on = max(mean, 1e-3) / (step * (high - low)), float(widths.sum() * step)
        yield Burst(times[0, 0], times[-1, 1], low, high, snr, on, times if are_pulses else times[:0])


def _bridged(spans: np.ndarray, total: np.ndarray) -> np.ndarray:
    """A short gap that is not quiet is a dip of a noise-like signal. `total` is the excess power's running sum."""
    if len(spans) < 2:
        return spans
    starts, stops = spans.T
    on = (total[stops] - total[starts]).sum() / (stops - starts).sum()
    gaps = starts[1:] - stops[:-1]
    is_quiet = (total[starts[1:]] - total[stops[:-1]] < max(1.2, on / 15) * gaps) | (gaps > 4 * PAUSE)
    return np.stack([starts[np.append(True, is_quiet)], stops[np.append(is_quiet, True)]], 1)


def envelope(cut: np.ndarray, patch: Patch, without: Sequence[Patch], floor: Floor) -> tuple[np.ndarray, float]:
    """The power in the patch's band over that of the noise, and the samples of the recording in each of its own."""
    low, high = max(0, math.floor(patch.band[0]) - 1), min(floor.bins, math.ceil(patch.band[1]) + 1)
    gains = np.ones(floor.bins, np.float32)
    if high - low > _WIDE:
        gains[floor.tones > floor.noise] = 0
    for other in without:
        gains[other.bins] = 0
    size = fft.next_fast_len(len(cut))
    index = np.arange(math.ceil((low - 0.5) * size / floor.bins), math.ceil((high - 0.5) * size / floor.bins))
    own = np.rint(index * (floor.bins / size)).astype(int).clip(low, high - 1)
    length = fft.next_fast_len(len(index))
    kept = fft.fft(cut, size, norm="ortho").take(index - size // 2, mode="wrap") * gains[own]
    noise = ((floor.noise + floor.tones / 2) * gains)[low:high].mean() * len(index) / length
    level = power(fft.ifft(kept, length, norm="ortho")) / np.float32(noise + 1e-30)
    return level[: math.ceil(len(cut) * length / size)], size / length


def _spans(level: np.ndarray) -> tuple[np.ndarray, int]:
    """`[start, stop)` of each stretch that is on, after the least smoothing that makes it stand clear of the noise."""
    total, smoothing = _running(level - 1), 1
    while smoothing < len(level) / 2:
        smooth = ndimage.uniform_filter1d(level, smoothing) if smoothing > 1 else level
        possible, sure = special.gammainccinv(smoothing, [1e-3, 1e-9]) / smoothing
        loud = smooth[smooth > possible]
        loud = np.sort(loud[:: 1 + len(loud) // 4096])
        usual = float(loud[len(loud) * 2 // 3]) if len(loud) else 0
        if usual - 1 > (4 if smoothing < 16 else 2) * (possible - 1):
            spans = runs(smooth > max(possible, usual / 30))
            spans = spans[np.maximum.reduceat(smooth, spans[:, 0]) > sure]
            held = (total[spans[:, 1]] - total[spans[:, 0]]).sum()
            if len(spans) and held > 0.85 * total[-1] - 3 * len(level) ** 0.5:
                return trimmed(level, spans, smoothing, max(2.0, usual / 4)), smoothing
        smoothing *= 4
    return np.empty((0, 2), int), smoothing


def _running(values: np.ndarray) -> np.ndarray:
    """The sum before each index."""
    return np.concatenate([[0], np.cumsum(values, dtype=float)])


def trimmed(level: np.ndarray, spans: np.ndarray, smoothing: int, least: float) -> np.ndarray:
    """Smoothing and a low threshold widen a span; each edge moves in over what is mostly below `least`."""
    if not len(spans):
        return spans
    total = _running(level - least)
    starts, stops = spans.T
    steps = np.minimum(np.arange(smoothing // 2 + 3), (stops - starts - 1)[:, None] // 2)
    late, early = total[starts[:, None] + steps].argmin(1), total[stops[:, None] - steps].argmax(1)
    return np.stack([starts + late, stops - early], 1)
