"""PSK and QAM: decide the symbols blindly, and read the faults from what is left over."""

import numpy as np
from scipy import fft

from ...dsp import phasor, power, root_raised_cosine, unit_power
from ..symbols import carrier, raised
from .decisions import SLICERS, doubted
from .marks import Keying, Mark, Marks, delayed, magnitude, modulator_marks, regress, smooth
from .turn_on import follow_phase

_TAPS = np.arange(-6, 9)  # of the equaliser, in half symbols
_NEIGHBOURS = np.arange(-4, 5)


def linear_marks(keying: Keying) -> Marks | None:
    centre, _ = keying.band
    clock = _clock(keying)
    if clock is None:
        return None
    fine = keying.finely(root_raised_cosine((keying.frequency - centre) / (1.5 * clock), 0.25), 4)
    level = power(fine[::2])
    phase = np.angle((level - level.mean()) @ phasor(np.arange(len(level)) * (-clock / 2))) / (2 * np.pi)
    times = np.arange((-phase % 1) / clock, len(keying.samples) - 1, 0.5 / clock)
    index = (4 * times).astype(int)
    halves = fine[index] + (fine[index + 1] - fine[index]) * (4 * times - index).astype(np.float32)
    halves, times = unit_power(halves * phasor(-centre * times))[: len(times) // 2 * 2], times[: len(times) // 2 * 2]
    symbols = _equalise(delayed(halves, _TAPS, 2))
    lines = ((order, carrier(symbols, order)) for order in SLICERS)
    order, line = next(((order, line) for order, line in lines if line.strength > 13), (0, None))
    if line is None or abs(line.frequency) > 0.125:
        return None
    steps = symbols[1:] * symbols[:-1].conj()
    if abs(steps.mean()) > 0.4 or (order > 2 and abs((steps**2).mean()) > 0.35):  # FSK takes only two steps
        return None
    frequency = centre + line.frequency * clock
    turned = phasor(-line.frequency * clock * times)
    halves, symbols, times = halves * turned, symbols * turned[::2], times[::2]
    marks = _decided_marks(keying, halves, symbols, times, order, frequency)
    if marks is None and line.strength > 20:
        return {"carrier": Mark(frequency * keying.sample_rate, keying.sample_rate / len(keying.samples) / 2)}
    return marks


def _clock(keying: Keying) -> float | None:
    """The symbol rate: the tone in the envelope, once the band's edges, which make it, are lifted."""
    _, width = keying.band
    floor = max(keying.floor, keying.density.max() / 200)
    excess = np.maximum(keying.density - 1.3 * keying.floor, 0)
    level = power(keying.finely(np.sqrt(excess) / (excess + 3 * floor), 2))
    length = fft.next_fast_len(2 * len(level), real=True)
    spectrum = power(fft.rfft(level - level.mean(), length)).astype(float)
    low, high = int(0.22 * width * length), min(int(width * length), length // 3)
    if low < 48 or high <= low:
        return None
    standing = spectrum / (smooth(spectrum, 97) + 1e-30)
    peak = low + int(np.argmax(standing[low:high]))
    if standing[peak] < 6:
        return None
    half = peak // 2 + int(np.argmax(standing[peak // 2 :][:2]))
    if half >= low and standing[half] > 7:  # a rectangular pulse's second harmonic may be the clearer
        peak = half
    left, top, right = spectrum[peak - 1 : peak + 2] ** 0.25
    between = np.clip((right - left) / max(2 * (2 * top - left - right), 1e-30), -0.5, 0.5)
    return float(2 * (peak + between) / length)


def _equalise(columns: np.ndarray) -> np.ndarray:
    """Shalvi and Weinstein's iteration towards the least Gaussian output, which needs no carrier."""
    adjoint = columns.conj().T
    solver = np.linalg.inv(adjoint @ columns + 1e-3 * len(columns) * np.eye(len(_TAPS))).astype(np.complex64) @ adjoint
    symbols = unit_power(columns[:, -_TAPS[0]])
    for _ in range(6):
        symbols = columns @ (solver @ (symbols * (2.3 - power(symbols))))
        symbols *= 1 / (float(power(symbols).mean()) ** 0.5 + 1e-20)
    return symbols


def _decided_marks(
    keying: Keying, halves: np.ndarray, symbols: np.ndarray, times: np.ndarray, order: int, frequency: float
) -> Marks | None:
    is_level = (power(symbols) ** 2).mean() < 1.22
    tone = smooth(smooth(raised(symbols, order) * (-1 if order == 4 else 1), 9 if is_level else 41), 9)
    phase = phasor(np.unwrap(np.angle(tone)) / (2 * np.pi * order))
    spike = phasor((keying.spike - frequency) * times)
    columns = np.column_stack([delayed(halves, _TAPS, 2), spike, symbols.conj() * spike**2])
    adjoint = columns.conj().T
    solver = np.linalg.inv(adjoint @ columns + 1e-3 * len(times) * np.eye(len(adjoint))).astype(np.complex64) @ adjoint
    trials = []
    for decide, limit in SLICERS[order]:
        output, turn = symbols, phase
        for _ in range(6):
            decided = decide(output * turn.conj())
            output = columns @ (solver @ (decided * turn))
            output *= 1 / (float(power(output).mean()) ** 0.5 + 1e-20)
            turn = smooth(output * decided.conj(), 15)
            turn /= np.abs(turn) + 1e-20
        errors = power(output * turn.conj() - decided)
        trials.append((float(errors.mean()) / limit, decided, output, turn, errors))
        if trials[-1][0] < 0.4:
            break
    misfit, decided, output, turn, errors = min(trials, key=lambda trial: trial[0])
    if misfit > 1:
        return None
    good = smooth(errors, 9) < 2.5 * errors.mean()
    good[:6] = good[-4:] = False
    marks = follow_phase(keying, times[6:], (output * decided.conj())[6:] / power(decided[6:]), 1, frequency)
    marks = {name: marks[name] for name in ("carrier", "linewidth")}  # a swing is over within a few symbols
    faults = [np.ones_like(decided), decided.conj(), _distortion(halves, decided, turn, solver @ (decided * turn))]
    if order == 2:  # real symbols are their own image
        del faults[1]
    design = np.column_stack([*faults, columns * turn.conj()[:, None]])
    found, variances = regress(design[good], decided[good])
    found, error = -found.astype(complex), np.sqrt(variances / 2)
    marks["compression"] = Mark(-float(found[len(faults) - 1].real), float(error[len(faults) - 1]))
    if order == 4 and abs(found[1]) > 2 * error[1]:
        marks["axis"] = Mark(float(np.angle(found[1] ** 2)), float(2 * error[1] / abs(found[1])))
    if order == 2:
        marks["leakage"] = magnitude(found[0], error[0])
    else:
        marks |= modulator_marks(found[0], error[0], found[1], error[1])
    return marks | {name: doubted(marks[name], misfit) for name in ("leakage", "image", "compression") if name in marks}


def _distortion(halves: np.ndarray, decided: np.ndarray, turn: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """What a cubic amplifier would add to each equalised symbol, beyond anything that a filter could."""
    neighbours = delayed(decided, _NEIGHBOURS)
    adjoint = neighbours.conj().T
    solver = np.linalg.inv(adjoint @ neighbours + 1e-3 * np.eye(len(adjoint))).astype(np.complex64) @ adjoint
    clean = (neighbours @ (solver @ (halves.reshape(-1, 2) * turn.conj()[:, None]))).ravel()
    cubic = delayed(clean * power(clean), _TAPS, 2) @ taps[: len(_TAPS)]
    return cubic - neighbours @ (solver @ cubic)
