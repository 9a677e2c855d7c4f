"""Two questions about what a filter would take out (`cut`) and leave (`rest`).

A wanted signal can look just like an interferer: OOK is pulses on a carrier, and LoRa is a sweep. What differs is the
rest. Under an interferer lies a second signal that is independent of it. Under a wanted signal lie noise, and that
signal's own sidebands and splatter.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, ndimage

from ..dsp import power, runs
from .findings import Band, Finding
from .frames import mean_spectrum
from .levels import block_means, level_of_energy, level_of_top
from .notch import find_tones, notch, track_tone

_DEEPEST = 10**-3.6  # what lies further below a signal than this may be its transmitter's or the receiver's dirt
_SCAR = 10**-3.2  # the same for what an earlier filter has left of it
_MEDIAN = 7  # bins of a median filter that hides the lines of a spectrum
_BATCH = 256  # samples that count as one observation in a test of significance


@dataclass(frozen=True)
class Context:
    """What is known of a stretch before its layers are examined."""

    known: Sequence[Finding]  # interferers that were proved elsewhere in the recording
    keep: Sequence[Band]  # bands that hold wanted carriers
    removed: list[Finding]  # from this stretch so far
    step: float  # of the converter. Its last bit has a steady envelope, and must not pass for a signal

    def knows(self, finding: Finding) -> bool:
        return any(finding.resembles(other) for other in self.known)

    def least_power(self, strength: float) -> float:
        """Of a signal that can be told beneath one of this power."""
        scars = [max(finding.power * finding.duty * _DEEPEST, strength * _SCAR) for finding in self.removed]
        return max(strength * _DEEPEST, 1.5 * self.step**2, *scars)


@dataclass(frozen=True)
class Beneath:
    """What a recording holds besides white noise and bare carriers."""

    spectrum: np.ndarray  # power above the floor, in FFT order; all zero if nothing stands out
    steady_power: float  # of a signal whose envelope is steadier than noise's, as that of PSK, QAM, FSK and FM is
    n_samples: int
    samples: np.ndarray  # without the bare carriers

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
        """It fills a band evenly, as OFDM does. So does noise behind a filter, so this alone proves nothing."""
        resolved = (self.bandwidth - _MEDIAN / len(self.spectrum)) * self.n_samples > 400
        return bool(self.band.any() and resolved and self.bandwidth > 0.7 * self.band.mean())

    def noise_like_power(self, whole: np.ndarray) -> float:
        """The power of a flat signal, if the `whole` recording shows it to be more than filtered noise; else 0."""
        return self.power if self.flat and (self._is_narrower_than(whole) or self._has_prefix(whole)) else 0.0

    def _is_narrower_than(self, whole: np.ndarray) -> bool:
        """Whether much lies well outside its band, where a filter would not have let it pass."""
        spectrum = mean_spectrum(whole, len(self.band))
        near = ndimage.maximum_filter1d(self.band, 2 * int(self.band.sum() / 8) + 3, mode="wrap")
        return bool(spectrum[~near].sum() > 0.15 * spectrum.sum())

    def _has_prefix(self, whole: np.ndarray) -> bool:
        """Whether it repeats a little at one lag, as the cyclic prefix makes OFDM do, and the interferer does not."""
        shortest, longest = int(6 / self.bandwidth) + 2, min(self.n_samples // 4, 1 << 14)
        if shortest >= longest or self.power < 0.6 * power(self.samples).sum() / self.n_samples:
            return False
        own = _likeness(self.samples)[:longest]
        lag = shortest + int(own[shortest:].argmax())
        around = slice(max(shortest, lag - 8 * shortest), lag + 8 * shortest)
        if not max(0.03, 6 * np.median(own[around]), 5 * np.median(own)) < own[lag] < 0.4:
            return False
        overall = _likeness(whole)
        return bool(overall[lag] < 0.1 + 2 * np.median(overall[around]))


def _likeness(samples: np.ndarray) -> np.ndarray:
    """The size of the circular autocorrelation, which is 1 at lag 0."""
    sizes = np.abs(fft.ifft(power(fft.fft(samples, fft.next_fast_len(len(samples))))))
    return sizes / sizes[0]


def _steady_power(samples: np.ndarray, bandwidth: float) -> float:
    """The samples' power if their envelope varies less than that of noise, else 0. Spikes are left out."""
    powers = power(samples)
    powers = powers[powers < 5 * level_of_top(powers, 0.5)]
    if not len(powers):
        return 0.0
    kurtosis = np.mean((powers / powers.mean()) ** 2)  # 1.76 for noise
    highest = 1.6 if bandwidth < 1 else 1.45  # with no band to show for itself, it must be clearer
    return float(powers.mean()) if kurtosis < min(highest, 1.76 - 6 / (len(powers) * bandwidth) ** 0.5) else 0.0


def look_beneath(rest: np.ndarray, least_power: float = 0.0) -> Beneath:
    """Search the samples that are not zero for a signal of at least `least_power`."""
    known = rest != 0
    count = int(np.count_nonzero(known))
    window = int(np.clip(2 ** int(np.log2(max(count / 12, 1))), 32, 2048))
    if not count:
        return Beneath(np.zeros(window), 0.0, count, rest)
    total = power(rest).mean()
    rest = notch(rest, frequencies=[frequency for frequency, line in find_tones(rest)[:3] if line > total / 20])
    spectrum = ndimage.median_filter(mean_spectrum(rest, window) * (len(rest) / count), _MEDIAN, mode="wrap")
    floor = level_of_top(spectrum, 0.68)
    excess = (spectrum - floor) * (spectrum > max(3 * floor, spectrum.max() / 30)) / window
    if excess.sum() < max(least_power, 0.03 * power(rest).sum() / count):
        excess[:] = 0
    shape = Beneath(excess, 0.0, count, rest)
    if spectrum.mean() < 0.5 * power(rest).sum() / count:  # mostly spurs still, whose envelope is steady too
        return shape
    steady = _steady_power(rest[known], shape.bandwidth)
    if not steady and 0 < shape.band.mean() < 0.25:  # with less noise, a weak signal's envelope shows
        passed = ndimage.maximum_filter1d(shape.band, 2 * int(shape.band.sum() / 3) + 3, mode="wrap")
        spectra = fft.fft(rest, fft.next_fast_len(len(rest)))
        narrowed = fft.ifft(spectra * passed[np.arange(len(spectra)) * window // len(spectra)])[: len(rest)]
        steady = _steady_power(narrowed[known], shape.bandwidth)
    return replace(shape, steady_power=steady if steady > least_power else 0.0)


def holds_carrier(rest: np.ndarray) -> bool:
    """Whether the rest is a carrier with its sidebands, as AM and OOK are."""
    lines, total = find_tones(rest), power(rest).mean()
    if not lines or lines[0][1] < 0.04 * total:
        return False
    carrier = track_tone(rest, lines[0][0], width=1e-4)
    on = carrier != 0
    sidebands = (rest - carrier)[on]
    if not on.any() or power(sidebands).mean() < 0.01 * total:
        return False
    relative = sidebands * carrier[on].conj()
    # In amplitude alone: a spur's own noise is in its phase.
    return _beyond(squares := (relative**2).real, 0.15 * power(relative).mean()) and squares.mean() > 0


def burst_power(powers: np.ndarray, bandwidth: float, shortest: int = 64) -> float:
    """The mean power of bursts of `shortest` samples or more, if silences part them that noise would not leave."""
    if len(powers) < 16 * shortest:
        return 0.0
    levels = block_means(powers, 32)
    held = ndimage.minimum_filter1d(levels, shortest // 32 + 1)
    loud = level_of_energy(held)
    silence = np.diff(runs(levels < loud / 6)).max(initial=0) * 32
    return float(np.mean(held * (held > loud / 3))) if silence >= max(96, 12 / bandwidth) else 0.0


def swells(samples: np.ndarray) -> bool:
    """Whether the level passes through all values, as that of speech does. Packets are either on or off."""
    levels = block_means(power(samples), 32)
    levels /= level_of_energy(levels)
    between, loud = np.count_nonzero((levels > 1 / 8) & (levels < 1 / 2)), np.count_nonzero(levels > 1 / 2)
    return bool(between > 0.8 * loud and np.quantile(levels[levels > 1 / 3], 0.98) > 2.7)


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
