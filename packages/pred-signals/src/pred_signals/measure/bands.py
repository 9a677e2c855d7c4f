"""Where in frequency the strongest signal lies."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..dsp import power, runs, unit_power
from ..signal import Signal
from ..tuning import Band, excerpt, tune
from .spectrum import noise_floor, occupied, spectrogram

BINS = 256
MAX_ROWS = 1 << 14
EXCERPT = 1 << 21  # samples that one closer look reads
STRETCH = 1 << 16  # samples over which a burst is weighed against a tone, however long the recording
SHARE = 0.95  # of a signal's power, carriers aside, that its band holds
CORE_SHARE = 0.85
DEPTH = 10**-2.2  # a band ends this far below its peak
NARROW = 16  # bins; a narrower band gets a closer look
EVERYTHING = Band(-math.inf, math.inf)


@dataclass(frozen=True)
class Emission:
    band: Band  # of its modulation, with any carrier set aside
    core: Band  # of most of its power, the carrier included
    energy: float  # above the floor
    peak: float  # the same, in its loudest stretch
    is_tone: bool  # as far as the resolution shows
    is_steady: bool
    is_skirt: bool  # it only rises towards a stronger one
    room: Band = EVERYTHING  # how far its neighbours leave it alone

    @property
    def is_spur(self) -> bool:
        return self.is_tone and self.is_steady


class Survey:
    """A signal's spectrogram, and what stands above its floor."""

    def __init__(self, signal: Signal) -> None:
        self.signal = signal
        self.bins = int(np.clip(2 ** int(math.log2(len(signal)) - 3), 16, BINS))
        self.spacing = signal.sample_rate / self.bins
        self.lowest = signal.offset_hz - (self.bins + 1) / 2 * self.spacing  # the first bin's lower edge
        self.cells = spectrogram(signal, self.bins, int(np.clip(len(signal) // (4 * self.bins), 1, MAX_ROWS)))
        smooth = ndimage.convolve1d(self.cells, np.full(5, 0.2), mode="wrap")  # a running sum could dip below zero
        self.floor = noise_floor(smooth)
        self.hot = smooth > 3 * self.floor
        self.row_length = len(signal) / len(self.cells)
        if (dilution := self.row_length / (4 * self.bins)) > 2:  # long rows thin out a short burst, but are steadier
            around = np.maximum(ndimage.uniform_filter1d(smooth, 64, axis=0), self.floor)
            self.hot |= smooth > around * (1 + 1.8 / dilution**0.5)

    def activity(self, band: Band) -> np.ndarray:
        """The power in the band above the floor, for each row."""
        first, last = np.clip((np.array(band) - self.lowest) // self.spacing, 0, self.bins - 1).astype(int)
        return (self.cells[:, first : last + 1] - self.floor).sum(axis=1)

    def loudest(self, band: Band, length: int) -> Signal:
        """`length` samples, or a row if that is more, from where the band holds the most energy."""
        row = self.row_length
        level = ndimage.uniform_filter1d(self.activity(band), max(1, int(length / row)), mode="constant")
        tied = np.flatnonzero(level >= level.max() - 0.05 * abs(level.max()))
        return excerpt(self.signal, (tied[len(tied) // 2] + 0.5) * row, max(length, row))

    def emissions(self) -> list[Emission]:
        """What stands above the floor, strongest first."""
        heard = self.cells.any(axis=1)
        if not heard.any():
            return []
        looks = 1.8 * len(self.signal) / self.bins * heard.mean()  # independent values in a bin's mean
        steady = self.cells[heard].mean(axis=0) - self.floor
        hot = ((self.cells - self.floor) * self.hot)[heard]
        bursty, stretch = hot.mean(axis=0), min(len(hot), math.ceil(STRETCH / self.row_length))
        visible = ndimage.uniform_filter1d(steady, 5, mode="wrap") > self.floor * (0.2 + 1 / looks**0.5)
        excess = np.maximum(np.maximum(steady * visible, bursty), 0)
        # A carrier is clipped, so that the modulation around it sets the width.
        body = np.minimum(excess, 4 * ndimage.median_filter(excess, 9, mode="wrap") + 2 * self.floor)
        level = ndimage.uniform_filter1d(body, 3, mode="wrap")
        free = np.ones(self.bins, bool)
        found: list[Emission] = []
        while len(found) < (32 if all(each.is_spur for each in found) else 8) and (excess * free).any():
            peak = int(np.argmax(excess * free))
            span = _extent(level * free, excess * free, peak)
            is_skirt = not free.take(range(peak - 2, peak + 3), mode="wrap").all()
            free[span] = False
            energy, width = excess[span].sum(), span.stop - span.start
            if bursty[span].any() or energy > self.floor * max(0.35 * width, 6 * (2 * width / looks) ** 0.5):
                band, core = self._occupied(body, span, SHARE), self._occupied(excess, span, CORE_SHARE)
                tone = slice(max(0, peak - 2), peak + 3)
                over_time = self.cells[heard, tone].sum(axis=1)
                is_tone, is_steady = excess[tone].sum() > 0.9 * energy, over_time.std() < 0.4 * over_time.mean()
                loudest = max(energy, ndimage.uniform_filter1d(hot[:, span].sum(axis=1), stretch, mode="wrap").max())
                found.append(
                    Emission(band, core, float(energy), float(loudest), bool(is_tone), bool(is_steady), is_skirt)
                )
        return sorted(found, key=lambda emission: -emission.energy)

    def _occupied(self, density: np.ndarray, span: slice, share: float) -> Band:
        return Band(*(self.lowest + (span.start + edge) * self.spacing for edge in occupied(density[span], share)))


def _extent(level: np.ndarray, excess: np.ndarray, peak: int) -> slice:
    """The bins that belong with `peak`: its slopes, what lies across short gaps, and a carrier's mirrored sidebands."""
    top = level[max(0, peak - 4) : peak + 5].max()
    above = (level > DEPTH * top) & (excess > 0)
    above[peak] = True
    reach = min(peak, len(level) - 1 - peak, len(level) // 4)
    upper, lower = excess[peak : peak + reach + 1], excess[peak - reach : peak + 1][::-1]
    if upper[:3].sum() + lower[1:3].sum() > 0.6 * (upper.sum() + lower[1:].sum()):
        alike = np.minimum(upper, lower) > np.maximum(np.maximum(upper, lower) / 2, DEPTH**1.5 * excess[peak])
        sidebands = np.flatnonzero(alike & above[peak : peak + reach + 1]).max(initial=0)
        above[peak - sidebands : peak + sidebands + 1] = True
    stretches = runs(above).tolist()
    first = last = next(index for index, (_, stop) in enumerate(stretches) if stop > peak)
    while True:
        gap = 0.25 * (stretches[last][1] - stretches[first][0])
        if first > 0 and stretches[first][0] - stretches[first - 1][1] <= gap:
            first -= 1
        elif last + 1 < len(stretches) and stretches[last + 1][0] - stretches[last][1] <= gap:
            last += 1
        else:
            return slice(stretches[first][0], stretches[last][1])


def strongest(survey: Survey, near_hz: float | None = None, depth: int = 3) -> Emission | None:
    """The emission with the most energy, or the one nearest `near_hz`. A steady tone yields to anything else."""
    emissions = survey.emissions()
    if not emissions:
        return None
    if near_hz is None:
        least = 1e-3 * emissions[0].energy  # anything weaker may be a tone's by-product; a DC spike has none
        if _is_spike(survey, emissions[0]):
            least = min(least, 10 * survey.floor)
        candidates = [emission for emission in emissions if emission.peak > least]
    else:
        apart = (emission for emission in emissions if not emission.is_skirt)
        candidates = sorted(apart, key=lambda other: abs(other.band.centre - near_hz) - other.band.width / 2)[:1]
    tones = []
    for emission in candidates:
        emission = _among_neighbours(survey, emission, [other for other in emissions if other is not emission])
        if depth and survey.bins == BINS and emission.core.width < NARROW * survey.spacing:
            emission = _look_closer(survey, emission, near_hz, depth)
        if not emission.is_spur:
            return emission
        tones.append(emission)
    return tones[0] if tones else None


def _is_spike(survey: Survey, emission: Emission) -> bool:
    """Whether it is a bare tone at the very centre."""
    is_centred = abs(emission.core.centre) < 1e-4 * survey.signal.sample_rate
    return emission.is_spur and is_centred and emission.band.width < 4 * survey.spacing


def _look_closer(survey: Survey, emission: Emission, near_hz: float | None, depth: int) -> Emission:
    """Resolve a narrow emission. If it stays a tone, it is a carrier, and its band is that of the sidebands."""
    narrow = emission.band if emission.band.width < NARROW * survey.spacing else emission.core
    rate = max(4 * narrow.width, NARROW * survey.spacing)
    closer = Survey(tune(survey.loudest(narrow, EXCERPT), narrow.centre, rate, emission.room))
    if near_hz is not None and abs(near_hz - narrow.centre) > rate / 2:
        near_hz = narrow.centre  # it pointed at all of this, and not at its nearer edge
    found = strongest(closer, near_hz, depth - 1) if closer.spacing < survey.spacing else None
    if found is None or (found.is_tone and narrow is not emission.band):
        return emission
    room = Band(max(found.room.low, emission.room.low), min(found.room.high, emission.room.high))
    return replace(found, room=room)


def _among_neighbours(survey: Survey, emission: Emission, others: list[Emission]) -> Emission:
    """Join the other tones of an FSK signal, and fence off strong neighbours."""
    band, (low, high) = emission.band, EVERYTHING
    for other in others:
        if emission.is_spur or other.is_spur or other.energy < 0.08 * emission.energy:
            continue
        if _take_turns(survey, emission.band, other.band):
            band = Band(min(band.low, other.band.low), max(band.high, other.band.high))
        elif other.band.centre < band.centre:
            low = max(low, (other.band.high + band.low) / 2)
        else:
            high = min(high, (other.band.low + band.high) / 2)
    room = Band(low if low < band.low else -math.inf, high if high > band.high else math.inf)
    return replace(emission, band=band, core=emission.core if band is emission.band else band, room=room)


def _take_turns(survey: Survey, one: Band, other: Band) -> bool:
    """Whether power moves quickly back and forth between two bands."""
    rate = min(abs(one.centre - other.centre), 2 * max(one.width, other.width))
    piece = survey.loudest(one, min(EXCERPT, int(2048 * survey.signal.sample_rate / rate)))
    swings = np.array([power(unit_power(tune(piece, band.centre, rate).samples)) for band in (one, other)])
    swings -= ndimage.uniform_filter1d(swings, 64, axis=1)
    likeness = swings[0] @ swings[1] / max(np.linalg.norm(swings, axis=1).prod(), 1e-30)
    return bool(likeness < -max(0.15, 3 / swings.shape[1] ** 0.5))
