"""Bursts so short that a spectrogram's row dilutes them, such as a weak radar's pulses.

Short rows show the bands in which there are any. Each such band is then searched at its own time resolution.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage, special

from pred_signals.dsp import runs
from pred_signals.measure.spectrum import occupied

from .burst import PAUSE, Burst
from .cells import cells_of, pooled, threshold, widened
from .edges import assembled, envelope, trimmed
from .floor import Floor
from .patches import Patch

_BINS = 32
_SCALES = (1, 1), (1, 4), (4, 4), (2, 8), (2, 32), (8, 16)  # rows by bins
_FAINT = 3  # the most power over the floor of a patch that may be diluted flashes
_MOST_BANDS = 4
_LASTING = 0.3  # flashes in this share of all rows are one train, such as a power supply's
_FALSE_SHARE = 3e-3  # of the flashes in a band
_AWAY = np.abs((np.arange(_BINS)[:, None] - np.arange(_BINS) + _BINS // 2) % _BINS - _BINS // 2).clip(1)
_CLICKS = (3 / _BINS / _AWAY**2).astype(np.float32)  # what the keying of a signal in one bin puts in each other


def split_flashes(
    samples: np.ndarray, cells: np.ndarray, patches: list[Patch], floor: Floor
) -> tuple[list[Burst], list[Patch]]:
    """The flashes, and the patches that they do not account for. The cells are powers over the noise."""
    if floor.bins < 8 * _BINS:
        return [], patches
    flashes = list(_flashes(samples, cells, patches, floor))
    if not flashes:
        return [], patches
    starts, stops, lows, highs, snrs, ons = np.array([(f.start, f.stop, f.low, f.high, f.snr, f.on) for f in flashes]).T
    are_kept, others = np.ones(len(flashes), bool), []
    for patch in patches:
        start, stop = patch.rows.start * floor.bins, patch.rows.stop * floor.bins
        low, high = patch.edges(floor.bins)
        during = (np.minimum(stops, stop + floor.bins) - np.maximum(starts, start - floor.bins / 2)) / (stops - starts)
        shared = (np.minimum(highs, high) - np.maximum(lows, low)).clip(0) * (during > 0)
        on = ons * during * (shared > 0)
        are_its_cause = shared @ (snrs * on) > 0.2 * patch.level * (stop - start) * (high - low)
        if patch.level > _FAINT or not are_its_cause or on.sum() > 0.25 * (stop - start):
            others.append(patch)
            are_kept &= shared * during < (highs - lows) / 3
    return [flash for flash, is_kept in zip(flashes, are_kept, strict=True) if is_kept], others


def _flashes(samples: np.ndarray, cells: np.ndarray, patches: Sequence[Patch], floor: Floor) -> Iterator[Burst]:
    ratio = floor.bins // _BINS
    fine = cells_of(samples[: len(cells) * floor.bins], _BINS) / pooled(floor.noise[None], 1, ratio)
    rough = ndimage.maximum_filter1d(pooled(cells, 1, ratio), 3, mode="wrap")
    is_loud = (ndimage.maximum_filter1d(rough, 3, axis=0) > 1 + _FAINT).repeat(ratio, axis=0)
    usual = (ndimage.uniform_filter1d(rough.clip(max=1 + _FAINT), 9, axis=0) - np.float32(0.1)).clip(1)
    weights = ~is_loud / (usual.repeat(ratio, axis=0) + (fine * is_loud) @ _CLICKS)
    solid, bands = [patch for patch in patches if patch.level > _FAINT], list(_bands(fine * weights))
    for patch in patches:  # a faint, wide and brief one may be flashes that the short rows missed
        low, high = patch.band[0] / ratio, patch.band[1] / ratio
        if patch.level <= _FAINT and high - low > 1 and patch.height < 32 and len(bands) < _MOST_BANDS:
            bands += [(low, high)] * all(min(high, each[1]) - max(low, each[0]) < (high - low) / 2 for each in bands)
    for low, high in bands:
        band = low * ratio, high * ratio
        whole = Patch(slice(0, len(cells)), slice(int(band[0]), int(band[1]) + 1), band, band[1] - band[0], 0)
        inside = [patch for patch in solid if patch.bins.start < band[1] and band[0] < patch.bins.stop]
        lasting = [each for each in inside if 4 * each.height > len(cells) and 3 * each.width < whole.width]
        weight = weights[:, int(low) : int(high) + 1].mean(axis=1)
        for patch in (each for each in inside if each not in lasting):
            weight[max(0, patch.rows.start - 1) * ratio : (patch.rows.stop + 1) * ratio] = 0
        level, step = envelope(samples, whole, lasting, floor)
        scale = weight.take((np.arange(len(level)) * (step / _BINS)).astype(int), mode="clip")
        spans = _spans(level * scale, _FALSE_SHARE / len(level))
        if len(np.unique(spans[:, 0] * len(cells) // len(level))) > _LASTING * len(cells):
            train = next(assembled(level, spans, len(level), 0, step, whole, floor.bins))
            yield replace(train, pulses=spans * step)
            continue
        if len(spans) > 1:  # the more there are, the lower the threshold can go
            spans = _spans(level * scale, min(2 * _FALSE_SHARE * len(spans) / len(level), 1e-5))
        yield from assembled(level, spans, PAUSE, 0, step, whole, floor.bins)


def _bands(levels: np.ndarray) -> Iterator[tuple[float, float]]:
    """The edges, in bins, of each band that has flashes."""
    is_hot = np.zeros(levels.shape, bool)
    for height, width in _SCALES:
        rows, columns = np.divmod(
            np.flatnonzero(pooled(levels, height, width) > threshold(height, width)), _BINS // width
        )
        is_hot[: len(levels) // height * height].reshape(-1, height, _BINS // width, width)[rows, :, columns] = True
    rows = np.unique(np.flatnonzero(is_hot) // _BINS)
    levels, is_hot, taken = levels[rows], is_hot[rows], np.zeros(_BINS, bool)
    for _ in range(_MOST_BANDS):
        scores = (levels * is_hot).sum(axis=0) * ~taken
        if not scores.any():
            return
        peak = int(scores.argmax())
        own = is_hot[:, peak].copy()
        spectrum = (levels[own].mean(axis=0) - 1).clip(1e-3)
        bins = widened(spectrum, slice(peak, peak + 1), float(spectrum[max(0, peak - 1) : peak + 2].mean()) / 6, 3)
        low, high = occupied(spectrum[bins], 0.9)
        yield bins.start + low, bins.start + high
        is_hot[own], taken[bins] = False, True


def _spans(level: np.ndarray, chance: float) -> np.ndarray:
    """`[start, stop)` of each stretch that noise gives with at most that chance, and of weaker pulses beside those."""
    is_on, rest = np.zeros(len(level), bool), level.copy()
    for smoothing in 1, 3, 9, 27, 81:
        smooth = ndimage.uniform_filter1d(rest, smoothing)
        possible, sure = special.gammainccinv(smoothing, [1e-3, chance]) / smoothing
        spans = runs(smooth > possible)
        spans = spans[np.maximum.reduceat(smooth, spans[:, 0]) > sure] if len(spans) else spans
        for start, stop in trimmed(rest, spans, smoothing, 3):
            is_on[start:stop], rest[start:stop] = True, 1
    return runs(is_on | (ndimage.maximum_filter1d(is_on, 4 * PAUSE) & (level > 8)))
