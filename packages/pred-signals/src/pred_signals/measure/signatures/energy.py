"""Where a window's energy lies, and the shape of its spectrum, in Hz and s."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from .statistics import Bands, log_scale, middle, pooled, short_spectra, squash
from .window import TINY, Window

_NOISE_SCORE = 5.0  # the best box in noise seldom scores more
_HUMPS_HZ = (250, 1e3, 3e3, 8e3, 25e3, 125e3, 250e3, 500e3, 800e3, 1.3e6, 2.5e6, 5e6, 11e6)
# Flat bands with sharp edges: LTE's six channels, and Wi-Fi's 52 and 56 subcarriers.
LTE_HZ = (1.095e6, 2.715e6, 4.515e6, 9.015e6, 13.515e6, 18.015e6)
_WIFI_HZ = (16.5625e6, 17.8125e6)
BOX_NAMES = ("box_score", "box_snr", "box_bandwidth", "box_is_short", "box_duration")
SHAPE_NAMES = (*(f"hump_{width / 1e3:g}_khz" for width in _HUMPS_HZ), "edges_lte", "edges_wifi_52", "edges_wifi_56")


class Box(NamedTuple):
    score: float  # its excess power, in standard errors
    snr: float
    start_s: float
    stop_s: float
    centre_hz: float
    width_hz: float

    @property
    def duration_s(self) -> float:
        return self.stop_s - self.start_s

    @property
    def is_seen(self) -> bool:
        return self.score > _NOISE_SCORE


def best_box(window: Window) -> Box:
    """The box of time and frequency that best fits the power above the floor, by least squares."""
    coarse = _cells(window.samples, 64, 96)
    floor = _floor(coarse)
    searches = [(coarse / floor, 64)]
    if len(window.samples) >= 2048:
        fine = _cells(window.samples, 512, 24)
        searches.append((fine / np.interp(np.arange(512) / 8, np.arange(64), floor).astype(np.float32), 8))
    return max((_search(cells - 1, window, widest) for cells, widest in searches), key=lambda box: box.score)


def _cells(samples: np.ndarray, bins: int, rows: int) -> np.ndarray:
    return fft.fftshift(pooled(short_spectra(samples, bins, bins // 2, bins), rows), axes=1)


def _floor(cells: np.ndarray) -> np.ndarray:
    """For each bin. It follows a receiver's roll-off, but no signal that stands well above the quietest parts."""
    level = cells.mean(axis=0)
    patches = pooled(pooled(cells, 12)[:, 12:-12].T, 8)
    quiet = max(middle(patches, 0.15), 1e-3 * float(level.max()), TINY)
    return np.clip(ndimage.median_filter(level, 29, mode="nearest"), quiet / 2, 1.35 * quiet).astype(np.float32)


@lru_cache(256)
def _stretches(count: int, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Starts and stops of stretches whose lengths double, and which overlap by half."""
    lengths = [min(2**step, count) for step in range((min(count, longest) - 1).bit_length() + 1)]
    pairs = {(min(at, count - size), size) for size in lengths for at in range(0, count, max(1, size // 2))}
    starts, sizes = np.array(sorted(pairs)).T
    return starts, starts + sizes


def _sums(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Along the first axis, over the root of their length."""
    total = np.zeros((len(values) + 1, *values.shape[1:]), np.float32)
    np.cumsum(values, axis=0, out=total[1:])
    sums = total[stops] - total[starts]
    sums *= ((stops - starts) ** -0.5).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    return sums


@lru_cache(256)
def _all_stretches(count: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(count + 1, 1)


def _best_stretch(values: np.ndarray) -> slice:
    starts, stops = _all_stretches(len(values))
    best = _sums(values, starts, stops).argmax()
    return slice(int(starts[best]), int(stops[best]))


def _search(excess: np.ndarray, window: Window, widest: int) -> Box:
    rows, bins = excess.shape
    looks = max(1.0, 1.9 * len(window.samples) / excess.size)  # independent values in a cell
    (lows, highs), (starts, stops) = _stretches(bins, widest), _stretches(rows, rows)
    sums = _sums(np.ascontiguousarray(_sums(np.ascontiguousarray(excess.T), lows, highs).T), starts, stops)
    columns = sums.argmax(axis=1)
    sizes = (stops - starts) * (highs - lows)[columns]
    column = columns[_significance(sums[np.arange(len(sums)), columns] / sizes**0.5, sizes * looks).argmax()]
    time = _best_stretch(excess[:, lows[column] : highs[column]].sum(axis=1))
    first = max(0, min(lows[column] - 28, bins - 64))
    band = _best_stretch(excess[time, first : first + 64].sum(axis=0))
    inside = excess[time, first + band.start : first + band.stop]
    snr, weights = float(inside.mean()), np.maximum(inside.sum(axis=0), TINY)
    centre = first + band.start + float(weights @ np.arange(len(weights)) / weights.sum())
    score = float(_significance(np.array(snr), inside.size * looks / (1 + 0.9 * (len(weights) > 1))))
    row_s, bin_hz = window.duration_s / rows, window.rate / bins
    return Box(score, snr, time.start * row_s, time.stop * row_s, (centre - bins / 2) * bin_hz, len(weights) * bin_hz)


def _significance(excess: np.ndarray, looks: np.ndarray | float) -> np.ndarray:
    """A mean of exponential values as a normal deviate, by the likelihood ratio."""
    excess = np.maximum(excess, 0)
    return np.sqrt(2 * looks * np.maximum(excess - np.log1p(excess), 0))


def box_signatures(window: Window, box: Box) -> tuple[float, ...]:
    """A box that fills the window's time says nothing of a burst's length."""
    if not box.is_seen:
        return squash(box.score), 0.0, 0.0, 0.0, 0.0
    is_short = box.duration_s < 0.8 * window.duration_s
    duration = log_scale(box.duration_s, 1e-3) if is_short else 0.0
    return squash(box.score), log_scale(box.snr, 1), log_scale(box.width_hz, 1e5), is_short, duration


def edges(bands: Bands, width_hz: float, depth_hz: float) -> np.ndarray:
    """For each centre, the weaker of the two steps up into a flat band."""
    half = width_hz / 2
    if width_hz + depth_hz > bands.count * bands.spacing:
        return np.zeros(1)
    lower = bands.contrast(bands.mean(-half, depth_hz - half), bands.mean(-half - depth_hz, -half), depth_hz)
    upper = bands.contrast(bands.mean(half - depth_hz, half), bands.mean(half, half + depth_hz), depth_hz)
    return np.minimum(lower, upper)


def lte_channel(bands: Bands) -> tuple[float, float, float]:
    """The score, centre and width of the LTE channel whose edges fit best."""
    fits = [(edges(bands, width, max(0.06 * width, 0.25e6)), width) for width in LTE_HZ]
    scores, width = max(fits, key=lambda fit: fit[0].max())
    return float(scores.max()), bands.frequency(scores.argmax()), width


def shape_signatures(burst: Window) -> tuple[float, ...]:
    """How far a band of each width stands above both its flanks, and the edges of the standards' flat bands."""
    bands, humps = Bands(burst.density, burst.rate), []
    for width in _HUMPS_HZ:
        flank = min(width, (burst.rate - width) / 2)
        if flank < width / 4 or width < bands.spacing:
            humps.append(0.0)
            continue
        beside = np.maximum(bands.mean(-width / 2 - flank, -width / 2), bands.mean(width / 2, width / 2 + flank))
        humps.append(bands.contrast(bands.mean(-width / 2, width / 2), beside, width).max())
    wifi = [edges(bands, width, 0.625e6).max() for width in _WIFI_HZ]
    return tuple(map(squash, [*humps, lte_channel(bands)[0], *wifi]))
