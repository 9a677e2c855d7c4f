"""Cut a box of time and frequency out of a signal."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from .signal import Signal

FADE = 32  # samples


class Band(NamedTuple):
    """Frequencies in Hz from the centre of the original recording."""

    low: float
    high: float

    @classmethod
    def around(cls, centre: float, width: float) -> "Band":
        return cls(centre - width / 2, centre + width / 2)

    @property
    def centre(self) -> float:
        return (self.low + self.high) / 2

    @property
    def width(self) -> float:
        return self.high - self.low


def excerpt(signal: Signal, middle: float, length: float) -> Signal:
    """`length` samples around sample `middle`, moved to fit inside the signal."""
    length = min(int(length), len(signal))
    start = min(max(0, int(middle - length / 2)), len(signal) - length)
    start_s = signal.start_s + start / signal.sample_rate
    samples = signal.read(start, start + length)
    return Signal(samples, signal.sample_rate, signal.center_frequency, start_s=start_s, offset_hz=signal.offset_hz)


def tune(signal: Signal, centre_hz: float, sample_rate: float, keep: Band | None = None) -> Signal:
    """Move `centre_hz` to 0 Hz and resample to about `sample_rate`, never upwards. What lies outside `keep` goes."""
    padded = fft.next_fast_len(len(signal))
    spacing = signal.sample_rate / padded
    length = min(padded, fft.next_fast_len(max(1, round(sample_rate / spacing))))
    centre = round((centre_hz - signal.offset_hz) / spacing)
    bins = centre + fft.ifftshift(np.arange(length) - length // 2)
    spectrum = fft.fft(signal.samples, padded, norm="forward")[bins % padded]
    if keep:
        frequency = signal.offset_hz + bins * spacing
        spectrum[(frequency < keep.low - spacing) | (frequency > keep.high + spacing)] = 0
    tuned = fft.ifft(spectrum, norm="forward")[: -(-len(signal) * length // padded)]
    return Signal(
        _without_clicks(tuned, float(np.abs(signal.samples[[0, -1]]).max())),
        length * spacing,
        signal.center_frequency,
        start_s=signal.start_s,
        offset_hz=signal.offset_hz + centre * spacing,
    )


def _without_clicks(tuned: np.ndarray, step: float) -> np.ndarray:
    """Where something far stronger was filtered off, its cut ends click in every band and would pass for bursts."""
    if len(tuned) >= 4 * FADE and step / 10 > np.abs(tuned[FADE:-FADE]).max():
        ramp = np.sin(np.pi / 2 * (np.arange(FADE) + 0.5) / FADE) ** 2
        tuned[:FADE] *= ramp
        tuned[-FADE:] *= ramp[::-1]
    return tuned
