"""A user's own recordings, labelled by their subfolders or by an index."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pred_signals import PredError, Signal, load
from pred_signals.files.loading import open_recording
from pred_signals.files.names import format_in_name, scale_in_name
from pred_signals.hooks import Truth, readers

from .classes import Classes, label_field, task_of
from .copies import without_copies
from .cutting import LONGEST, PER_FILE, Cutter
from .index import SUFFIXES, Row, read_index
from .labelled import Labelled
from .reporting import Findings, LeftOut, importer, naming

_DOCUMENT = re.compile(
    r"(?i)(readme|licen[cs]e|notes?)(\.txt)?|.*\.(md|json|ya?ml|toml|xml|ini|db|log|html?|pdf|png|jpe?g|xlsx?|py|sh|grc)"
)
_TIMING = ("pulse_width_s", "period_s", "count", "delay_s")
_TASK_COLUMNS = {"modulation": "mr", "protocol": "pr", "device": "ei", _TIMING[0]: "spe"}
_SETTINGS = ("file", "sample_rate", "center_frequency", "format", "start_s", "duration_s")
_COLUMNS = (*_SETTINGS, *_TASK_COLUMNS, *_TIMING, "label", "recording", "snr_db")


@importer("a folder of labelled recordings, or its index")
def folder(
    path: Path,
    *,
    task: str | None = None,
    sample_rate: float | None = None,
    format: str | None = None,
    length: int | None = None,
    per_file: int = PER_FILE,
) -> Findings:
    """Your own recordings: a folder with a subfolder for each class, or with an index.csv."""
    cut, index = Cutter(length, per_file), _find_index(path)
    root = index.parent if index else path
    with naming(index or path, "an index"):
        rows = read_index(index) if index else list(_by_subfolder(path))
        if not rows:
            raise PredError("it lists no file" if index else "it has no index.csv, and no subfolder of recordings")
        task = task or _task(rows)
        field = _TIMING[0] if task == "spe" else label_field(task)
        classes = Classes(task)
        truths = [_timing(row) if task == "spe" else _label(row, field, classes) for row in rows]
        settings = [_settings(row, root, format) for row in rows]
    unread = sorted({column for row in rows for column in row.cells} - {*_COLUMNS, field})
    yield LeftOut(f"unknown columns ({', '.join(unread[:10])})", len(unread))
    if path.is_dir():
        used = {setting["path"].with_suffix("") for setting in settings}
        others = [file for file in _files(root) if file.with_suffix("") not in used and file != index]
        yield LeftOut(
            "files that the index does not list" if index else "documents, and files in no class", len(others)
        )

    def examples() -> Findings:
        for row, truth, setting in zip(rows, truths, settings, strict=True):
            if truth is None:
                yield LeftOut(f"rows without a label or a {field}")
                continue
            if setting["sample_rate"] is None:
                setting["sample_rate"] = missing_rate(setting["path"], sample_rate, setting["format"])
            signal = load(**setting)
            recording = row.cells.get("recording") or os.path.relpath(setting["path"].resolve(), root.resolve())
            for window in [_whole(signal, row, truth)] if task == "spe" else cut(signal):
                yield window if isinstance(window, LeftOut) else Labelled(window, task, dict(truth), recording)

    yield from without_copies(examples(), field)


def missing_rate(file: Path, sample_rate: float | None, format: str | None = None) -> float | None:
    """The option's rate, if the file states none: one option must not overrule a folder of mixed rates."""
    if sample_rate is None or scale_in_name(file.name)[0]:
        return None
    return None if open_recording(file, sample_rate, format=format).recording.sample_rate else sample_rate


def _find_index(path: Path) -> Path | None:
    if not path.is_dir():
        if path.suffix.lower() not in SUFFIXES:
            raise PredError("it is neither a folder nor an index in CSV or JSON")
        return path
    found = [
        file for file in sorted(path.iterdir()) if file.stem.lower() == "index" and file.suffix.lower() in SUFFIXES
    ]
    if len(found) > 1:
        raise PredError(f"it has both {found[0].name} and {found[1].name}; give the one to use")
    return found[0] if found else None


def _files(place: Path) -> Iterator[Path]:
    """All below a folder that is not hidden, in order."""
    for entry in sorted(place.iterdir()):
        if not entry.name.startswith((".", "__MACOSX")):
            yield from _files(entry) if entry.is_dir() else [entry]


def _by_subfolder(root: Path) -> Iterator[Row]:
    """Rows as an index would have them. A class's own subfolders, if it has several, are its recordings."""
    by_class: dict[str, list[Path]] = {}
    for file in _files(root):
        is_paired = file.suffix != ".sigmf-meta" and file.with_suffix(".sigmf-meta").exists()
        if file.parent != root and not is_paired and not _DOCUMENT.fullmatch(file.name):
            by_class.setdefault(file.relative_to(root).parts[0], []).append(file.relative_to(root))
    for label, files in by_class.items():
        has_sessions = len({file.parts[1] for file in files}) > 1
        for file in files:
            recording = "/".join(file.parts[:2] if has_sessions else file.parts)
            yield Row(str(file), {"file": str(file), "label": label, "recording": recording})


def _task(rows: list[Row]) -> str:
    columns = [column for column in ("label", *_TASK_COLUMNS) if any(column in row.cells for row in rows)]
    if len(columns) > 1:
        raise PredError(f"it has the columns {' and '.join(columns)}; say with --task which to learn")
    if not columns:
        raise PredError(f"it has no column of classes; head one label, {', '.join(_TASK_COLUMNS)}")
    return _TASK_COLUMNS.get(columns[0]) or task_of({row.cells["label"] for row in rows if "label" in row.cells})


def _label(row: Row, field: str, classes: Classes) -> Truth | None:
    name = row.cells.get(field) or row.cells.get("label")
    return {field: classes(name), **_snr(row)} if name else None


def _timing(row: Row) -> Truth:
    width, period, count, delay = (row.number(column, "s") for column in _TIMING)
    if width is None or period is None or count is None or delay is None:
        raise PredError(f"{row.place} lacks one of {', '.join(_TIMING)}, which an index gives for spe")
    if not (0 < width <= period and delay >= 0 and count >= 1 and count.is_integer()):
        raise PredError(f"{row.place} is no pulse train: the width must fit in the period, and the count be whole")
    return {"kind": "radar", **dict(zip(_TIMING, (width, period, int(count), delay), strict=True)), **_snr(row)}


def _snr(row: Row) -> Truth:
    return {"snr_db": row.number("snr_db")} if "snr_db" in row.cells else {}


def _settings(row: Row, root: Path, format: str | None) -> dict[str, Any]:
    """The arguments of `load`. `format` is for a file whose row and name tell none."""
    file = root / row.cells["file"].replace("\\", "/")
    if not file.exists():
        raise PredError(f"{row.place}: there is no file {file}")
    return {
        "path": file,
        "sample_rate": row.number("sample_rate", "Hz"),
        "center_frequency": row.number("center_frequency", "Hz"),
        "format": row.cells.get("format") or (None if format_in_name(file, readers) else format),
        "start_s": row.number("start_s", "s") or 0.0,
        "duration_s": row.number("duration_s", "s"),
    }


def _whole(signal: Signal, row: Row, truth: Truth) -> Signal:
    """A pulse train is not cut, and its delay counts from its first sample."""
    if len(signal) > LONGEST:
        raise PredError(f"{row.place}: a pulse train may have {LONGEST:,} samples; give its start_s and duration_s")
    width, period, count, delay = (truth[column] for column in _TIMING)
    if (end := delay + (count - 1) * period + width) > signal.duration_s + 1 / signal.sample_rate:
        raise PredError(
            f"{row.place}: the train ends at {end:g} s, and its recording lasts {signal.duration_s:g} s; "
            "give times in seconds or with their unit, as in 5us"
        )
    return Signal(signal.samples, signal.sample_rate, signal.center_frequency)
