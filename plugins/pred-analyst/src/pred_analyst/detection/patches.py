"""Boxes in a spectrogram. The loudest cell grows into a box, which is taken out with its by-products; and so on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage

from pred_signals.measure.background import shortened
from pred_signals.measure.spectrum import occupied

from .cells import pooled, threshold, widened

RANGE = 10**-4.5  # what is this far below a simultaneous signal is taken for its distortion
_FAINTEST = 0.4  # of the floor, which is never known exactly
# Rows by bins over which seeds are sought. A large scale finds what is too faint for the smaller ones.
_SCALES = (1, 4), (4, 4), (1, 32), (16, 4), (4, 32), (1, 256), (64, 4), (16, 32), (256, 4), (64, 32)


@dataclass(frozen=True, eq=False)
class Patch:
    rows: slice
    bins: slice
    band: tuple[float, float]  # in bins; it holds nearly all of the power, a carrier aside
    core: float  # the number of bins that hold 90%
    level: float  # the mean power in its band, over the floor

    @property
    def height(self) -> int:
        return self.rows.stop - self.rows.start

    @property
    def width(self) -> int:
        return self.bins.stop - self.bins.start

    def is_near(self, other: "Patch") -> bool:
        """Whether they share bins, and are at most two rows apart."""
        in_band = self.bins.start < other.bins.stop and other.bins.start < self.bins.stop
        return in_band and self.rows.start - 2 <= other.rows.stop and other.rows.start - 2 <= self.rows.stop

    def edges(self, bins: int) -> tuple[float, float]:
        """Its band in cycles a sample, in a spectrogram of that many bins."""
        return (self.band[0] - 0.5) / bins - 0.5, (self.band[1] - 0.5) / bins - 0.5


def find_patches(cells: np.ndarray) -> Iterator[Patch]:
    """Strongest first. The cells are powers over the floor."""
    plane = _Plane(cells)
    for height, width in _SCALES:
        if height > len(cells) or width > cells.shape[1]:
            continue
        least = max(threshold(height, width) - 1, _FAINTEST)
        means = pooled(plane.left, height, width)
        peaks = means.max(axis=1)
        while peaks[row := int(peaks.argmax())] > least:
            column = int(means[row].argmax())
            seed = slice(row * height, (row + 1) * height), slice(column * width, (column + 1) * width)
            rows, bins = plane.grown(*seed)
            if patch := plane.measured(rows, bins):
                if plane.stands_out(patch):
                    yield patch
                plane.take_out(patch)
            plane.left[seed] = np.minimum(plane.left[seed], 0)
            first, last = max(0, min(row, (rows.start - 1) // height)), max(row, rows.stop // height) + 1
            means[first:last] = pooled(plane.left[first * height : last * height], height, width)
            peaks[first:last] = means[first:last].max(axis=1)


class _Plane:
    def __init__(self, cells: np.ndarray) -> None:
        self.excess = cells - np.float32(1)
        self.left = self.excess.copy()  # what no patch explains yet
        self.free = np.ones_like(cells)  # 0 inside a patch
        self.loudest = np.zeros(len(cells), np.float32)  # the power of each row's strongest patch

    def grown(self, rows: slice, bins: slice) -> tuple[slice, slice]:
        """Time and frequency widen in turn, over whatever holds a fair share of the level so far."""
        for _ in range(30):
            before = rows, bins
            rows = self._longer(rows, bins)
            bins = self._wider(rows, bins)
            if (rows, bins) == before:
                break
        return rows, bins

    def _longer(self, rows: slice, bins: slice) -> slice:
        reach = 32 + 2 * (rows.stop - rows.start)
        first = max(0, rows.start - reach)
        course = self._mean(slice(first, rows.stop + reach), bins, 1)
        inside = slice(rows.start - first, rows.stop - first)
        level = _level(course[inside])
        inside = widened(course, inside, max(min(level / 3, 1), level / 10), 3)
        return slice(first + inside.start, first + inside.stop)

    def _wider(self, rows: slice, bins: slice) -> slice:
        """It stops short of a neighbour that goes on, before and after, while the box's own bins are quiet."""
        spectrum, width = self._usual_spectrum(rows, bins), bins.stop - bins.start
        level = _level(spectrum[bins])
        depth = 1e-3 if width < 8 else 1e-2  # a carrier towers over its sidebands
        least, patience = max(min(level / 4, 1), depth * level), 3 + width / 16
        if (wider := widened(spectrum, bins, least, patience)) == bins:
            return bins
        sides = [side for side in (self.left[: rows.start][-12:], self.left[rows.stop :][:12]) if len(side) > 2]
        pauses = [side[side[:, bins].mean(axis=1) < level / 10, wider] for side in sides]
        if not pauses or min(map(len, pauses)) < 2:
            return wider
        lasting = np.min([np.sort(pause, axis=0)[(len(pause) - 1) // 2] for pause in pauses], axis=0)
        spectrum[wider] -= 3 * ndimage.uniform_filter1d(lasting, 5).clip(0)
        return widened(spectrum, bins, least, patience)

    def _usual_spectrum(self, rows: slice, bins: slice) -> np.ndarray:
        """Over a long time, without the neighbours that are on for only a part of it."""
        if rows.stop - rows.start < 96:
            return self._mean(rows, slice(None), 0)
        borders = np.linspace(rows.start, min(rows.stop, len(self.left)), 7).astype(int)
        spectra = np.array([self._mean(slice(*ends), slice(None), 0) for ends in pairwise(borders)])
        levels = np.nan_to_num(spectra[:, bins]).sum(axis=1)
        spectra = np.sort(spectra[levels >= min(levels.max() / 4, levels.max())], axis=0)
        return np.fmin(spectra.mean(axis=0), 3 * spectra[len(spectra) // 4].clip(0.1))

    def _mean(self, rows: slice, bins: slice, axis: int) -> np.ndarray:
        """NaN where patches cover everything."""
        count = self.free[rows, bins].sum(axis=axis)
        return self.left[rows, bins].sum(axis=axis) / np.where(count > 0, count, np.nan)

    def measured(self, rows: slice, bins: slice) -> Patch | None:
        spectrum = np.nan_to_num(self._mean(rows, bins, 0)).clip(0)
        if not spectrum.any():
            return None
        body = np.minimum(spectrum, 30 * ndimage.median_filter(spectrum, 9, mode="nearest") + 1)
        (low, high), core = occupied(body, 0.96), occupied(spectrum, 0.9)
        low, high = max(0, low - 0.04 * (high - low)), min(len(body), high + 0.04 * (high - low))
        level = float(spectrum.sum()) / (high - low)
        return Patch(rows, bins, (bins.start + low, bins.start + high), core[1] - core[0], level)

    def stands_out(self, patch: Patch) -> bool:
        """False for a mere crest in the skirts of something far stronger."""
        rows, bins = patch.rows, patch.bins
        spectrum, width = self.excess[rows].mean(axis=0), bins.stop - bins.start
        if self.loudest[rows].mean() < 20 * spectrum[bins].sum():
            return True
        reach = max(16, width)
        sides = spectrum[max(0, bins.start - reach) : bins.start], spectrum[bins.stop : bins.stop + reach]
        ground = min((float(side.mean()) for side in sides if len(side)), default=0)
        level = float(spectrum[bins].mean())
        around = slice(max(0, rows.start - 32), rows.stop + 32)
        course = self.excess[around, bins].mean(axis=1)
        is_alone = len(course) < 8 or level * patch.height > 0.3 * course.sum()
        return level > 12 * ground and (is_alone or self._keeps_own_time(patch, course, around))

    def _keeps_own_time(self, patch: Patch, course: np.ndarray, around: slice) -> bool:
        """Whether its repeats pause while the strong one stays on, or go on while that is off."""
        if not self.free[patch.rows, patch.bins].all():
            return False
        is_loud = self.loudest[around] > self.loudest[patch.rows].mean() / 10
        if is_loud.all():
            return bool(np.sort(course)[len(course) // 5] < patch.level / 10)
        return bool(course[~is_loud].sum() > patch.level * patch.height / 2)

    def take_out(self, patch: Patch) -> None:
        """The box goes, and so do its sidelobes, key clicks, harmonics and I/Q image."""
        rows, bins, count = slice(max(0, patch.rows.start - 1), patch.rows.stop + 1), patch.bins, self.left.shape[1]
        course = ndimage.maximum_filter1d(self.left[rows, bins].sum(axis=1).clip(0), 3)
        np.maximum(self.loudest[rows], course, out=self.loudest[rows])
        padded = np.pad(course, 1, mode="edge")
        if patch.rows.start:
            padded[:2] = 0
        if patch.rows.stop < len(self.left):
            padded[-2:] = 0
        steps = (course - ndimage.minimum_filter1d(padded, 5)[1:-1]).clip(0)
        away = np.abs(np.sin(np.pi * (np.arange(count) + 0.5 - sum(patch.band) / 2) / count)) * count / math.pi + 1
        steady = self._by_products(patch, away) + RANGE / max(patch.core, 3)
        shadows = np.stack([steady, 0.5 / away**2]).astype(np.float32)
        self.left[rows] -= np.stack([course, steps * (steps > course / 2)], axis=1) @ shadows
        np.maximum(self.left[rows], -1, out=self.left[rows])
        self.free[patch.rows, bins] = 0
        self.left[rows, bins] = np.minimum(self.left[rows, bins], 0)
        self.left[rows] *= self.free[rows]

    def _by_products(self, patch: Patch, away: np.ndarray) -> np.ndarray:
        """With a margin, what is on just when the patch is, in each bin as a share of the patch's power."""
        slices = shortened(self.excess[patch.rows], 6)
        powers = slices[:, patch.bins].sum(axis=1).clip(1e-9)
        shares = ndimage.uniform_filter1d(slices / powers[:, None], 3, axis=1)[powers > powers.max() / 4]
        always, total = np.sort(shares, axis=0)[len(shares) // 4], float(powers.mean())
        width = max(patch.band[1] - patch.band[0], 3)
        sides = self.excess[max(0, patch.rows.start - 24) : patch.rows.start], self.excess[patch.rows.stop :][:24]
        pauses = [side[side[:, patch.bins].sum(axis=1) < total / 10] for side in sides]
        if otherwise := [pause.mean(axis=0) for pause in pauses if len(pause) > 2]:
            always = always - 2 * ndimage.maximum_filter1d(np.max(otherwise, axis=0), 3).clip(0) / total
        else:  # it never pauses, so only its shape can tell: sidelobes are symmetric, and an image is its mirror
            index = np.arange(len(always))
            mirrored = ndimage.maximum_filter1d(always, 3)[(round(sum(patch.band)) - 1 - index) % len(always)]
            image = ndimage.maximum_filter1d(always * (away < width), 3)[-index] / 300
            always = np.minimum(always, np.maximum(np.minimum(mirrored, 0.03 * width / away**2), image))
        return np.minimum(5 * ndimage.maximum_filter1d(always, 3).clip(0), 0.15 / max(patch.core, 2))


def _level(means: np.ndarray) -> float:
    """What patches cover counts as nothing."""
    return float(np.nansum(means)) / len(means)
