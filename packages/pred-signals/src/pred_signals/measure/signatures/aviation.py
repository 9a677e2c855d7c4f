"""Pulses at a standard's spacings: DME's pairs, and a transponder's replies."""

import numpy as np
from scipy import fft

from ...dsp import power
from .energy import Box
from .statistics import (
    held,
    levels_of,
    line_in,
    line_spectrum,
    match,
    middle,
    moving_sum,
    pooled,
    short_spectra,
    squash,
)
from .window import TINY, Window

DME_NAMES = ("pulse_peak", "pulse_isolation", "dme_pair", "dme_pair_isolation")
_ECHOES_US = (0.5, 1, 1.45, 2.175, 2.9, 4.35, 12, 20.3)
TRANSPONDER_NAMES = (
    *("mode_ac_comb", "mode_ac_frame", "mode_ac_clock", "mode_s_carrier", "mode_s_preamble", "mode_s_bits"),
    *("mode_s_clock", "envelope_kurtosis", *(f"envelope_echo_{lag:g}_us" for lag in _ECHOES_US)),
)
_SLOT_S = 1.45e-6
# How likely each slot of a Mode A/C reply is to hold a pulse, from the first framing pulse on, and the silence after.
_FRAME = np.array([1, *[0.5] * 6, 0, *[0.5] * 6, 1, *[0] * 6])


def _unit_cells(window: Window, length_s: float, overlap: int, tapered: bool = True) -> tuple[np.ndarray, float]:
    """Short spectra over their mean in noise, and the time from one to the next."""
    length = max(4, round(length_s * window.rate))
    hop = max(1, round(length / overlap))
    cells = short_spectra(
        window.samples, length, hop, fft.next_fast_len(length if tapered else 3 * length // 2), tapered
    )
    levels = cells.mean(axis=0)
    cells *= 1 / max(middle(pooled(levels, 16), 0.7), 0.1 * float(levels.max()), TINY)
    return cells, hop / window.rate


def dme(window: Window) -> tuple[float, ...]:
    """Two pulses of 3.5 µs, 12, 30 or 36 µs apart, with nothing between or beside them."""
    cells, hop_s = _unit_cells(window, 8e-6, 3)
    row, column = divmod(int(cells.argmax()), cells.shape[1])
    near = max(1, round(6e-6 / hop_s))
    peak, pair = (cells[row, column], _isolation(cells[:, column], [row], near)), (0.0, 0.0)
    for lag in (max(1, round(spacing_s / hop_s)) for spacing_s in (12e-6, 30e-6, 36e-6)):
        if lag < len(cells):
            products = cells[lag:] * cells[:-lag]
            row, column = divmod(int(products.argmax()), cells.shape[1])
            found = float(products[row, column]) ** 0.5, _isolation(cells[:, column], [row, row + lag], near)
            pair = max(pair, found, key=lambda each: each[0] * each[1])
    return squash(peak[0] - 10), squash(peak[1]), squash(2 * pair[0] - 12), squash(pair[1])


def _isolation(levels: np.ndarray, rows: list[int], near: int) -> float:
    """The weakest of some pulses over the mean of the places `near` rows from each."""
    beside = levels.take([row + step for row in rows for step in (-near, near)], mode="clip")
    return float(levels[rows].min() / (2 + beside.mean()))


def transponder(window: Window, box: Box) -> tuple[float, ...]:
    """A faint reply shows by its carrier, which lasts 21 µs in Mode A/C and 64 or 120 µs in Mode S.

    Around the likelier place, the envelope is held against the two frames.
    """
    short, short_s = _unit_cells(window, 21e-6, 2, tapered=False)
    tooth = round(short.shape[1] / window.rate / _SLOT_S)
    comb = short + 0.7 * (np.roll(short, tooth, axis=1) + np.roll(short, -tooth, axis=1))
    long, long_s = _unit_cells(window, 120e-6, 2)
    cells, hop_s = (comb, short_s) if comb.max() - 5 > long.max() else (long, long_s)
    row, column = divmod(int(cells.argmax()), cells.shape[1])
    time_s, centre_hz = (row + 1) * hop_s, column / cells.shape[1] * window.rate
    reach_s = 150e-6 if box.is_seen else 80e-6
    band = window.during(time_s - reach_s, time_s + reach_s).cut(centre_hz, 8e6, 3e6)
    envelope = np.abs(band.samples[: int(2 * reach_s * band.rate)])
    chip, slot = 0.5e-6 * band.rate, _SLOT_S * band.rate
    preamble = match(envelope, held(levels_of("00001010000101000000"), chip)).max()
    time = np.arange(round(-3 * slot), round(17 * slot)) / slot
    pulses = (np.abs(time - np.rint(time)) < 0.17) * _FRAME.take(np.rint(time).astype(int), mode="wrap")
    frame = match(envelope, pulses).max()
    levels = power(band.samples)
    swings = (levels - levels.mean()) / (levels.std() + TINY)
    lags = [round(lag * 1e-6 * band.rate) for lag in _ECHOES_US]
    echoes = [swings[lag:] @ swings[: max(0, len(swings) - lag)] / len(swings) for lag in lags]
    clocks = line_spectrum(levels)
    return (
        squash(comb.max() - 14),
        6 * frame,
        squash(line_in(clocks, 1 / slot, 0.01)),
        squash(long.max() - 10),
        6 * preamble,
        _manchester(envelope, chip),
        squash(line_in(clocks, 1 / chip)),
        np.log((swings**4).mean() + 1),
        *np.arcsinh(8 * np.array(echoes)),
    )


def _manchester(envelope: np.ndarray, chip: float) -> float:
    """The most that 48 bits in a row each have one loud half: 1 for a clean Mode S reply."""
    step, count = round(2 * chip), 48
    halves = moving_sum(envelope, max(1, round(chip / 2)))
    starts = np.rint(np.arange(0, len(halves) - 1.01 * chip - 1, 2 * chip / step)).astype(int)
    starts = starts[: len(starts) // step * step].reshape(-1, step)
    if len(starts) <= count:
        return 0.0
    first, second = halves[starts], halves[starts + round(chip)]
    totals = np.stack([np.abs(first - second), np.maximum(first, second) ** 2]).cumsum(axis=1)
    contrast, energy = totals[:, count:] - totals[:, :-count]
    return float(4 * (contrast / np.sqrt(count * np.maximum(energy, energy.mean()) + TINY)).max())
