"""Frequency keying at a standard's rate: AIS, POCSAG, Bluetooth, BLE and 802.15.4."""

import numpy as np
from scipy import fft, ndimage

from ...dsp import power
from .energy import Box
from .statistics import Bands, held, levels_of, line, line_in, line_spectrum, match, middle, squash
from .window import TINY, Window

KEYING = ("squared_pair", "clock", "envelope_clock", "memory_1", "memory_2", "flatness", "swing", "sync")
POCSAG_NAMES = ("pocsag_tones", "pocsag_alternation", "pocsag_clock", "pocsag_preamble", "pocsag_word")

# Symbols as they are keyed, a 1 being the higher tone. Swapped I and Q turn them over, so only a match's size counts.
AIS_TRAINING = "1100" * 6 + "11111110"
BLE_ADVERTISING = f"{0x8E89BED6AA:040b}"[::-1]
ZIGBEE_PREAMBLE = "11100000011101111010111001101100" * 4
_POCSAG_WORDS = (f"{0x7CD215D8:032b}", f"{0x7A89C197:032b}")  # synchronisation and idle
_MOST_SYMBOLS = 1000
_RINGS = ((0, 0.2), (0.25, 0.48), (0.6, 1))  # from the carrier, in symbol rates
_LAGS = np.array([2, 4, 8])  # in quarters of a symbol


def keying(window: Window, box: Box, rate_hz: float, sync: str) -> tuple[float, ...]:
    """Evidence of keying with an index near ½ at this symbol rate, in the box.

    The square of such a signal has two tones a symbol rate apart. The smaller the index, the longer the phase
    remembers: the correlation over one and two symbols tells Bluetooth's 0.32 from BLE's 0.5, even in noise.
    """
    margin_s = max(24 / rate_hz, (96 / rate_hz - box.duration_s) / 2)
    start_s = max(0, box.start_s - margin_s)
    burst = window.during(start_s, min(box.stop_s + margin_s, start_s + _MOST_SYMBOLS / rate_hz))
    wide = burst.cut(box.centre_hz, 4 * rate_hz, 2 * rate_hz)
    lags = np.abs(wide.density @ np.exp(2j * np.pi * np.outer(fft.fftfreq(len(wide.density)), _LAGS)).astype("F"))
    memory = lags[1:] / (lags.max() + 2 * wide.density.sum() / len(wide.density) ** 0.5 + TINY)
    offsets = np.abs(fft.fftfreq(len(wide.density), wide.rate**-1)) / rate_hz
    inner, outer, floor = (wide.density[(low <= offsets) & (offsets < high)] for low, high in _RINGS)
    inner, outer = (each.sum() / max(1, len(each)) - floor.sum() / max(1, len(floor)) for each in (inner, outer))
    flatness = outer / (abs(inner) + abs(outer) + 2 * wide.density.mean() / len(offsets) ** 0.5 + TINY)
    band = burst.cut(box.centre_hz, 4 * rate_hz, 1.25 * rate_hz)
    samples, clock = band.samples, rate_hz / band.rate
    squared = line_spectrum(samples * samples)
    apart = round(clock * len(squared))
    near = ndimage.maximum_filter1d(squared, 3, mode="wrap")
    pair = np.minimum(near[-apart:], near[:apart]).max() / (middle(squared[: apart // 2 + 1]) + TINY)
    turns = samples[2:] * samples[:-2].conj()
    turns *= np.exp(-1j * np.angle(turns.sum())).astype(np.complex64)
    weights = np.abs(turns) ** 2
    swing = float(np.abs(np.angle(turns)) @ weights / (weights.sum() + TINY))
    clocks = line(turns.imag**2, clock) + line(turns.real, clock), line(power(samples), clock)
    likeness = np.abs(match(turns.imag, held(levels_of(sync), 1 / clock))).max()
    return (
        squash(pair - 4),
        squash(clocks[0] - 3),
        squash(clocks[1]),
        *(4 * memory),
        8 * flatness,
        4 * swing,
        _fisher(likeness),
    )


def _fisher(coefficient: float) -> float:
    return float(2 * np.arctanh(min(coefficient, 0.98)))


def pocsag(window: Window) -> tuple[float, ...]:
    """Two tones 9 kHz apart that take turns at 512, 1200 or 2400 Bd."""
    bands = Bands(window.density, window.rate)
    between = bands.mean(-2e3, 2e3)
    pairs = [np.minimum(bands.mean(-hz - 700, 700 - hz), bands.mean(hz - 700, hz + 700)) for hz in (4e3, 4.4e3, 4.8e3)]
    tones = np.max(pairs, axis=0)
    place = (tones - between / 2).argmax()
    centre_hz = bands.frequency(place)
    lower, upper = (power(window.cut(centre_hz + hz, 9600, 3600).samples) for hz in (-4.4e3, 4.4e3))
    rate = len(upper) * window.spacing
    lower, upper = lower[:4096], upper[:4096]
    alternation = -np.mean((lower - lower.mean()) * (upper - upper.mean())) / (lower.std() * upper.std() + TINY)
    levels = upper - lower
    spectrum, steps = line_spectrum(levels), line_spectrum((levels[2:] - levels[:-2]) ** 2)
    clock, preamble, word = [], [], []
    for baud in (512, 1200, 2400):
        clock.append(line_in(steps, baud / rate))
        preamble.append(line_in(spectrum, baud / 2 / rate))
        step = max(1, int(rate / baud / 3))
        slow = ndimage.uniform_filter1d(levels, step)[::step]
        word += [np.abs(match(slow, held(levels_of(bits), rate / step / baud))).max() for bits in _POCSAG_WORDS]
    evidence = bands.contrast(tones, between, 1400)[place], alternation * len(upper) ** 0.5, max(clock), max(preamble)
    return *map(squash, evidence), _fisher(max(word))
