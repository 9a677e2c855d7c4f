"""What transmitters, the air and receivers do to a signal. Frequencies are in cycles a sample."""

import numpy as np
from scipy import fft

from .dsp import from_db, log_uniform, phasor, power, shift, wander, white_noise


def add_noise(rng: np.random.Generator, samples: np.ndarray, snr_db: float) -> np.ndarray:
    """White noise over the whole band, `snr_db` below a signal of unit power."""
    return samples + white_noise(rng, len(samples)) * from_db(-snr_db / 2)


def echo(rng: np.random.Generator, samples: np.ndarray, spread: float, strength: float) -> np.ndarray:
    """Multipath: up to four echoes within `spread` samples, of `strength` times the direct path's amplitude."""
    count = int(rng.integers(1, 5))
    length = fft.next_fast_len(len(samples) + int(min(spread, len(samples))) + 1)
    gains = white_noise(rng, count) * np.float32(strength / count**0.5)
    response = 1 + (gains[:, None] * phasor(-np.outer(rng.uniform(0, spread, count), fft.fftfreq(length)))).sum(0)
    return same_energy(fft.ifft(fft.fft(samples, length) * response)[: len(samples)], samples)


def fade(rng: np.random.Generator, samples: np.ndarray, turns: float, depth: float) -> np.ndarray:
    """Rician flat fading: a scattered path of relative amplitude `depth` that changes `turns` times."""
    scattered = wander(rng, len(samples), turns) + 1j * wander(rng, len(samples), turns)
    return same_energy(samples * (1 + depth * scattered / 2**0.5).astype(np.complex64), samples)


def same_energy(changed: np.ndarray, original: np.ndarray) -> np.ndarray:
    """`changed`, scaled to the energy of `original`."""
    return changed * float(np.sqrt(power(original).sum() / max(power(changed).sum(), 1e-30)))


def drift(rng: np.random.Generator, samples: np.ndarray, frequency: float, turns: float) -> np.ndarray:
    """A carrier that wanders by about `frequency`."""
    return samples * phasor(np.cumsum(wander(rng, len(samples), turns)) * frequency)


def phase_noise(rng: np.random.Generator, samples: np.ndarray, linewidth: float) -> np.ndarray:
    """A random walk of the phase, which gives a Lorentzian line of this full width."""
    return samples * phasor(np.cumsum(rng.standard_normal(len(samples))) * np.sqrt(linewidth / (2 * np.pi)))


def compress(samples: np.ndarray, backoff_db: float) -> np.ndarray:
    """Rapp's amplifier, saturating `backoff_db` above unit power. The energy is kept."""
    return same_energy(samples * (1 + (power(samples) / from_db(backoff_db)) ** 2) ** -0.25, samples)


def imbalance(samples: np.ndarray, gain_db: float, skew_degrees: float) -> np.ndarray:
    """A Q branch that is `gain_db` stronger and `skew_degrees` off square, which adds a mirror image."""
    error = complex(from_db(gain_db / 2) * np.exp(1j * np.radians(skew_degrees)))
    return samples.real + 1j * error * samples.imag


def roll_off(samples: np.ndarray, cutoff: float, order: float) -> np.ndarray:
    """A low-pass filter with Butterworth's gain and no delay."""
    frequency = np.abs(fft.fftfreq(len(samples))) / cutoff
    return fft.ifft(fft.fft(samples) / np.sqrt(1 + frequency ** (2 * order)).astype(np.float32))


def digitise(samples: np.ndarray, full_scale: float, bits: int) -> np.ndarray:
    """Clip I and Q at `full_scale`, and round them to the middles of 2^bits steps."""
    half = 2 ** (bits - 1)
    parts = np.ascontiguousarray(samples, np.complex64).view(np.float32) * (half / full_scale)
    return ((np.clip(np.floor(parts), -half, half - 1) + 0.5) * (full_scale / half)).view(np.complex64)


def random_channel(rng: np.random.Generator, samples: np.ndarray, bandwidth: float) -> np.ndarray:
    """Some of a transmitter's and a path's faults, sized to the signal's `bandwidth`. The energy is kept."""
    bandwidth = max(bandwidth, 8 / len(samples))
    if rng.random() < 0.1:
        samples = compress(samples, rng.uniform(3, 10))
    if rng.random() < 0.25:
        samples = phase_noise(rng, samples, bandwidth * log_uniform(rng, 1e-6, 3e-4))
    if rng.random() < 0.2:
        samples = drift(rng, samples, bandwidth * log_uniform(rng, 1e-5, 2e-3), rng.uniform(1, 4))
    if rng.random() < 0.3:
        samples = echo(rng, samples, log_uniform(rng, 0.2, 4) / bandwidth, log_uniform(rng, 0.05, 0.6))
    if rng.random() < 0.2:
        samples = fade(rng, samples, log_uniform(rng, 0.5, 8), log_uniform(rng, 0.03, 0.4))
    return samples


def random_receiver(rng: np.random.Generator, samples: np.ndarray, snr_db: float, may_swap: bool = True) -> np.ndarray:
    """Noise, then some of a receiver's faults: roll-off, spurs, an image, a DC spike, clipping, swapped I and Q."""
    samples = add_noise(rng, samples, snr_db)
    floor = from_db(-snr_db / 2)
    if rng.random() < 0.3:
        samples = roll_off(samples, rng.uniform(0.36, 0.5), log_uniform(rng, 2, 20))
    for _ in range(rng.integers(1, 4) if rng.random() < 0.15 else 0):
        level = min(floor * log_uniform(rng, 0.05, 1), 0.3)
        samples = samples + shift(np.full(len(samples), level, np.float32), rng.uniform(-0.5, 0.5), rng.random())
    if rng.random() < 0.3:
        samples = imbalance(samples, rng.normal(0, 0.4), rng.normal(0, 2.5))
    if rng.random() < 0.25:
        samples = samples + complex(min(floor * log_uniform(rng, 0.05, 5), 0.3) * np.exp(2j * np.pi * rng.random()))
    if rng.random() < 0.25:
        headroom = rng.uniform(0.4, 1.5) if rng.random() < 0.3 else log_uniform(rng, 2, 20)
        samples = digitise(samples, headroom * (1 + floor**2) ** 0.5, 8)
    return 1j * samples.conj() if rng.random() < 0.1 and may_swap else samples


def band_limit(samples: np.ndarray, low: float, high: float) -> np.ndarray:
    """A sharp filter that passes `low` to `high`."""
    frequency = fft.fftfreq(len(samples))
    return fft.ifft(fft.fft(samples) * ((low <= frequency) & (frequency <= high)))
