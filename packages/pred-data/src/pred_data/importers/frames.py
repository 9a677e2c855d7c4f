"""Sets that come as arrays of short frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from pred_signals import PredError, Signal
from pred_signals.files.raw import decode
from pred_signals.focusing import MIN_SAMPLES
from pred_signals.hooks import Truth

from .labelled import Labelled
from .reporting import LeftOut

BLOCK = 512  # frames read at a time
_CELL = 4096  # consecutive frames of one class and SNR in RadioML 2018.01A


def complex_frames(pairs: Any, name: str, iq_axis: int) -> np.ndarray:
    """Three-dimensional numbers, with I and Q along `iq_axis`, as complex64 of shape `(frames, samples)`."""
    if not isinstance(pairs, np.ndarray) or pairs.dtype.kind not in "if":
        raise PredError(f"{name} is not an array of real numbers")
    if pairs.ndim != 3 or pairs.shape[iq_axis] != 2 or pairs.shape[3 - iq_axis] < MIN_SAMPLES:
        wanted = "(frames, 2, samples)" if iq_axis == 1 else "(frames, samples, 2)"
        raise PredError(f"{name} has the shape {pairs.shape}, not {wanted} with {MIN_SAMPLES} samples or more")
    ordered = np.moveaxis(np.asarray(pairs), iq_axis, 2)
    return decode(ordered.reshape(-1, 2)).reshape(ordered.shape[:2])


def frame(
    samples: np.ndarray, rate: float, task: str, truth: Truth, recording: str, frequency: float | None = None
) -> Labelled | LeftOut:
    if not samples.any():
        return LeftOut("frames of only zeros")
    if not np.isfinite(samples).all():
        return LeftOut("frames with NaN or infinite samples")
    return Labelled(Signal(samples.copy(), rate, frequency), task, truth, recording)


def part_of(row: int, rows: int) -> str:
    """The recording of a frame that was simulated by itself: a full set has 32, each with its share of every cell."""
    return f"part {row % _CELL // min(max(rows // 1000, 1), _CELL // 32)}"


@contextmanager
def datasets(path: Path, *names: str) -> Iterator[list[h5py.Dataset]]:
    """The named arrays of an HDF5 file, which have one row for each frame."""
    with path.open("rb"):  # names a folder or a lack of permission, as h5py does not
        if not h5py.is_hdf5(path):
            raise PredError(f"it is not an HDF5 file; give the unpacked one, which holds {', '.join(names)}")
    with h5py.File(path, locking=False) as file:
        for name in names:
            if not isinstance(file.get(name, getlink=True), h5py.HardLink) or not getattr(file[name], "shape", ()):
                held = ", ".join(list(file)[:10]) or "nothing"
                raise PredError(f"it has no array {name!r}, so it is another data set; it holds {held}")
            if file[name].external or file[name].is_virtual:
                raise PredError(f"its array {name!r} lies in other files, which are not read")
        if len({len(file[name]) for name in names}) > 1:
            raise PredError(f"its arrays differ in length: {', '.join(f'{n} has {len(file[n]):,}' for n in names)}")
        yield [file[name] for name in names]
