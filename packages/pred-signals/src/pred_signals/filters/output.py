"""Write a filtered recording, and keep as much of its source file as the format can hold."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..atomic import atomic
from ..errors import PredError
from ..files import SIGMF_PAIR
from ..files.loading import Opened
from ..files.raw import COMPONENTS
from ..files.recording import LazySamples
from ..files.saving import WRITABLE, check_name, output_format, save
from ..signal import Signal

_PACKERS = {"sigmf": "tar", "sigmf.gz": "gztar", "sigmf.xz": "xztar", "sigmf.zip": "zip"}
_OF_THE_OLD_DATA = {"core:offset", "core:trailing_bytes", "core:dataset", "core:header_bytes"}
_OF_THE_FIRST_SAMPLE = {"core:datetime", "core:global_index"}


def choose_format(out: Path, file: Path, opened: Opened) -> str:
    """The format of `out`, if it can hold the recording. An extension such as .bin means what the input's does."""
    borrowed = out.suffix == file.suffix and out.suffix[1:].lower() not in WRITABLE and opened.format in WRITABLE
    format, _ = output_format(out, opened.format if borrowed else None)
    check_name(out, format, opened.signal)
    if _is_integer(format) and any(np.abs(block.view(np.float32)).max() > 1 for block in opened.signal.blocks()):
        raise PredError("the recording passes 1, at which integers clip; write cf32")
    return format


def copy(file: Path, opened: Opened, out: Path, format: str) -> bool:
    """Copy the file, if the signal is all of it as it describes itself, and `out` is of its kind."""
    signal, recording = opened.signal, opened.recording
    if (
        len(signal) < len(recording.samples)
        or recording.sample_rate not in (None, signal.sample_rate)
        or recording.center_frequency not in (None, signal.center_frequency)
    ):
        return False
    if format in SIGMF_PAIR and opened.format in SIGMF_PAIR:
        copies = {file.with_suffix(f".{half}"): out.with_suffix(f".{half}") for half in reversed(SIGMF_PAIR)}
        alike = all(map(Path.exists, copies)) and "core:dataset" not in _metadata(file)["global"]
    else:
        copies, alike = {file: out}, opened.format in WRITABLE and output_format("", opened.format)[0] == format
    for source, target in copies.items() if alike else ():
        with atomic(target) as draft:
            shutil.copyfile(source, draft)
    return alike


def write(signal: Signal, file: Path, opened: Opened, out: Path, format: str) -> int:
    """Returns the number of samples that were clipped: a filter can take a hot recording past an integer's range."""
    clipped = 0

    def saturated(start: int, stop: int) -> np.ndarray:
        nonlocal clipped
        parts = signal.read(start, stop).view(np.float32)
        clipped += len(np.unique(np.flatnonzero(np.abs(parts) > 1) // 2))
        return parts.clip(-1, 1).view(np.complex64)

    if _is_integer(format):
        save(Signal(LazySamples(len(signal), saturated), signal.sample_rate, signal.center_frequency), out, format)
    elif not (format.startswith("sigmf") and opened.format.startswith("sigmf")):
        save(signal, out, format)
    elif format in SIGMF_PAIR:
        _write_pair(signal, out.with_suffix(".sigmf-meta"), _metadata(file))
    else:
        with atomic(out) as draft:
            name, root = out.name[: -len(format) - 1].strip(".") or "recording", draft.with_name("unpacked")
            _write_pair(signal, root / name / f"{name}.sigmf-meta", _metadata(file))
            Path(shutil.make_archive(str(draft), _PACKERS[format], root, name)).replace(draft)
    return clipped


def _is_integer(format: str) -> bool:
    return format in COMPONENTS and COMPONENTS[format].kind != "f"


def _metadata(file: Path) -> dict[str, Any]:
    from ..files.sigmf import read_metadata

    return read_metadata(file.with_suffix(".sigmf-meta") if file.suffix.lower() == ".sigmf-data" else file)


def _write_pair(signal: Signal, meta: Path, source: dict[str, Any]) -> None:
    """A SigMF pair with the source's metadata, moved to the stretch that the signal covers."""
    from ..files.sigmf import first_index

    save(signal, meta)
    written = json.loads(meta.read_bytes())
    first = first_index(source) + round(signal.start_s * signal.sample_rate)
    last = first + len(signal)
    captures = list(_captures(source["captures"], written["captures"][0], first, last))
    recorder = {key: value for key, value in source["global"].items() if key == "core:recorder"}
    metadata = source | {
        "global": _without(source["global"], _OF_THE_OLD_DATA) | written["global"] | recorder,
        "captures": captures or written["captures"],
        "annotations": list(_annotations(source["annotations"], first, last)),
    }
    with atomic(meta) as draft:
        draft.write_text(json.dumps(metadata, indent=2) + "\n")


def _captures(captures: list[Any], written: dict[str, Any], first: int, last: int) -> Iterator[dict[str, Any]]:
    starts = [int(capture.get("core:sample_start", 0)) for capture in captures]
    for capture, start, stop in zip(captures, starts, [*starts[1:], last], strict=True):
        if start < last and stop > first:
            stale = _OF_THE_OLD_DATA | (_OF_THE_FIRST_SAMPLE if start < first else set())
            yield _without(capture, stale) | written | {"core:sample_start": max(start - first, 0)}


def _annotations(notes: list[Any], first: int, last: int) -> Iterator[Any]:
    for note in notes:
        match note:
            case {"core:sample_start": int() | float() as start, "core:sample_count": int() | float() as count}:
                if first <= start < last or start < first < start + count:
                    count = min(start + count, last) - max(start, first)
                    yield note | {"core:sample_start": max(start - first, 0), "core:sample_count": count}
            case {"core:sample_start": int() | float() as start}:
                if start < last:
                    yield note | {"core:sample_start": max(start - first, 0)}
            case _:  # a careless recorder's, which stays as it is
                yield note


def _without(fields: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}
