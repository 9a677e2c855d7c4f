"""Excision: cut out the frequencies, or the cells of time and frequency, that an interferer holds."""

import numpy as np
from scipy import fft, ndimage

from ..dsp import power
from .frames import OVERLAP, analyse, hann, mean_spectrum, synthesise
from .levels import block_means, level_of_energy, level_of_top

_WINDOWS = (32, 64, 128, 256, 512)
_SKIRT = 16  # bins that a cut may follow down each side of a peak


def find_bands(samples: np.ndarray, threshold_db: float = 5.0, window: int | None = None) -> np.ndarray:
    """True for each bin of the mean spectrum that stands `threshold_db` above the shelf on which its peak sits."""
    window = window or int(np.clip(2 ** int(np.log2(len(samples) / 16)), 32, 1024))
    spectrum = mean_spectrum(samples, window)
    width = np.mean(spectrum > spectrum.max() / 6)
    shelf = level_of_top(spectrum, min(2 * width + 8 / window, 1))
    if width > 0.04 + 4 / window and shelf < 3 * level_of_top(
        spectrum, 0.9
    ):  # wide and on the floor: the signal itself
        return np.zeros(window, bool)
    return spectrum > shelf * 10 ** (threshold_db / 10)


def excise_frequency(samples: np.ndarray, *, threshold_db: float = 5.0, window: int | None = None) -> np.ndarray:
    """Cut out the bands of an interferer that stays put and is narrower than the wanted signal."""
    bands = find_bands(samples, threshold_db, window)
    if not bands.any():
        return samples.astype(np.complex64)
    length = fft.next_fast_len(len(samples) + len(bands))
    cut = bands[np.rint(np.arange(length) * (len(bands) / length)).astype(int) % len(bands)]
    return (samples - fft.ifft(fft.fft(samples, length) * cut)[: len(samples)]).astype(np.complex64, copy=False)


def sharpest_window(samples: np.ndarray) -> int:
    """The frame length that packs the energy into the fewest cells: short for a fast sweep, long for a slow one."""
    longest = max(window for window in _WINDOWS if window <= max(len(samples) / 16, _WINDOWS[0]))
    pieces = np.pad(samples, (0, -len(samples) % longest)).reshape(-1, longest)
    pieces = pieces[:: max(1, len(pieces) // 24)]

    def spread(window: int) -> float:
        cells = power(fft.fft(pieces.reshape(-1, window) * hann(window))).ravel()
        shares = cells / max(cells.sum(), 1e-30)
        return float(-shares @ np.log(shares + 1e-20))

    return min((window for window in _WINDOWS if window <= longest), key=spread)


def find_ridge(cells: np.ndarray, threshold_db: float = 12.0) -> np.ndarray:
    """True for the cells of a spectrogram's strongest passing peaks, down to the feet of their skirts."""
    usual = np.sort(cells[:: max(1, len(cells) // 200)], axis=0)
    usual = ndimage.uniform_filter1d(usual[len(usual) // 2], 3, mode="wrap")
    passing = cells > usual * np.float32(10 ** (threshold_db / 10))
    peaks = (cells * passing).max(1)
    ridge = passing & (cells >= np.maximum(peaks / 2, level_of_energy(peaks) / 12)[:, None])
    raised = cells > 3 * usual
    falls = cells < np.roll(cells, 1, 1)
    for step, downhill in ((1, falls & raised), (-1, ~np.roll(falls, -1, 1) & raised)):
        front = ridge
        for _ in range(_SKIRT):
            front = np.roll(front, step, 1) & downhill
            if not front.any():
                break
            ridge = ridge | front
    return ridge


def _level_envelope(samples: np.ndarray, cut: np.ndarray, window: int) -> np.ndarray:
    """Improve the estimate `cut` of an interferer whose envelope is constant. Any other comes back as it is.

    Ripple on the estimate is wanted signal, and is given back. Where the frequency jumps, no frame can hold the
    splatter and the estimate sags; there the samples' own phase, which a strong interferer rules, is the better one.
    """
    hop = window // OVERLAP
    size = np.maximum(np.abs(cut), np.float32(1e-20))
    coarse = block_means(np.pad(size, (0, -len(size) % hop), "edge"), hop)
    level = ndimage.median_filter(coarse, 8 * OVERLAP + 1, mode="reflect")
    on = level**2 > level_of_energy(coarse**2) / 10
    if np.count_nonzero(on & (np.abs(coarse - level) < 0.15 * level)) <= 0.75 * np.count_nonzero(on):
        return cut
    level = np.repeat(level * on, hop)[: len(cut)]
    near = np.abs(size - level) < 0.4 * level
    cut = cut * np.where(near, level / size, np.float32(1))
    left = ndimage.uniform_filter1d(power(samples - cut), 5)
    limit = max(4 * level_of_top(left, 0.5), 2 * level_of_top(left, 0.15))
    if limit < level.max() ** 2 / 2:
        excess = np.abs(samples) - level
        wrong = np.flatnonzero((left > limit) & (left > 8 * ndimage.uniform_filter1d(excess**2, 9)))
        wrong = wrong[np.abs(excess[wrong]) < level[wrong] / 2]
        cut[wrong] = samples[wrong] * (level[wrong] / np.abs(samples[wrong]))
    return cut


def excise_time_frequency(samples: np.ndarray, *, threshold_db: float = 12.0, window: int | None = None) -> np.ndarray:
    """Cut out a sweep or a hopping tone: peaks `threshold_db` above what is usual at their frequency."""
    window = window or sharpest_window(samples)
    heard, cut = samples != 0, np.zeros(len(samples), np.complex64)
    for _ in range(1 if heard.mean() > 0.999 else 3):  # blanked gaps splatter, until the estimate has filled them
        filled = np.where(heard, samples, cut)
        spectra = analyse(filled, window)
        spectra *= find_ridge(power(spectra), threshold_db)
        cut = _level_envelope(filled, synthesise(spectra, len(samples)), window)
    return (samples - cut * heard).astype(np.complex64, copy=False)
