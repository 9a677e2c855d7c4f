"""Steady carriers: a VOR's, a keyed one, or a receiver's spur."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from ...dsp import phasor, power, shift
from .statistics import line_in, line_spectrum, log_scale, pooled, squash
from .window import TINY, Window

CARRIER_NAMES = ("line_strength", "carrier_count", "carrier_strength", "carrier_share", "carrier_spacing")
VOR_NAMES = ("carrier_keying", "carrier_depth", "vor_30_hz", "vor_subcarrier_band", "vor_subcarrier")
_BLOCK, _SEGMENTS, _MOST = 128, 8, 4
_STRENGTH = 15  # times the spectrum around it; the highest bin of noise is near 10


class Carrier(NamedTuple):
    frequency: float  # cycles a sample
    amplitude: complex
    strength: float


def steady_carriers(window: Window) -> tuple[list[Carrier], Window]:
    """The tones that last through the window, strongest first, and the window without them or its mean."""
    mean = complex(window.samples.mean())
    found, rest = list[Carrier](), Window(window.samples - np.complex64(mean), window.rate)
    while len(found) < _MOST and (carrier := _next_carrier(rest)):
        found.append(carrier)
        tone = phasor(np.arange(len(rest.samples)) * carrier.frequency) * np.complex64(carrier.amplitude)
        rest = Window(rest.samples - tone, rest.rate)
    if abs(mean) ** 2 > 0.3 and all(abs(mean) > abs(each.amplitude) for each in found):  # more than a DC spike
        found.insert(0, Carrier(0.0, mean, abs(mean) ** 2 * len(rest.samples) / (rest.density.mean() + 1e-6)))
    return found, rest


def _next_carrier(window: Window) -> Carrier | None:
    density, samples = window.density, window.samples
    blocks = density[: len(density) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    tops = blocks.max(axis=1)
    around = np.sort(blocks, axis=1)[:, _BLOCK // 2] / np.log(2) + 1e-6
    block = int(np.argmax(np.where(tops > _STRENGTH * around, tops, 0)))
    if tops[block] <= _STRENGTH * around[block] or len(samples) < 4 * _BLOCK:
        return None
    coarse = (block * _BLOCK + int(blocks[block].argmax())) / len(density)
    slow = pooled(shift(samples, -coarse), 4 * _SEGMENTS)
    turns = np.linspace(-0.6, 0.6, 121)  # over the window
    trials = phasor(-turns[:, None] * (np.arange(len(slow)) + 0.5) / len(slow)) * slow
    best = int(np.abs(trials.sum(axis=1)).argmax())
    segments = pooled(trials[best], _SEGMENTS)
    noise = around[block] * _SEGMENTS / len(samples)
    if segments.var() > 0.1 * abs(segments.mean()) ** 2 + 2 * noise:
        return None
    return Carrier(coarse + turns[best] / len(samples), complex(segments.mean()), float(tops[block] / around[block]))


def carrier_signatures(window: Window, carriers: list[Carrier]) -> tuple[float, ...]:
    """`window` is without its steady carriers, so its strongest line is one that comes and goes."""
    line = squash(line_in(window.density, window.density.argmax() / len(window.density), 0) - 8)
    if not carriers:
        return line, 0.0, 0.0, 0.0, 0.0
    first = carriers[0]
    apart = abs((carriers[-1 if len(carriers) < 2 else 1].frequency - first.frequency + 0.5) % 1 - 0.5) * window.rate
    share = log_scale(abs(first.amplitude) ** 2, 1e-4)
    return line, len(carriers), squash(first.strength / 10), share, log_scale(apart, 10) if apart else 0.0


def vor(window: Window, carriers: list[Carrier]) -> tuple[float, ...]:
    """Of the strongest carrier. AM lies in phase with it, and noise as much in quadrature."""
    peak = float(window.density[1:].argmax() + 1) / len(window.density)
    carrier_hz = (carriers[0].frequency if carriers else peak) * window.rate
    band = window.cut(carrier_hz, 24e3)
    carrier = band.cut(0, band.rate, 2.5 * max(band.spacing, 4) + 16).samples  # it follows a little drift
    level = float(np.abs(carrier).mean()) + TINY
    still = band.samples * carrier.conj() / np.float32(level)
    audio, noise = line_spectrum(still.real), line_spectrum(still.imag)
    step = band.rate / len(audio)

    def excess(low_hz: float, high_hz: float) -> float:
        part = slice(int(low_hz / step), int(high_hz / step) + 2)
        ratio = (audio[part].sum() + TINY) / (noise[part].sum() + TINY)
        return squash(np.log(ratio) * ((high_hz - low_hz) / step) ** 0.5)

    floor = float(noise[: int(11e3 / step)].mean()) + 1e-4 * float(audio.mean()) + TINY
    turning = audio[round(30 / step)] / (floor + audio[int(55 / step) : int(200 / step) + 1].mean())
    depth = (2 * max(0, (audio - noise)[int(55 / step) : int(3e3 / step)].sum()) / len(audio) / len(still)) ** 0.5
    subcarrier = Window(still.real.astype(np.complex64), band.rate).cut(9960, 1400)
    time_s = np.arange(min(len(subcarrier.samples), 256)) / subcarrier.rate
    swing = np.sin(2 * np.pi * (30 * time_s + np.arange(64)[:, None] / 64)) * (16 / (2 * np.pi))
    unswung = power(fft.fft(subcarrier.samples[: len(time_s)] * phasor(-swing), 2 * len(time_s)))
    reach = max(1, int(30 / subcarrier.rate * unswung.shape[1]))
    coherence = np.roll(unswung, reach, axis=1)[:, : 2 * reach + 1].max() / (unswung.mean() + TINY)
    return excess(55, 1500), min(depth / level, 5), squash(turning), excess(9450, 10470), squash(coherence - 4)
