"""Two questions about what a filter would take out (`cut`) and leave (`rest`).

A wanted signal can look just like an interferer: OOK is pulses on a carrier, and LoRa is a sweep. What differs is the
rest. Under an interferer lies a second signal that is independent of it. Under a wanted signal lie noise, and that
signal's own sidebands and splatter.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from ..dsp import power, runs
from .findings import Band, Finding
from .frames import mean_spectrum
from .levels import block_means, level_of_energy, level_of_top
from .notch import find_tones, notch

_DEEPEST = 10**-3.6  # what lies further below a signal than this may be its transmitter's or the receiver's dirt
_MEDIAN = 7  # bins of a median filter that hides the lines of a spectrum
_BATCH = 256  # samples that count as one observation in a test of significance


@dataclass(frozen=True)
class Context:
    """What is known of a stretch before its layers are examined."""

    known: Sequence[Finding]  # interferers that were proved elsewhere in the recording
    keep: Sequence[Band]  # bands that hold wanted carriers
    step: float  # of the converter. Its last bit has a steady envelope, and must not pass for a signal

    def knows(self, finding: Finding) -> bool:
        return any(finding.resembles(other) for other in self.known)

    def least_power(self, strength: float) -> float:
        """Of a signal that can be told beneath one of this power."""
        return max(strength * _DEEPEST, 0.9 * self.step**2)


@dataclass(frozen=True)
class Beneath:
    """What a recording holds besides white noise and bare carriers."""

    spectrum: np.ndarray  # power above the floor, in FFT order; all zero if nothing stands out
    steady_power: float  # of a signal whose envelope is steadier than noise's, as that of PSK, QAM, FSK and FM is
    n_samples: int

    @property
    def band(self) -> np.ndarray:
        return self.spectrum > 0

    @property
    def power(self) -> float:
        return self.steady_power or float(self.spectrum.sum())

    @property
    def bandwidth(self) -> float:
        """Of a flat spectrum with the same power and the same sum of squares."""
        if not self.band.any():
            return 1.0
        return float(1 / np.sum((self.spectrum / self.spectrum.sum()) ** 2) / len(self.spectrum))

    @property
    def steady(self) -> bool:
        return self.steady_power > 0

    @property
    def flat(self) -> bool:
        """It fills a band evenly, as OFDM does. So does noise behind a filter, so this is the weaker evidence."""
        resolved = (self.bandwidth - _MEDIAN / len(self.spectrum)) * self.n_samples > 100
        return bool(self.band.any() and resolved and self.bandwidth > 0.7 * self.band.mean())


def _steady_power(samples: np.ndarray, bandwidth: float) -> float:
    """The samples' power if their envelope varies less than that of noise, else 0. Spikes are left out."""
    powers = power(samples)
    powers = powers[powers < 5 * level_of_top(powers, 0.5)]
    if not len(powers):
        return 0.0
    kurtosis = np.mean((powers / powers.mean()) ** 2)  # 1.76 for noise
    return float(powers.mean()) if kurtosis < min(1.6, 1.76 - 6 / (len(powers) * bandwidth) ** 0.5) else 0.0


def look_beneath(rest: np.ndarray, least_power: float = 0.0) -> Beneath:
    """Search the samples that are not zero for a signal of at least `least_power`."""
    known = rest != 0
    count = int(np.count_nonzero(known))
    window = int(np.clip(2 ** int(np.log2(max(count / 12, 1))), 32, 2048))
    if not count:
        return Beneath(np.zeros(window), 0.0, count)
    total = power(rest).mean()
    rest = notch(rest, frequencies=[frequency for frequency, line in find_tones(rest)[:3] if line > total / 20])
    spectrum = ndimage.median_filter(mean_spectrum(rest, window) * (len(rest) / count), _MEDIAN, mode="wrap")
    floor = level_of_top(spectrum, 0.68)
    excess = (spectrum - floor) * (spectrum > max(3 * floor, spectrum.max() / 30)) / window
    if excess.sum() < max(least_power, 0.03 * power(rest).sum() / count):
        excess[:] = 0
    shape = Beneath(excess, 0.0, count)
    steady = _steady_power(rest[known], shape.bandwidth)
    if not steady and 0 < shape.band.mean() < 0.25:  # with less noise, a weak signal's envelope shows
        passed = ndimage.maximum_filter1d(shape.band, 2 * int(shape.band.sum() / 3) + 3, mode="wrap")
        spectra = fft.fft(rest, fft.next_fast_len(len(rest)))
        rest = fft.ifft(spectra * passed[np.arange(len(spectra)) * window // len(spectra)])[: len(rest)]
        steady = _steady_power(rest[known], shape.bandwidth)
    return Beneath(excess, steady if steady > least_power else 0.0, count)


def burst_power(powers: np.ndarray, bandwidth: float, shortest: int = 64) -> float:
    """The mean power of bursts of `shortest` samples or more, if silences part them that noise would not leave."""
    if len(powers) < 16 * shortest:
        return 0.0
    levels = block_means(powers, 32)
    held = ndimage.minimum_filter1d(levels, shortest // 32 + 1)
    loud = level_of_energy(held)
    silence = np.diff(runs(levels < loud / 6)).max(initial=0) * 32
    return float(np.mean(held * (held > loud / 3))) if silence >= max(96, 12 / bandwidth) else 0.0


def level_while_on(samples: np.ndarray) -> float:
    return level_of_energy(block_means(power(samples), min(32, len(samples))))


def _beyond(products: np.ndarray, limit: float) -> bool:
    """Whether the mean is further from 0 than `limit`, and than chance would put it."""
    batches = block_means(products, min(_BATCH, max(1, len(products) // 16)))
    return bool(abs(batches.mean()) > max(limit, 3.5 * batches.std() / len(batches) ** 0.5))


def entangled(cut: np.ndarray, rest: np.ndarray, rest_power: float, tolerance: float = 0.25) -> bool:
    """Whether the two are parts of one signal. Each moment below is 0 for independent signals.

    `rest_power` is the power of the rest above the noise, which sets the scale of the moments.
    """
    cut = cut / np.float32(power(cut).mean() ** 0.5)
    rest = rest / np.float32(rest_power**0.5)
    relative, cut_powers, rest_powers = rest * cut.conj(), power(cut), power(rest)
    mirrored = rest * cut
    return (
        _beyond(relative**2, tolerance)  # sidebands: all amplitude (AM, OOK) or all phase (FM, FSK)
        or _beyond((cut_powers - 1) * (rest_powers - rest_powers.mean()), tolerance)  # they come and go together
        or _beyond(relative.real * rest_powers, tolerance * np.mean(rest_powers**2) ** 0.5)  # the rest undoes the cut
        or _beyond(mirrored, 0.5)  # the image that unequal I and Q make
        or _beyond(mirrored * cut**2, 0.5)  # the harmonic that clipping makes
    )
