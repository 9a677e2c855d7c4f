"""The spectral lines that a weak modulation still shows once the noise beside it is filtered off."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ..dsp import power, root_raised_cosine, shift
from .symbols import cumulants, strongest_line

_WIDTHS = np.geomspace(0.015, 0.8, 22)  # cycles a sample
_SIDEBANDS = np.array([0.004, 0.02, 0.05, 0.1, 0.18, 0.3])  # the edges' distances from a carrier


class LikeliestBand(NamedTuple):
    centre: int  # a bin
    width: float  # cycles a sample
    evidence: float  # the log-likelihood over that of a flat spectrum
    snr: float  # inside it


def likeliest_band(density: np.ndarray) -> LikeliestBand:
    """The flat band on a flat floor that best explains a periodogram. It may wrap around."""
    count = len(density)
    widths = np.unique(np.maximum(2, (_WIDTHS * count).astype(int)))
    starts = np.arange(0, count, max(1, count // 256))
    total = np.concatenate([[0], np.cumsum(np.tile(density / (density.mean() or 1) + 1e-4, 2), dtype=float)])
    inner, bins = total[starts + widths[:, None]] - total[starts], widths[:, None]
    inside, outside = inner / bins, (total[count] - inner) / (count - bins)
    evidence = np.where(inside > outside, -bins * np.log(inside) - (count - bins) * np.log(outside), 0)
    best = np.unravel_index(evidence.argmax(), evidence.shape)
    width, snr = int(widths[best[0]]), max(inside[best] / outside[best] - 1, 1e-3)
    return LikeliestBand(int(starts[best[1]]) + width // 2, width / count, max(float(evidence[best]), 0), float(snr))


def cyclic_lines(samples: np.ndarray) -> np.ndarray:
    """The likeliest band; then, behind three filters of about its width, the lines of the signal's powers."""
    spectrum = fft.fft(samples, fft.next_fast_len(len(samples)))
    band = likeliest_band(power(spectrum))
    count = min(len(spectrum), fft.next_fast_len(max(32, int(5 * band.width * len(spectrum)))))
    bins = fft.ifftshift(np.arange(count) - count // 2)
    width = band.width * len(spectrum) / count
    near = spectrum[(band.centre + bins) % len(spectrum)]
    gains = [
        root_raised_cosine((bins / (count * width * scale)).astype(np.float32), 0.5) for scale in (0.65, 0.95, 1.4)
    ]
    found = [np.log1p(band.evidence) / 2, np.log(band.width), np.log(band.snr), np.log(count * width)]
    return np.concatenate([found, *(_lines(each, width, band.snr) for each in fft.ifft(near * np.stack(gains)))])


def _lines(samples: np.ndarray, width: float, snr: float) -> np.ndarray:
    """The square and the fourth power have a line at the carrier or a clock to each side; the envelope at the clock."""
    samples = samples / (np.sqrt(power(samples).mean()) + np.float32(1e-20))
    level, square = power(samples), samples * samples
    swing = (samples * np.roll(samples, 1).conj()).imag / (level + np.roll(level, 1) + 0.2)
    products = np.stack([square, square * square / (1 + level / 2), level - 1, swing**2 - (swing**2).mean()])
    length = 2 * len(samples)
    spectra = fft.fftshift(power(fft.fft(products, length)), axes=1)
    around = ndimage.uniform_filter1d(spectra, max(9, int(width * length / 2)), mode="wrap")
    heights = spectra / (np.maximum(around - spectra * 3 / max(9, width * length / 2), around / 20) + 1e-12)
    edges = np.clip(np.round((0.5 + width * np.array([-1.7, -0.35, 0.35, 1.7])) * length), 0, length).astype(int)
    edges = np.clip(edges, np.arange(4), length - np.arange(3, -1, -1))
    places = np.stack([low + heights[:, low:high].argmax(axis=1) for low, high in pairwise(edges)], 1)
    peaks, sizes = (np.take_along_axis(each, places, 1) for each in (heights, spectra))
    clock = places[2, 2] - length // 2
    beside = heights[:2].take(places[:2, 1:2] + [-clock, clock] + length * np.arange(2)[:, None], mode="wrap")
    share = snr / (1 + snr)
    c42, c63 = cumulants(samples).values()
    spread = swing - swing.mean()
    return np.concatenate(
        [
            np.log1p([*peaks[:2].ravel(), *peaks[2:, 2], *beside.sum(axis=1)]),
            np.minimum(np.sqrt(sizes[:2].ravel()) / len(samples) / np.repeat([share, share**2], 3), 3),
            np.array([*(places[:2, 2] - places[:2, 0]) / 2, clock, places[3, 2] - length // 2]) / (width * length),
            np.arcsinh([c42, c63, c42 / max(share**2, 0.05), spread.std() / width]),
            [np.log((spread**4).mean() / ((spread**2).mean() ** 2 + 1e-20) + 1e-3)],
        ]
    )


def sidebands(samples: np.ndarray) -> np.ndarray:
    """Around the strongest line: its share, and by distance the power in phase with it and in quadrature."""
    line = strongest_line(samples)
    still = shift(samples, -line.frequency, -line.phase)
    carrier = still.real.mean()
    length = fft.next_fast_len(max(len(samples), 256))
    spectra = power(fft.rfft(np.stack([still.real - carrier, still.imag]), length)).astype(float) + 1e-12
    spectra /= np.median(spectra)
    edges = np.ceil(_SIDEBANDS * length).astype(int)
    means = np.add.reduceat(spectra, edges, axis=1) / np.diff([*edges, spectra.shape[1]])
    excess = np.cumsum(spectra[0, 1:] - spectra[1, 1:]) / np.sqrt(np.cumsum((spectra[:, 1:] ** 2).sum(axis=0)))
    tones = np.log(spectra[:, edges[0] :].max(axis=1))
    share = carrier**2 / (power(samples).mean() + 1e-20)
    return np.concatenate([[np.log1p(line.strength), share], np.log(means).ravel(), tones, np.arcsinh([excess.max()])])
