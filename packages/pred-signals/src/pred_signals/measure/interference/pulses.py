"""Pulses of noise, and radar pulses that are chirped or coded."""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ...dsp import phasor, power, runs
from .layers import TINY, Frame, Layer, Peel, bels, best_stretch, louder, middle, peak, sums, wrapped

EVIDENCE = (
    *("raw", "whitened", "scale", "recurrence", "contrast", "count", "length", "irregularity"),
    *("chirped", "coded", "flat", "kurtosis"),
)
_SCALES = (8, 16, 32, 64, 128, 256, 512)
_CLEAR = 4.0  # standard deviations


class _Best(NamedTuple):
    score: float
    start: int
    length: int
    low: float
    high: float


def peel_pulses(frame: Frame) -> Peel:
    raw, white = power(frame.samples), power(frame.whitened)
    bandwidth = float(frame.usual.mean() ** 2 / np.mean(frame.usual**2.0))
    plain, flattened = _best_pulse(raw, bandwidth), _best_pulse(white, 1.0)
    powers, best = (raw, plain) if plain.score > min(flattened.score, 12) else (white, flattened)
    evidence = {
        "raw": 2 * bels(plain.score + 1, _CLEAR),
        "whitened": 2 * bels(flattened.score + 1, _CLEAR),
        "scale": float(np.log2(best.length / 64)) / 2,
        "recurrence": _recurrence(powers, best.length),
    }
    if best.score < _CLEAR:
        return Peel(evidence)
    starts, length = _train(powers, best)
    starts, period, regular = _lattice(starts, length)
    if not len(starts) or not 6 <= length <= len(raw) / 6:
        return Peel(evidence)

    on = np.zeros(len(raw), np.float32)
    times = np.clip(starts[:, None] + np.arange(length), 0, len(raw) - 1)
    on[times] = 1
    whole = times[(starts >= 0) & (starts + length <= len(raw))]
    pulses = frame.samples[whole if len(whole) else times]
    beneath = float(raw @ (1 - on) / (frame.heard**2 @ (1 - on) + TINY))
    strength = max(float(power(pulses).mean()) - beneath, beneath / 10, TINY)
    irregularity = 4 * (1 - regular)
    kind, place, width, shape = _shape(pulses, strength, frame.usual)
    evidence |= shape | {"contrast": bels(strength, beneath), "count": float(np.log(len(starts)))}
    evidence |= {"length": bels(length, 64), "irregularity": irregularity}

    doubtful = regular < 0.6 or 0 < period < 2.8 * length or (len(starts) < 4 and best.score < 9 - len(starts))
    period = period or max(len(raw) / 3, 4 * length)
    start, stop = starts[0] - (period - length) / 2, starts[-1] + (period + length) / 2
    if starts[0] + length < 1.6 * period and starts[-1] + 1.6 * period > len(raw) and stop - start > 0.76 * len(raw):
        start, stop = 0, len(raw)
    layer = Layer(kind, strength, start, stop, place, width, period, length / period, len(starts), doubtful)
    wide = ndimage.maximum_filter1d(on, 25)
    gain = 1 - ndimage.uniform_filter1d(ndimage.uniform_filter1d(wide, 9), 9)  # soft edges do not splatter
    blanked = Frame(frame.samples * gain, frame.heard * gain)
    return Peel(evidence, [layer], blanked if (plain.score > 6 or not doubtful) and gain.mean() > 0.3 else None)


def _best_pulse(powers: np.ndarray, bandwidth: float) -> _Best:
    """The stretch that stands furthest above both of its sides, which a mere step in the level does not."""
    best, total = _Best(0.0, 0, _SCALES[0], 0.0, 0.0), sums(powers)
    least = middle(powers[::4]) + TINY
    for length in _SCALES:
        side, step = max(length, 64), length // 4
        points = total[::step]
        flank = side // step
        if len(points) <= 2 * flank + 4:
            break
        sides = (points[flank:] - points[:-flank]) / side
        inside = (points[flank + 4 : -flank] - points[flank:-flank][:-4]) / length
        around = np.maximum(np.maximum(sides[: -flank - 4], sides[flank + 4 :]), least)
        index = int((inside / around).argmax())
        # The cube root of a mean of exponential values is nearly normal.
        score = 3 * (float(inside[index] / around[index]) ** (1 / 3) - 1) * max(length * bandwidth, 1) ** 0.5
        if score > best.score:
            best = _Best(score, (index + flank) * step, length, float(around[index]), float(inside[index]))
    return best


def _train(powers: np.ndarray, best: _Best) -> tuple[np.ndarray, int]:
    """The starts of all pulses like the best one, and their length."""
    votes = louder(powers, best.low, best.high)
    first = max(best.start - best.length, 0)
    start, stop = best_stretch(votes[first : best.start + 2 * best.length])
    length = stop - start
    means = ndimage.uniform_filter1d(votes, length, mode="constant", cval=-0.3)
    top = float(votes[first + start : first + stop].mean())
    spans = runs(means > (top + middle(means[::4])) / 2)
    sizes = spans[:, 1] - spans[:, 0]
    centres = spans[(sizes > 0.4 * length) & (sizes < 2.5 * length)].sum(1) // 2
    if not len(centres):
        return centres, length
    folded = votes[np.clip(centres[:, None] + np.arange(-length, length), 0, len(votes) - 1)]
    inner = (centres > length) & (centres < len(votes) - length)
    start, stop = best_stretch((folded[inner] if inner.any() else folded).mean(0))
    return centres - length + start, stop - start


def _lattice(starts: np.ndarray, length: int) -> tuple[np.ndarray, float, float]:
    """The most pulses that keep one period, that period, and how near they are to being all and without a gap."""
    if len(starts) < 2:
        return starts, 0.0, 1.0
    few = starts[np.argsort(np.abs(starts - starts.mean()))[:24]]
    first, second = np.nonzero(few - few[:, None] > 2.5 * length)
    if not len(first):
        return starts, 0.0, 0.0
    nearest = np.argsort(few[second] - few[first])[:60]
    origins, periods = few[first[nearest], None], (few[second] - few[first])[nearest, None]
    turns = (starts - origins) / periods
    kept = np.abs(wrapped(turns)) * periods < (2 + length / 8) * np.sqrt(1 + np.abs(turns))
    slots = np.rint(np.where(kept, turns, -np.inf).max(1) - np.where(kept, turns, np.inf).min(1)) + 1
    counts = kept.sum(1)
    best = int((counts - 0.4 * (slots - counts)).argmax())
    regular = min(counts[best] / len(starts), 1.3 * counts[best] / slots[best])
    if regular < 0.6:
        return starts, float(periods[best, 0]), float(regular)
    return starts[kept[best]], float(np.ptp(starts[kept[best]]) / (slots[best] - 1)), float(regular)


def _recurrence(powers: np.ndarray, length: int) -> float:
    """The envelope's greatest likeness to itself after a while, which shows pulses that are too weak one by one."""
    levels = np.sqrt(powers.reshape(-1, 16).mean(1))
    likeness = fft.irfft(power(fft.rfft(levels - levels.mean(), 2 * len(levels))))
    later = likeness[min(max(length // 8, 12), len(levels) // 2 - 1) : len(levels) // 2]
    return 4 * float(later.max() / (likeness[0] + TINY))


def _shape(pulses: np.ndarray, strength: float, usual: np.ndarray) -> tuple[str, float, float, dict[str, float]]:
    """The kind, place and width of the pulses in these rows, with the evidence."""
    length, total = pulses.shape[1], float(power(pulses).mean()) + TINY
    size, lag = fft.next_fast_len(max(4 * length, 128)), length // 3
    pulses = pulses[:8]
    squared = power(fft.fft(pulses**2, size)).mean(0) / length**2  # a binary code's square is a tone
    lagged = power(fft.fft(pulses[:, lag:] * pulses[:, :-lag].conj(), size)).mean(0) / (length - lag) ** 2
    doubled, coded = peak(squared)
    turning, chirped = peak(lagged * (np.abs(fft.fftfreq(size)) > 0.04))
    coded = max(coded - 2.5 * middle(squared), 0) ** 0.5 / strength
    chirped = max(chirped - 2.5 * middle(lagged), 0) ** 0.5 / strength
    excess = np.maximum(power(fft.fft(pulses, size)).mean(0) / length - usual[np.arange(size) * len(usual) // size], 0)
    centre = excess @ phasor(fft.fftfreq(size)) / (excess.sum() + TINY)
    evidence = {
        "chirped": 2 * min(chirped, 2),
        "coded": 2 * min(coded, 2),
        "flat": 2 - 2 * float(abs(centre)),
        "kurtosis": min(float(np.mean((power(pulses) / total) ** 2)), 4) - 1,
    }
    if chirped > max(0.62, 1.1 * coded):
        slope = turning / lag
        level = pulses * phasor(-slope * (np.arange(length) - length / 2 + 0.5) ** 2 / 2)
        place, _ = peak(power(fft.fft(level, size)).mean(0))
        return "lfm-radar", place, min(abs(slope) * length, 1), evidence
    if coded > 0.62 and abs(centre) > 0.08:
        rough = np.angle(centre) / (2 * np.pi)
        return "coded-radar", float(wrapped(rough + wrapped(doubled - 2 * rough) / 2)), min(18 / length, 1), evidence
    return "pulsed", 0.0, 1.0, evidence
