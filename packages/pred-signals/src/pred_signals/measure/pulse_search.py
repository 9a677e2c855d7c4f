"""A weak pulse train in noise of unit power. Times are in samples, and scores in nats.

Short chirps find parts of single pulses. A comb of every period is laid through each, and the best is folded into one
stronger pulse. That pulse's waveform is then the matched filter for another round.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from ..dsp import phasor, power
from .pulse_codes import fit_code
from .pulse_shape import Shape, fit_chirp, fit_unknown

_TEETH = 24  # on either side of a comb's seed
_STEPS = np.arange(-_TEETH, _TEETH + 1)
_CLEAR = 28.0  # the energy at which a seed needs no rivals
_HOPELESS = 14.0  # a comb's score that noise often reaches
_ROUNDS = 2
_MAX_DUTY = 0.85


@dataclass(frozen=True)
class Comb:
    starts: np.ndarray
    echoes: np.ndarray  # the matched filter's output for each pulse
    phases: np.ndarray  # unit phasors that bring the pulses into step
    score: float
    timing: str  # "coherent", "periodic" (each pulse has a phase of its own), "jittered" or "free"

    @property
    def period(self) -> float:
        return float(self.starts[-1] - self.starts[0]) / max(1, len(self.starts) - 1)


@dataclass(frozen=True)
class Train:
    comb: Comb
    shape: Shape  # from each pulse's start
    rival: Comb  # the best comb of another period
    filtered: np.ndarray  # the matched filter's output


def find_train(samples: np.ndarray, lengths: Sequence[int], sweeps: int, seeds: int, early: bool = False) -> Train:
    """The likeliest train, from `seeds` chirps of these lengths, each at up to `sweeps` rates either way.

    With `early`, a train that starts soon is likelier, as that of a radar that was on before the recording began.
    """
    found = _seeds(samples, lengths, sweeps, seeds, early)
    spectrum = fft.fft(samples)
    if found[0].score > _CLEAR:
        one = np.ones(1, np.complex64)
        comb = rival = Comb(np.array([found[0].start]), one, one, 0.0, "free")
        core = found[0].moved(-found[0].start)
    else:
        templates = np.zeros((len(found), max(seed.width for seed in found)), np.complex64)
        for template, seed in zip(templates, found, strict=True):
            template[: seed.width] = seed.waveform()
        strengths = np.array([max(3.5, 0.6 * (seed.energy - 6)) for seed in found])
        row, comb, rival = _combs(_filtered(spectrum, templates), found, strengths, early)
        core = found[row].moved(-found[row].start)
    comb, shape, core = _folded(samples, comb, core)
    for _ in range(_ROUNDS):
        filtered = _matched(samples, spectrum, comb, shape)
        sizes = np.abs(filtered[comb.starts])
        strength = max(2.0, float(np.mean(sizes**2)) - 2)
        anchor = shape.moved(int(comb.starts[sizes.argmax()]))
        _, best, other = _combs(filtered[None], [anchor], np.array([strength]), early)
        rival = other if len(other.starts) > 1 else rival
        best = max(best, *_uneven(filtered, shape, strength, best), key=lambda each: each.score)
        if np.array_equal(best.starts, comb.starts) and best.timing == comb.timing and len(best.starts) > 1:
            return Train(best, shape, rival, filtered)
        comb, shape, core = _folded(samples, best, core, True)
        if best.score < _HOPELESS:
            break
    return Train(comb, shape, rival, filtered)


@lru_cache(32)
def _chirps(length: int, sweeps: int) -> tuple[np.ndarray, np.ndarray]:
    """Rates whose time-bandwidth products are 3 apart, and what undoes each."""
    sweeps = min(sweeps, length // 6)
    rates = np.arange(-sweeps, sweeps + 1) * 3 / length**2
    return rates, phasor(rates[:, None, None] * (np.arange(length) - length / 2) ** 2 / -2) / np.float32(length**0.5)


def _seeds(samples: np.ndarray, lengths: Sequence[int], sweeps: int, count: int, early: bool) -> list[Shape]:
    """The strongest chirps, best first. Longer ones are tried until one is clear."""
    seeds: list[Shape] = []
    for length in lengths:
        rates, turns = _chirps(length, sweeps if length < 512 else sweeps // 4)
        hop, size = length // 2, length * 3 // 2
        frames = sliding_window_view(samples, length)[::hop]
        cells = np.zeros((len(rates), len(frames), size), np.complex64)
        np.multiply(frames, turns, out=cells[..., :length])
        sizes = np.abs(fft.fft(cells, overwrite_x=True))
        bins = sizes.argmax(2)
        energies = np.take_along_axis(sizes, bins[..., None], 2)[..., 0] ** 2
        scores = energies - 3 * (rates != 0)[:, None]
        rows, peaks = scores.argmax(0), scores.max(0) - np.linspace(0, 2.0 * early, len(frames))
        for frame in np.argsort(-peaks)[: count // 2 + 1].tolist():
            start, rate = frame * hop, float(rates[rows[frame]])
            frequency = bins[rows[frame], frame] / size - rate * (start + hop)
            seeds.append(Shape(start, start + length, float(frequency), rate, float(energies[rows[frame], frame])))
        if peaks.max() > _CLEAR:
            break
    return sorted(seeds, key=lambda seed: 2.0 * early * seed.start / len(samples) - seed.score)[:count]


def _filtered(spectrum: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """The correlation with each template, by where it starts."""
    return fft.ifft(fft.fft(templates, len(spectrum)).conj() * spectrum, overwrite_x=True)


def _folded(samples: np.ndarray, comb: Comb, core: Shape, settled: bool = False) -> tuple[Comb, Shape, Shape]:
    """The comb moved to the start of its pulses' coherent sum; that sum's shape, and its best chirp."""
    widest = len(samples) if len(comb.starts) == 1 else max(2, int(_MAX_DUTY * np.diff(comb.starts).min()))
    reach = min(widest, max(5 * core.width, 400))
    first = max(core.start - reach, -int(comb.starts[0]))
    places = comb.starts[:, None] + np.arange(first, min(core.stop + reach, len(samples) - comb.starts[-1]))
    fold = comb.phases @ samples[places] / np.float32(len(comb.starts) ** 0.5)
    chirp = fit_chirp(fold, _within(core.moved(-first), len(fold)), widest)
    shape = chirp
    if not 0 < comb.score < _HOPELESS:
        shape = max(chirp, _within(fit_code(fold, chirp, widest), len(fold)), key=lambda each: each.score)
    if shape.score > _CLEAR and (chirp.energy > 1.2 * chirp.width or (settled and len(comb.starts) > 1)):
        unknown = fit_unknown(fold, shape, widest)
        shape = unknown if unknown.score > shape.score and unknown.width > 1.1 * shape.width else shape
    moved = replace(comb, starts=comb.starts + shape.start + first)
    return moved, shape.moved(-shape.start), chirp.moved(-shape.start)


def _within(shape: Shape, length: int) -> Shape:
    start = min(max(shape.start, 0), length - 1)
    return replace(shape, start=start, stop=min(max(shape.stop, start + 1), length))


def _matched(samples: np.ndarray, spectrum: np.ndarray, comb: Comb, shape: Shape) -> np.ndarray:
    """The matched filter's output. An unknown waveform is learnt, so each pulse is matched against only the others."""
    carrier, starts = shape.waveform(), comb.starts
    if not shape.memory:
        return _filtered(spectrum, carrier)
    pulses = samples[starts[:, None] + np.arange(shape.width)] * comb.phases[:, None] * carrier.conj()
    pulses = ndimage.uniform_filter1d(pulses, shape.memory // 2 * 2 + 1, mode="constant") * carrier
    templates = pulses.sum(0) - pulses if 1 < len(starts) <= 8 else pulses.sum(0, keepdims=True)
    outputs = _filtered(spectrum, templates / (np.linalg.norm(templates, axis=1, keepdims=True) + 1e-20))
    borders = [0, *((starts[1:] + starts[:-1]) // 2)[: len(outputs) - 1], len(samples)]
    return np.concatenate([output[borders[row] : borders[row + 1]] for row, output in enumerate(outputs)])


def _gains(sizes: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """About the log-likelihood ratio of a pulse of this energy and any phase. A strong one may have faded."""
    amplitudes = (np.sqrt(strengths) * np.where(strengths > 25, 0.5 + 2.5 / np.sqrt(strengths), 1)).astype(np.float32)
    return 2 * amplitudes * sizes - (amplitudes**2 + np.log(3.2 * amplitudes))


def _combs(outputs: np.ndarray, seeds: Sequence[Shape], strengths: np.ndarray, early: bool) -> tuple[int, Comb, Comb]:
    """The best unbroken comb through any seed: which seed, the comb, and the best of another period."""
    length = outputs.shape[1]
    anchors, widths = np.array([(seed.start, seed.width) for seed in seeds]).T
    gains = _gains(np.abs(outputs), strengths[:, None])
    sides = np.full((2, len(seeds), length), -1e9, np.float32)  # the gains at each distance after and before
    for row, (anchor, width) in enumerate(zip(anchors, widths, strict=True)):
        gains[row, length - width + 1 :] = -1e9
        sides[0, row, : length - anchor], sides[1, row, : anchor + 1] = gains[row, anchor:], gains[row, anchor::-1]
    running, best = sides.copy(), np.maximum(sides, 0)
    for step in range(2, _TEETH + 1):
        teeth = sides[..., ::step]
        reached = slice(teeth.shape[2])
        running[..., reached] += teeth
        np.maximum(best[..., reached], running[..., reached], out=best[..., reached])
    shortest = (widths / _MAX_DUTY).astype(int) + 1
    scores = best[0] + best[1] - _period_cost(length) + np.array([[seed.score] for seed in seeds], np.float32)
    for row, period in enumerate(shortest):
        scores[row, :period] = -1e9
    grouped = scores[:, : length // 4 * 4].reshape(-1, 4)
    peaks = np.maximum(np.maximum(grouped[:, 0], grouped[:, 1]), np.maximum(grouped[:, 2], grouped[:, 3]))
    chosen = np.argpartition(-peaks, min(24 + 8 * len(seeds), len(peaks) - 1))[: 24 + 8 * len(seeds)]
    rows, periods = np.divmod(chosen * 4 + grouped[chosen].argmax(1), length // 4 * 4)

    places = anchors[rows, None] + periods[:, None] * _STEPS
    valid = (places >= 0) & (places <= length - widths[rows, None]) & (periods >= shortest[rows])[:, None]
    valid[:, _TEETH] = True
    echoes = outputs[rows[:, None], places * valid] * valid
    loose = _unbroken(np.where(valid, _gains(np.abs(echoes), strengths[rows, None]), -1e9))
    turns = np.abs(fft.fft(echoes * loose, 256)).argmax(1) / 256
    phases = phasor(-turns[:, None] * _STEPS)
    mean = (echoes * phases * loose).sum(1, keepdims=True) / loose.sum(1, keepdims=True)
    level = np.minimum(np.abs(mean), np.sqrt(strengths[rows, None]) + 0.3)
    tight = _unbroken(np.where(valid, level * (2 * (echoes * phases * np.sign(mean).conj()).real - level), -1e9))
    counts, members = np.stack([tight.sum(1), loose.sum(1)]), np.stack([tight, loose])
    coherent = power((echoes * phases * tight).sum(1)) / counts[0] - 1.5 * np.log(counts[0]) - 1
    total = (np.abs(echoes) * loose).sum(1) ** 2 / counts[1]
    periodic = total - (counts[1] - 1) * np.log(3.2 * np.sqrt(total / counts[1]) + 1) - 3
    periodic = np.maximum(periodic, (power(echoes) * loose).sum(1) - 5.0 * counts[1] - 1)  # as when they fade
    scores = np.stack([coherent, periodic]) - np.where(counts > 1, _period_cost(length)[periods], 2)
    scores += np.array([seed.score - seed.energy for seed in seeds])[rows]
    if early:
        scores -= 1.5 * np.log1p((places[np.arange(len(rows)), members.argmax(2)] / (0.2 * length)) ** 2)

    def comb(among: np.ndarray) -> tuple[int, Comb]:
        kind, index = np.unravel_index(among.argmax(), among.shape)
        on = members[kind, index]
        steps = np.sign(echoes[index, on].conj() + 1e-20) if kind else phases[index, on]
        timing = ("coherent", "periodic")[kind]
        return int(rows[index]), Comb(places[index, on], echoes[index, on], steps, float(among[kind, index]), timing)

    row, first = comb(scores)
    differs = (np.abs(periods - first.period) > 0.04 * periods) & (counts > 1)
    return row, first, comb(np.where(differs, scores, -1e9))[1]


@lru_cache(4)
def _period_cost(length: int) -> np.ndarray:
    """Periods are equally likely in ratio, up to about a third of the scene."""
    periods = np.arange(1, length + 1, dtype=np.float32)
    return np.log(periods / 2) + 0.7 * np.log1p((3 * periods / length) ** 4)


def _unbroken(gains: np.ndarray) -> np.ndarray:
    """The run of teeth around the middle one that gains most."""
    gains[:, _TEETH] = 0
    after, before = gains[:, _TEETH:].cumsum(1).argmax(1), gains[:, _TEETH::-1].cumsum(1).argmax(1)
    return (-before[:, None] <= _STEPS) & (after[:, None] >= _STEPS)


def _uneven(filtered: np.ndarray, shape: Shape, strength: float, even: Comb) -> list[Comb]:
    """Pulses at any times; and a chain of them at about equal intervals, as with jitter or stagger."""
    width = shape.width
    sizes = np.abs(filtered[: len(filtered) - width + 1])
    highest = ndimage.maximum_filter1d(sizes, 2 * width + 1) == sizes
    peaks = np.flatnonzero(highest & (sizes >= min(max(10.5, strength / 4) ** 0.5, sizes.max())))
    peaks = peaks[np.diff(peaks, prepend=-width - 1) > width]

    def comb(starts: np.ndarray, cost: float, timing: str) -> Comb:
        score = float((0.97 * sizes[starts] ** 2 - cost).sum()) + cost - 9 + shape.score - shape.energy
        return Comb(starts, filtered[starts], np.sign(filtered[starts].conj() + 1e-20), score, timing)

    combs = [comb(peaks, 10.0, "free")]
    if len(peaks) > 1 and len(even.starts) < 2 * _TEETH:
        gaps = np.diff(peaks)
        period = float(gaps[gaps < 1.5 * gaps.min()].mean())
        cost = np.log(1 + period / width * 3 * (1 + abs(shape.rate) * width**2 + (0 if shape.code is None else 3)))
        gains, anchor = _gains(sizes, np.array(strength)) - cost, int(peaks[sizes[peaks].argmax()])
        before = len(sizes) - 1 - _chain(gains[::-1], len(sizes) - 1 - anchor, period, width)
        starts = np.concatenate([before[:0:-1], _chain(gains, anchor, period, width)])
        combs.append(comb(starts, float(cost) + 3.5, "jittered"))
    return combs


def _chain(gains: np.ndarray, anchor: int, period: float, width: int) -> np.ndarray:
    """The anchor and the best pulse about a period after each, for as long as that gains."""
    starts, totals = [anchor], [0.0]
    nearest, farthest = max(int(0.7 * period), width + 1), int(1.4 * period) + 2
    while starts[-1] + nearest < len(gains) and totals[-1] > max(totals) - 9 and len(starts) < 4 * _TEETH:
        starts.append(starts[-1] + nearest + int(gains[starts[-1] + nearest : starts[-1] + farthest].argmax()))
        totals.append(totals[-1] + float(gains[starts[-1]]))
    return np.array(starts[: int(np.argmax(totals)) + 1])


def end_gains(train: Train) -> tuple[float, float, float, float]:
    """The log-likelihood ratios of a pulse before the first, of the first, of the last, and of one after it."""
    comb, sizes = train.comb, np.abs(train.filtered)
    step = round(comb.period) or len(sizes)
    places = comb.starts[[0, 0, -1, -1]] + [-step, 0, 0, step]
    found = np.concatenate(
        [sizes.take(places[:1], mode="clip"), np.abs(comb.echoes[[0, -1]]), sizes.take(places[3:], mode="clip")]
    )
    gains = _gains(found, np.array(max(2.0, float(power(comb.echoes).mean()) - 1)))
    before, first, last, after = np.where((places >= 0) & (places < len(sizes)), gains, -np.inf).tolist()
    return before, first, last, after
