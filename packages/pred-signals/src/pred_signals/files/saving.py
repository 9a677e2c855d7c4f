"""From a `Signal` to a file, a block at a time."""

import os
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from ..atomic import atomic
from ..errors import PredError
from ..signal import Signal
from . import RAW_NAMES, SIGMF_ARCHIVES, SIGMF_PAIR, raw
from .names import format_in_name

_RAW = {name: kind for kind, names in RAW_NAMES.items() for name in names}
_SIGMF = SIGMF_PAIR + SIGMF_ARCHIVES
_OTHERS = {"wav": "wav.write", "npy": "npy.write_npy", "npz": "npy.write_npz", "mat": "mat.write", "csv": "csv.write"}
WRITABLE = (*_RAW, *_SIGMF, *_OTHERS)


def save(
    signal: Signal,
    path: str | os.PathLike[str],
    format: str | None = None,
    annotations: Iterable[Mapping[str, Any]] = (),
) -> None:
    """Write a signal of any length, at its own scale, in `format` or else that of the extension. All or nothing.

    A raw `format` with a SigMF extension sets the datatype, which is otherwise cf32. Integer formats refuse a
    signal that passes full scale, 1. Only SigMF has a place for `annotations`.
    """
    file = Path(path)
    try:
        container, kind = output_format(file, format)
        if file.is_dir():
            raise PredError("it is a folder; give a file's name")
        if container in _SIGMF:
            from . import sigmf

            sigmf.write(signal, file, container, kind, annotations)
            return
        with atomic(file) as draft:
            if container in _OTHERS:
                module, function = _OTHERS[container].split(".")
                getattr(import_module(f".{module}", __package__), function)(signal, draft)
            else:
                raw.write(signal, draft, kind)
    except (PredError, OSError) as error:
        raise PredError(f"cannot write {file}: {getattr(error, 'strerror', None) or error}") from error


def output_format(path: str | os.PathLike[str], format: str | None = None) -> tuple[str, str]:
    """The format that `save` would write, and the raw format of its samples. Cheap, so call it before long work."""
    named = format_in_name(Path(path), WRITABLE)
    chosen = format.lower().lstrip(".") if format else named
    if chosen is None or chosen not in WRITABLE:
        cause = f"{chosen!r} is not a format" if chosen else "the extension names no format"
        raise PredError(f"{cause} that can be written; use one of {', '.join([*RAW_NAMES, *_SIGMF, *_OTHERS])}")
    kind = _RAW.get(chosen, "cf32")
    if named in _SIGMF and (chosen in _RAW or chosen == "sigmf"):
        return named, kind
    if named and _RAW.get(named, named) != _RAW.get(chosen, chosen):
        raise PredError(f"a {chosen} file with the extension of {named} would be misread; make the two agree")
    return _RAW.get(chosen, chosen), kind
