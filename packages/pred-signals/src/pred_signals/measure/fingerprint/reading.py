"""A transmitter's marks in physical units, whatever it sends."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ...dsp import power, runs, unit_power
from ...signal import Signal
from ...tuning import excerpt
from .constant import constant_marks, paired_marks, stepped_marks
from .keyed import keyed_marks
from .linear import linear_marks
from .marks import Keying, Mark, Marks, pool, smooth
from .multicarrier import multicarrier_marks
from .turn_on import measure_rise

VERSION = 1  # raise it with any change to what is measured
FAMILIES = ("keyed", "stepped", "paired", "multicarrier", "linear", "constant", "other", "none")
MAX_KEYINGS = 4
_FSK = {"stepped", "paired", "constant"}
Reader = Callable[[Keying], Marks | None]
_READERS: dict[str, Reader] = {
    "stepped": stepped_marks,
    "paired": paired_marks,
    "multicarrier": multicarrier_marks,
    "linear": linear_marks,
    "constant": constant_marks,
}
_MIN_SAMPLES, _MAX_SAMPLES = 128, 8192
CRYSTAL_PPM = 60  # no crystal is further off


@dataclass(frozen=True)
class Fingerprint:
    """The marks that could be measured, of:

    carrier      Hz from the recording's centre
    leakage      the unmodulated carrier's amplitude, over the signal's
    image        the same for the mirror image that I/Q imbalance adds
    twist        the angle of leakage² / image, in radians
    axis         the angle of image² against a square constellation
    compression  c, of an amplifier that gives s·(1 - c·|s|²)
    rise         the log of the amplitude's time constant at turn-on, in seconds
    swing        the cycles that the carrier gains while it settles
    settle       the log of that time constant
    linewidth    the log of the phase noise's line width, in Hz
    """

    family: str  # of waveform, which decides how they were read; "none" if nothing stands above the noise
    marks: Marks
    center_frequency: float | None

    @property
    def crystal_ppm(self) -> Mark | None:
        """The carrier's error against its channel, taken to be the centre frequency or else a whole number of MHz."""
        if not self.center_frequency or "carrier" not in self.marks:
            return None
        offset_hz, error_hz = self.marks["carrier"]
        carrier_hz = self.center_frequency + offset_hz
        for channel_hz in (self.center_frequency, round(carrier_hz, -6)):
            if channel_hz > 0 and abs(ppm := (carrier_hz / channel_hz - 1) * 1e6) < CRYSTAL_PPM:
                return Mark(ppm, error_hz / channel_hz * 1e6)
        return None


def read_fingerprint(recording: Signal, bursts: Sequence[Signal]) -> Fingerprint:
    """`bursts` is what `focus(recording)` gave. The keyings that are of one family and carrier are pooled."""
    found = [reading for reading in islice(_readings(recording, bursts), MAX_KEYINGS) if "carrier" in reading[1]]
    known = [reading for reading in found if reading[0] != "other"] or found
    if not known:
        return Fingerprint("none", {}, recording.center_frequency)
    family, first = known[0]
    alike = [
        marks
        for other, marks in known
        if (other == family or {other, family} <= _FSK) and _agree(marks["carrier"], first["carrier"])
    ]
    names = dict.fromkeys(name for marks in alike for name in marks)
    pooled = {name: pool(name, [marks[name] for marks in alike if name in marks]) for name in names}
    return Fingerprint(family, pooled, recording.center_frequency)


def _agree(one: Mark, other: Mark) -> bool:
    return abs(one.value - other.value) <= 6 * (one.error + other.error)


def _readings(recording: Signal, bursts: Sequence[Signal]) -> Iterator[tuple[str, Marks]]:
    for burst in bursts:
        if len(burst) < _MIN_SAMPLES // 4:
            continue
        found = list(_read_burst(recording, burst, _READERS))
        family = found[0][0] if found else "none"
        lost_hz = abs(burst.offset_hz - recording.offset_hz) + recording.sample_rate - burst.sample_rate
        if family in ("other", "none") or (family == "multicarrier" and lost_hz > 0.02 * recording.sample_rate):
            # OFDM that fills the band leaves no floor to see, and focusing may then have kept only a part of it.
            middle = (burst.start_s + burst.duration_s / 2 - recording.start_s) * recording.sample_rate
            whole = _read_burst(recording, excerpt(recording, middle, _MAX_SAMPLES), {"multicarrier": _filling_marks})
            found = [reading for reading in whole if reading[0] == "multicarrier"] or found
        yield from found


def _read_burst(recording: Signal, given: Signal, readers: Mapping[str, Reader]) -> Iterator[tuple[str, Marks]]:
    samples = unit_power(given.read(0, _MAX_SAMPLES))
    if not samples.any():
        return
    burst = Signal(samples, given.sample_rate, start_s=given.start_s, offset_hz=given.offset_hz)
    spike = (recording.offset_hz - burst.offset_hz) / burst.sample_rate
    keyed, stretches = keyed_marks(Keying(samples, burst.sample_rate, spike, 0)), _stretches(samples)
    for start, stop in stretches[:1] if keyed else stretches:
        onset, rise = measure_rise(recording, burst, start)
        if rise and abs(onset - start) < (stop - start) / 2:
            start = max(0, int(onset) + 1)
        keying = Keying(unit_power(samples[start:stop]), burst.sample_rate, spike, start - onset)
        family, marks = ("keyed", dict(keyed)) if keyed else _read(keying, readers)
        if not rise and "settle" not in marks:  # no sign that a turn-on was heard
            marks.pop("swing", None)
        if marks:
            marks["carrier"] = marks["carrier"]._replace(value=marks["carrier"].value + burst.offset_hz)
        yield family, {name: mark for name, mark in (marks | rise).items() if np.isfinite(mark).all()}


def _filling_marks(keying: Keying) -> Marks | None:
    return multicarrier_marks(keying) if keying.band[1] > 0.35 else None


def _stretches(samples: np.ndarray) -> list[tuple[int, int]]:
    """The longest keyings, longest first."""
    level = smooth(power(samples), 64)
    on = runs(level > 0.3 * np.quantile(level, 0.9))
    on[:, 1] -= 16 * (on[:, 1] < len(samples))
    lengths = on[:, 1] - on[:, 0]
    if lengths.max(initial=0) < _MIN_SAMPLES:
        return [(0, len(samples))]
    longest = np.argsort(-lengths, kind="stable")[:2]
    return [tuple(on[index].tolist()) for index in longest if lengths[index] >= max(lengths.max() / 3, _MIN_SAMPLES)]


def _read(keying: Keying, readers: Mapping[str, Reader]) -> tuple[str, Marks]:
    centre, width = keying.band
    if len(keying.samples) >= _MIN_SAMPLES:
        for family, reader in readers.items():
            if marks := reader(keying):
                return family, marks
    looks = len(keying.samples) // 64 + 3
    if keying.density.mean() < keying.floor * (1 + 2.2 / looks**0.5):
        return "none", {}
    error = width * (0.03 + 0.5 / (width * len(keying.samples)) ** 0.5)  # echoes tilt a band
    return "other", {"carrier": Mark(centre * keying.sample_rate, error * keying.sample_rate)}
