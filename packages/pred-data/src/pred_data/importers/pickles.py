"""Pickles of numpy arrays in plain containers, read without running their code.

No name in a file is imported. The few that numpy writes stand for the functions here, which check their arguments.
"""

import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pred_signals import PredError

_ARCHIVES = (b"PK\3\4", b"BZh", b"\x1f\x8b")


def read_pickle(path: Path) -> Any:
    """The contents. Python 2's strings come as bytes, which `text` decodes."""
    with path.open("rb") as file:
        if file.peek().startswith(_ARCHIVES):
            raise PredError("it is an archive; unpack it, and give the pickle in it")
        try:
            return _Unpickler(file, encoding="bytes").load()
        except PredError:
            raise
        except Exception as error:
            if not file.peek():
                raise PredError("it ends before a pickle would, so it is truncated or no pickle") from error
            raise PredError(f"it is not a pickle, or is damaged near byte {file.tell():,}") from error


def text(name: Any) -> str:
    """A name from a pickle of either Python."""
    if not isinstance(name, bytes | str | int | np.integer):
        raise PredError(f"it has a {type(name).__name__} where a name belongs")
    return name.decode("latin1") if isinstance(name, bytes) else str(name)


class _Dtype:
    """numpy would take a dtype's flags from the file, and with them read bytes as pointers."""

    def __init__(self, code: str | bytes, *_: Any) -> None:
        if not re.fullmatch(r"[biufcSU]\d{1,4}", code := text(code)):
            raise PredError(f"the pickle holds an array of objects or records ({code[:20]!r}); only numbers are read")
        self.real = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.real = self.real.newbyteorder(text(state[1]))  # type: ignore[arg-type]


class _Array(np.ndarray):
    def __setstate__(self, state: Any) -> None:
        _, shape, dtype, is_fortran, data = state
        super().__setstate__((1, shape, _real(dtype), is_fortran, _bytes(data)))


def _real(dtype: Any) -> Any:
    if not isinstance(dtype, _Dtype):
        raise TypeError("not a dtype")
    return dtype.real


def _bytes(data: Any) -> bytes:
    if not isinstance(data, bytes):
        raise TypeError("not bytes")
    return data


def _from_buffer(data: Any, dtype: Any, shape: Any, order: Any, axes: Any = None) -> np.ndarray:
    flat = np.frombuffer(_bytes(data), _real(dtype))
    return flat.reshape(shape, order=order) if axes is None else flat.reshape(shape).transpose(axes)


_STAND_INS: dict[str, Callable[..., Any]] = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": lambda: None,  # only ever an argument of `_reconstruct`
    "numpy.core.multiarray._reconstruct": lambda *_: _Array(0),
    "numpy.core.multiarray.scalar": lambda dtype, data: _from_buffer(data, dtype, (), "C").item(),
    "numpy.core.numeric._frombuffer": _from_buffer,
    "collections.OrderedDict": lambda pairs=(): dict(pairs),
    "_codecs.encode": lambda data, _: data.encode("latin1"),  # Python 3's bytes before protocol 3
    "__builtin__.bytes": lambda: b"",
}


class _Unpickler(pickle._Unpickler):
    """The Python one: the C one fills as much memory as a damaged length or memo index asks for."""

    dispatch: ClassVar[Any] = pickle._Unpickler.dispatch | {
        pickle.BYTEARRAY8[0]: pickle._Unpickler.dispatch[pickle.BINBYTES8[0]],
        **dict.fromkeys(pickle.EXT1 + pickle.EXT2 + pickle.EXT4),  # these would pass by `find_class`
        pickle.BUILD[0]: lambda self: self.stack[-2].__setstate__(self.stack.pop()),  # never a bare setattr
    }

    def find_class(self, module: str, name: str) -> Any:
        wanted = f"{module}.{name}"
        if not re.fullmatch(r"[\w.]{1,200}", wanted):
            raise pickle.UnpicklingError
        if not (stand_in := _STAND_INS.get(wanted.replace("numpy._core", "numpy.core"))):
            raise PredError(f"the pickle would run {wanted}; only arrays of numbers in lists and dicts are read")
        return lambda *arguments: stand_in(*arguments)
