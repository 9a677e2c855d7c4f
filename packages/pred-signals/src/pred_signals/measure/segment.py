"""When a scene holds a signal, with the evidence of whether that is radar, communication, both or noise."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import fft

from ..signal import Signal
from . import segment_evidence as evidence
from .background import median, noise_power, overview, shortened, without_tones
from .boxes import BINS, SURE, Scene, span
from .pulse_search import find_train
from .pulse_trains import Pulses, clear_pulses, likeness

_SEARCHED = 1 << 16  # the most samples that are searched coherently; of more, only the amplitude is
_LONG = 8192  # in more samples, traffic repeats itself somewhere, so a train must pass a stricter test
_LENGTHS = (10, 24, 56, 128, 320, 800)  # of the chirps that seed the search
_SURE_TRAIN = 20.0  # nats


def measure_segment(signal: Signal) -> dict[str, float]:
    """`start_share` and `end_share` bound all that is heard, gaps included; they are 0 and 1 if nothing is.

    The rest is evidence, in groups: what is `steady`, the loudest `box` of time and frequency, what a `clear`
    threshold finds, the likeliest train of `pulses`, the same in the `white`ned scene, and what `others` remain.
    Where no train is credible, the last three are zero, but for a `pulses_score` of -2 and a `pulses_searched` of -1.
    """
    scene = Scene.of(without_tones(overview(signal)))
    if (cleaner := without_tones(scene.samples, scene.idle())) is not scene.samples:
        scene = Scene.of(cleaner)
    samples, rows = scene.samples, len(scene.cells)

    clear = clear_pulses(samples)
    pulses, white = (clear, samples) if clear and clear.is_whole and len(clear.starts) > 2 else _searched(scene)
    same = likeness(samples, pulses)
    credible = pulses.train is None or _credible(same, len(samples) > _LONG)
    score = pulses.score if credible else 0.0
    train = pulses.starts[0] / len(samples), min((pulses.starts[-1] + pulses.widths[-1]) / len(samples), 1)
    covered = shortened(pulses.mask(len(samples), BINS // 3).astype(np.float32), rows)
    others = scene.boxes_in(np.flatnonzero(covered == 0))

    first, lasting = scene.boxes[0], scene.lasting()
    if (lasting[0] > 2 and lasting[1] > 0.12) or (first.score < SURE - 3 and score < _SURE_TRAIN - 3):
        start, end = 0.0, 1.0
    elif score < _SURE_TRAIN and (first.score > SURE or score < first.score + 3):
        start, end = np.divide(span(scene.boxes), rows)
    else:  # a matched filter finds a weak train's first and last pulses better than their energy does
        start, end = np.divide(span(others), rows) if others[0].score > SURE else train
        start, end = min(start, train[0]), max(end, train[1])
    groups = {
        "steady": evidence.steady(scene),
        "box": evidence.outline(scene.boxes, rows) | evidence.texture(scene),
        "clear": evidence.keying(clear),
        "pulses": same,
        "white": evidence.matches(white, pulses)
        | evidence.echoes(white[int(start * len(white)) :][: int((end - start) * len(white))]),
        "others": evidence.outline(others, rows) | evidence.remainder(scene, covered, others, train),
    }
    if not credible:
        groups |= {group: dict.fromkeys(groups[group], 0.0) for group in ("pulses", "white", "others")}
        groups["pulses"] |= {"score": -2.0, "searched": -1.0}
    named = {f"{group}_{name}": float(value) for group, values in groups.items() for name, value in values.items()}
    return {"start_share": float(start), "end_share": float(end), **named}


def _credible(same: dict[str, float], strict: bool) -> bool:
    """Pulses are not much fainter than their gaps. Strictly, they are also evenly spaced copies of even amplitude."""
    if not strict:
        return same["contrast"] > -2.3
    copies = same["alike"] > 0.55 and same["jitter"] < 2.9 and same["ripple_for_level"] < 1.8
    return copies and same["score"] > 0 and same["contrast"] > -0.5


def _searched(scene: Scene) -> tuple[Pulses, np.ndarray]:
    """The likeliest train, and the samples in which it was found.

    Each long stretch is whitened by its own spectrum, which sinks a continuous signal but leaves pulses standing.
    """
    samples, stretches = scene.samples, _stretches(scene)
    parts = [scene.fine[int(low * len(scene.fine)) : int(high * len(scene.fine))] for low, high in stretches]
    spectra = [part.mean(0) if len(part) else scene.fine.mean(0) for part in parts]
    floor = min(map(median, spectra))
    if len(samples) > _SEARCHED:
        levels = [part / np.maximum(spectrum, floor) for part, spectrum in zip(parts, spectra, strict=True)]
        sizes = (np.concatenate(levels) ** 2).mean(1) ** 0.25
        sizes = np.maximum(sizes, np.quantile(sizes, 0.2))  # a dip is no pulse
        white = (sizes - sizes.mean()).astype(np.complex64)
        white /= np.float32((2 * noise_power(white)) ** 0.5)
    else:
        whole, white = fft.fft(samples), np.empty_like(samples)
        for (low, high), spectrum in zip(stretches, spectra, strict=True):
            part = slice(int(low * len(samples)), int(high * len(samples)))
            doubt = 1 + 1.2 * (BINS / 2 / max(1, part.stop - part.start)) ** 0.5
            gains = np.maximum(spectrum / doubt, floor) ** -0.5
            gains = np.interp(fft.fftfreq(len(samples)), np.arange(BINS) / BINS - 0.5, gains, period=1)
            white[part] = fft.ifft(whole * gains.astype(np.float32))[part]
    lengths = [length for length in _LENGTHS if length <= max(len(white) / 24, min(len(white) / 4, 128))][-4:]
    sweeps, seeds = (6, 4) if len(white) > _LONG else (10, 12)
    pulses = Pulses.of(find_train(white, lengths, sweeps, seeds))
    if len(white) == len(samples):
        return pulses, white
    starts, widths = (each * len(samples) // len(white) for each in (pulses.starts, pulses.widths))
    return replace(pulses, starts=starts, widths=widths), samples


def _stretches(scene: Scene) -> list[tuple[float, float]]:
    """The scene cut, in shares, at the ends of what is heard and of its loudest box, but around nothing brief."""
    first, (start, stop), rows = scene.boxes[0], span(scene.boxes), len(scene.cells)
    cuts = {0, rows}
    if first.score > SURE and stop - start > rows / 12:
        cuts |= {start, stop}
        if first.stop - first.start > rows / 12:
            cuts |= {edge for edge in (first.start, first.stop) if min(edge - start, stop - edge) > rows / 12}
    return list(pairwise(cut / rows for cut in sorted(cuts)))
