"""Interleaved I and Q with no header, and the scale of integer samples."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import PredError
from ..signal import Signal
from .extents import Extent, MappedArray
from .progress import with_progress
from .recording import LazySamples, Recording

COMPONENTS: dict[str, np.dtype] = {
    "cu8": np.dtype("u1"),
    "cs8": np.dtype("i1"),
    "cu16": np.dtype("<u2"),
    "cs16": np.dtype("<i2"),
    "cs32": np.dtype("<i4"),
    "cf32": np.dtype("<f4"),
    "cf64": np.dtype("<f8"),
}


def decode(pairs: np.ndarray) -> np.ndarray:
    """Numbers of shape `(n, 2)` as new complex64 samples. Integers have a full scale of 1."""
    middle, full_scale = _levels(pairs.dtype)
    with np.errstate(over="ignore", invalid="ignore"):  # `load` names what is not finite
        parts = np.array(pairs, np.float32, order="C")
    if middle:
        parts -= middle
    if full_scale != 1:
        parts *= 1 / full_scale
    return parts.view(np.complex64)[:, 0]


def encode(signal: Signal, component: np.dtype) -> Iterator[np.ndarray]:
    """The signal in blocks of shape `(n, 2)`. Refuses what integers would clip, or round away altogether."""
    return with_progress(_encoded(signal, component), 2 * len(signal) * component.itemsize, "writing")


def _encoded(signal: Signal, component: np.dtype) -> Iterator[np.ndarray]:
    middle, full_scale = _levels(component)
    peak = 0.0
    for block in signal.blocks():
        parts = np.ascontiguousarray(block, np.complex64).view(np.float32).reshape(-1, 2)
        if not np.isfinite(top := np.abs(parts).max()):
            raise PredError("the signal holds NaN or infinite samples")
        peak = max(peak, float(top))
        if component.kind != "f":
            if peak > 1:
                raise PredError(f"the signal reaches {peak:.4g}, and integers clip at 1; save cf32, or scale it down")
            steps = parts * (np.float64 if component.itemsize > 2 else np.float32)(full_scale) + middle
            parts = np.minimum(np.rint(steps, out=steps), np.iinfo(component).max, out=steps)
        yield parts.astype(component, copy=False)
    if component.kind != "f" and 0 < peak <= 0.5 / full_scale:
        raise PredError(f"the signal peaks at {peak:.3g}, under half an integer step; save cf32, or scale it up")


def interleaved(extent: Extent, component: np.dtype, parts: int = 2) -> LazySamples:
    """The samples that fill an extent. With one part they are real, and Q is zero."""
    width = parts * component.itemsize
    length, spare = divmod(extent.size, width)
    if spare:
        raise PredError(
            f"the last sample is truncated, with {spare} of its {width} bytes; check the format, or cut those bytes off"
        )
    array = MappedArray(extent, component, (length, parts))
    if parts == 1:
        return LazySamples(length, lambda start, stop: decode(array[start:stop].repeat(2, 1)).real.astype(np.complex64))
    return LazySamples(length, lambda start, stop: decode(array[start:stop]))


def _levels(component: np.dtype) -> tuple[float, float]:
    """The code of zero, and full scale. An unsigned converter's zero lies between two codes: 127.5 for 8 bits."""
    if component.kind == "f" or component.itemsize == 8:  # no converter gives 64 bits: those are plain numbers
        return 0, 1
    full_scale = 2.0 ** (8 * component.itemsize - 1)
    return (full_scale - 0.5 if component.kind == "u" else 0), full_scale


def _read(kind: str, path: Path) -> Recording:
    return Recording(interleaved(Extent.of(path), COMPONENTS[kind]), details={"datatype": kind})


cu8, cs8, cu16, cs16, cs32, cf32, cf64 = (partial(_read, kind) for kind in COMPONENTS)


def write(signal: Signal, path: Path, kind: str) -> None:
    with path.open("wb") as file:
        file.writelines(block.data for block in encode(signal, COMPONENTS[kind]))
