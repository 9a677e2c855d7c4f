"""The stretches of a recording in which signatures are sought."""

from functools import cached_property

import numpy as np
from scipy import fft

from ...dsp import phasor, power, unit_power
from ...signal import Signal
from ...tuning import excerpt, tune

LENGTH = 16_384  # samples in a window, about
LEAST = 256  # a shorter window is padded
MAX_READ = 1 << 20  # samples of the recording behind one window
NARROWEST_HZ = 48e3  # holds all of the narrowest protocols, even if only a carrier or one tone was focused
_BRIEF = 160  # samples; so short a burst may be one line of a wider pulse train
TINY = 1e-12  # against a power of 1


class Window:
    """Samples at unit power. Its frequencies are in Hz from its own centre, and wrap around."""

    def __init__(self, samples: np.ndarray, rate: float) -> None:
        self.samples, self.rate = samples, rate

    @cached_property
    def spectrum(self) -> np.ndarray:
        return fft.fft(self.samples, fft.next_fast_len(max(len(self.samples), LEAST)), norm="ortho")

    @cached_property
    def density(self) -> np.ndarray:
        return power(self.spectrum)

    @property
    def spacing(self) -> float:
        """From one bin of the spectrum to the next."""
        return self.rate / len(self.spectrum)

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate

    def during(self, start_s: float, stop_s: float) -> "Window":
        first = int(np.clip(start_s * self.rate, 0, max(0, len(self.samples) - LEAST)))
        return Window(self.samples[first : max(int(stop_s * self.rate), first + LEAST)], self.rate)

    def cut(self, centre_hz: float, rate: float, width_hz: float | None = None, exact: bool = False) -> "Window":
        """A band at `rate`, or unless `exact` at a slightly higher one whose transform is quick."""
        length = max(16, round(rate / self.spacing))
        length = length if exact else fft.next_fast_len(length)
        kept = min(length, len(self.spectrum), max(2, round(width_hz / self.spacing)) if width_hz else length)
        band = self.bins(centre_hz, kept)
        spectrum = np.zeros(length, np.complex64)
        spectrum[: kept - kept // 2], spectrum[length - kept // 2 :] = band[kept // 2 :], band[: kept // 2]
        window = Window(fft.ifft(spectrum, norm="ortho"), length * self.spacing)
        window.spectrum = spectrum
        return window

    def bins(self, centre_hz: float, count: int) -> np.ndarray:
        """`count` bins of the spectrum around a frequency, lowest first."""
        first = (round(centre_hz / self.spacing) - count // 2) % len(self.spectrum)
        head = self.spectrum[first : first + count]
        return np.concatenate([head, self.spectrum[: count - len(head)]])

    def echoed(self, lag_s: float) -> np.ndarray:
        """Each sample times the conjugate of the one `lag_s` before, which may fall between samples."""
        lag = lag_s * self.rate
        whole, late = round(lag), self.samples
        if abs(lag - whole) > 0.1:
            late = fft.ifft(self.spectrum * phasor(fft.fftfreq(len(self.spectrum)) * (lag - whole)), norm="ortho")
        return late[whole : len(self.samples)] * self.samples[: max(0, len(self.samples) - whole)].conj()


def window_at(recording: Signal, burst: Signal, is_clear: bool, step: int = 0) -> Window:
    """The window around a focused burst, or the one `step` windows later.

    A burst that stands clear gets a band of its own. Around a faint one, which focus may have misplaced, the band is
    as wide as a window can hold for the whole recording.
    """
    room = 8 if len(burst) < _BRIEF else 1
    rate = max(room * burst.sample_rate, NARROWEST_HZ, 0 if is_clear else LENGTH / recording.duration_s)
    rate = rate if rate < 0.9 * recording.sample_rate else recording.sample_rate
    return _tuned(_excerpt(recording, burst, round(LENGTH * recording.sample_rate / rate), step), burst, rate)


def wide_centre_hz(recording: Signal, burst: Signal, window: Window) -> float:
    """Where in its window a burst of 20 MHz lies. It is off centre only in a window that has room and was not tuned."""
    is_untuned = window.rate == recording.sample_rate > 21e6 and burst.sample_rate > window.rate / 2
    return burst.offset_hz - recording.offset_hz if is_untuned else 0.0


def surroundings(recording: Signal, burst: Signal, duration_s: float) -> Window:
    """The burst's band, for a time around it."""
    cut = _excerpt(recording, burst, round(duration_s * recording.sample_rate), 0)
    return _tuned(cut, burst, burst.sample_rate / 2)


def _excerpt(recording: Signal, burst: Signal, length: int, step: int) -> Signal:
    length = min(max(length, LEAST), MAX_READ)
    middle = (burst.start_s + burst.duration_s / 2 - recording.start_s) * recording.sample_rate
    cut = excerpt(recording, middle + step * length, length)
    return Signal(_without_silence(unit_power(cut.samples)), cut.sample_rate, offset_hz=cut.offset_hz)


def _tuned(cut: Signal, burst: Signal, rate: float) -> Window:
    tuned = tune(cut, burst.offset_hz, rate) if rate < cut.sample_rate else cut
    return Window(unit_power(tuned.samples), tuned.sample_rate)


def _without_silence(samples: np.ndarray) -> np.ndarray:
    """Without digital silence at the ends, which would pass for the noise floor."""
    heard = power(samples) > TINY
    return samples[heard.argmax() : len(samples) - heard[::-1].argmax()]
