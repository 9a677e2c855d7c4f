"""WiSig: Wi-Fi preambles from many transmitters, heard by many receivers on four days."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pred_signals import PredError

from .classes import Classes
from .frames import complex_frames, frame
from .pickles import read_pickle, text
from .reporting import Findings, LeftOut, check_choice, importer

SAMPLE_RATE = 25e6
FREQUENCY = 2462e6
_AXES = ("tx_list", "rx_list", "capture_date_list", "equalized_list")


@importer("a WiSig pickle")
def wisig(path: Path, *, split_by: str | None = None, equalized: bool = False) -> Findings:
    """WiSig's ManySig, ManyTx, ManyRx or SingleDay: the pickle."""
    check_choice("--split-by", split_by, "day", "receiver")
    book = read_pickle(path)
    book = {text(key): book[key] for key in book if isinstance(key, str | bytes)} if isinstance(book, dict) else {}
    if missing := [key for key in (*_AXES, "data") if key not in book]:
        raise PredError(f"it is a pickle, but not one of WiSig's compact subsets: it lacks {', '.join(missing)}")
    devices, receivers, days = ([text(name) for name in book[axis]] for axis in _AXES[:3])
    forms = [bool(form) for form in book["equalized_list"]]
    if equalized not in forms:
        remedy = "leave out" if equalized else "give"
        raise PredError(f"it has no {'equalised' if equalized else 'raw'} packets; {remedy} --equalized")
    split_by = split_by or ("day" if len(days) > 1 else "receiver")
    axes: list[Sequence[Any]] = [list(map(Classes("ei"), devices)), receivers, days, forms]
    for (device, receiver, day, form), cell in _cells(book["data"], axes):
        if form != equalized:  # the same packets again
            yield LeftOut("raw twins" if equalized else "equalised twins, which --equalized takes instead", len(cell))
        elif not np.size(cell):
            yield LeftOut("cells of a transmitter, a receiver and a day that have no packet")
        else:
            truth = {"device": device, "receiver": receiver, "day": day}
            for samples in complex_frames(cell, f"the cell of {device}, {receiver} and {day}", iq_axis=2):
                yield frame(samples, SAMPLE_RATE, "ei", dict(truth), f"{split_by} {truth[split_by]}", FREQUENCY)


def _cells(data: Any, axes: Sequence[Sequence[Any]], place: tuple[Any, ...] = ()) -> Iterator[tuple[Any, Any]]:
    """Each innermost array, with its name on every axis."""
    if len(place) == len(axes):
        yield place, data
        return
    if len(data) != len(names := axes[len(place)]):
        raise PredError(f"its data has {len(data)} entries where {_AXES[len(place)]} has {len(names)}")
    for name, inner in zip(names, data, strict=True):
        yield from _cells(inner, axes, (*place, name))
