"""SigMF pairs and archives.

The sigmf library supplies the schema, the datatypes and the validation. The bytes are mapped here, because it
unpacks archives into memory, reads the headers of later captures as samples, and takes one of several recordings.
"""

import hashlib
import io
import json
import tarfile
import time
import zipfile
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import Any

import jsonschema
import numpy as np
import sigmf
from sigmf.sigmffile import dtype_info, get_sigmf_filenames

from ..atomic import atomic
from ..errors import PredError
from ..signal import Signal
from . import SIGMF_PAIR
from .extents import Extent, archive_members
from .raw import COMPONENTS, encode, interleaved
from .recording import LazySamples, Recording

Metadata = dict[str, Any]

_LARGEST_METADATA = 1 << 28  # bytes
_LAYOUT = ("datatype", "sample_rate", "num_channels", "offset", "trailing_bytes", "dataset", "sha512")
_CAPTURE = ("sample_start", "frequency", "header_bytes")
_DETAILS = ("datatype", "description", "author", "hw", "recorder", "license")


def read(path: Path) -> Recording:
    metadata, data = _open_pair(path) if path.suffix[1:].lower() in SIGMF_PAIR else _open_archive(path)
    header, captures = metadata["global"], metadata["captures"]
    datatype = dtype_info(header["core:datatype"])
    if (channels := header.get("core:num_channels", 1)) > 1:
        raise PredError(
            f"it holds {channels} {'complex' if datatype['is_complex'] else 'real'} channels "
            f"({header['core:datatype']}), not one of I/Q; save the channel that you want by itself"
        )
    starts = _starts(metadata)
    runs = _runs(data, header, captures, starts, datatype["sample_size"])
    samples = _joined([interleaved(run, datatype["component_dtype"], 1 + datatype["is_complex"]) for run in runs])
    if expected := header.get("core:sha512"):
        _verify(data, expected)

    details = {key: header[f"core:{key}"] for key in _DETAILS if isinstance(header.get(f"core:{key}"), str)}
    if isinstance(recorded := captures[0].get("core:datetime"), str):
        details["recorded"] = recorded
    details |= {"captures": len(captures), "annotations": len(metadata["annotations"])}
    details["checksum"] = "right" if expected else "none"
    frequencies = [capture.get("core:frequency") for capture in captures]
    retunes = {starts[n]: frequencies[n] for n in range(1, len(captures)) if frequencies[n] != frequencies[n - 1]}
    return Recording(samples, header.get("core:sample_rate"), frequencies[0], details, retunes)


def read_metadata(path: Path) -> Metadata:
    """That of a .sigmf-meta file or an archive, always with `captures` and `annotations`. The data is not touched."""
    if path.suffix.lower() == ".sigmf-meta":
        return _parse(Extent.of(path))
    with archive_members(path) as members:
        return _parse(members[_only_meta(members)]())


def first_index(metadata: Metadata) -> int:
    """What captures and annotations call the file's first sample. Writers differ on whether `core:offset` counts."""
    offset = int(metadata["global"].get("core:offset", 0))
    return offset if metadata["captures"][0].get("core:sample_start", 0) >= offset else 0


def _open_pair(path: Path) -> tuple[Metadata, Extent]:
    names = get_sigmf_filenames(path.with_suffix(""))
    meta = path if path.suffix.lower() == ".sigmf-meta" else names["meta_fn"]
    if not meta.is_file():
        raise PredError(f"its metadata, {meta.name}, is missing; put it beside the data, or give --format and --rate")
    metadata = _parse(Extent.of(meta))
    data = names["data_fn"] if meta == path else path
    # A renamed pair often keeps the old name of its data here.
    if (dataset := metadata["global"].get("core:dataset")) and not (dataset.endswith(".sigmf-data") and data.exists()):
        if Path(dataset).name != dataset:
            raise PredError(f"core:dataset, {dataset!r}, leads outside its folder; it must be a plain file name")
        data = meta.with_name(dataset)
    if not data.is_file():
        raise PredError(f"its data file, {data.name}, is missing; put it beside the metadata")
    return metadata, Extent.of(data)


def _open_archive(path: Path) -> tuple[Metadata, Extent]:
    with archive_members(path) as members:
        meta = _only_meta(members)
        metadata = _parse(members[meta]())
        by_path = {PurePosixPath(name): extent for name, extent in members.items()}
        data = PurePosixPath(meta).with_suffix(".sigmf-data")
        if data not in by_path and (dataset := metadata["global"].get("core:dataset")):
            data = data.parent / dataset
        if data not in by_path:
            raise PredError(f"its data file, {data.name}, is missing from the archive")
        return metadata, by_path[data]()


def _only_meta(names: Iterable[str]) -> str:
    """macOS adds a hidden `._` twin of each file that it packs."""
    metas = [name for name in names if name.endswith(".sigmf-meta") and not PurePosixPath(name).name.startswith("._")]
    if len(metas) != 1:
        raise PredError(f"the archive holds {len(metas)} .sigmf-meta files, not one; unpack it and give what it holds")
    return metas[0]


def _parse(extent: Extent) -> Metadata:
    """The metadata. Only the fields that decide the samples must be valid: recorders are careless with the rest."""
    if extent.size > _LARGEST_METADATA:
        raise PredError(f"its metadata is over {_LARGEST_METADATA >> 20} MB; remove annotations")
    try:
        metadata = json.loads(bytes(extent.view()), object_hook=_without_nulls)
    except ValueError as error:
        raise PredError(f"its metadata is not JSON ({error}); repair it") from error
    if not isinstance(metadata, dict):
        raise PredError("its metadata is not a JSON object; repair it")
    metadata["captures"] = metadata.get("captures") or [{}]
    metadata["annotations"] = metadata.get("annotations") or []
    if fault := next(_validator().iter_errors(metadata), None):
        place = "/".join(map(str, fault.absolute_path)) or "the top"
        raise PredError(f"its metadata is not valid SigMF at {place}: {fault.message[:200]}; repair it")
    return metadata


def _without_nulls(fields: Metadata) -> Metadata:
    """Recorders write null, or a rate of 0, for what they do not know."""
    return {
        key: value for key, value in fields.items() if value is not None and (key, value) != ("core:sample_rate", 0)
    }


@cache
def _validator() -> jsonschema.Draft202012Validator:
    schema = sigmf.schema.get_schema()["properties"]

    def only(section: Metadata, keys: tuple[str, ...], **more: Any) -> Metadata:
        return {
            "type": "object",
            "properties": {f"core:{key}": section["properties"][f"core:{key}"] for key in keys},
        } | more

    header = only(schema["global"], _LAYOUT, required=["core:datatype"])
    datatype = header["properties"]["core:datatype"]
    header["properties"]["core:datatype"] = datatype | {"pattern": datatype["pattern"] + "$"}
    captures = {"type": "array", "items": only(schema["captures"]["items"], _CAPTURE)}
    sections = {"global": header, "captures": captures, "annotations": {"type": "array"}}
    return jsonschema.Draft202012Validator({"properties": sections, "required": ["global"]})


def _starts(metadata: Metadata) -> list[int]:
    """Each capture's first sample in this file."""
    starts = [int(capture.get("core:sample_start", 0)) - first_index(metadata) for capture in metadata["captures"]]
    if starts != sorted(starts):
        raise PredError("its captures are not in the order of core:sample_start; sort them")
    return starts


def _runs(data: Extent, header: Metadata, captures: list[Metadata], starts: list[int], width: int) -> list[Extent]:
    """The stretches of samples between the captures' headers and the trailer."""
    runs, begin, skipped = [], 0, 0
    for capture, start in zip(captures, starts, strict=True):
        if size := int(capture.get("core:header_bytes", 0)):
            runs.append(data.part(begin, start * width + skipped - begin))
            skipped += size
            begin = start * width + skipped
    return [*runs, data.part(begin, data.size - int(header.get("core:trailing_bytes", 0)) - begin)]


def _joined(runs: list[LazySamples]) -> LazySamples:
    if len(runs) == 1:
        return runs[0]
    edges = [0, *accumulate(map(len, runs))]

    def read(start: int, stop: int) -> np.ndarray:
        touched = range(bisect_right(edges, start) - 1, bisect_right(edges, stop - 1))
        return np.concatenate([runs[n][max(start - edges[n], 0) : stop - edges[n]] for n in touched])

    return LazySamples(edges[-1], read)


def _verify(data: Extent, expected: str) -> None:
    checksum = hashlib.sha512()
    for chunk in data.chunks("checksum"):
        checksum.update(chunk)
    if checksum.hexdigest() != expected.lower():
        raise PredError("the data does not match its checksum; copy it again, or remove core:sha512 if you changed it")


def write(signal: Signal, path: Path, container: str, kind: str, annotations: Iterable[Mapping[str, Any]]) -> None:
    """A pair beside `path` or an archive at it, as `container` says, with samples of the raw format `kind`."""
    metadata = _describe(signal, COMPONENTS[kind], annotations)
    base = path.name[: -len(container) - 1] if path.name.lower().endswith(f".{container}") else path.name
    if container in SIGMF_PAIR:
        meta, data = (path.with_name(f"{base}.{extension}") for extension in SIGMF_PAIR)
        with atomic(meta) as meta_draft, atomic(data) as data_draft:
            meta_draft.write_bytes(_write_data(signal, data_draft, kind, metadata))
        return
    with atomic(path) as draft:
        data = draft.with_name(f"{draft.name}.data")
        text = _write_data(signal, data, kind, metadata)
        stem = "{0}/{0}".format(base.strip(".") or "recording")
        if container == "sigmf.zip":
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as zipped:
                zipped.writestr(f"{stem}.sigmf-meta", text)
                zipped.write(data, f"{stem}.sigmf-data")
            return
        mode: Any = f"w:{container.partition('.')[2]}"
        with tarfile.open(draft, mode, format=tarfile.PAX_FORMAT) as tar, data.open("rb") as samples:
            for extension, size, stream in (
                ("meta", len(text), io.BytesIO(text)),
                ("data", data.stat().st_size, samples),
            ):
                member = tarfile.TarInfo(f"{stem}.sigmf-{extension}")
                member.size, member.mtime = size, int(time.time())
                tar.addfile(member, stream)


def _describe(signal: Signal, component: np.dtype, annotations: Iterable[Mapping[str, Any]]) -> Metadata:
    """Valid metadata, without the checksum. The namespaces that the annotations use are declared as optional."""
    try:
        notes = json.loads(json.dumps(list(map(dict, annotations)), default=lambda x: x.tolist(), allow_nan=False))
        notes.sort(key=lambda note: note.get("core:sample_start", 0))
        header = {
            "core:datatype": f"c{component.kind}{8 * component.itemsize}{'_le' * (component.itemsize > 1)}",
            "core:sample_rate": signal.sample_rate,
            "core:version": sigmf.__specification__,
            "core:recorder": "PReD",
        }
        if spaces := sorted({key.partition(":")[0] for note in notes for key in note if ":" in key} - {"core"}):
            header["core:extensions"] = [{"name": name, "version": "1.0.0", "optional": True} for name in spaces]
        capture: Metadata = {"core:sample_start": 0}
        if signal.center_frequency is not None:
            capture["core:frequency"] = float(signal.center_frequency)
        metadata = {"global": header, "captures": [capture], "annotations": notes}
        sigmf.validate.validate(metadata)
    except (jsonschema.ValidationError, ValueError, TypeError, AttributeError) as error:
        raise PredError(f"the metadata would not be valid SigMF: {getattr(error, 'message', error)}") from error
    return metadata


def _write_data(signal: Signal, path: Path, kind: str, metadata: Metadata) -> bytes:
    """Write the samples, and return the text of the metadata with their checksum."""
    checksum = hashlib.sha512()
    with path.open("wb") as file:
        for block in encode(signal, COMPONENTS[kind]):
            file.write(block.data)
            checksum.update(block.data)
    metadata["global"]["core:sha512"] = checksum.hexdigest()
    return (json.dumps(metadata, indent=2) + "\n").encode()
