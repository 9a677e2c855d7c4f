"""NumPy's .npy and .npz. Nothing is ever unpickled."""

import io
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from ..errors import PredError
from ..signal import Signal
from .arrays import from_variables
from .extents import Extent, MappedArray, archive_members
from .raw import COMPONENTS, encode
from .recording import Recording

_LONGEST_HEADER = 1 << 16  # bytes
_PICKLED = "pickled Python objects, which could run code and are never loaded; save a plain complex array"


def read_npy(path: Path) -> Recording:
    array = _array(Extent.of(path))
    if array is None:
        raise PredError(f"it holds {_PICKLED}")
    return from_variables({"an array": array})


def read_npz(path: Path) -> Recording:
    with archive_members(path) as members:
        arrays = {name[:-4]: _array(extent()) for name, extent in members.items() if name.endswith(".npy")}
    try:
        return from_variables({name: array for name, array in arrays.items() if array is not None})
    except PredError as error:
        if pickled := [name for name, array in arrays.items() if array is None]:
            raise PredError(f"{error}; {pickled[0]} holds {_PICKLED}") from error
        raise


def _array(extent: Extent) -> MappedArray | None:
    """None for a pickle."""
    head = io.BytesIO(extent.view()[:_LONGEST_HEADER])
    if head.getvalue().startswith(b"\x80"):
        return None
    read_header = npy.read_array_header_1_0 if npy.read_magic(head) == (1, 0) else npy.read_array_header_2_0
    shape, fortran, dtype = read_header(head)
    if dtype.hasobject:
        return None
    return MappedArray(extent.part(head.tell(), extent.size - head.tell()), dtype, shape, "F" if fortran else "C")


def write_npy(signal: Signal, path: Path) -> None:
    with path.open("wb") as file:
        _write_samples(signal, file)


def write_npz(signal: Signal, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as zipped:
        with zipped.open("iq.npy", "w", force_zip64=True) as file:
            _write_samples(signal, file)
        for name in ("sample_rate", "center_frequency"):
            if (value := getattr(signal, name)) is not None:
                with zipped.open(f"{name}.npy", "w") as file:
                    np.save(file, float(value))


def _write_samples(signal: Signal, file: IO[bytes]) -> None:
    npy.write_array_header_1_0(file, {"descr": "<c8", "fortran_order": False, "shape": (len(signal),)})
    for block in encode(signal, COMPONENTS["cf32"]):
        file.write(block.tobytes())
