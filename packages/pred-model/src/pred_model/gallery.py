"""A user's own transmitters, known by the fingerprints of a few captures. It needs no torch and no training."""

import json
import math
import os
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pred_data import Answer, Model, Request, load_model
from pred_data.answers import DEFAULT_MODEL
from pred_data.formats import UNABLE, tagged
from pred_signals import PredError, Signal, Span, focus
from pred_signals.atomic import atomic
from pred_signals.measure.fingerprint import VERSION, Fingerprint, Mark, read_fingerprint
from pred_signals.measure.fingerprint.matching import chances

TASK = "ei"
FORMAT, FORMAT_VERSION = "pred-gallery", 1
MEASURED_BY = f"hardware marks, version {VERSION}"
MAX_NAME = 100  # characters
MAX_CAPTURES = 200  # of one transmitter
MAX_BYTES = 64 << 20
_PATIENCE_S = 30  # for another writer


@dataclass(frozen=True)
class Capture:
    fingerprint: Fingerprint
    source: str = ""  # the file that it came from

    @classmethod
    def of(
        cls, signal: Signal, source: str = "", *, offset_hz: float | None = None, bandwidth_hz: float | None = None
    ) -> "Capture":
        """Of the strongest signal, or of the one that `offset_hz` and `bandwidth_hz` point at."""
        fingerprint = read_fingerprint(signal, _focus(signal, offset_hz, bandwidth_hz))
        if not fingerprint.marks:
            raise PredError("no transmitter stands above the noise; record it from closer, or point at its band")
        return cls(fingerprint, source)


Devices = dict[str, list[Capture]]


class Gallery:
    """One JSON file, which every call reads afresh. A folder stands for the `gallery.json` in it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        given = Path(path).expanduser()
        self.path = given / "gallery.json" if given.is_dir() else given

    def devices(self) -> Devices:
        """Each name's captures, whatever measured them."""
        return self._read()[1]

    def usable(self) -> Devices:
        """The same, if there are any and they can be compared with a new capture."""
        measured_by, devices = self._read()
        if not devices:
            raise PredError(f"the gallery {self.path} is empty; add a transmitter with pred enroll")
        self._check_maker(measured_by)
        return devices

    def enroll(self, name: str, captures: Iterable[Signal | Capture]) -> int:
        """Add all of these or none, and count those that `name` did not have yet. The file is made if need be."""
        name = _checked_name(name)
        if isinstance(captures, Signal):
            captures = [captures]
        given = [each if isinstance(each, Capture) else Capture.of(each) for each in captures]
        if not given:
            raise PredError(f"give at least one capture of {name}")
        with self._locked():
            is_new = not self.path.exists() or self.path.stat().st_size == 0
            measured_by, devices = (MEASURED_BY, {}) if is_new else self._read()
            if devices:
                self._check_maker(measured_by)
            own = devices.setdefault(_spelt(name, devices) or name, [])
            before = len(own)
            for capture in given:
                if all(capture.fingerprint != other.fingerprint for other in own):
                    own.append(capture)
                if len(own) > MAX_CAPTURES:
                    raise PredError(f"a transmitter has at most {MAX_CAPTURES} captures; give fewer, or remove some")
            self._write(MEASURED_BY, devices)
        return len(own) - before

    def remove(self, name: str, sources: Sequence[str] = ()) -> int:
        """Forget a transmitter, or only its captures from these sources, and count the captures that went."""
        self._read()  # so that a mistyped path leaves no lock behind
        with self._locked():
            measured_by, devices = self._read()
            name = self._known(name, devices)
            own = devices[name]
            for source in sources:
                if all(capture.source != source for capture in own):
                    raise PredError(f"{name} has no capture from {source}; pred enroll --list shows those it has")
            devices[name] = kept = [capture for capture in own if sources and capture.source not in sources]
            self._write(measured_by, {name: captures for name, captures in devices.items() if captures})
        return len(own) - len(kept)

    def identify(
        self,
        signal: Signal,
        *,
        choices: Sequence[str] = (),
        offset_hz: float | None = None,
        bandwidth_hz: float | None = None,
        bursts: Sequence[Signal] | None = None,
    ) -> Answer:
        """Name the transmitter; a stranger's status is `unable`. `bursts` saves focusing on `signal` again."""
        if isinstance(choices, str):
            raise PredError("give the choices as a list of names")
        devices = self.usable()
        offered = [self._known(choice, devices) for choice in choices] or list(devices)
        bursts = bursts or _focus(signal, offset_hz, bandwidth_hz)
        start, end = min(each.start_s for each in bursts), max(each.start_s + each.duration_s for each in bursts)
        span = Span(start, end - start, bursts[0].offset_hz, bursts[0].sample_rate)
        heard = read_fingerprint(signal, bursts)
        if not heard.marks:
            return Answer(f"{UNABLE}. No transmitter stands above the noise.", None, TASK, "unable", 0.0, span)
        likely = chances(heard, {name: [each.fingerprint for each in own] for name, own in devices.items()})
        name = max(offered, key=lambda name: likely[name])
        if likely[name] > 0.5:
            return Answer(tagged("device", name), name, TASK, "answered", likely[name], span)
        text = f"{UNABLE}. The transmitter is unknown: the likeliest is {name}, at {likely[name]:.0%}."
        if sum(likely[name] for name in offered) > 0.5:
            text = f"{UNABLE}. It may be {name} ({likely[name]:.0%}), but other enrolled transmitters are too alike."
        centres = {bool(each.fingerprint.center_frequency) for own in devices.values() for each in own}
        if centres != {bool(signal.center_frequency)}:
            text += " Captures with no centre frequency were taken to share the others'; give it with --freq."
        return Answer(text, None, TASK, "unable", 0.0, span)

    def _known(self, name: str, devices: Devices) -> str:
        if (spelt := _spelt(name, devices)) is None:
            raise PredError(f"{name!r} is not in the gallery {self.path}; pred enroll --list shows who is")
        return spelt

    def _check_maker(self, measured_by: str) -> None:
        if measured_by != MEASURED_BY:
            raise PredError(
                f"the gallery {self.path} was made with another model ({measured_by!r}, not {MEASURED_BY!r}); "
                "enrol its captures again in a new one"
            )

    def _read(self) -> tuple[str, Devices]:
        if not self.path.is_file():
            raise PredError(f"there is no gallery {self.path}; make it with pred enroll NAME FILE... --gallery")
        try:
            if self.path.stat().st_size > MAX_BYTES:
                raise ValueError
            stored = json.loads(self.path.read_bytes())
            if stored["format"] != FORMAT:
                raise ValueError
            if stored["version"] > FORMAT_VERSION:
                raise PredError(f"the gallery {self.path} has the newer format {stored['version']}; upgrade PReD")
            devices = {name: [_capture(**each) for each in own] for name, own in stored["devices"].items()}
            return str(stored["measured_by"]), devices
        except PredError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            raise PredError(f"{self.path} is not a gallery, or is damaged; give one that pred enroll wrote") from None

    def _write(self, measured_by: str, devices: Devices) -> None:
        listed = {
            name: [{"source": each.source, **vars(each.fingerprint)} for each in own] for name, own in devices.items()
        }
        stored = {"format": FORMAT, "version": FORMAT_VERSION, "measured_by": measured_by, "devices": listed}
        text = json.dumps(stored, default=float, allow_nan=False)
        if len(text) > MAX_BYTES:
            raise PredError(f"a gallery holds at most {MAX_BYTES >> 20} MiB; remove some captures, or start another")
        with atomic(self.path.resolve(), alone=True) as draft, draft.open("w") as file:
            if self.path.exists():
                shutil.copymode(self.path, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The system frees the lock of a writer that is killed."""
        real = self.path.resolve()
        try:
            with FileLock(real.with_name(f".{real.name}.lock"), timeout=_PATIENCE_S):
                yield
        except Timeout:
            raise PredError(f"another program has long been writing the gallery {self.path}; try again") from None


class WithGallery:
    """A model whose questions about the emitter go to a gallery. One given by name is loaded only if need be."""

    def __init__(self, gallery: Gallery | str | os.PathLike[str], model: Model | str = DEFAULT_MODEL) -> None:
        self.gallery = gallery if isinstance(gallery, Gallery) else Gallery(gallery)
        self.gallery.usable()
        self._model = model

    @cached_property
    def model(self) -> Model:
        return load_model(self._model) if isinstance(self._model, str | os.PathLike) else self._model

    def ask(self, signal: Signal, question: str | None = None, **details: Any) -> Answer:
        """`details` are a `Request`'s, such as `task` and `choices`."""
        return self.answer([Request(signal, question, **details)])[0]

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        names = self.gallery.devices()
        # The model would refuse enrolled names as choices, and they leave no doubt about the task.
        requests = [
            replace(request, task=TASK)
            if not request.task and any(_spelt(choice, names) for choice in request.choices)
            else request
            for request in requests
        ]
        others = {index: request for index, request in enumerate(requests) if request.task != TASK}
        said = dict(zip(others, self.model.answer(list(others.values())), strict=True)) if others else {}
        return [
            said[index] if index in said and said[index].task != TASK else self._identify(request)
            for index, request in enumerate(requests)
        ]

    def _identify(self, request: Request) -> Answer:
        band = {"offset_hz": request.offset_hz, "bandwidth_hz": request.bandwidth_hz}
        return self.gallery.identify(_checked_signal(request.signal), choices=request.choices, bursts=None, **band)


def _focus(signal: Signal, offset_hz: float | None, bandwidth_hz: float | None) -> list[Signal]:
    return focus(_checked_signal(signal), offset_hz, bandwidth_hz)


def _checked_signal(signal: object) -> Signal:
    if not isinstance(signal, Signal):
        raise PredError("a gallery takes a Signal; make one with pred_signals.load or pred_signals.Signal")
    return signal


def _checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable() or set(name) & set(",<>"):
        raise PredError(f"a name has 1 to {MAX_NAME} printable characters, and no comma, < or >; change {name[:40]!r}")
    return name


def _spelt(name: str, devices: Devices) -> str | None:
    """The name as the gallery spells it. Case does not count."""
    wanted = unicodedata.normalize("NFC", name.strip()).casefold()
    return next((known for known in devices if known.casefold() == wanted), None)


def _capture(source: str, family: str, marks: dict[str, list[float]], center_frequency: float | None) -> Capture:
    read = {name: Mark(*map(float, mark)) for name, mark in marks.items()}
    centre = None if center_frequency is None else float(center_frequency)
    if not all(abs(value) < 1e15 and 0 < error < 1e15 for value, error in read.values()) or math.isnan(centre or 0):
        raise ValueError
    return Capture(Fingerprint(str(family), read, centre), str(source))
