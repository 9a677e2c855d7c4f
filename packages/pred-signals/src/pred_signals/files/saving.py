"""From a `Signal` to a file, a block at a time."""

import math
import os
from collections.abc import Iterable, Mapping
from copy import copy
from importlib import import_module
from pathlib import Path
from typing import Any

from ..atomic import atomic
from ..errors import PredError
from ..signal import Signal
from . import RAW_NAMES, SIGMF_ARCHIVES, SIGMF_PAIR, raw
from .names import format_in_name, scale_in_name
from .quantities import spell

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
    signal that passes full scale, 1. Only SigMF takes `annotations`.
    """
    file = Path(path)
    try:
        container, kind = output_format(file, format)
        if file.exists() and not file.is_file():
            raise PredError(f"it is a {'folder' if file.is_dir() else 'pipe or device'}; give a file's name")
        signal = _centred(signal)
        check_name(file, container, signal)
        if container in _SIGMF:
            from . import sigmf

            sigmf.write(signal, file, container, kind, annotations)
            return
        if list(annotations):
            raise PredError(f"{container} has no place for annotations; save SigMF, or leave them out")
        with atomic(file) as draft:
            if container in _OTHERS:
                module, function = _OTHERS[container].split(".")
                getattr(import_module(f".{module}", __package__), function)(signal, draft)
            else:
                raw.write(signal, draft, kind)
    except (PredError, OSError) as error:
        raise PredError(f"cannot write {file}: {getattr(error, 'strerror', None) or error}") from error


def _centred(signal: Signal) -> Signal:
    """A file has one frequency, so a tuned signal's offset goes into it."""
    if signal.center_frequency is None or not signal.offset_hz:
        return signal
    centred = copy(signal)
    centred.center_frequency, centred.offset_hz = signal.center_frequency + signal.offset_hz, 0.0
    return centred


def check_name(file: Path, container: str, signal: Signal) -> None:
    """What a format does not hold is read back from the file's name, so the name must not lie."""
    rate, frequency = scale_in_name(file.name)
    bare = container in _RAW or container == "npy"
    for is_read, named, true, unit in (
        (bare, rate, signal.sample_rate, "S/s"),
        (bare or container == "wav", frequency, signal.center_frequency, "Hz"),
    ):
        if is_read and named is not None and true is not None and not math.isclose(named, true, rel_tol=1e-4):
            raise PredError(
                f"its name says {spell(named, unit)}, but the signal has {spell(true, unit)}; make the two agree"
            )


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
