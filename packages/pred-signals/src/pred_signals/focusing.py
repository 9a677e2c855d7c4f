"""Find a signal in time and frequency, tune to it and resample it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .dsp import unit_power
from .errors import PredError
from .measure.bands import EVERYTHING, Survey, strongest
from .measure.bursts import activity, busiest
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
    for middle in _places(survey, band, length, settings.bursts):
        tuned = tune(excerpt(signal, middle, max(2 * length, _row_length(survey))), band.centre, rate, keep)
        samples = unit_power(tuned.samples)
        burst = busiest(activity(samples), settings.max_samples)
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
    found = strongest(Survey(tune(survey.loudest(box, MAX_READ), box.centre, box.width)))
    return (found.band if found else box), box


def _row_length(survey: Survey) -> float:
    return len(survey.signal) / len(survey.cells)


def _places(survey: Survey, band: Band, length: int, count: int) -> list[float]:
    """The middles of up to `count` separate stretches of `length` samples in which the band is busy."""
    rows = math.ceil(length / _row_length(survey))
    busy = survey.activity(band)
    busy = np.where(survey.cells.any(axis=1), busy - min(0, busy.min()), 0)
    level = ndimage.uniform_filter1d(busy, rows, mode="constant") + 1e-6 * busy
    enough = level.max() / 4
    places: list[float] = []
    while len(places) < count and (not places or level.max() > enough):
        row = int(np.argmax(level))
        places.append((row + 0.5) * _row_length(survey))
        level[max(0, row - 2 * rows + 1) : row + 2 * rows] = 0
    return places
