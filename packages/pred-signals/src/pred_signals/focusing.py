"""Find a signal in time and frequency, tune to it and resample it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .dsp import unit_power
from .errors import PredError
from .measure.bands import EVERYTHING, Survey, strongest
from .measure.bursts import activity, busiest, smoothed_power
from .signal import Signal
from .tuning import Band, excerpt, tune

MIN_SAMPLES = 32
MAX_SCENE = 1 << 26  # samples from which one band is cut, in memory
MAX_READ = 1 << 23  # samples of the recording behind one focused piece


@dataclass(frozen=True)
class Focus:
    """The settings of `focus`, which a checkpoint records."""

    oversampling: float = 4.0  # the new rate, in widths of the band that holds 95% of the power
    max_samples: int = 4096
    min_samples: int = 128  # the rate stays high enough to give this many
    bursts: int = 8


def focus(
    signal: Signal, offset_hz: float | None = None, bandwidth_hz: float | None = None, settings: Focus | None = None
) -> list[Signal]:
    """Pieces of the signal with the most energy above the floor, strongest first, each at unit power.

    With no visible floor the whole band is taken. `bandwidth_hz` takes that band instead, around `offset_hz`;
    `offset_hz` alone takes the signal nearest to it.
    """
    settings = settings or Focus()
    check_visible(signal, offset_hz, bandwidth_hz)
    survey = Survey(signal)
    band, keep = _target(survey, offset_hz, bandwidth_hz)
    rate = max(settings.oversampling * band.width, settings.min_samples / signal.duration_s)
    rate = min(max(rate, signal.sample_rate * settings.min_samples / MAX_READ), signal.sample_rate)
    length = min(int(settings.max_samples * signal.sample_rate / rate), MAX_READ // 2)
    pieces = []
    places, are_rare = _places(survey, band, length, settings.bursts)
    for middle in places:
        tuned = _tune_past_spike(excerpt(signal, middle, max(2 * length, survey.row_length)), band, rate, keep)
        samples = unit_power(tuned.samples)
        on = activity(samples)
        if are_rare and on.all():  # the burst is here, but too weak for sharp edges
            level = smoothed_power(samples, 256)
            on = level >= (level.max() + np.median(level)) / 2
        burst = busiest(on, settings.max_samples)
        piece = excerpt(tuned, (burst.start + burst.stop) / 2, max(burst.stop - burst.start, settings.min_samples))
        place = {"start_s": piece.start_s, "offset_hz": piece.offset_hz}
        pieces.append(
            Signal(unit_power(piece.samples), piece.sample_rate, signal.center_frequency, **place, focused=True)
        )
    return pieces


def scene(signal: Signal, offset_hz: float | None = None, bandwidth_hz: float | None = None) -> Signal:
    """The whole recording, or all of its time in one band."""
    check_visible(signal, offset_hz, bandwidth_hz)
    if offset_hz is None and bandwidth_hz is None:
        return signal
    if len(signal) > MAX_SCENE:
        raise PredError(f"one band of a scene is cut from at most {MAX_SCENE:,} samples; choose a shorter stretch")
    band, keep = _target(Survey(signal), offset_hz, bandwidth_hz)
    rate = max(2 * (bandwidth_hz or band.width), Focus.min_samples / signal.duration_s)
    return tune(signal, keep.centre if bandwidth_hz else band.centre, rate, keep)


def check_visible(signal: Signal, offset_hz: float | None = None, bandwidth_hz: float | None = None) -> None:
    """Refuse a signal, or a band of it, in which there is nothing to look at."""
    if len(signal) < MIN_SAMPLES:
        raise PredError(f"{len(signal)} samples are too few to look at; give at least {MIN_SAMPLES}")
    if not any(block.any() for block in signal.blocks()):
        raise PredError("every sample is zero; record again, or choose another stretch")
    low, high = Band.around(signal.offset_hz, signal.sample_rate)
    if offset_hz is not None and not low <= offset_hz <= high:
        raise PredError(f"the offset {offset_hz:g} Hz is outside the recording; keep it from {low:g} to {high:g}")
    narrowest = MIN_SAMPLES * signal.sample_rate / min(len(signal), MAX_READ)
    if bandwidth_hz is not None and not narrowest <= bandwidth_hz <= signal.sample_rate:
        raise PredError(f"this recording takes a bandwidth from {narrowest:g} to {signal.sample_rate:g} Hz")


def _target(survey: Survey, offset_hz: float | None, bandwidth_hz: float | None) -> tuple[Band, Band]:
    """The band to tune to, and the band to keep."""
    whole = Band.around(survey.signal.offset_hz, survey.signal.sample_rate)
    if offset_hz is None and bandwidth_hz is None:
        found = strongest(survey)
        return (found.band, found.room) if found else (whole, EVERYTHING)
    if offset_hz is not None and bandwidth_hz is None:
        found = strongest(survey, near_hz=offset_hz)
        return (found.band, found.room) if found else (Band.around(offset_hz, whole.width), EVERYTHING)
    box = Band.around(whole.centre if offset_hz is None else offset_hz, bandwidth_hz or whole.width)
    box = Band(max(box.low, whole.low), min(box.high, whole.high))  # beyond one edge lies the other
    found = strongest(Survey(tune(survey.loudest(box, MAX_READ), box.centre, box.width)))
    return (found.band if found else box), box


def _tune_past_spike(cut: Signal, band: Band, rate: float, keep: Band) -> Signal:
    """A DC spike goes if it rivals the signal, unless it is in the band's middle, where it may be the carrier."""
    tuned, spike = tune(cut, band.centre, rate, keep), complex(cut.samples.mean(dtype=complex))
    is_beside = abs(band.centre - cut.offset_hz) > band.width / 4
    if is_beside and abs(spike) / 0.6 > ndimage.uniform_filter1d(np.abs(tuned.samples), 48).max():
        clean = Signal(cut.samples - spike, cut.sample_rate, start_s=cut.start_s, offset_hz=cut.offset_hz)
        return tune(clean, band.centre, rate, keep)
    return tuned


def _places(survey: Survey, band: Band, length: int, count: int) -> tuple[list[float], bool]:
    """The middles of up to `count` separate busy stretches of `length` samples, and whether they are rare bursts."""
    rows = math.ceil(length / survey.row_length)
    busy = survey.activity(band)
    busy = np.where(survey.cells.any(axis=1), busy - min(0, busy.min()), 0)
    level = ndimage.uniform_filter1d(busy, rows, mode="constant") + 1e-6 * busy
    usual, high = np.quantile(level, [0.5, 0.95])
    quiet = usual + 4 * (high - usual)  # where rare bursts stand clear of this, the rest is noise
    are_rare = bool(level.max() > quiet)
    enough = max(level.max() / 4, quiet if are_rare else 0)
    places: list[float] = []
    while len(places) < count and (not places or level.max() > enough):
        row = int(np.argmax(level))
        places.append((row + 0.5) * survey.row_length)
        level[max(0, row - 2 * rows + 1) : row + 2 * rows] = 0
    return places, are_rare
