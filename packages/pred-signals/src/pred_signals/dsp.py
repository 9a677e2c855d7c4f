"""Small signal-processing steps that the simulator and the measurements share. Frequencies are in cycles a sample."""

import numpy as np
from scipy import fft


def power(samples: np.ndarray) -> np.ndarray:
    """|x|² of each sample."""
    return samples.real**2 + samples.imag**2


def from_db(decibels: float) -> float:
    """The power ratio."""
    return float(10 ** (decibels / 10))


def unit_power(samples: np.ndarray) -> np.ndarray:
    """Scaled to a mean power of 1, as complex64, from any gain that float32 holds. Silence stays silent."""
    peak = float(np.abs(samples).max())
    if peak == 0:
        return samples.astype(np.complex64)
    scaled = (samples / peak).astype(np.complex64, copy=False)
    return scaled * (1 / float(np.sqrt(power(scaled).mean())))


def phasor(cycles: np.ndarray) -> np.ndarray:
    """exp(2πj·cycles) as complex64. Whole turns go first, so that float32 keeps the phase of a long signal."""
    angle = (cycles - np.rint(cycles)).astype(np.float32) * np.float32(2 * np.pi)
    out = np.empty(angle.shape, np.complex64)
    out.real, out.imag = np.cos(angle), np.sin(angle)
    return out


def shift(samples: np.ndarray, frequency: float, phase_cycles: float = 0.0) -> np.ndarray:
    """Move the spectrum up by `frequency`."""
    return samples * phasor(np.arange(len(samples)) * frequency + phase_cycles)


def resample(samples: np.ndarray, length: int) -> np.ndarray:
    """The same stretch of time in `length` samples, band-limited. The ends wrap around, so pad what must not."""
    if length == len(samples):
        return samples
    spectrum = fft.fft(samples, norm="forward")
    kept = min(length, len(samples))
    bins = np.arange(kept) - kept // 2
    resized = np.zeros(length, spectrum.dtype)
    resized[bins] = spectrum[bins]
    return fft.ifft(resized, norm="forward")


def root_raised_cosine(frequency: np.ndarray, rolloff: float) -> np.ndarray:
    """The filter's gain at frequencies in cycles a symbol."""
    return np.cos(np.pi / 2 * np.clip((np.abs(frequency) - (1 - rolloff) / 2) / max(rolloff, 1e-6), 0, 1))


def white_noise(rng: np.random.Generator, n_samples: int) -> np.ndarray:
    """Circular Gaussian noise of unit power."""
    return rng.standard_normal(2 * n_samples, np.float32).view(np.complex64) * np.float32(0.5**0.5)


def wander(rng: np.random.Generator, n_samples: int, turns: float) -> np.ndarray:
    """A smooth random curve of about unit spread, which changes course `turns` times."""
    knots = rng.standard_normal(int(turns) + 3)
    return np.interp(np.linspace(0, turns, n_samples) + rng.random(), np.arange(len(knots)), knots)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def runs(mask: np.ndarray) -> np.ndarray:
    """`[start, stop)` of each stretch of True, shape (n, 2)."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
