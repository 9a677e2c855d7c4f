"""Stereo WAV and RF64, with I on the left and Q on the right."""

import re
import struct
from pathlib import Path

import numpy as np
import soundfile

from ..errors import PredError
from ..signal import Signal
from .extents import Extent
from .raw import COMPONENTS, encode
from .recording import LazySamples, Recording

_RIFF_LIMIT = (1 << 32) - 1  # bytes
_UNKNOWN_LENGTH = range(0x7FFFF000, 0x80000001), range(0xFFFFF000, 1 << 32)  # as programs that write to a pipe put it
_MOST_CHUNKS = 1000
_LONGEST_TAG = 128  # bytes that may follow the last chunk, as ID3v1 does


def read(path: Path) -> Recording:
    path = path.resolve()
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise PredError(f"it is not a readable WAV file ({error.error_string}); give its real --format") from error
    if info.channels != 2:
        kind = "a mono WAV file, which is audio" if info.channels == 1 else f"a WAV file of {info.channels} channels"
        raise PredError(f"it is {kind}; I/Q needs two channels, so record the baseband")

    def samples(start: int, stop: int) -> np.ndarray:
        pairs, _ = soundfile.read(path, start=start, stop=stop, dtype="float32")
        if len(pairs) < stop - start:
            raise PredError("it has become shorter since it was opened")
        return pairs.view(np.complex64)[:, 0]

    whole = Extent.of(path).view()
    chunks = _chunks(whole)
    _check_length(whole, chunks, info.frames)
    details: dict[str, str | int | float] = {"datatype": f"{info.format} {info.subtype}"}
    return Recording(LazySamples(info.frames, samples), info.samplerate, _tuning(whole, chunks), details)


def _chunks(whole: memoryview) -> dict[bytes, tuple[int, int]]:
    """Where each chunk's contents begin, and their stated size. libsndfile shows neither."""
    chunks: dict[bytes, tuple[int, int]] = {}
    at = 12 if whole[:4] in (b"RIFF", b"RF64") else len(whole)
    for _ in range(_MOST_CHUNKS):
        if at + 8 > len(whole):
            break
        name, size = struct.unpack_from("<4sI", whole, at)
        if name == b"data" and b"ds64" in chunks:
            (size,) = struct.unpack_from("<Q", whole, chunks[b"ds64"][0] + 8)
        chunks.setdefault(name, (at + 8, size))
        at += 8 + size + size % 2
    return chunks


def _check_length(whole: memoryview, chunks: dict[bytes, tuple[int, int]], frames: int) -> None:
    """libsndfile reads as much as both the header and the file allow, without a word."""
    start, size = chunks.get(b"data", (0, 0))
    remedy = "copy it again, or repair it with `sox --ignore-length`"
    if start + size > len(whole) and not any(size in sizes for sizes in _UNKNOWN_LENGTH):
        raise PredError(f"it is truncated, with {len(whole) - start:,} of {size:,} bytes of samples; {remedy}")
    if whole[:4] == b"RIFF" and len(whole) - start > _RIFF_LIMIT:
        raise PredError("it is over the 4 GB that its header can count; convert it to RF64 (`ffmpeg -ignore_length 1`)")
    if b"fmt " in chunks:
        rest = whole[start + frames * struct.unpack_from("<12xH", whole, chunks[b"fmt "][0])[0] :]
        if len(rest) > _LONGEST_TAG and not _is_chunk(rest):
            raise PredError(
                f"its header leaves out the last {len(rest):,} bytes, as when a recorder is cut off; {remedy}"
            )


def _is_chunk(rest: memoryview) -> bool:
    name, size = struct.unpack_from("<4sI", rest)
    return bool(re.fullmatch(rb"[ -~]{4}", name)) and size <= len(rest)


def _tuning(whole: memoryview, chunks: dict[bytes, tuple[int, int]]) -> float | None:
    """The centre frequency in an `auxi` chunk, after its two dates. Each date begins with its year."""
    start, size = chunks.get(b"auxi", (0, 0))
    if size < 36 or start + 36 > len(whole):
        return None
    year, frequency = struct.unpack_from("<H30xI", whole, start)
    return float(frequency) if frequency and 1970 <= year < 2200 else None


def write(signal: Signal, path: Path) -> None:
    """32-bit floats, so that nothing clips; RF64 past 4 GB."""
    rate = round(signal.sample_rate)
    if rate != signal.sample_rate or rate >= 1 << 31:
        raise PredError(f"WAV holds only whole rates below 2.1 GS/s, not {signal.sample_rate!r}; save SigMF")
    format = "RF64" if 8 * len(signal) > _RIFF_LIMIT - 4096 else "WAV"
    try:
        with soundfile.SoundFile(path, "w", rate, 2, "FLOAT", format=format) as file:
            for block in encode(signal, COMPONENTS["cf32"]):
                file.write(block)
    except soundfile.LibsndfileError as error:
        raise PredError(error.error_string) from error
