"""DeepSig's RadioML sets.

Their SNR is a setting of the generator, not a ratio of powers. It goes under `snr_db` all the same, since that only
groups results, and published curves are drawn against it.
"""

from pathlib import Path
from typing import Any

import numpy as np

from pred_signals import PredError
from pred_signals.hooks import Truth

from .classes import Classes
from .frames import BLOCK, complex_frames, datasets, frame, part_of
from .pickles import read_pickle, text
from .reporting import Findings, LeftOut, importer

SAMPLE_RATE = 1e6  # the files state none; this is the simulated task's
PARTS = 20  # into which each array of a 2016 set is cut
# The order of Y's columns. The classes.txt that comes with the file has another, which is wrong.
CLASSES_2018 = (
    *("OOK", "4ASK", "8ASK", "BPSK", "QPSK", "8PSK", "16PSK", "32PSK", "16APSK", "32APSK", "64APSK", "128APSK"),
    *("16QAM", "32QAM", "64QAM", "128QAM", "256QAM", "AM-SSB-WC", "AM-SSB-SC", "AM-DSB-WC", "AM-DSB-SC", "FM"),
    *("GMSK", "OQPSK"),
)


@importer("a RadioML 2016 pickle")
def radioml2016(path: Path) -> Findings:
    """RadioML 2016.10a, 2016.10b or 2016.04c: the pickle."""
    cells, classes = read_pickle(path), Classes("mr")
    if not isinstance(cells, dict) or not all(map(_is_cell, cells)):
        raise PredError("it is a pickle, but not RadioML 2016's dict from (modulation, SNR) to frames")
    for name, snr in sorted(cells, key=lambda key: (text(key[0]), key[1])):
        modulation = classes(text(name))
        frames = complex_frames(cells.pop((name, snr)), f"{modulation} at {snr} dB", iq_axis=1)
        yield LeftOut("empty arrays", int(not len(frames)))
        # Neighbours come from one run, and in 04c every SNR repeats that run: so a part spans all the arrays.
        parts = np.arange(len(frames)) * min(PARTS, len(frames)) // max(len(frames), 1)
        kept = -2
        for row, (samples, part) in enumerate(zip(frames, parts.tolist(), strict=True)):
            if kept == row - 1 and parts[kept] != part and _overlap(frames[kept], samples):
                yield LeftOut("frames that overlap another part")
            else:
                kept = row
                yield frame(samples, SAMPLE_RATE, "mr", _truth(modulation, snr), f"part {part}")


@importer("RadioML 2018.01A's HDF5 file")
def radioml2018(path: Path) -> Findings:
    """RadioML 2018.01A: the HDF5 file."""
    names = list(map(Classes("mr"), CLASSES_2018))
    with datasets(path, "X", "Y", "Z") as (pairs, one_hot, snrs):
        rows = len(pairs)
        if one_hot.shape != (rows, len(names)) or snrs.size != rows:
            raise PredError(f"Y and Z have the shapes {one_hot.shape} and {snrs.shape}, not (n, 24) and (n, 1)")
        for first in range(0, rows, BLOCK):
            block = slice(first, first + BLOCK)
            marks, levels = one_hot[block], snrs[block].ravel()
            if (wrong := ((marks != 0).sum(1) != 1) | (marks.max(1) != 1) | ~np.isfinite(levels)).any():
                raise PredError(f"row {first + wrong.argmax():,} lacks one class in Y or an SNR in Z; it is damaged")
            labelled = zip(complex_frames(pairs[block], "X", iq_axis=2), marks.argmax(1), levels, strict=True)
            for row, (samples, column, snr) in enumerate(labelled, first):
                yield frame(samples, SAMPLE_RATE, "mr", _truth(names[column], snr), part_of(row, rows))


def _is_cell(key: Any) -> bool:
    return isinstance(key, tuple) and len(key) == 2 and isinstance(key[1], int | float) and abs(key[1]) < 1000


def _truth(modulation: str, snr: float) -> Truth:
    return {"kind": "communication", "modulation": modulation, "snr_db": float(snr), "snr_is_nominal": True}


def _overlap(earlier: np.ndarray, later: np.ndarray) -> bool:
    """Whether one frame opens with the other's second half, at any gain."""
    half = len(later) // 2
    tail, head = earlier[-half:].astype(complex), later[:half].astype(complex)
    return bool(abs(np.vdot(tail, head)) > (1 - 1e-9) * np.linalg.norm(tail) * np.linalg.norm(head))
