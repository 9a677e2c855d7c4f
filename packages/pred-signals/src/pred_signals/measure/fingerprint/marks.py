"""Estimates with their uncertainties, and the steps that all families of waveform share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ...dsp import phasor, power

ANGLES = ("twist", "axis")  # marks in radians, which wrap around


class Mark(NamedTuple):
    value: float
    error: float  # one standard deviation


Marks = dict[str, Mark]  # what could not be measured is absent


@dataclass(frozen=True, eq=False)
class Keying:
    """One unbroken transmission, tuned and at unit power. Frequencies are in cycles a sample."""

    samples: np.ndarray
    sample_rate: float
    spike: float  # where the receiver's own centre lies, with its DC spike and the axis of its image
    age: float  # samples from the turn-on to the first one

    @cached_property
    def peakedness(self) -> float:
        """1 for a flat envelope, and 2 for noise."""
        return float((power(self.samples) ** 2).mean())

    @cached_property
    def square(self) -> np.ndarray:
        """The power of a tone in the squared samples, at each frequency."""
        return power(fft.fft(self.samples**2, fft.next_fast_len(2 * len(self.samples)))) / len(self.samples) ** 2

    @cached_property
    def spectrum(self) -> np.ndarray:
        return fft.fft(self.samples, fft.next_fast_len(len(self.samples)))

    @cached_property
    def frequency(self) -> np.ndarray:
        return fft.fftfreq(len(self.spectrum))

    @cached_property
    def density(self) -> np.ndarray:
        return ndimage.uniform_filter1d(power(self.spectrum).astype(float), len(self.spectrum) // 64 + 3, mode="wrap")

    @cached_property
    def floor(self) -> float:
        return float(np.partition(self.density, len(self.density) // 8)[len(self.density) // 8])

    @cached_property
    def band(self) -> tuple[float, float]:
        """Its centre, and the width of the flat band that has the same power and the same mean square density."""
        excess = np.maximum(self.density - 1.3 * self.floor, 0) + 1e-20
        outline = excess / (excess + excess.max() / 8)  # which echoes tilt far less
        centre = np.angle(outline @ phasor(self.frequency)) / (2 * np.pi)
        return float(centre), float(excess.sum() ** 2 / (excess**2).sum() / len(excess))

    def finely(self, gain: np.ndarray, times: int) -> np.ndarray:
        """Filtered, at `times` the rate."""
        length, half = len(self.spectrum), (len(self.spectrum) + 1) // 2
        passed, wide = self.spectrum * gain, np.zeros(times * length, np.complex64)
        wide[:half], wide[half - length :] = passed[:half], passed[half:]
        return fft.ifft(wide)[: times * len(self.samples)] * times


def smooth(values: np.ndarray, length: int) -> np.ndarray:
    return ndimage.uniform_filter1d(values, length, mode="constant")


def delayed(values: np.ndarray, delays: np.ndarray, step: int = 1) -> np.ndarray:
    """A column for each delay, at every `step`-th sample."""
    reach = int(np.abs(delays).max())
    padded = np.zeros(len(values) + 2 * reach, values.dtype)
    padded[reach:-reach] = values
    return np.stack([padded[reach - delay :][: len(values) : step] for delay in delays]).T


def regress(columns: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares: the coefficients, and their variances."""
    adjoint = columns.conj().T
    inverse = np.linalg.inv(adjoint @ columns + 1e-4 * len(target) * np.eye(len(adjoint)))
    coefficients = (inverse @ (adjoint @ target)).astype(columns.dtype)
    noise = power(target - columns @ coefficients).sum() / max(1, len(target) - len(adjoint))
    return coefficients, noise * inverse.diagonal().real + 1e-12


def magnitude(value: complex, error: float) -> Mark:
    """Without what the noise adds. `error` is that of each of the two parts."""
    return Mark(max(abs(value) ** 2 - error**2, 0) ** 0.5, error)


def modulator_marks(leakage: complex, leakage_error: float, image: complex, image_error: float) -> Marks:
    """What no carrier phase changes in `s + image·s* + leakage`."""
    marks = {"leakage": magnitude(leakage, leakage_error), "image": magnitude(image, image_error)}
    error = float(np.hypot(2 * leakage_error / (abs(leakage) + 1e-9), image_error / (abs(image) + 1e-9)))
    return marks | ({"twist": Mark(float(np.angle(leakage**2 * image.conjugate())), error)} if error < 1 else {})


def difference(name: str, value: np.ndarray | float, other: np.ndarray | float) -> np.ndarray:
    gap = np.subtract(value, other)
    return (gap + np.pi) % (2 * np.pi) - np.pi if name in ANGLES else gap


def pool(name: str, marks: Sequence[Mark]) -> Mark:
    """The weighted mean of those that agree with the best-supported one. Their scatter widens its error."""
    values, errors = np.array(marks).T
    gaps, weights = difference(name, values, values[:, None]), errors**-2
    agree = np.abs(gaps) <= 5 * np.hypot(errors, errors[:, None])
    best = int(np.argmax(agree @ weights**0.25))
    gap, weight = gaps[best][agree[best]], weights[agree[best]]
    mean = gap @ weight / weight.sum()
    scatter = max(1, (gap - mean) ** 2 @ weight / max(1, len(gap) - 1))
    return Mark(float(values[best] + mean), float((scatter / weight.sum()) ** 0.5))
