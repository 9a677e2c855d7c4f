"""A modulation test set in an `.npz` file: `iq` (n, 2, samples) and `label`, perhaps `snr_db` and `sample_rate`."""

from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from pred_data import Corpus, Labelled, import_signals
from pred_data.importers.frames import complex_frames
from pred_signals import PredError, Signal


def import_arrays(path: Path, folder: Path) -> Corpus:
    """A corpus in the new `folder` that is all test."""
    try:
        return import_signals(_frames(path), folder, path.name, test_share=1)
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile, PredError) as error:
        raise PredError(f"{path} is not a set of `iq` frames with a `label` for each: {error}") from error


def _frames(path: Path) -> Iterator[Labelled]:
    with np.load(path) as arrays:
        frames, rate = complex_frames(arrays["iq"], "iq", iq_axis=1), float(arrays.get("sample_rate", 1e6))
        labels, levels = arrays["label"].astype(str), arrays.get("snr_db", [None] * len(frames))
    for number, (samples, label, snr_db) in enumerate(zip(frames, labels.tolist(), levels, strict=True)):
        truth = {"modulation": label} | ({} if snr_db is None else {"snr_db": float(snr_db)})
        yield Labelled(Signal(samples, rate), "mr", truth, f"frame {number}")
