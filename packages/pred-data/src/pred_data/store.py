"""One task's examples on disk, with their samples and text. They are written and read one at a time."""

import hashlib
import json
import zlib
from array import array
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pred_signals import PredError, Signal

from .task import Example, Question

FILES = ("samples.cf32", "signals.jsonl", "questions.jsonl")
_ROW = 3 * len(FILES)  # an index has, for each file, the start, the size and the CRC-32 of an example's bytes

_SCALE = ("sample_rate", "center_frequency", "offset_hz")  # of a signal; its time counts from its own first sample


def json_line(value: Any) -> bytes:
    return json.dumps(value, default=lambda number: number.tolist()).encode() + b"\n"


@dataclass(frozen=True)
class Store:
    """The files of `FILES`, and for each split an index into them, `<split>.npy`.

    The fingerprint covers the indexes, and they hold a checksum of every example.
    """

    folder: Path = field(compare=False)
    task: str
    version: int  # of the task, when it wrote the text
    source: str  # where the signals are from
    sizes: Mapping[str, int] = field(hash=False)  # signals, by split
    labels: tuple[str, ...]  # its own classes; empty for a task without any
    fingerprint: str

    @property
    def description(self) -> dict[str, Any]:
        """All but where it lies."""
        return {key: value for key, value in asdict(self).items() if key != "folder"}

    def example(self, split: str, index: int) -> Example:
        return _decoded(*self._read(split, index))

    def recording(self, split: str, index: int) -> str | None:
        """The recording that an imported example was cut from."""
        return json.loads(self._read(split, index)[1])["recording"]

    def check(self, whole: bool) -> None:
        """Refuse a store that has changed. Unless `whole`, each example's own bytes are checked only when read."""
        for name in (*FILES, *(f"{split}.npy" for split in self.sizes)):
            if not (self.folder / name).is_file():
                raise PredError(f"{self.folder / name} is missing; put it back, or build or import the set again")
        if _fingerprint(self.folder, self.sizes, self.labels) != self.fingerprint:
            raise _changed(self.folder)
        for split, size in self.sizes.items():
            rows = _index(self.folder / f"{split}.npy", self.fingerprint)
            for name, end in zip(FILES, rows[:, :, :2].sum(2).max(0, initial=0), strict=True):
                if (self.folder / name).stat().st_size < end:
                    raise PredError(f"{self.folder / name} is cut short; copy it again, or build or import it again")
            for index in range(size if whole else 0):
                self._read(split, index)

    def _read(self, split: str, index: int) -> list[bytes]:
        return _read(self.folder, _index(self.folder / f"{split}.npy", self.fingerprint)[index])


class StoreWriter:
    """`add` each example, then `finish` with the splits. It keeps 72 bytes an example in memory."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder, self._rows, self._stack = folder, array("q"), ExitStack()
        self._files = [self._stack.enter_context((folder / name).open("wb")) for name in FILES]

    def __enter__(self) -> "StoreWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def __len__(self) -> int:
        return len(self._rows) // _ROW

    def add(self, example: Example, recording: str | None = None) -> None:
        signal = example.signal
        about = {name: getattr(signal, name) for name in _SCALE}
        self._rows += self._write(0, signal.samples.astype("<c8", copy=False).tobytes())
        self._rows += self._write(1, json_line(about | {"recording": recording, "truth": example.truth}))
        self._rows += array("q", [0, 0, 0])
        if example.questions:
            self.add_questions(len(self) - 1, example.questions)

    def add_questions(self, number: int, questions: Sequence[Question]) -> None:
        """Give its text to an example that was added without any."""
        line = json_line([(each.text, each.answer, each.choices) for each in questions])
        self._rows[_ROW * (number + 1) - 3 : _ROW * (number + 1)] = self._write(2, line)

    def example(self, number: int) -> Example:
        """One that was added."""
        for file in self._files:
            file.flush()
        return _decoded(*_read(self.folder, np.reshape(self._rows[_ROW * number : _ROW * (number + 1)], (-1, 3))))

    def finish(self, splits: Mapping[str, Any], task: str, version: int, source: str, labels: Sequence[str]) -> Store:
        """`splits` lists each split's examples, by the order in which they were added."""
        self._stack.close()
        rows = np.frombuffer(self._rows, np.int64).reshape(-1, len(FILES), 3)
        for split, numbers in splits.items():
            np.save(self.folder / f"{split}.npy", rows[np.asarray(numbers, int)].astype("<i8", copy=False))
        sizes, labels = {split: len(numbers) for split, numbers in splits.items()}, tuple(labels)
        return Store(self.folder, task, version, source, sizes, labels, _fingerprint(self.folder, sizes, labels))

    def _write(self, file: int, data: bytes) -> array:
        start = self._files[file].tell()
        return array("q", [start, self._files[file].write(data), zlib.crc32(data)])


def _read(folder: Path, row: np.ndarray) -> list[bytes]:
    """An example's bytes in each file."""
    parts = []
    for name, (start, size, checksum) in zip(FILES, row.tolist(), strict=True):
        with (folder / name).open("rb", buffering=0) as file:
            file.seek(start)
            parts.append(file.read(size))
        if zlib.crc32(parts[-1]) != checksum:
            raise _changed(folder / name)
    return parts


def _decoded(samples: bytes, about: bytes, asked: bytes) -> Example:
    signal = json.loads(about)
    return Example(
        Signal(np.frombuffer(samples, "<c8").copy(), **{name: signal[name] for name in _SCALE if name in signal}),
        signal["truth"],
        [Question(text, answer, tuple(choices)) for text, answer, choices in json.loads(asked or "[]")],
    )


def _changed(path: Path) -> PredError:
    return PredError(f"{path} does not match its fingerprint; copy it again, or build or import the set again")


def _fingerprint(folder: Path, sizes: Mapping[str, int], labels: Sequence[str]) -> str:
    digest = hashlib.sha256(json_line([sorted(sizes.items()), labels]))
    for split in sorted(sizes):
        with (folder / f"{split}.npy").open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:16]


@cache
def _index(path: Path, fingerprint: str) -> np.ndarray:
    """The fingerprint keeps an index from outliving its file in this cache."""
    return np.load(path, mmap_mode="r")
