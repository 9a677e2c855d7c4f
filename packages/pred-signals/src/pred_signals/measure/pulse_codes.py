"""The common phase codes of radar pulses, fitted to one pulse in noise of unit power. Times are in samples."""

from functools import cache

import numpy as np

from ..dsp import phasor
from ..waveforms.radar import BARKER
from .pulse_shape import Shape

_SHORT = 16  # the chips up to which a code is too unlike a chirp for the chirp's rate to give its width


def _library() -> dict[int, np.ndarray]:
    """Barker, P4 and Frank codes, as rows by their number of chips. The last two sweep up or down."""
    cycles: dict[int, list[np.ndarray]] = {chips: [(code < 0) / 2] for chips, code in BARKER.items()}
    p4 = [np.arange(chips) * (np.arange(chips) / chips - 1) / 2 for chips in (8, 16, 32, 64)]
    frank = [np.outer(range(order), range(order)).ravel() / order for order in (3, 4, 5, 6, 8)]
    for code in (*p4, *frank):
        cycles.setdefault(len(code), []).extend([code, -code])
    return {chips: phasor(np.array(codes)) for chips, codes in cycles.items()}


CODES = _library()


def fit_code(samples: np.ndarray, chirp: Shape, widest: int) -> Shape:
    """The best code around the best `chirp`, which matches all or a part of any of them; that chirp, if none fits."""
    middle = (chirp.start + chirp.stop) / 2
    frequency = chirp.frequency + chirp.rate * middle
    sums, found = _sums(samples, frequency), []
    for chips, codes in CODES.items():
        least, most, rows = 0.8 * chirp.width, 4.5 * chirp.width, range(len(codes))
        if chips > _SHORT:
            width = (chips / max(abs(chirp.rate), 1e-12)) ** 0.5
            least, most, rows = max(least, 0.93 * width), min(most, 1.08 * width), rows[chirp.rate < 0 :: 2]
        least, most = max(least, min(2 * chips, chips + 6)), min(most, widest, len(samples))
        if least < most and abs(chirp.rate) * chirp.width**2 < 2 * chips:
            widths = least * np.exp(np.arange(0, np.log(most / least), 0.9 / chips))[:, None]
            starts = middle - widths * (np.arange(chips // 4, 2 * chips - chips // 4 + 1) / (2 * chips))
            found.append(_best(sums, frequency, starts, widths, chips, rows, chips / 2, 0.5))
    level = (chirp.energy**0.5 - 2) ** 2 / chirp.width  # a code that is much fainter spans several pulses
    found = [each for each in found if each[0].energy > max(0.62 * level * each[0].width, 0.7 * chirp.energy)]
    best = sorted(found, key=lambda each: -each[0].energy)[:2]
    return max((_refined(samples, *each) for each in best), key=lambda shape: shape.energy, default=chirp)


def _refined(samples: np.ndarray, shape: Shape, chips: int, row: int) -> Shape:
    step = max(1, round(shape.width / chips / 6))
    widths = np.maximum(shape.width + step * np.arange(-6, 7)[:, None], chips)
    starts = shape.start + (shape.width - widths) // 2 + step * np.arange(-6, 7)
    sums = _sums(samples, shape.frequency)
    return _best(sums, shape.frequency, starts, widths, chips, range(row, row + 1), 1.5, 0.125)[0]


def _sums(samples: np.ndarray, frequency: float) -> np.ndarray:
    sums = np.zeros(len(samples) + 1, np.complex64)
    np.cumsum(samples * phasor(np.arange(len(samples)) * -frequency), out=sums[1:])
    return sums


@cache
def _filters(chips: int, rows: range, reach: float, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Offsets in cycles a pulse, and for each code and offset the weights of a running sum at the chips' borders."""
    offsets = np.arange(-reach, reach + step / 2, step)
    filters = CODES[chips][rows].conj()[:, None] * phasor(-offsets[:, None] * np.arange(chips) / chips)
    return offsets, -np.diff(np.pad(filters.reshape(-1, chips), ((0, 0), (1, 1)))).T.copy()


def _best(
    sums: np.ndarray,
    frequency: float,
    starts: np.ndarray,
    widths: np.ndarray,
    chips: int,
    rows: range,
    reach: float,
    step: float,
) -> tuple[Shape, int, int]:
    """The best of these codes, starts and widths within `reach` cycles a pulse of the frequency; its chips and row."""
    offsets, filters = _filters(chips, rows, reach, step)
    starts, widths = np.rint(starts).astype(int), np.rint(widths)
    borders = starts[..., None] + np.ceil(widths * (np.arange(chips + 1) / chips) - 0.5).astype(int)[:, None]
    sizes = np.abs(sums.take(borders.reshape(-1, chips + 1), mode="clip") @ filters).reshape(len(widths), -1)
    energies = sizes.max(1) ** 2 / widths[:, 0]
    wide = int(energies.argmax())
    late, row, offset = np.unravel_index(sizes[wide].argmax(), (starts.shape[1], len(rows), len(offsets)))
    start, width = int(starts[wide, late]), int(widths[wide, 0])
    frequency += float(offsets[offset]) / width
    doubt = width / float(energies[wide] + 1)
    shape = Shape(start, start + width, frequency, 0.0, float(energies[wide]), CODES[chips][rows[row]], 0, (doubt,) * 2)
    return shape, chips, rows[row]
