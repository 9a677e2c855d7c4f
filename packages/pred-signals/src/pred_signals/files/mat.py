"""MATLAB's .mat: versions up to 7 through scipy, and 7.3, which is HDF5, through h5py."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import PredError
from ..signal import Signal
from .arrays import from_variables
from .extents import Extent
from .recording import Recording

_HDF5 = b"\x89HDF"
_LONGEST = (1 << 28) - 64  # samples in the 2 GB that a version 5 variable holds


def read(path: Path) -> Recording:
    head = Extent.of(path).view()
    return from_variables(_read_hdf5(path) if _HDF5 in (head[:4], head[512:516]) else _read_classic(path))


def _read_classic(path: Path) -> dict[str, np.ndarray]:
    from scipy.io import loadmat

    def variables(**options: bool) -> dict[str, np.ndarray]:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            return dict(_flattened("", loadmat(file, **options)))

    found = variables()
    # MATLAB stores whole doubles as integers. `mat_dtype` restores their class, but drops imaginary parts.
    if any(array.dtype.kind in "iu" and array.size > 2 for array in found.values()):
        found |= {name: array for name, array in variables(mat_dtype=True).items() if found[name].dtype.kind in "iu"}
    return found


def _flattened(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """The numeric arrays in and under a variable."""
    if type(value) is np.ndarray and value.dtype.names and value.size == 1:
        value = dict(zip(value.dtype.names, value.item(), strict=True))
    if isinstance(value, dict):
        for key, inner in value.items():
            if not key.startswith("__"):
                yield from _flattened(f"{name}/{key}".lstrip("/"), inner)
    elif type(value) is np.ndarray and value.dtype.kind in "iufc":
        yield name, value


def _read_hdf5(path: Path) -> dict[str, Any]:
    import h5py

    found = {}

    def visit(name: str, node: Any) -> None:
        if not isinstance(node, h5py.Dataset) or name.startswith("#") or node.shape is None:
            return
        if node.external or node.is_virtual:
            raise PredError(f"its variable {name} leads outside it, to another file; save the samples themselves")
        if node.attrs.get("MATLAB_class") not in (b"char", b"logical") and "MATLAB_empty" not in node.attrs:
            found[name] = node

    h5py.File(path, "r", locking=False).visititems(visit)  # the datasets keep the file open
    return found


def write(signal: Signal, path: Path) -> None:
    """Version 5, which is written from memory."""
    from scipy.io import savemat

    if len(signal) > _LONGEST:
        raise PredError(f"a .mat file holds at most {_LONGEST:,} samples; save SigMF")
    scale = {"sample_rate": signal.sample_rate, "center_frequency": signal.center_frequency}
    variables = {"iq": signal.read(0, len(signal))} | {name: hz for name, hz in scale.items() if hz is not None}
    with path.open("wb") as file:
        savemat(file, variables, oned_as="column")
