"""Emitters over a noise floor, made a chunk at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from ..dsp import from_db, shift, white_noise
from ..errors import PredError
from ..hardware import Channel, Device, Receiver, numbered_rng, reclock
from ..hooks import Truth
from ..parameters import check_fields, typed
from ..signal import Signal, StoredSamples
from ..simulation import DEFAULT_SNR_DB, MAX_SNR_DB, check_offset, default_length, default_rate, generate
from .bursts import band_gain_db, keyings
from .emitter import Emitter
from .transmission import Transmission, choose_loop, fresh_length

MAX_SAMPLES = 10**11
MAX_EMITTERS = 10_000
MAX_BURSTS = 200_000
DEFAULT_CARRIER_HZ = 915e6
_CHUNK = 1 << 16

Part = TypeVar("Part", Device, Channel, Receiver)


@dataclass(frozen=True)
class Scene:
    """A recording that is a pure function of these fields. `floor_db` is the noise's power relative to full scale."""

    emitters: Sequence[Emitter]
    sample_rate: float
    duration_s: float
    _: KW_ONLY
    center_frequency: float | None = None
    receiver: Receiver | int | None = None
    day: int = 0
    floor_db: float = -40.0
    seed: int = 0

    def __post_init__(self) -> None:
        check_fields(self)
        if not 0.5 < self.duration_s * self.sample_rate <= MAX_SAMPLES:
            raise PredError(f"a scene holds 1 to {MAX_SAMPLES:,} samples, not {self.duration_s * self.sample_rate:g}")
        if len(self.emitters) > MAX_EMITTERS:
            raise PredError(f"a scene holds at most {MAX_EMITTERS:,} emitters, not {len(self.emitters):,}")
        if abs(self.floor_db) > MAX_SNR_DB:
            raise PredError(f"floor_db must be between -{MAX_SNR_DB} and {MAX_SNR_DB}, not {self.floor_db:g}")
        crystals = self.receiver is not None or any(emitter.device is not None for emitter in self.emitters)
        if crystals and not self.center_frequency:
            raise PredError("a scene with devices or a receiver needs center_frequency, which scales their offsets")
        _ = self.schedules  # so that a misplaced emitter is refused now

    @property
    def n_samples(self) -> int:
        return round(self.duration_s * self.sample_rate)

    @property
    def signal(self) -> Signal:
        """The recording. Its samples are made when they are read."""
        return Signal(_SceneSamples(self), self.sample_rate, self.center_frequency)

    @cached_property
    def truth(self) -> list[Truth]:
        """One record for each burst, in order of time."""
        records = list(islice(self._bursts(), MAX_BURSTS + 1))
        if len(records) > MAX_BURSTS:
            raise PredError(f"a scene's truth holds at most {MAX_BURSTS:,} bursts; shorten the scene")
        return sorted(records, key=lambda record: record["start_s"])

    @cached_property
    def schedules(self) -> list[tuple[np.ndarray, int]]:
        """Each emitter's starts and length, in samples."""
        schedules, left = [], MAX_BURSTS
        for index, emitter in enumerate(self.emitters):
            with self._blame(index):
                schedules.append(emitter.schedule(self.sample_rate, self.n_samples, left))
            left -= len(schedules[-1][0])
        return schedules

    @cached_property
    def front_end(self) -> Receiver:
        return Receiver() if self.receiver is None else _part(Receiver, self.receiver)

    def transmission(self, index: int) -> Transmission:
        """Make what one emitter sends, relative to noise of unit power."""
        with self._blame(index):
            return self._transmission(index, self.emitters[index])

    def _transmission(self, index: int, emitter: Emitter) -> Transmission:
        rate, length, rng = self.sample_rate, self.schedules[index][1], emitter_rng(self.seed, index)
        samples, truth = generate(emitter.kind, rng, rate, fresh_length(emitter.kind, rate, length), emitter.params)
        keyed = keyings(truth, rate, len(samples))
        ppm = -self.front_end.crystal_ppm
        if emitter.device is not None:
            device = _part(Device, emitter.device).on_day(self.day)
            samples, ppm = device.transmit(rng, samples, rate, keyed), ppm + device.crystal_ppm
            truth["device"] = device.name
        if emitter.channel is not None:
            samples = _part(Channel, emitter.channel).carry(samples, rate)
        carrier_hz = emitter.offset_hz + ppm * 1e-6 * ((self.center_frequency or 0) + emitter.offset_hz)
        check_offset(emitter.kind, truth["offset_hz"] + carrier_hz, truth["bandwidth_hz"], rate)
        gain_db = band_gain_db(truth["bandwidth_hz"], rate)
        inband_db = DEFAULT_SNR_DB if emitter.inband_snr_db is None else emitter.inband_snr_db
        snr_db = inband_db - gain_db if emitter.snr_db is None else min(emitter.snr_db, MAX_SNR_DB)
        truth |= {
            "emitter": index,
            "offset_hz": truth["offset_hz"] + carrier_hz,
            "snr_db": snr_db,
            "inband_snr_db": snr_db + gain_db,
        }
        stretch = 1 / (1 + ppm * 1e-6)
        if "pulse_starts_s" in truth and emitter.params.get("count"):  # a counted train ends rather than repeats
            length = len(samples)
        loop = (0, length) if len(samples) == length else choose_loop(np.rint(keyed * stretch), len(samples))
        return Transmission(reclock(samples, ppm) * from_db(snr_db / 2), truth, rate, length, loop, carrier_hz, stretch)

    def _bursts(self) -> Iterator[Truth]:
        for index, (starts, _) in enumerate(self.schedules):
            transmission = self.transmission(index)
            for start in starts.tolist():
                yield from transmission.bursts(start / self.sample_rate)

    @contextmanager
    def _blame(self, index: int) -> Iterator[None]:
        try:
            yield
        except PredError as error:
            raise PredError(f"emitter {index} ({self.emitters[index].kind}): {error}") from None


def emitter_rng(seed: int, index: int) -> np.random.Generator:
    return numbered_rng("seed", seed, 1, index)


def _part(kind: type[Part], given: Part | int) -> Part:
    return given if isinstance(given, kind) else kind.numbered(typed(kind.__name__.lower(), given, int))


class _SceneSamples(StoredSamples):
    """Chunks are made whole and at fixed places, so that no sample depends on how it is read."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.spans = np.array([(starts[0], starts[-1] + length) for starts, length in scene.schedules]).reshape(-1, 2)
        self.on_air: dict[int, Transmission] = {}
        self.latest = -1, np.empty(0, np.complex64)

    def __len__(self) -> int:
        return self.scene.n_samples

    def __getitem__(self, index: slice) -> np.ndarray:
        start, stop, _ = index.indices(len(self))
        samples = np.empty(max(0, stop - start), np.complex64)
        for first in range(start - start % _CHUNK, stop if start < stop else 0, _CHUNK):
            latest = self.latest = self.latest if self.latest[0] == first else (first, self._chunk(first))
            low, high = max(start, first), min(stop, first + _CHUNK)
            samples[low - start : high - start] = latest[1][low - first : high - first]
        return samples

    def _chunk(self, start: int) -> np.ndarray:
        scene, stop = self.scene, min(start + _CHUNK, len(self))
        active = np.flatnonzero((self.spans[:, 0] < stop) & (self.spans[:, 1] > start)).tolist()
        on_air = self.on_air = {index: self.on_air.get(index) or scene.transmission(index) for index in active}
        chunk = white_noise(numbered_rng("seed", scene.seed, 2, start), stop - start)
        for index, transmission in on_air.items():
            (starts, length), frequency = scene.schedules[index], transmission.carrier_hz / scene.sample_rate
            for first in starts[np.searchsorted(starts, start - length, "right") : np.searchsorted(starts, stop)]:
                low, high = max(start, first), min(stop, first + transmission.length)
                if low >= high:
                    continue
                phase = numbered_rng("seed", scene.seed, 3, index, first).random() + (low - first) * frequency
                chunk[low - start : high - start] += shift(
                    transmission.read(low - first, high - first), frequency, phase
                )
        return scene.front_end.receive(chunk) * from_db(scene.floor_db / 2)


def capture(
    kind: str,
    n_samples: int | None = None,
    *,
    device: Device | int | None = None,
    day: int = 0,
    channel: Channel | int | None = None,
    receiver: Receiver | int | None = None,
    center_frequency: float | None = DEFAULT_CARRIER_HZ,
    sample_rate: float | None = None,
    snr_db: float = DEFAULT_SNR_DB,
    seed: int = 0,
    offset_hz: float = 0.0,
    params: Mapping[str, Any] | None = None,
) -> Scene:
    """The scene of one device, heard on one day through one channel and receiver. The rest is as in `simulate`."""
    emitter = Emitter(kind, offset_hz=offset_hz, snr_db=snr_db, device=device, channel=channel, params=params or {})
    sample_rate = default_rate(kind) if sample_rate is None else typed("sample_rate", sample_rate, float)
    if n_samples is None and params:  # they may make the frame longer
        n_samples = len(generate(kind, emitter_rng(seed, 0), sample_rate, None, params)[0])
    n_samples = default_length(kind, sample_rate) if n_samples is None else typed("n_samples", n_samples, int)
    return Scene(
        [emitter],
        sample_rate,
        n_samples / sample_rate,
        center_frequency=center_frequency,
        receiver=receiver,
        day=day,
        floor_db=-min(snr_db, MAX_SNR_DB),
        seed=seed,
    )
