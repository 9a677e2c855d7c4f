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
_WIDE = 100  # bins, of which a few can be cut out without smearing the edges


def bursts_in(samples: np.ndarray, patch: Patch, others: Sequence[Patch], floor: Floor) -> Iterator[Burst]:
    """In samples and cycles a sample. The samples are scaled as the floor is, and a row is `floor.bins` of them."""
    bins = floor.bins
    first = max(0, (patch.rows.start - 2) * bins)
    cut = samples[first : (patch.rows.stop + 2) * bins]
    level, step = _envelope(cut, patch, others, floor)
    low, high = ((edge - 0.5) / bins - 0.5 for edge in patch.band)
    own = np.array([patch.rows.start * bins - first, patch.rows.stop * bins - first]) / step
    spans, smoothing = _spans(level)
    spans = spans[(spans[:, 1] > own[0] - bins / step / 2) & (spans[:, 0] < own[1] + bins / step / 2)]
    if not len(spans):
        spans, smoothing = np.array([[int(own[0]), min(math.ceil(own[1]), len(level))]]), len(level)
    total, squares = _running(level - 1), _running((level - 1) ** 2)
    apart = np.flatnonzero(spans[1:, 0] - spans[:-1, 1] > PAUSE + smoothing) + 1
    for some in np.split(spans, apart):
        widths = some[:, 1] - some[:, 0]
        energy = max(float((total[some[:, 1]] - total[some[:, 0]]).sum()), 1e-3) / (step * (high - low))
        mean, square = ((each[some[:, 1]] - each[some[:, 0]]).sum() / widths.sum() for each in (total, squares))
        is_flat = square < (1.6 + 3 / max(mean, 1)) * mean**2 or widths.max() < 6
        are_pulses = is_flat and np.sort(widths)[len(widths) // 2] * step * patch.core / bins < _PULSE
        times = first + some * step
        pulses = times if are_pulses else times[:0]
        yield Burst(times[0, 0], times[-1, 1], low, high, energy / widths.sum(), float(widths.sum() * step), pulses)


def _envelope(cut: np.ndarray, patch: Patch, others: Sequence[Patch], floor: Floor) -> tuple[np.ndarray, float]:
    """The power in the patch's band over that of the noise, and the samples of the recording in each of its own."""
    low, high = max(0, math.floor(patch.band[0]) - 1), min(floor.bins, math.ceil(patch.band[1]) + 1)
    gains = np.ones(floor.bins, np.float32)
    if high - low > _WIDE:
        gains[floor.tones > floor.noise] = 0
    for other in others:
        lasts_longer = other.rows.start < patch.rows.start - 2 or other.rows.stop > patch.rows.stop + 2
        meets = other.rows.start < patch.rows.stop and patch.rows.start < other.rows.stop
        if meets and lasts_longer and 3 * (other.bins.stop - other.bins.start) < high - low:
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
    excess, smoothing = float(level.sum(dtype=float)) - len(level), 1
    while smoothing < len(level) / 2:
        smooth = ndimage.uniform_filter1d(level, smoothing) if smoothing > 1 else level
        possible, sure = special.gammainccinv(smoothing, [1e-3, 1e-9]) / smoothing
        loud = smooth[smooth > possible]
        usual = (
            float(np.sort(loud[:: 1 + len(loud) // 4096])[len(loud) // (1 + len(loud) // 4096) * 2 // 3])
            if len(loud)
            else 0
        )
        if usual - 1 > (4 if smoothing < 16 else 2) * (possible - 1):
            spans = runs(smooth > max(possible, usual / 30))
            spans = spans[np.maximum.reduceat(smooth, spans[:, 0]) > sure]
            total = _running(level - 1)
            if (total[spans[:, 1]] - total[spans[:, 0]]).sum() > 0.85 * excess - 3 * len(level) ** 0.5 and len(spans):
                return _trimmed(level, spans, smoothing, max(2.0, usual / 4)), smoothing
        smoothing *= 4
    return np.empty((0, 2), int), smoothing


def _running(values: np.ndarray) -> np.ndarray:
    """The sum before each index."""
    return np.concatenate([[0], np.cumsum(values, dtype=float)])


def _trimmed(level: np.ndarray, spans: np.ndarray, smoothing: int, least: float) -> np.ndarray:
    """Smoothing and a low threshold widen a span; each edge moves in over what is mostly below `least`."""
    total = _running(level - least)
    starts, stops = spans.T
    steps = np.minimum(np.arange(smoothing // 2 + 3), (stops - starts - 1)[:, None] // 2)
    return np.stack(
        [starts + total[starts[:, None] + steps].argmin(1), stops - total[stops[:, None] - steps].argmax(1)], 1
    )
