"""Scenes drawn from a seed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..dsp import log_uniform
from ..errors import PredError
from ..hardware import numbered_rng
from ..hooks import waveforms
from ..parameters import typed
from ..signal import Span
from ..simulation import default_length, find, generate, keywords
from .emitter import Emitter
from .scene import MAX_EMITTERS, Scene, emitter_rng
from .transmission import fresh_length

_TRIES = 40  # of waveforms for one emitter, and of places for one waveform


def random_scene(
    seed: int = 0,
    sample_rate: float = 2.4e6,
    duration_s: float = 1.0,
    *,
    n_emitters: int = 5,
    kinds: Sequence[str] | None = None,
    inband_snr_db: tuple[float, float] = (10, 30),
    center_frequency: float | None = None,
) -> Scene:
    """Continuous and repeating emitters, which may share a time or a band but never both.

    `kinds` defaults to every waveform but noise that the rate and the duration hold. With `center_frequency`, each
    emitter is a numbered device behind its own channel, and a numbered receiver hears them.
    """
    empty = Scene([], sample_rate, duration_s, center_frequency=center_frequency, seed=seed)
    if not 0 <= typed("n_emitters", n_emitters, int) <= MAX_EMITTERS:
        raise PredError(f"n_emitters must be between 0 and {MAX_EMITTERS:,}, not {n_emitters}")
    kinds = kinds or [kind for kind in waveforms if kind != "noise" and _fits(kind, empty)]
    rng, emitters, taken = numbered_rng("seed", seed, 4), list[Emitter](), list[Span]()
    for index in range(int(n_emitters)):
        for _ in range(_TRIES):
            emitter = _draw(rng, str(rng.choice(kinds)), empty, endless=rng.random() < 1 / n_emitters)
            if span := _place(rng, emitter, _bandwidth(emitter, index, empty), taken, empty):
                break
        else:
            raise PredError(f"only {index} of {n_emitters} emitters fit; raise the duration or the sample rate")
        device, channel = rng.integers(1 << 20, size=2).tolist() if center_frequency else (None, None)
        placed = replace(emitter, start_s=span.start_s, offset_hz=span.offset_hz, device=device, channel=channel)
        emitters.append(replace(placed, inband_snr_db=rng.uniform(*inband_snr_db)))
        taken.append(span)
    return replace(empty, emitters=emitters, receiver=int(rng.integers(1 << 20)) if center_frequency else None)


def _fits(kind: str, scene: Scene) -> bool:
    lowest = getattr(find(kind)[1], "min_rate_hz", 0)
    return lowest <= scene.sample_rate and (not lowest or default_length(kind, scene.sample_rate) <= scene.n_samples)


def _draw(rng: np.random.Generator, kind: str, scene: Scene, endless: bool) -> Emitter:
    """An emitter that has no place yet. A protocol keeps its own rates; any other waveform is made narrow."""
    rate, params = scene.sample_rate, dict[str, Any]()
    if hasattr(find(kind)[1], "default_duration_s"):
        length = default_length(kind, rate)
    else:
        width = log_uniform(rng, 0.008, 0.12)
        length = round(log_uniform(rng, 200, 2000) / width)
        pulse_s = min(log_uniform(rng, 20, 400), scene.n_samples / 100 + 1) / rate
        narrow = {"symbol_rate_hz": width * rate, "bandwidth_hz": width * rate, "pulse_width_s": pulse_s}
        params = {name: value for name, value in narrow.items() if name in keywords(kind)}
    length = scene.n_samples if endless else min(length, scene.n_samples)
    step = round(length * log_uniform(rng, 1.5, 20))
    count = round(log_uniform(rng, 1, min(50, 1 + (scene.n_samples - length) // step)))
    return Emitter(kind, duration_s=length / rate, every_s=step / rate, count=count, params=params)


def _bandwidth(emitter: Emitter, index: int, scene: Scene) -> float:
    """What the scene will draw for this emitter."""
    length = fresh_length(emitter.kind, scene.sample_rate, emitter.schedule(scene.sample_rate, scene.n_samples, 50)[1])
    _, truth = generate(emitter.kind, emitter_rng(scene.seed, index), scene.sample_rate, length, emitter.params)
    return truth["bandwidth_hz"] + 2 * abs(truth["offset_hz"])


def _place(rng: np.random.Generator, emitter: Emitter, width_hz: float, taken: list[Span], scene: Scene) -> Span | None:
    """A free box for all of the emitter's bursts, with guard bands for its skirts and its crystal's error."""
    rate = scene.sample_rate
    starts, length = emitter.schedule(rate, scene.n_samples, 50)
    length += int(starts[-1])
    crystal_hz = 21e-6 * (scene.center_frequency or 0)
    room = max(0, 0.45 * rate - width_hz / 2 - crystal_hz)
    guarded = 1.3 * width_hz + 0.02 * rate + 2 * crystal_hz
    for _ in range(_TRIES):
        start = int(rng.integers(scene.n_samples - length + 1))
        span = Span(start / rate, length / rate, rng.uniform(-room, room), guarded)
        if not any(_overlap(span, other) for other in taken):
            return span
    return None


def _overlap(one: Span, other: Span) -> bool:
    in_time = one.start_s < other.start_s + other.duration_s and other.start_s < one.start_s + one.duration_s
    return in_time and abs(one.offset_hz - other.offset_hz) < (one.bandwidth_hz + other.bandwidth_hz) / 2
