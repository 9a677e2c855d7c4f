"""FSK and FM. Their envelope should be flat, so its ripple shows the modulator's faults with no demodulation."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy import fft, ndimage

from ...dsp import phasor, power, resample, root_raised_cosine, unit_power
from ..symbols import strongest_line
from .marks import Keying, Mark, Marks, delayed, modulator_marks, regress, smooth
from .turn_on import follow_phase

_TAPS = np.arange(-4, 11)
_MIN_SYMBOLS = 16
_TILTED_HZ = 250e3  # echoes only tilt a narrower band


def stepped_marks(keying: Keying) -> Marks | None:
    """Two tones at any index but MSK's. With each symbol's step of phase taken off, the carrier's own is left."""
    if not _may_be_flat(keying):
        return None
    samples, step = _flatten(keying)
    if np.abs(samples).std() > 0.2:
        return None
    fine = np.arange(2 * len(samples)) * (step / 2)
    cycles = _cycles(resample(samples, len(fine)) * phasor(-keying.band[0] * fine))
    turns = smooth(np.diff(cycles), 2)
    low, high = np.quantile(turns, [0.1, 0.9])
    edges = np.abs(np.diff(np.clip(turns, (2 * low + high) / 3, (low + 2 * high) / 3)))
    tones = power(fft.rfft(edges - edges.mean(), length := fft.next_fast_len(3 * len(edges))))[: int(0.35 * length)]
    tones[: 3 * _MIN_SYMBOLS] = 0
    if not tones.max() > 20 * tones.mean():
        return None
    lowest = int(np.argmax(tones > 0.5 * tones.max()))
    clock = strongest_line(edges - edges.mean(), (lowest - 1) / length, (lowest + 4) / length)
    bounds = 1 + np.arange(-clock.phase % 1, len(edges) * clock.frequency - 1)[1:] / clock.frequency
    steps = np.diff(np.interp(bounds, np.arange(len(cycles)), cycles))
    bits = np.where(steps > (low + high) / 2 / clock.frequency, 1.0, -1.0)
    design = np.column_stack([np.ones(len(bits)), delayed(bits, np.arange(-1, 2))])
    found = np.linalg.lstsq(design, steps)[0]
    left, index = (steps - design @ found + 0.5) % 1 - 0.5, 2 * found[1:].sum()
    if abs(index - 0.5) < 0.06 or abs(bits.mean()) > 0.8 or left.std() > min(0.1, 0.15 * index):
        return None
    carrier, track = keying.band[0] + found[0] * clock.frequency * 2 / step, np.cumsum(left)
    times, bounds = np.arange(len(samples)) * step, bounds[1:] * (step / 2)
    marks = follow_phase(keying, bounds, phasor(track), 1, carrier)
    marks = {name: marks[name] for name in ("carrier", "linewidth")}  # a swing is over within a few symbols
    steady = np.interp(times, bounds, ndimage.uniform_filter1d(track, 5))
    marks |= _ripple_marks(keying, samples, times, carrier * times + steady)
    if "image" in marks:  # filtered steps ring, and in a periodic payload that looks like an image
        marks["image"] = Mark(marks["image"].value, float(np.hypot(marks["image"].error, 0.004)))
    return marks


def paired_marks(keying: Keying) -> Marks | None:
    """MSK, OQPSK and FSK of a whole index, whose squares hold a tone on each side of twice the carrier."""
    if not _may_be_flat(keying):
        return None
    samples, step = _flatten(keying)
    pair = _pair(keying)
    if pair is None and np.abs(samples).std() < 0.2:  # a strong echo may have hidden one tone
        pair = _pair(replace(keying, samples=unit_power(resample(samples, step * len(samples)))))
    if pair is None:
        return None
    (carrier, beat), times = pair, np.arange(len(samples)) * step
    squared = (samples * phasor(-carrier * times)) ** 2
    upper, lower = (smooth(squared * phasor(side * beat * times), 16) for side in (-1, 1))
    clock = strongest_line((upper * lower.conj())[::8], -24 / len(times), 24 / len(times))
    weight = phasor(beat * times + (clock.frequency * np.arange(len(times)) / 8 + clock.phase) / 2).real
    block = max(1, round(1 / (beat * step)))  # two symbols, over which the data cancels
    if len(times) < 32 * block:
        return None
    still, middles = smooth(squared * weight, block)[block // 2 :: block], times[block // 2 :: block]
    # An index that is a little off, as Bluetooth's is, moves the phase by a share of what the data does.
    track = _track(still, 3)
    data = smooth(_cycles(samples * phasor(-carrier * times)), block)[block // 2 :: block] - track
    moves, data_moves = (values[8:-4] - values[4:-8] for values in (track, smooth(smooth(data, 3), 3)))
    if abs(share := np.cov(moves, data_moves)[0, 1] / (data_moves.var() + 1e-9)) > 0.015:
        still = still * phasor(-2 * share * data)
    marks = follow_phase(keying, middles, still, 2, carrier)
    return marks | _ripple_marks(keying, samples, times, carrier * times + np.interp(times, middles, _track(still, 9)))


def _may_be_flat(keying: Keying) -> bool:
    """BPSK, whose square has a tone in the middle, is ruled out: a filter can make it look like FSK."""
    tone = np.argmax(keying.square) / len(keying.square) - 2 * keying.band[0]
    is_bpsk = keying.square.max() > 0.3 and abs((tone + 0.5) % 1 - 0.5) < 0.4 * keying.band[1]
    return keying.peakedness <= 1.55 and not is_bpsk


def _pair(keying: Keying) -> tuple[float, float] | None:
    """The carrier, and how far from twice that the square's two tones lie."""
    (centre, width), shares, length = keying.band, keying.square, len(keying.square)
    sides = np.rint(2 * centre * length + np.outer([-1, 1], np.arange(int(0.3 * width * length), length // 2)))
    if sides.size == 0:
        return None
    low, high = (side[np.argmax(shares[side.astype(int) % length])] for side in sides)
    weaker = min(shares[int(low) % length], shares[int(high) % length])
    is_centred = abs(low + high - 4 * centre * length) <= 0.4 * (high - low)
    if weaker < max(0.02, shares.max() / 10, 6 / (width * length)) or not is_centred:
        return None
    return (low + high) / (4 * length), (high - low) / (2 * length)


def _cycles(samples: np.ndarray) -> np.ndarray:
    return np.unwrap(np.angle(samples)) / (2 * np.pi)


def _track(doubled: np.ndarray, length: int) -> np.ndarray:
    return _cycles(smooth(smooth(doubled, length), length)) / 2


def constant_marks(keying: Keying) -> Marks | None:
    """The carrier is midway between the outer tones, and is then sought nearby in the ripple."""
    if keying.peakedness > 1.7:
        return None
    samples, step = _flatten(keying)
    if np.abs(samples).std() > 0.24:
        return None
    turns = np.angle(smooth(samples[1:] * samples[:-1].conj(), 2)) / (2 * np.pi * step)
    middle = float(np.quantile(turns, [0.1, 0.9]).mean())
    for _ in range(4):
        if not 0 < (is_high := turns > middle).mean() < 1:
            return None
        high, low = np.quantile(turns[is_high], 0.6), np.quantile(turns[~is_high], 0.4)
        middle = float(high + low) / 2
    error = float(np.hypot(1.5 * np.abs(turns - middle).std() / len(turns) ** 0.5, 0.002 * (high - low))) + 1e-9
    times, length = np.arange(len(samples)) * step, fft.next_fast_len(8 * len(samples))
    ripple = np.abs(samples) - np.abs(samples).mean()
    ripple -= (spike := _ripples(samples, keying.spike * times)) @ regress(spike, ripple)[0]
    heading = samples * phasor(-middle * times) / (np.abs(samples) + 1e-9)
    lines = power(fft.fft(np.stack([ripple * heading, ripple * heading**2]), length)) / (ripple @ ripple + 1e-20)
    bins = np.arange(-(reach := min(int(4 * error * step * length) + 1, length // 8)), reach + 1)
    strength = lines[0, bins] + lines[1, 2 * bins]
    found = middle + bins[np.argmax(strength)] / (step * length)
    marks = _ripple_marks(keying, samples, times, found * times)
    if strength.max() > 25:
        middle, error = found, min(error, 0.3 / len(keying.samples))
    else:  # the highest of many trials overstates
        marks = {name: Mark(mark.value, 2.5 * mark.error) for name, mark in marks.items() if name != "twist"}
    return marks | {"carrier": Mark(middle * keying.sample_rate, error * keying.sample_rate)}


@lru_cache(1)
def _flatten(keying: Keying) -> tuple[np.ndarray, int]:
    """Undo the echoes, by the filter that leaves the flattest envelope. Also gives the step between its samples."""
    centre, width = keying.band
    step = 2 if width < 0.27 else 1
    gain = root_raised_cosine((keying.frequency - centre) * step / 0.95, 0.15)
    samples = unit_power(keying.finely(gain, 1)[::step])
    columns = np.ascontiguousarray(delayed(samples, _TAPS))
    if width * keying.sample_rate < _TILTED_HZ:  # a longer filter could also take the leakage out
        columns = np.column_stack([samples, np.gradient(samples)])
    settled = slice(min(len(samples) // 8, 64), -8)
    for _ in range(4):  # Gauss-Newton steps
        level = np.abs(samples[settled]) + 1e-9
        slopes = (columns[settled] * (samples[settled].conj() / level)[:, None]).view(np.float32)
        gram = slopes.T @ slopes + 3e-3 * len(slopes) * np.eye(slopes.shape[1], dtype=np.float32)
        samples = samples + columns @ np.linalg.solve(gram, slopes.T @ (1 - level)).view(np.complex64).conj()
    return samples, step


def _ripples(samples: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """What the two parts of a leakage, and of an image, would add to the envelope of a carrier with this phase."""
    heading = samples * phasor(-cycles) / (np.abs(samples) + 1e-9)
    return np.column_stack([heading, heading**2]).view(np.float32)


def _ripple_marks(keying: Keying, samples: np.ndarray, times: np.ndarray, cycles: np.ndarray) -> Marks:
    level = np.abs(samples)
    design = np.column_stack([_ripples(samples, cycles), _ripples(samples, keying.spike * times), np.ones_like(level)])
    good = np.abs((slow := smooth(level, 16)) - np.median(slow)) < 0.04 + 0.75 * level[len(level) // 4 : -8].std()
    if good.sum() < 32:
        return {}
    found, variances = regress(design[good], level[good] - level[good].mean())
    errors = 1.3 * np.sqrt(variances[:4].reshape(2, 2).mean(axis=1))  # neighbouring samples share their noise
    return modulator_marks(complex(*found[:2]), errors[0], complex(*found[2:4]), errors[1])
