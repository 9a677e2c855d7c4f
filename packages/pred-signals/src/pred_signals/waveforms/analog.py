"""Audio on a carrier, a bare carrier, and noise."""

import numpy as np
from scipy import fft

from ..dsp import log_uniform, phasor, shift, unit_power, wander, white_noise
from ..hooks import Truth
from .modulators import communication


def _audio(rng: np.random.Generator, n_samples: int, top: float) -> np.ndarray:
    """The analytic signal of a voice, a chord or a hiss below `top` cycles a sample. Its real part peaks at 1."""
    length = fft.next_fast_len(max(n_samples, min(int(16 / top), 8 * n_samples)))
    pitch = np.arange(1, max(3, int(top * length))) / max(3, top * length)  # as a share of the top
    timbre = (pitch > log_uniform(rng, 0.01, 0.15)) / (1 + (pitch / log_uniform(rng, 0.04, 2)) ** rng.uniform(1, 3))
    timbre = timbre * np.exp(rng.uniform(0, 1.5) * wander(rng, len(pitch), rng.uniform(2, 12)))  # resonances
    style = rng.random()
    if style < 0.45:
        harmonics = np.arange(1, 20) * rng.uniform(0.04, 0.2)
        notes = harmonics if style < 0.25 else rng.uniform(0.05, 1, rng.integers(2, 8))
        lines = np.full(len(pitch), log_uniform(rng, 0.003, 0.1))
        lines[(notes[notes < 1] * len(pitch)).astype(int)] = 1
        timbre = timbre * lines
    spectrum = np.zeros(length, np.complex64)
    spectrum[1 : len(pitch) + 1] = timbre * white_noise(rng, len(pitch))
    loudness = np.exp(rng.uniform(0, 1.2) * wander(rng, n_samples, n_samples * top / rng.uniform(8, 40)))
    audio = fft.ifft(spectrum)[:n_samples] * loudness
    return audio / np.abs(audio.real).max()


def _share(
    rng: np.random.Generator, sample_rate: float, bandwidth_hz: float | None, usual: tuple[float, float]
) -> float:
    return min(bandwidth_hz / sample_rate, 0.95) if bandwidth_hz else log_uniform(rng, *usual)


def am_dsb(
    rng: np.random.Generator, sample_rate: float, n_samples: int, *, bandwidth_hz: float | None = None
) -> tuple[np.ndarray, Truth]:
    """Both sidebands, mostly with their carrier."""
    width = _share(rng, sample_rate, bandwidth_hz, (0.02, 0.2))
    carrier = 1 / rng.uniform(0.3, 1) if rng.random() < 0.85 else 0
    return unit_power(carrier + _audio(rng, n_samples, width / 2).real), communication("AM-DSB", width * sample_rate)


def am_ssb(
    rng: np.random.Generator, sample_rate: float, n_samples: int, *, bandwidth_hz: float | None = None
) -> tuple[np.ndarray, Truth]:
    """The upper or the lower sideband, sometimes with its carrier at the band's edge."""
    width = _share(rng, sample_rate, bandwidth_hz, (0.01, 0.1))
    carrier = log_uniform(rng, 0.2, 2) if rng.random() < 0.15 else 0
    upper = (carrier + _audio(rng, n_samples, width)) * phasor(np.arange(n_samples) * -width / 2)
    return unit_power(upper if rng.random() < 0.5 else upper.conj()), communication("AM-SSB", width * sample_rate)


def wbfm(
    rng: np.random.Generator, sample_rate: float, n_samples: int, *, bandwidth_hz: float | None = None
) -> tuple[np.ndarray, Truth]:
    """Audio in the frequency, with a peak deviation of 1 to 16 times its top. Carson's bandwidth."""
    width, ratio = _share(rng, sample_rate, bandwidth_hz, (0.08, 0.7)), log_uniform(rng, 1, 16)
    top = width / 2 / (1 + ratio)
    audio = _audio(rng, n_samples, top).real
    if rng.random() < 0.4:  # a subcarrier, as stereo and data services have
        level = log_uniform(rng, 0.03, 0.4)
        subcarrier = shift(_audio(rng, n_samples, top).real, min(0.45, top * log_uniform(rng, 2, 20))).real
        audio = (audio + level * subcarrier) / (1 + level)
    samples = phasor(np.cumsum(audio, dtype=float) * top * ratio)
    deviation_hz = float(np.abs(audio).max()) * top * ratio * sample_rate
    return samples, communication("WBFM", width * sample_rate, deviation_hz=deviation_hz)


def cw(rng: np.random.Generator, sample_rate: float, n_samples: int) -> tuple[np.ndarray, Truth]:
    """An unmodulated carrier."""
    return phasor(np.full(n_samples, rng.random())), communication("CW", 0)


def noise(rng: np.random.Generator, sample_rate: float, n_samples: int) -> tuple[np.ndarray, Truth]:
    """White Gaussian noise."""
    return white_noise(rng, n_samples), {"kind": "noise", "bandwidth_hz": sample_rate}
