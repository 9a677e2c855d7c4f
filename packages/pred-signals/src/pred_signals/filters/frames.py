"""A short-time Fourier transform that can be undone."""

from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..dsp import power

OVERLAP = 4  # frames that cover each sample


def hann(length: int) -> np.ndarray:
    return (np.sin(np.pi * np.arange(length) / length) ** 2).astype(np.float32)


def analyse(samples: np.ndarray, window: int) -> np.ndarray:
    """Spectra of shape (frames, window), in FFT order. Frame k ends at sample (k + 1) · window / OVERLAP."""
    hop = window // OVERLAP
    padded = np.pad(samples, (window - hop, window - 1))
    return fft.fft(sliding_window_view(padded, window)[::hop] * hann(window), overwrite_x=True)


def synthesise(spectra: np.ndarray, n_samples: int) -> np.ndarray:
    """The samples that `analyse` would turn into these spectra."""
    count, window = spectra.shape
    taper = hann(window)
    frames = fft.ifft(spectra, overwrite_x=True)
    frames *= taper / (OVERLAP * np.mean(taper**2))
    parts = frames.reshape(count, OVERLAP, -1)
    return reduce(np.add, (parts[OVERLAP - 1 - k : count - k, k] for k in range(OVERLAP))).ravel()[:n_samples]


def mean_spectrum(samples: np.ndarray, window: int) -> np.ndarray:
    """Welch's estimate in FFT order, scaled so that its mean is the power."""
    taper = hann(window)
    frames = sliding_window_view(np.pad(samples, (0, max(0, window - len(samples)))), window)[:: window // 2]
    return power(fft.fft(frames * taper, overwrite_x=True)).mean(0) / np.sum(taper**2)
