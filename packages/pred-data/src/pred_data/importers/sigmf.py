"""SigMF recordings whose annotations carry labels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pred_signals import Focus, LazySamples, PredError, Signal
from pred_signals.files import SIGMF_ARCHIVES, SIGMF_PAIR
from pred_signals.files.loading import Opened, open_recording
from pred_signals.files.names import format_in_name
from pred_signals.files.sigmf import first_index, read_metadata
from pred_signals.tuning import Band, tune

from .classes import Classes, label_field, task_of
from .copies import without_copies
from .cutting import PER_FILE, Cutter
from .folder import missing_rate
from .labelled import Labelled
from .reporting import Findings, LeftOut, check_choice, importer, naming

_EXPECTED = "annotated SigMF"


@dataclass(frozen=True)
class Annotation:
    label: str
    start: int
    count: int | None  # None runs to the end
    edges: Band | None


@importer(_EXPECTED)
def annotated(
    path: Path,
    *,
    task: str | None = None,
    label_key: str = "core:label",
    split_by: str | None = None,
    sample_rate: float | None = None,
    length: int | None = None,
    per_file: int = PER_FILE,
) -> Findings:
    """SigMF with labelled annotations: a recording, or a folder of them."""
    check_choice("--split-by", split_by, "file", "annotation")
    cut, files = Cutter(length, per_file), _recordings(path)
    notes: dict[Path, list[Annotation]] = {}
    for file in files:
        with naming(file, _EXPECTED):
            notes[file], unlabelled = _annotations(file, label_key)
        yield LeftOut(f"annotations without {label_key}", unlabelled)
        yield LeftOut("recordings without labels", int(not notes[file]))
    if not (names := {note.label for listed in notes.values() for note in listed}):
        raise PredError(f"no annotation has a {label_key}; label them, or name their key with --label-key")
    task = task or task_of(names)
    field, classes = label_field(task), Classes(task)

    def examples(file: Path) -> Findings:
        opened = open_recording(file, missing_rate(file, sample_rate))
        name = str(file.relative_to(path) if path.is_dir() else file.name)
        busy_until = first = 0
        for note in notes[file]:
            with naming(file, _EXPECTED):
                signal, band = _box(opened, note)
                label = classes(note.label)
            # Annotations that share samples stay together.
            first = note.start if note.start >= busy_until else first
            busy_until = max(busy_until, note.start + len(signal))
            recording = f"{name} from sample {first}" if split_by == "annotation" else name
            for window in cut(signal, band):
                if isinstance(window, Signal):
                    yield Labelled(_tuned(window, band), task, {field: label}, recording)
                else:
                    yield window

    yield from without_copies((found for file in files if notes[file] for found in examples(file)), field)


def _recordings(path: Path) -> list[Path]:
    """Each recording once: a pair by its metadata."""
    files = [file for file in path.rglob("*") if not file.name.startswith(".")] if path.is_dir() else [path]
    formats = {file: format_in_name(file, SIGMF_PAIR + SIGMF_ARCHIVES) for file in files if not file.is_dir()}
    found = {
        file.with_suffix(".sigmf-meta") if kind == "sigmf-data" else file for file, kind in formats.items() if kind
    }
    if not found:
        raise PredError("it is not SigMF, nor a folder that holds some")
    return sorted(found)


def _annotations(file: Path, label_key: str) -> tuple[list[Annotation], int]:
    """Those with a label, in order of time, and the number of the others."""
    metadata = read_metadata(file)
    entries, offset, notes = metadata["annotations"], first_index(metadata), []
    for number, entry in enumerate(entries, 1):
        if (label := entry.get(label_key)) in (None, ""):
            continue
        start, count = entry.get("core:sample_start"), entry.get("core:sample_count")
        low, high = entry.get("core:freq_lower_edge"), entry.get("core:freq_upper_edge")
        if not isinstance(label, str | int) or not _is_count(start) or not (count is None or _is_count(count)):
            raise PredError(f"annotation {number} needs one name, and a whole core:sample_start and core:sample_count")
        edges = None if low is None or high is None or low == high else Band(*sorted((float(low), float(high))))
        notes.append(Annotation(str(label), int(start - offset), int(count) if count else None, edges))
    return sorted(notes, key=lambda note: note.start), len(entries) - len(notes)


def _is_count(value: Any) -> bool:
    return isinstance(value, int | float) and value >= 0 and value % 1 == 0


def _box(opened: Opened, note: Annotation) -> tuple[Signal, Band | None]:
    """An annotation's stretch of time, and its band from that stretch's centre."""
    whole, rate = opened.signal, opened.signal.sample_rate
    tunings = opened.recording.tunings
    stop = min((start for start in tunings if start > note.start), default=len(whole))
    count = note.count or stop - note.start
    if not 0 <= note.start < note.start + count <= len(whole):
        raise PredError(
            f"the annotation from sample {note.start:,} runs outside its {len(whole):,} samples; "
            "the data is truncated, or the annotation is wrong"
        )
    centre = tunings[max(start for start in tunings if start <= note.start)] or whole.center_frequency
    samples = LazySamples(count, lambda start, stop: whole.read(note.start + start, note.start + stop))
    signal = Signal(samples, rate, centre, start_s=note.start / rate)
    if note.edges is None:
        return signal, None
    for origin in (centre or 0, 0):  # the edges are radio frequencies, or count from the centre
        if abs(note.edges.centre - origin) <= rate / 2:
            return signal, Band(max(note.edges.low - origin, -rate / 2), min(note.edges.high - origin, rate / 2))
    raise PredError(f"the annotation from sample {note.start:,} lies at {note.edges.centre:g} Hz, outside the band")


def _tuned(window: Signal, band: Band | None) -> Signal:
    """The band alone, so that a stronger neighbour does not take its label."""
    if band is None:
        return window
    resolved = Band.around(band.centre, max(band.width, window.sample_rate / len(window)))
    return tune(window, band.centre, max(2 * band.width, Focus.min_samples / window.duration_s), resolved)
