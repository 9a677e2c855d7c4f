"""The link's QPSK modem and its place in the sampled band."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from ..dsp import power, root_raised_cosine
from ..errors import PredError

ROLLOFF = 0.25


@lru_cache(16)
def _pulse_spectrum(n_samples: int, sps: int) -> np.ndarray:
    """The root-raised-cosine gain, with the bins that alias to one another at the symbol rate in one column."""
    return root_raised_cosine(fft.fftfreq(n_samples) * sps, ROLLOFF).astype(np.float32).reshape(sps, -1)


@dataclass(frozen=True)
class Link:
    """QPSK of unit power, `snr_db` above the whole band's noise. The receiver knows the timing and the carrier."""

    sample_rate: float = 1e6
    samples_per_symbol: int = 4
    offset_hz: float = 0.0
    snr_db: float = 15.0
    spare_channel: bool = False  # whether the channel that it would retune to is free; if not, it is jammed alike

    def __post_init__(self) -> None:
        if self.samples_per_symbol not in (2, 4, 8, 16):
            raise PredError(f"samples_per_symbol must be 2, 4, 8 or 16, not {self.samples_per_symbol}")
        if not (0 < self.sample_rate < np.inf and abs(self.offset_hz) <= (self.sample_rate - self.bandwidth_hz) / 2):
            raise PredError(
                f"a link at offset_hz={self.offset_hz:g} does not fit a sample_rate of {self.sample_rate:g}"
            )
        if not abs(self.snr_db) <= 100:
            raise PredError(f"snr_db must be between -100 and 100, not {self.snr_db}")

    @property
    def symbol_rate_hz(self) -> float:
        return self.sample_rate / self.samples_per_symbol

    @property
    def bandwidth_hz(self) -> float:
        return self.symbol_rate_hz * (1 + ROLLOFF)

    def modulate(self, chips: np.ndarray, carriers: np.ndarray) -> np.ndarray:
        """Two chips a symbol, each symbol on its own carrier (in cycles a sample, rounded to an FFT bin)."""
        symbols = np.where(chips, np.float32(-(0.5**0.5)), np.float32(0.5**0.5)).view(np.complex64)
        pulse = _pulse_spectrum(len(symbols) * self.samples_per_symbol, self.samples_per_symbol)
        spectrum = np.zeros(pulse.size, np.complex64)
        for carrier in np.unique(carriers):
            shaped = fft.fft(symbols * (carriers == carrier), norm="forward") * pulse
            spectrum += np.roll(shaped.ravel(), round(carrier * pulse.size))
        return fft.ifft(spectrum, norm="forward")

    def demodulate(self, samples: np.ndarray, carriers: np.ndarray) -> np.ndarray:
        """The matched filter's soft chips, positive for a 0."""
        pulse, spectrum = _pulse_spectrum(len(samples), self.samples_per_symbol), fft.fft(samples, norm="forward")
        symbols = np.empty(len(carriers), np.complex64)
        for carrier in np.unique(carriers):
            tuned = np.roll(spectrum, -round(carrier * pulse.size)).reshape(pulse.shape)
            np.copyto(symbols, fft.ifft((tuned * pulse).sum(0), norm="forward"), where=carriers == carrier)
        return symbols.view(np.float32)

    def quiet_channels(self, heard: np.ndarray, margin_db: float) -> np.ndarray:
        """The centres, in cycles a sample, of the band's channels that are within `margin_db` of the quietest."""
        if not margin_db >= 0:
            raise PredError(f"margin_db must be 0 or more, not {margin_db}")
        count = int(self.sample_rate / self.bandwidth_hz)
        centres = (np.arange(count) + 0.5) / count - 0.5
        passed = root_raised_cosine((fft.fftfreq(len(heard)) - centres[:, None]) * self.samples_per_symbol, ROLLOFF)
        levels_db = 10 * np.log10(passed**2 @ power(fft.fft(heard)) + 1e-30)
        return centres[levels_db <= levels_db.min() + margin_db]
