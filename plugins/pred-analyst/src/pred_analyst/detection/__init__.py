"""Find every burst in a recording of any length, a block at a time."""

from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from pred_signals import PredError, Signal
from pred_signals.focusing import check_visible
from pred_signals.measure.background import shortened
from pred_signals.measure.spectrum import noise_floor, spectrogram

from .burst import Burst
from .by_products import without_by_products
from .edges import bursts_in
from .floor import RIPPLE, Floor
from .joining import join
from .patches import find_patches

MAX_PIECES = 2_000_000
COLUMNS = 1200  # of the picture
_BLOCK = 1 << 20  # samples


@dataclass(frozen=True)
class Detections:
    bursts: list[Burst]  # in order of time
    floor: Floor
    picture: np.ndarray  # the highest power over the noise, by time and frequency


def detect(signal: Signal, progress: bool = False) -> Detections:
    check_visible(signal)
    floor = Floor.of(signal)
    row, pieces = floor.bins, list[Burst]()
    rows = len(signal) // row
    picture = np.zeros((min(COLUMNS, rows), min(row, 512)), np.float32)
    blocks = -(-len(signal) // _BLOCK)
    hidden = None if progress else True
    with tqdm(
        total=len(signal), desc="searching", unit="S", unit_scale=True, delay=1, leave=False, disable=hidden
    ) as bar:
        for index in range(blocks):
            # Blocks overlap by two rows, since a window hides what lies at a block's very end.
            first, last = max(0, index * rows // blocks - 2), (index + 1) * rows // blocks
            samples = signal.read(first * row, last * row if last < rows else len(signal))
            found, cells = _search(samples, floor)
            late = first * row
            pieces += [
                replace(each, start=each.start + late, stop=each.stop + late, pulses=each.pulses + late)
                for each in found
            ]
            if len(pieces) > MAX_PIECES:
                raise PredError(f"it holds over {MAX_PIECES:,} bursts; take a part, with --start and --duration")
            _draw(picture, cells, np.arange(first, last) * len(picture) // rows)
            bar.update(last * row - bar.n)
    return Detections(without_by_products(join(pieces, signal, row), row, len(signal)), floor, picture)


def _search(samples: np.ndarray, floor: Floor) -> tuple[list[Burst], np.ndarray]:
    """The pieces of bursts in one block, and its spectrogram over the noise."""
    unit = float(floor.noise.min())
    samples = samples * np.float32(unit**-0.5)
    cells = spectrogram(Signal(samples, 1), floor.bins, len(samples) // floor.bins).astype(np.float32)
    noise, tones = (floor.noise / unit).astype(np.float32), (floor.tones / unit).astype(np.float32)
    drift = noise_floor(shortened(cells, max(1, len(cells) // 64)) / noise) if len(cells) >= 256 else 1.0
    gain = np.float32(drift if 1.1 < drift < RIPPLE else 1)  # a receiver's gain wanders
    floor = Floor(noise * gain, tones * gain, floor.spurs)
    patches = list(find_patches(cells / (floor.noise + floor.tones)))
    longest = sorted(patches, key=lambda patch: patch.rows.start - patch.rows.stop)[:32]
    return [burst for patch in patches for burst in bursts_in(samples, patch, longest, floor)], cells / noise


def _draw(picture: np.ndarray, cells: np.ndarray, columns: np.ndarray) -> None:
    """Each column keeps its loudest few rows, so that a short burst shows in a long recording."""
    starts = np.flatnonzero(np.diff(columns, prepend=-1) | (np.arange(len(columns)) % 8 == 0))
    means = np.add.reduceat(cells, starts) / np.diff(starts, append=len(cells)).astype(np.float32)[:, None]
    means = (means[:, ::2] + means[:, 1::2]) / 2 if means.shape[1] > picture.shape[1] else means
    for column, mean in zip(columns[starts], means, strict=True):
        np.maximum(picture[column], mean, out=picture[column])
