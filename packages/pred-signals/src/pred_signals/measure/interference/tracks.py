"""A carrier that hops or sweeps. Once its slope is taken out, a sweep is a carrier that hops at each flyback."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from ...dsp import phasor, power, runs
from .layers import TINY, WINDOW, Frame, Layer, Peel, bels, cells_of, middle, peak, sums, vertex, wrapped

EVIDENCE = ("ridge", "height", "hops", "spread", "coverage", "irregularity")
SWEEP_EVIDENCE = (*EVIDENCE, "line", "slope")
_HOP = WINDOW // 2
_LAG = 64  # x(t + lag)·x*(t) of a sweep is a tone
_SLOWEST = 4e-5  # cycles a sample, each sample
_ANCHOR = 32  # samples at each end of a hop that give its phase there
_REACH = 160  # samples after one hop's last anchor in which the next may start


class _Hops(NamedTuple):
    frequencies: np.ndarray
    firsts: np.ndarray  # the middles of the first and last rows in which each is seen
    lasts: np.ndarray
    slope: float  # what is left within them
    evidence: dict[str, float]


def peel_hopping(frame: Frame) -> Peel:
    hops = _hops(frame.whitened)
    spread = float(np.ptp(hops.frequencies)) if len(hops.frequencies) else 0.0
    evidence = hops.evidence | {"spread": 3 * spread}
    if spread < 0.1 or hops.evidence["ridge"] < 0.4:
        return Peel(evidence)
    frequencies, edges, strength, coverage, cut = _fit(frame.samples, hops)
    dwell, irregularity = _rhythm(edges)
    evidence |= {"coverage": 2 * coverage, "irregularity": irregularity}
    if coverage < 0.6 or edges[-1] - edges[0] < len(cut) / 6 or np.ptp(frequencies) < 0.1:
        return Peel(evidence)
    low, high = float(frequencies.min()), float(frequencies.max())
    place, width, count = (low + high) / 2, high - low, len(frequencies)
    layer = Layer("hopping", strength, edges[0], edges[-1], place, width, dwell, 1, count, irregularity > 1)
    return Peel(evidence, [layer], Frame(frame.samples - cut, frame.heard))


def peel_sweep(frame: Frame) -> Peel:
    length, white = len(frame.samples), frame.whitened
    white = white / np.sqrt(np.abs(white) + np.float32(TINY))  # so that a few loud moments do not rule
    lines = power(fft.fft(white[_LAG:] * white[:-_LAG].conj(), 2 * length))
    usual, still = middle(lines[::8]) / np.log(2), max(int(_SLOWEST * _LAG * len(lines)), 6)
    lines[:still] = lines[-still:] = 0
    frequency, height = peak(lines)
    evidence = {"line": bels(height, 10 * usual)}
    if height <= 14 * usual:
        return Peel(evidence)
    slope, squares = frequency / _LAG, np.arange(length) ** 2 / 2
    slope += _hops(frame.whitened * phasor(-slope * squares)).slope
    chirp = phasor(slope * squares)
    hops = _hops(frame.whitened * chirp.conj())
    evidence |= hops.evidence | {"slope": bels(abs(slope), _SLOWEST)}
    if hops.evidence["ridge"] < 0.4 or abs(slope) < _SLOWEST:
        return Peel(evidence)
    frequencies, edges, strength, coverage, cut = _fit(frame.samples * chirp.conj(), hops)
    period, irregularity = _rhythm(edges)
    sign = np.sign(slope)
    if len(frequencies) > 1:
        width = middle(-sign * np.diff(frequencies) % 1)
        place = middle(wrapped(frequencies[1:] + slope * edges[1:-1] + sign * width / 2))
    else:
        width = min(abs(slope) * period, 1)
        place = float(wrapped(frequencies[0] + slope * edges.mean()))
    mismatch = abs(bels(period * abs(slope), width)) if len(frequencies) > 2 else 0.0
    irregularity = min(irregularity + 10 * mismatch, 3)
    evidence |= {"coverage": 2 * coverage, "irregularity": irregularity, "spread": 3 * width}
    if coverage < 0.6 or edges[-1] - edges[0] < len(cut) / 6 or width < 0.08:
        return Peel(evidence)
    period, count = width / abs(slope), len(frequencies)
    layer = Layer("sweep", strength, edges[0], edges[-1], place, width, period, 1, count, irregularity > 0.5)
    return Peel(evidence, [layer], Frame(frame.samples - cut * chirp, frame.heard))


def _hops(whitened: np.ndarray) -> _Hops:
    """The stretches in which the spectrogram's peak is clear and stands still."""
    cells = cells_of(whitened, WINDOW)
    rows, bins = np.arange(len(cells)), cells.argmax(1)
    below, top, above = (cells[rows, (bins + step) % WINDOW] for step in (-1, 0, 1))
    track = (bins + vertex(below, top, above)) / WINDOW
    clear = top > np.maximum(6.5, 6 * cells.mean(1))
    steps = wrapped(np.diff(track))
    linked = (np.abs(steps) < 0.4 / WINDOW) & clear[1:] & clear[:-1]
    if not linked.any():
        return _Hops(track[:0], rows[:0], rows[:0], 0.0, {"ridge": 0.0})
    firsts, lasts = runs(linked).T
    sizes = lasts - firsts + 1
    run = np.repeat(np.arange(len(sizes)), sizes)
    into = np.arange(len(run)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    offsets, times = wrapped(track[firsts[run] + into] - track[firsts][run]), into - (sizes[run] - 1) / 2
    weights = top[firsts[run] + into] ** 2.0
    frequencies = wrapped(track[firsts] + np.bincount(run, offsets * weights) / np.bincount(run, weights))
    new = np.flatnonzero(np.append(True, np.abs(wrapped(np.diff(frequencies))) > 0.8 / WINDOW))
    evidence = {"ridge": 3 * float(linked.mean()), "height": bels(middle(top[1:][linked])), "hops": np.log(len(new))}
    ends = lasts[np.append(new[1:], len(lasts)) - 1]
    slope = float(offsets @ times / (times @ times)) / _HOP
    return _Hops(frequencies[new], (firsts[new] + 1) * _HOP, (ends + 1) * _HOP, slope, evidence)


def _fit(samples: np.ndarray, hops: _Hops) -> tuple[np.ndarray, np.ndarray, float, float, np.ndarray]:
    """The hops' frequencies and edges, the carrier's power, the share of that time it is there, and its samples."""
    anchors = np.stack([hops.firsts, hops.lasts - _ANCHOR])[..., None] + np.arange(_ANCHOR)
    heads, tails = (samples[anchors] * phasor(-hops.frequencies[:, None] * anchors)).mean(2)
    levels = power(heads) + power(tails)
    kept = levels >= middle(np.repeat(levels, (hops.lasts - hops.firsts) // _HOP)) / 6
    frequencies, firsts, lasts, heads, tails = (each[kept] for each in (*hops[:3], heads, tails))

    # An edge lies where the next hop begins to fit better than the last. Silence stands before and after them all.
    begins = np.append(firsts[0] - _REACH + _ANCHOR, lasts - _ANCHOR // 2)
    times = np.clip(begins[:, None] + np.arange(_REACH), 0, len(samples) - 1)
    before = np.append(0, tails)[:, None] * phasor(np.append(0, frequencies)[:, None] * times)
    after = np.append(heads, 0)[:, None] * phasor(np.append(frequencies, 0)[:, None] * times)
    benefit = np.cumsum(power(samples[times] - after) - power(samples[times] - before), 1)
    edges = np.minimum(begins + benefit.argmax(1) + 1, np.append(firsts + _ANCHOR // 2, len(samples)))
    edges = np.maximum.accumulate(np.maximum(edges, 0))

    time = np.arange(edges[0], edges[-1])
    hop = np.repeat(np.arange(len(frequencies)), np.diff(edges))
    tuned = samples[time] * phasor(-frequencies[hop] * time)
    turns = sums(tuned[_ANCHOR:] * tuned[:-_ANCHOR].conj() * (hop[_ANCHOR:] == hop[:-_ANCHOR]))
    turn = np.diff(turns[np.minimum(edges - edges[0], len(turns) - 1)])
    frequencies = frequencies + np.clip(np.angle(turn) / (2 * np.pi * _ANCHOR), -0.002, 0.002)
    carrier = phasor(frequencies[hop] * time)
    total = sums(samples[time] * carrier.conj())
    low, high = np.maximum(time - WINDOW, edges[hop]), np.minimum(time + WINDOW, edges[hop + 1])
    envelope = ((total[high - edges[0]] - total[low - edges[0]]) / (high - low)).astype(np.complex64)
    cut, powers = np.zeros_like(samples), power(envelope[::8])
    cut[time] = envelope * carrier
    typical = float(powers @ powers / (powers.sum() + TINY))
    there = powers > typical / 3
    return frequencies, edges, middle(powers[there]), float(there.sum() / max(len(there), 1)), cut


def _rhythm(edges: np.ndarray) -> tuple[float, float]:
    """The usual length of a hop, and how far from it they are. The first and the last are cut short."""
    lengths = np.diff(edges)
    if len(lengths) < 3:
        return float(lengths.max()), 0.0
    usual = max(middle(lengths[1:-1]), 1)
    return usual, min(10 * middle(np.abs(lengths[1:-1] - usual)) / usual, 3)
