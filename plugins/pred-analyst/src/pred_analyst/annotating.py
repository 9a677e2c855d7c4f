"""An analysis as SigMF annotations, beside the user's own."""

import json
import shutil
import zlib
from bisect import bisect_right
from pathlib import Path
from typing import Any

import numpy as np

from pred_signals import PredError, Signal, load, save
from pred_signals.atomic import atomic
from pred_signals.files import RAW_NAMES
from pred_signals.files.loading import naming, open_recording
from pred_signals.files.progress import watched
from pred_signals.files.sigmf import Metadata, first_index, read_metadata

from .findings import NAMED, Analysis

GENERATOR = "pred analyze"
_SEAL = "pred:checksum"
_LAYOUT = ("core:dataset", "core:trailing_bytes", "core:header_bytes", "core:metadata_only")


def annotate(target: Path, source: Path, reading: dict[str, Any], analysis: Analysis) -> None:
    """`target` is a .sigmf-meta file. If it is new, it becomes a copy of the whole recording."""
    whole = {name: value for name, value in reading.items() if name not in ("start_s", "duration_s", "swap_iq")}
    if not target.exists():
        _copy(source, whole, target)
    elif not target.samefile(source) and not _are_alike(load(source, **whole), load(target, analysis.sample_rate)):
        raise PredError(f"{target} is another recording; give --sigmf a new name")
    with naming(target):
        metadata, layout = json.loads(target.read_bytes()), read_metadata(target)
        own = [each for each in metadata.get("annotations") or [] if not _is_replaced(each, layout, analysis)]
        notes = own + [_annotation(signal, layout, analysis, reading["swap_iq"]) for signal in analysis.signals()]
        metadata["annotations"] = sorted(notes, key=lambda note: note.get("core:sample_start", 0))
        extensions = metadata["global"].get("core:extensions") or []
        if isinstance(extensions, list) and all(each.get("name") != "pred" for each in extensions):
            metadata["global"]["core:extensions"] = [
                *extensions,
                {"name": "pred", "version": "1.0.0", "optional": True},
            ]
        _write(target, metadata)


def _copy(source: Path, reading: dict[str, Any], target: Path) -> None:
    if (data := target.with_suffix(".sigmf-data")).exists():
        raise PredError(f"{data} is there already; give --sigmf a new name")
    opened = open_recording(source, **reading)
    datatype = str(opened.recording.details.get("datatype")).removesuffix("_le").replace("ci", "cs")
    with watched(opened.signal, "copying") as signal:
        save(signal, target, datatype if datatype in RAW_NAMES else None)
    if opened.format.startswith("sigmf"):
        original = read_metadata(source.with_suffix(".sigmf-meta") if opened.format == "sigmf-data" else source)
        written = read_metadata(target)
        header = written["global"] | original["global"]
        header |= {key: written["global"][key] for key in ("core:datatype", "core:sample_rate", "core:sha512")}
        captures = [{"core:sample_start": 0} | _without_layout(each) for each in original["captures"]]
        _write(target, original | {"global": _without_layout(header), "captures": captures})


def _without_layout(fields: Metadata) -> Metadata:
    return {key: value for key, value in fields.items() if key not in _LAYOUT}


def _are_alike(one: Signal, other: Signal) -> bool:
    starts = np.linspace(0, max(0, len(one) - 4096), 8).astype(int)
    return len(one) == len(other) and all(
        np.array_equal(one.read(at, at + 4096), other.read(at, at + 4096)) for at in starts
    )


def _is_replaced(note: Metadata, layout: Metadata, analysis: Analysis) -> bool:
    """Whether an earlier analysis of the same stretch wrote it, and the user has changed nothing in it."""
    start = note.get("core:sample_start", 0) - first_index(layout) - round(analysis.span.start_s * analysis.sample_rate)
    return note.get(_SEAL) == _seal(note) and 0 <= start < analysis.span.duration_s * analysis.sample_rate


def _seal(note: Metadata) -> str:
    """A checksum of its other fields. Another program may reorder them, or spell the numbers otherwise."""
    fields = json.loads(json.dumps(note), parse_int=float)
    fields.pop(_SEAL, None)
    return f"{zlib.crc32(json.dumps(fields, sort_keys=True).encode()):08x}"


def _annotation(signal: dict[str, Any], layout: Metadata, analysis: Analysis, is_mirrored: bool) -> Metadata:
    first, stop = (
        round(time * analysis.sample_rate) for time in (signal["start_s"], signal["start_s"] + signal["duration_s"])
    )
    start, captures = first + first_index(layout), layout["captures"]
    capture = captures[max(0, bisect_right([each.get("core:sample_start", 0) for each in captures], start) - 1)]
    middle_hz = capture.get("core:frequency", 0) + signal["offset_hz"] * (-1 if is_mirrored else 1)
    note = {
        "core:sample_start": start,
        "core:sample_count": max(1, stop - first),
        "core:freq_lower_edge": middle_hz - signal["bandwidth_hz"] / 2,
        "core:freq_upper_edge": middle_hz + signal["bandwidth_hz"] / 2,
        "core:label": signal["protocol"] or signal["modulation"] or signal["kind"] or "signal",
        "core:generator": GENERATOR,
        **{
            f"pred:{key}": signal[key]
            for key in ("group", "inband_snr_db", *NAMED, "confidences")
            if signal[key] is not None
        },
    }
    return note | {_SEAL: _seal(note)}


def _write(target: Path, metadata: Metadata) -> None:
    with atomic(target.resolve()) as draft:
        draft.write_text(json.dumps(metadata, indent=2) + "\n")
        shutil.copymode(target, draft)
