"""Stretches of bytes on disk, in plain files and inside archives, and the arrays that they hold."""

import io
import math
import mmap
import os
import shutil
import struct
import tarfile
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any, Literal

import numpy as np

from ..errors import PredError
from .progress import with_progress

_CHUNK = 1 << 22  # bytes


class Descriptor:
    """Keeps a file open for as long as something may read it, even if its name is deleted or reused."""

    def __init__(self, file: IO[bytes]) -> None:
        self.number = os.dup(file.fileno())
        weakref.finalize(self, os.close, self.number)


@dataclass(frozen=True)
class Extent:
    descriptor: Descriptor
    offset: int
    size: int

    @classmethod
    def of(cls, path: Path) -> "Extent":
        with path.open("rb") as file:
            return cls(Descriptor(file), 0, os.fstat(file.fileno()).st_size)

    def part(self, start: int, size: int) -> "Extent":
        if start < 0 or size < 0 or start + size > self.size:
            raise PredError("it ends before the place that its header or metadata names; copy it again")
        return replace(self, offset=self.offset + start, size=size)

    def view(self) -> memoryview:
        """A fresh memory map. Its pages leave the process with it, so a pass over a long file stays small."""
        if not self.size:
            return memoryview(b"")
        mapped = mmap.mmap(self.descriptor.number, self.offset + self.size, access=mmap.ACCESS_READ)
        return memoryview(mapped)[self.offset :]

    def chunks(self, job: str) -> Iterator[memoryview]:
        return with_progress((self.view()[at : at + _CHUNK] for at in range(0, self.size, _CHUNK)), self.size, job)


class MappedArray:
    """An array at the start of an extent. Like an HDF5 dataset, it is read by indexing."""

    def __init__(self, extent: Extent, dtype: np.dtype, shape: tuple[int, ...], order: Literal["C", "F"] = "C") -> None:
        self.extent = extent.part(0, math.prod(shape) * dtype.itemsize)
        self.dtype, self.shape, self.order = dtype, shape, order

    def __getitem__(self, index: Any) -> np.ndarray:
        return np.frombuffer(self.extent.view(), self.dtype).reshape(self.shape, order=self.order)[index]


@contextmanager
def archive_members(path: Path) -> Iterator[dict[str, Callable[[], Extent]]]:
    """The files of a tar or zip archive, each with a function that gives its bytes. No member's name is ever opened."""
    whole = Extent.of(path)
    if whole.view()[:2] == b"PK":
        with zipfile.ZipFile(path) as zipped:
            yield {_inside(each.filename): partial(_zip_member, whole, zipped, each) for each in zipped.infolist()}
        return
    try:
        tar = tarfile.open(path)  # noqa: SIM115
    except tarfile.ReadError as error:
        raise PredError("it is not a tar or zip archive; copy it again, or give its real --format") from error
    with tar:
        for each in tar:
            _inside(each.name)
            if each.issym() or each.islnk():
                _inside(each.linkname)
        yield {each.name: partial(_tar_member, whole, tar, each) for each in tar if each.isfile()}


def _inside(name: str) -> str:
    member = PureWindowsPath(name)  # knows both kinds of slash, and drives
    if member.anchor or ".." in member.parts:
        raise PredError(f"the archive's path {name!r} leads outside it; pack it again with plain relative paths")
    return name


def _zip_member(whole: Extent, zipped: zipfile.ZipFile, member: zipfile.ZipInfo) -> Extent:
    if member.compress_type != zipfile.ZIP_STORED or member.flag_bits & 1:
        return _unpacked(zipped.open(member), member.file_size)
    name_and_extra = struct.unpack("<2H", whole.part(member.header_offset + 26, 4).view())
    return whole.part(member.header_offset + 30 + sum(name_and_extra), member.file_size)


def _tar_member(whole: Extent, tar: tarfile.TarFile, member: tarfile.TarInfo) -> Extent:
    if isinstance(tar.fileobj, io.BufferedReader) and not member.issparse():
        return whole.part(member.offset_data, member.size)
    stream = tar.extractfile(member)
    assert stream is not None
    return _unpacked(stream, member.size)


def _unpacked(stream: IO[bytes], size: int) -> Extent:
    """A compressed member goes to a nameless temporary file, not to memory."""
    with stream, tempfile.TemporaryFile() as file:
        if size > shutil.disk_usage(tempfile.gettempdir()).free:
            raise PredError(f"it unpacks to {size:,} bytes, more than the temporary folder has free; set TMPDIR")
        file.writelines(with_progress(iter(partial(stream.read, _CHUNK), b""), size, "unpacking"))
        return Extent(Descriptor(file), 0, file.tell())
