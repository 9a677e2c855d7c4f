"""The five built-in views. None depends on the gain, and each reads a signal of any length in flat memory."""

import numpy as np

from ..measure.spectrum import spectrogram
from ..measure.symbols import remove_carrier
from ..signal import Signal
from .axes import Axis, framed, plot_side
from .raster import extremes, paint, palette, trace

BLUE, ORANGE = (30, 110, 190), (250, 140, 30)
DENSITY = palette((255, 255, 255), (70, 140, 210), (20, 70, 150), (5, 15, 60))
HEAT = palette((15, 5, 50), (70, 50, 140), (30, 140, 145), (110, 205, 90), (255, 235, 40))
RANGE_DB = 60


def constellation(signal: Signal, size: int) -> np.ndarray:
    """How often each I/Q value occurs. A focused signal has its carrier offset removed."""
    if signal.focused:
        signal = Signal(remove_carrier(signal.samples), signal.sample_rate)
    peak = max(float(np.abs(block.view(np.float32)).max()) for block in signal.blocks()) or 1.0
    image, plot = framed(size, Axis("I", -1.05, 1.05), Axis("Q", -1.05, 1.05))
    cells = len(plot) if size < 128 else len(plot) // max(2, size // 96)
    counts = np.zeros(cells * cells, int)
    for block in signal.blocks():
        place = ((block.view(np.float32) / np.float32(peak) + 1.05) * (cells / 2.1)).astype(np.int32)
        counts += np.bincount(place[1::2] * cells + place[::2], minlength=cells * cells)
    weight = np.sqrt(counts.astype(np.float32) / np.float32(counts.max()))
    paint(plot, ((0.7 * weight + np.float32(0.3)) * (counts > 0)).reshape(cells, cells)[::-1], DENSITY)
    return image


def fft(signal: Signal, size: int) -> np.ndarray:
    """The power spectrum, averaged over frames of at most 2,048 samples."""
    bins = max(2, min(len(signal), 2048) // 2 * 2)
    decibels = _decibels(spectrogram(signal, bins, 1)[0])
    image, plot = framed(size, _frequency(signal, bins), Axis("power", -RANGE_DB, 3, "dB"))
    trace(plot, extremes([decibels], bins, len(plot)), -RANGE_DB, 3, BLUE)
    return image


def stft(signal: Signal, size: int) -> np.ndarray:
    """Power over time and frequency, from the median level up to the peak, over 20 to 60 dB."""
    side = plot_side(size)
    bins = min(2 ** round(np.log2(len(signal)) / 2 + 1), 2 ** int(np.log2(side)))
    decibels = _decibels(spectrogram(signal, bins, side, hop=max(1, bins // (4 if len(signal) < 8192 else 2))))
    some = decibels.ravel()[:: decibels.size // 512 | 1]
    depth = min(max(6 - float(np.sort(some)[len(some) // 2]), 20), RANGE_DB)
    image, plot = framed(size, _time(signal), _frequency(signal, bins))
    paint(plot, np.maximum(1 + decibels / depth, 0).T[::-1], HEAT)
    return image


def iq(signal: Signal, size: int) -> np.ndarray:
    """I in blue and Q in orange."""
    image, plot = framed(size, _time(signal), Axis("I (blue), Q (orange)", -1.05, 1.05))
    reach = extremes((np.stack([block.real, block.imag]) for block in signal.blocks()), len(signal), len(plot))
    reach /= np.abs(reach).max() or 1
    trace(plot, reach[:, 0], -1.05, 1.05, BLUE)
    trace(plot, reach[:, 1], -1.05, 1.05, ORANGE)
    return image


def envelope(signal: Signal, size: int) -> np.ndarray:
    """The amplitude, from which pulses are measured."""
    image, plot = framed(size, _time(signal), Axis("amplitude", 0, 1.05))
    reach = extremes((np.abs(block) for block in signal.blocks()), len(signal), len(plot))
    trace(plot, reach / (reach.max() or 1), 0, 1.05, BLUE)
    return image


def _decibels(powers: np.ndarray) -> np.ndarray:
    """Below the peak."""
    return 10 * np.log10((powers / (powers.max() or 1)).astype(np.float32) + np.float32(1e-12))


def _time(signal: Signal) -> Axis:
    return Axis("time", signal.start_s, signal.start_s + signal.duration_s, "s")


def _frequency(signal: Signal, bins: int) -> Axis:
    low = signal.offset_hz - signal.sample_rate * (1 + 1 / bins) / 2
    return Axis("frequency", low, low + signal.sample_rate, "Hz")
