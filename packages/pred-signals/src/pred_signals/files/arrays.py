"""Find the signal and its scale among the variables of a NumPy or MATLAB file.

An array here is anything with `shape`, `dtype` and indexing: in memory, mapped, or in HDF5.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import PredError
from .names import part_in_label, scale_in_labels
from .raw import decode
from .recording import LazySamples, Recording

_PREFERRED = ("iq", "samples")
_LAYOUTS = "one complex row or column, two real ones of I and Q, or two variables named I and Q"


def from_variables(variables: dict[str, Any]) -> Recording:
    """Names are paths, such as `capture/Fs`, where variables nest."""
    found = _signals(variables)
    if not found:
        raise PredError(f"it holds {_listed(variables) or 'no array of numbers'}; a recording is {_LAYOUTS}")
    preferred = {name: samples for name, samples in found.items() if _leaf(name).lower() in _PREFERRED}
    if len(preferred or found) > 1:
        raise PredError(f"it holds several signals ({', '.join(list(found)[:8])}); name one iq, or save it by itself")
    [(name, samples)] = (preferred or found).items()
    rate, frequency = scale_in_labels(
        (_leaf(label), float(np.asarray(array[...]).item()))
        for label, array in variables.items()
        if array.dtype.kind in "iuf" and math.prod(array.shape) == 1
    )
    return Recording(samples, rate, frequency, {"variable": name} if len(variables) > 1 else {})


def _signals(variables: dict[str, Any]) -> dict[str, LazySamples]:
    """The variables that could be the signal. Real pairs count only if nothing is plainly I/Q."""
    plain, pairs = {}, {}
    parts: dict[str | None, list[str]] = {"I": [], "Q": [], None: []}
    for name, array in variables.items():
        sizes = [size for size in array.shape if size != 1]
        if len(sizes) == 1 and _is_complex(array.dtype):
            plain[name] = _complex(_along(array, array.shape.index(sizes[0])), sizes[0])
        elif len(sizes) == 1 and array.dtype.kind in "iuf":
            parts[part_in_label(_leaf(name))].append(name)
        elif len(sizes) == 2 and sizes.count(2) == 1 and array.dtype.kind in "iuf":
            pairs[name] = _paired(array)
    if len(parts["I"]) == len(parts["Q"]) == 1:
        i, q = parts["I"][0], parts["Q"][0]
        plain[f"{i} and {q}"] = _apart(variables[i], variables[q])
    return plain or pairs


def _is_complex(dtype: np.dtype) -> bool:
    """HDF5 and SDR drivers keep a complex number as a record of two fields."""
    return dtype.kind == "c" or [part_in_label(field) for field in dtype.names or ()] == ["I", "Q"]


def _along(array: Any, axis: int) -> Callable[[int, int], np.ndarray]:
    """Reads a stretch of one axis, which comes first in the result, without the axes of size 1."""

    def read(start: int, stop: int) -> np.ndarray:
        return np.moveaxis(array[(slice(None),) * axis + (slice(start, stop),)], axis, 0).reshape(stop - start, -1)

    return read


def _complex(read: Callable[[int, int], np.ndarray], length: int) -> LazySamples:
    def samples(start: int, stop: int) -> np.ndarray:
        block = read(start, stop)
        if block.dtype.names:
            return decode(np.hstack([block[field] for field in block.dtype.names]))
        return block[:, 0].astype(np.complex64)

    return LazySamples(length, samples)


def _paired(array: Any) -> LazySamples:
    length = math.prod(array.shape) // 2
    read = _along(array, array.shape.index(length))
    return LazySamples(length, lambda start, stop: decode(read(start, stop)))


def _apart(i: Any, q: Any) -> LazySamples:
    length = math.prod(i.shape)
    if length != math.prod(q.shape):
        raise PredError(f"its I has {length} samples and its Q {math.prod(q.shape)}; they must be equally long")
    reads = [_along(part, part.shape.index(length)) for part in (i, q)]
    return LazySamples(length, lambda start, stop: decode(np.hstack([read(start, stop) for read in reads])))


def _leaf(name: str) -> str:
    return name.rpartition("/")[2]


def _listed(variables: dict[str, Any]) -> str:
    largest = sorted(variables.items(), key=lambda item: -math.prod(item[1].shape))[:4]
    return ", ".join(f"{name} ({array.dtype.name}, shape {array.shape})" for name, array in largest)
