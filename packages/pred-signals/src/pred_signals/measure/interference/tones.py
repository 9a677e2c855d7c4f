"""Steady carriers, alone or in combs."""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ...dsp import phasor, power
from .layers import TINY, Frame, Layer, Peel, bels, best_stretch, middle, vertex, wrapped

EVIDENCE = ("height", "share", "steadiness", "candidates", "lines", "groups")
_BLOCK = 64  # samples to one point of a line's envelope
_MOST = 9
_HEIGHT = 13  # over the spectrum around it. Noise reaches this in one frame of a hundred


class _Line(NamedTuple):
    amplitude: float
    frequency: float
    start: int  # in blocks
    stop: int
    share: float  # of the energy near its frequency
    steadiness: float  # its envelope's lower quartile over the mean, with noise allowed for


def peel_tones(frame: Frame) -> Peel:
    length = len(frame.samples)
    spectrum = power(fft.fft(frame.samples, 2 * length)) / length
    medians = np.sort(spectrum.reshape(-1, 64))[:, 32] / np.log(2) + TINY
    heights = spectrum / np.repeat(ndimage.maximum_filter1d(medians, 3, mode="wrap"), 64)
    tall = np.flatnonzero((heights > _HEIGHT) & (spectrum > spectrum.max() * 1e-5))
    near = spectrum[(tall[:, None] + np.arange(-16, 17)) % len(spectrum)]
    peaks = np.flatnonzero(near.argmax(1) == 16)
    evidence = {"height": bels(heights.max(), _HEIGHT), "candidates": float(np.log1p(len(peaks)))}
    if not len(peaks):
        return Peel(evidence)
    peaks = peaks[np.argsort(-near[peaks, 16])[:_MOST]]
    frequencies = wrapped((tall[peaks] + vertex(*near[peaks, 15:18].T)) / len(spectrum))
    envelopes = phasor(-np.outer(frequencies, np.arange(_BLOCK))) @ frame.samples.reshape(-1, _BLOCK).T / _BLOCK
    envelopes *= phasor(-np.outer(frequencies, np.arange(0, length, _BLOCK)))
    heard = frame.heard.reshape(-1, _BLOCK).mean(1)
    tried = [_line(*each, heard) for each in zip(envelopes, frequencies, near[peaks].sum(1) / 2, strict=True)]
    least_shares = 0.35 + 0.4 / (1 + 60 / heights[tall[peaks]])  # a tall line has little noise to share with
    lines = [
        line
        for line, least in zip(tried, least_shares, strict=True)
        if line.share > least and line.steadiness > 0.55 and line.stop - line.start > len(heard) / 5
    ]
    groups = _grouped(lines, len(heard))
    shown = (lines or tried)[0]
    evidence |= {"share": 2 * shown.share, "steadiness": shown.steadiness}
    evidence |= {"lines": len(lines) / 2, "groups": len(groups)}
    layers = []
    for group in groups:
        layer, frame = _subtracted(frame, group)
        layers.append(layer)
    return Peel(evidence, layers, frame if layers else None)


def _line(envelope: np.ndarray, frequency: float, energy: float, heard: np.ndarray) -> _Line:
    envelope = envelope * np.exp(-1j * np.angle(envelope.sum()))
    along = envelope.real
    start, stop = best_stretch(along - 0.6 * along.mean() * heard)
    if stop - start > 0.82 * len(along):
        start, stop = 0, len(along)
    along, heard = along[start:stop], heard[start:stop]
    amplitude = float(along.sum() / (heard.sum() + TINY)) + TINY
    share = amplitude**2 * heard.sum() * _BLOCK / energy
    whole, noise = np.sort(along[heard >= min(heard.max(), 0.8)]), middle(np.abs(envelope.imag[start:stop]))
    steadiness = np.clip((whole[len(whole) // 4] + noise) / amplitude, -1, 2)
    return _Line(amplitude, frequency, start, stop, min(float(share), 1.5), float(steadiness))


def _grouped(lines: list[_Line], blocks: int) -> list[list[_Line]]:
    """Lines of one level that are on together come from one source."""
    groups: list[list[_Line]] = []
    for line in sorted(lines, reverse=True):
        for group in groups:
            apart = abs(line.start - group[0].start) + abs(line.stop - group[0].stop)
            if line.amplitude > 0.6 * group[0].amplitude and apart < 0.4 * blocks:
                group.append(line)
                break
        else:
            groups.append([line])
    return groups


def _subtracted(frame: Frame, group: list[_Line]) -> tuple[Layer, Frame]:
    length, frequencies = len(frame.samples), np.array([line.frequency for line in group])
    coarse, fine = (phasor(np.outer(frequencies, np.arange(0, *span))) for span in ((length, _BLOCK), (_BLOCK,)))
    carriers = (coarse[:, :, None] * fine[:, None]).reshape(len(group), -1) * frame.heard
    start, stop = (_BLOCK * int(middle(np.array(edges))) for edges in list(zip(*group, strict=True))[2:4])
    if stop - start < length:
        whole = (carriers[:, start:stop].conj() @ frame.samples[start:stop] / max(stop - start, 1)) @ carriers
        edges = best_stretch((frame.samples * whole.conj()).real - power(whole) / 2)
        start, stop = edges if edges[1] - edges[0] > length / 6 else (start, stop)
    # Each amplitude may have a slope, which takes up the error of its frequency.
    on = carriers[:, start:stop]
    basis = np.concatenate([on, on * np.linspace(-1, 1, stop - start, dtype=np.float32)])
    adjoint = basis.conj()
    weights = np.linalg.solve(adjoint @ basis.T + 1e-2 * np.eye(len(basis)), adjoint @ frame.samples[start:stop])
    rest = frame.samples.copy()
    rest[start:stop] -= weights.astype(np.complex64) @ basis
    low, high, strength = float(frequencies.min()), float(frequencies.max()), float(power(weights[: len(group)]).sum())
    kind = "multi-tone" if len(group) > 1 else "tone"
    steps = np.diff(np.sort(frequencies))
    uneven = len(steps) > 0 and (steps.min() < 0.008 or np.abs(wrapped(steps / steps.min())).max() > 0.05)
    layer = Layer(kind, strength, start, stop, (low + high) / 2, high - low, count=len(group), doubtful=bool(uneven))
    return layer, Frame(rest, frame.heard)


def sidebands(tone: Layer, rest: Frame) -> float:
    """The power of the rest that mirrors itself about the tone, as AM and OOK do about their own carrier."""
    squares = rest.samples**2 * phasor(-2 * tone.place * np.arange(len(rest.samples)))
    points = squares.reshape(-1, _BLOCK).mean(1)
    return max(float(abs(points.mean()) - 2.5 * points.std() / len(points) ** 0.5), 0.0)
