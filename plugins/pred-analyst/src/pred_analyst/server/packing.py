"""A compressed upload may be far larger than it looks, whatever its name says."""

import math
import struct
import tarfile
import zlib
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import h5py

from pred_signals import PredError
from pred_signals.files import SIGMF_PAIR
from pred_signals.files.loading import naming
from pred_signals.files.names import format_in_name
from pred_signals.hooks import readers

_PACKED = (".gz", ".xz", ".zip", "npz")
_MAT_HEADER, _MAT_COMPRESSED = 128, 15  # bytes, and an element's type
_STEP = 1 << 14  # compressed bytes, which give at most a thousand times as many


def check_unpacked_size(path: Path, format: str, limit_mb: int) -> None:
    """Archives must not be compressed. A format that compresses its samples must keep to the limit without that."""
    format = format.lower().lstrip(".") or format_in_name(path, readers) or ""
    with naming(path):
        is_archive = format.startswith("sigmf") and path.suffix[1:].lower() not in SIGMF_PAIR
        if path.name.lower().endswith(_PACKED) or format.endswith(_PACKED) or (is_archive and not _is_plain_tar(path)):
            raise PredError("of archives, the server takes only a plain tar; unpack it, and give what it holds")
        if any(size > limit_mb << 20 for size in accumulate(_sizes(path, format))):
            raise PredError(f"it unpacks to over {limit_mb} MB; use pred analyze, or serve with a higher --max-upload")


def _is_plain_tar(path: Path) -> bool:
    try:
        with tarfile.open(path, "r:") as tar:
            return not any(member.issparse() for member in tar)
    except tarfile.ReadError:
        return False


def _sizes(path: Path, format: str) -> Iterator[int]:
    """In bytes, a part at a time, so that counting can stop at the limit."""
    if format in ("wav", "rf64"):  # whose reader also decodes FLAC
        yield 2 * len(readers[format](path).samples)
    elif format == "mat":
        yield from _hdf5_sizes(path) if h5py.is_hdf5(path) else _classic_mat_sizes(path)


def _hdf5_sizes(path: Path) -> list[int]:
    with h5py.File(path, "r", locking=False) as file:
        nodes = []
        file.visititems(lambda _, node: nodes.append(node))
        arrays = [node for node in nodes if isinstance(node, h5py.Dataset) and node.shape is not None]
        return [max(math.prod(each.shape), math.prod(each.chunks or ())) * each.dtype.itemsize for each in arrays]


def _classic_mat_sizes(path: Path) -> Iterator[int]:
    with path.open("rb") as file:
        header = file.read(_MAT_HEADER)
        is_version_4 = 0 in header[:4]  # which compresses nothing
        while not is_version_4 and len(tag := file.read(8)) == 8:
            kind, size = struct.unpack("<2I" if header.endswith(b"IM") else ">2I", tag)
            stop, inflater = file.tell() + size, zlib.decompressobj()
            while kind == _MAT_COMPRESSED and (packed := file.read(min(_STEP, stop - file.tell()))):
                yield len(inflater.decompress(packed))
            file.seek(stop)
