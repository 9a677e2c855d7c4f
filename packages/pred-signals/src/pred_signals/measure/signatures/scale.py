"""The physical scale of a focused burst: its bandwidth, its pulses, and its frequency keying."""

import numpy as np
from scipy import fft, ndimage

from ...dsp import power, runs, unit_power
from ...signal import Signal
from ..spectrum import occupied
from ..symbols import strongest_line
from .statistics import log_scale, middle, pooled, squash
from .window import TINY, Window

SCALE_NAMES = (
    *("is_clear", "snr", "bandwidth", "duty", "ripple", "pulse_count", "pulse_width", "pulse_gap"),
    *("deviation", "two_tones", "symbol_rate", "symbol_clock", "modulation_index"),
)
SWITCHING_NAMES = ("switching_count", "switching_sharpness", "switching_on", "switching_off")


def stands_clear(burst: Signal) -> bool:
    """Whether focus found a signal well above its surroundings, and not a bare tone, which may be a spur."""
    density = Window(unit_power(burst.samples), burst.sample_rate).density
    levels, peak = pooled(density, 32), int(density.argmax())
    floor = middle(levels, 0.5)
    tone = density.take(range(peak - 3, peak + 4), mode="wrap").sum()
    return bool(levels.max() > 6 * floor and tone < 0.8 * (density.sum() - floor * len(density)))


def scale_signatures(burst: Signal, is_clear: bool) -> tuple[float, ...]:
    """Zeros, unless the burst's spectrum has a hump."""
    window = Window(unit_power(burst.samples), burst.sample_rate)
    levels = fft.fftshift(pooled(window.density, 64))
    floor = middle(levels, 0.3) + TINY
    if levels.max() < 3 * floor or len(window.samples) < 32:
        return (0.0,) * len(SCALE_NAMES)
    low, high = occupied(np.maximum(levels - 1.5 * floor, 0), 0.9)
    centre_hz, width_hz = ((low + high) / 128 - 0.5) * window.rate, (high - low) / 64 * window.rate
    samples = window.cut(centre_hz, window.rate, max(2 * width_hz, window.rate / 3)).samples[: len(window.samples)]
    envelope = ndimage.uniform_filter1d(np.abs(samples), 3)
    on = envelope > 0.5 * middle(envelope, 0.97)
    if on.sum() < 8:
        return (0.0,) * len(SCALE_NAMES)
    spectrum = is_clear, log_scale(levels.max() / floor, 10), log_scale(width_hz, 1e5)
    return *spectrum, *_pulses(envelope, on, window.rate), *_frequency_keying(samples, on, window.rate)


def switching(around: Window) -> tuple[float, ...]:
    """How a slow signal goes on and off, over more time than a burst of a wide one shows."""
    step = max(2, round(25e-6 * around.rate))
    level = np.sqrt(ndimage.uniform_filter1d(pooled(power(around.samples), len(around.samples) // step), 2).clip(0))
    high = middle(level, 0.97) + TINY
    on = level > high / 2
    starts, stops = runs(on).T
    if len(starts) < 2:
        return (0.0,) * len(SWITCHING_NAMES)
    step_s, gaps = around.duration_s / len(level), starts[1:] - stops[:-1]
    widths = np.sort(stops - starts)
    width = widths[np.searchsorted(widths.cumsum(), widths.sum() / 3)]  # of a pulse, and not of a flicker
    halfway = np.mean((level > 0.3 * high) & (level < 0.7 * high)) / on.mean()
    pulses = np.count_nonzero(widths * 20 > width)
    lengths = log_scale(width * step_s, 1e-4), log_scale(middle(gaps) * step_s, 1e-4)
    return np.log10(1 + pulses), -log_scale(halfway + 0.01, 1), *lengths


def _pulses(envelope: np.ndarray, on: np.ndarray, rate: float) -> tuple[float, ...]:
    """Of the pulses that begin and end inside the burst."""
    starts, stops = runs(on).T
    widths, gaps = (stops - starts)[(starts > 0) & (stops < len(on))], starts[1:] - stops[:-1]
    lengths = [log_scale(middle(each) / rate, 1e-5) if len(each) else 0.0 for each in (widths, gaps)]
    ripple = log_scale(envelope[on].std() / envelope[on].mean(), 0.1)
    return float(on.mean()), ripple, np.log10(1 + len(widths)), *lengths


def _frequency_keying(samples: np.ndarray, on: np.ndarray, rate: float) -> tuple[float, ...]:
    turns = ndimage.uniform_filter1d(samples[1:] * samples[:-1].conj(), 2)
    frequency, on = np.angle(turns) / (2 * np.pi), on[1:]
    swing = frequency - (middle(frequency[on], 0.1) + middle(frequency[on], 0.9)) / 2
    sizes = np.abs(swing[on])
    deviation, usual = middle(sizes, 0.75) + 1e-6, middle(sizes)
    two_tones = log_scale((usual + 1e-6) / (middle(np.abs(sizes - usual)) + 1e-6), 2)
    flips = (np.diff(swing > 0) & on[1:] & on[:-1]).astype(np.float32)
    places = np.flatnonzero(flips)
    if len(places) < 6:
        return log_scale(deviation * rate, 1e4), two_tones, 0.0, 0.0, 0.0
    guess = 1 / max(2, middle(np.diff(places), 0.3))
    clock = strongest_line(flips - flips.mean(), 0.7 * guess, min(0.5, 1.4 * guess))
    clocked = power(np.array(np.exp(2j * np.pi * clock.frequency * places).sum())) / len(places)
    index = log_scale(2 * deviation / clock.frequency, 1)
    return log_scale(deviation * rate, 1e4), two_tones, log_scale(clock.frequency * rate, 1e4), squash(clocked), index
