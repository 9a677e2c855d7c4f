"""Cyclic prefixes, LTE's reference signals, and 802.11b's Barker code."""

import numpy as np
from scipy import fft

from ...dsp import power
from .energy import lte_channel
from .statistics import Bands, fold, line_in, line_spectrum, middle, moving_sum, pooled, squash
from .window import TINY, Window

LTE_NAMES = ("lte_prefix", "lte_drifting_prefix", "lte_references", "lte_width")
WIFI_SYMBOL_NAMES = ("wifi_prefix", "wifi_short_prefix", "wifi_echo")
BARKER_NAMES = ("barker", "barker_contrast", "chip_clock")
_LTE_BODY_S = 1 / 15e3
_BARKER = np.array([1, -1, 1, 1, -1, 1, 1, 1, -1, -1, -1], np.float32)
_BARKER_GAINS = (fft.fft(_BARKER, 1024).conj() * 11**-0.5).astype(np.complex64)  # over 11 MHz, and then again


def prefix(echoes: np.ndarray, period: float, length: float) -> float:
    """How far the echo in one part of each symbol stands above the echo elsewhere, in standard errors."""
    if len(echoes) < 2 * period + 2 or length < 1:
        return 0.0
    sums, spreads = fold(echoes - echoes.mean(), period), fold(power(echoes), period)
    span = round(length)
    sums, spreads = (moving_sum(np.concatenate([each, each[:span]]), span) for each in (sums, spreads))
    return float(np.sqrt((power(sums) / (np.maximum(spreads, spreads.mean()) + TINY)).max()))


def drifting_prefix(echoes: np.ndarray, period: float, length: float) -> float:
    """The same for a carrier that wanders, so that each symbol's echo has a phase of its own."""
    span = max(1, round(length))
    if len(echoes) < 2 * period + span + 2:
        return 0.0
    likeness = power(moving_sum(echoes, span)) / (moving_sum(power(echoes), span) + 1e-6)
    places, symbols = fold(likeness, period), int(len(likeness) / period)
    return float((places.max() / max(middle(places), symbols) - 1) * symbols**0.5)


def _levelled(window: Window) -> Window:
    """With any narrow, strong neighbour turned down, since it echoes at every lag."""
    levels = pooled(window.density, 128) + TINY
    most = 3 * middle(levels)
    if levels.max() < 2 * most:
        return window
    gains = np.sqrt(np.minimum(1, most / levels))[np.arange(len(window.density)) * len(levels) // len(window.density)]
    return Window(fft.ifft(window.spectrum * gains, norm="ortho"), window.rate)


def lte(window: Window) -> tuple[float, ...]:
    """The prefix, and the comb of reference signals on every third or sixth subcarrier, which an idle cell keeps."""
    score, centre_hz, width_hz = lte_channel(Bands(window.density, window.rate))
    found = _lte(_levelled(window))
    if score < 2.5:
        return *found, 0.0
    if width_hz < 0.7 * window.rate:  # the channel alone has less noise, but may be only a part of the cell
        found = np.maximum(found, _lte(_levelled(window.cut(centre_hz, width_hz))))
    return *found, np.log2(width_hz / 0.5e6)


def _lte(band: Window) -> np.ndarray:
    symbols = band.echoed(_LTE_BODY_S), band.rate * 0.5e-3 / 7, band.rate * 4.7e-6
    halves = band.density[: len(band.density) // 2 * 2].reshape(2, -1)  # the comb skips the empty middle subcarrier
    comb = power(fft.rfft(halves - halves.mean(), len(band.density))).sum(axis=0)
    lag = band.rate * _LTE_BODY_S / 3 / len(comb)
    teeth = line_in(comb, lag) + line_in(comb, 2 * lag) if 2 * lag < 0.9 else 0.0
    return np.array([squash(prefix(*symbols) ** 2 - 4), squash(drifting_prefix(*symbols)), squash(2 * teeth - 5)])


def wifi_symbols(window: Window) -> tuple[float, ...]:
    """The prefix of 0.8 or 0.4 µs. Frames keep no common time, so stretches of 200 µs count apart."""
    echoes, us = window.echoed(3.2e-6), window.rate * 1e-6
    parts = np.array_split(echoes, max(1, round(len(echoes) / (200 * us))))
    scores = []
    for guard in (0.8, 0.4):
        apart = [prefix(part, (3.2 + guard) * us, guard * us) ** 2 for part in parts]
        scores.append(max(prefix(echoes, (3.2 + guard) * us, guard * us) ** 2, sum(apart) - 2 * len(parts)) - 3)
    return squash(scores[0]), squash(scores[1]), squash(abs(echoes.sum()) ** 2 / (power(echoes).sum() + TINY))


def barker(window: Window, centre_hz: float) -> tuple[float, ...]:
    """Despread, the power gathers in one eleventh of each microsecond. CCK leaves only the chips' clock."""
    band = window.cut(centre_hz, min(window.rate, 22e6), 14e6)
    frequency = fft.fftfreq(len(band.spectrum), 1 / band.rate)
    gains = _BARKER_GAINS.take((frequency * (1024 / 11e6)).astype(int), mode="wrap")
    spectra = np.stack([np.roll(band.spectrum, round(hz / band.spacing)) for hz in (-600e3, 0, 600e3)]) * gains
    levels = power(fft.ifft(spectra, norm="ortho", overwrite_x=True))
    us = band.rate * 1e-6
    if levels.shape[1] < 4 * us:
        return 0.0, 0.0, 0.0
    phases = fold(levels, us)
    peaks = phases.max(axis=1) / (phases.mean(axis=1) + TINY) - 1
    chips = line_in(line_spectrum(power(band.samples)), 11 / us, 1e-4)
    return squash(peaks.max() * (levels.shape[1] / us) ** 0.5 - 2), min(peaks.max(), 5), squash(chips - 2)
