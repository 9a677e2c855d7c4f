"""Find every burst in a recording of any length, a block at a time."""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from pred_signals import PredError, Signal
from pred_signals.focusing import check_visible
from pred_signals.measure.spectrum import noise_floor, spectrogram

from .burst import Burst
from .by_products import without_by_products
from .cells import cells_of, pooled
from .edges import bursts_in
from .flashes import split_flashes
from .floor import RIPPLE, Floor
from .joining import join
from .patches import find_patches

MAX_PIECES = 2_000_000
_COLUMNS, _LINES = 1200, 512  # of the picture
_BLOCK = 1 << 20  # samples
_THREADS = min(4, os.cpu_count() or 1)

_Found = tuple[list[Burst], np.ndarray]  # the pieces of bursts in a block, and its spectrogram over the noise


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
    picture = np.zeros((min(_COLUMNS, rows), min(row, _LINES)), np.float32)
    style = {"unit": "S", "unit_scale": True, "delay": 1, "leave": False, "disable": None if progress else True}
    with tqdm(total=len(signal), desc="searching", **style) as bar:  # type: ignore[call-overload]
        for first, (found, cells) in _searched(signal, floor):
            late = first * row
            pieces += [replace(b, start=b.start + late, stop=b.stop + late, pulses=b.pulses + late) for b in found]
            if len(pieces) > MAX_PIECES:
                raise PredError(f"it holds over {MAX_PIECES:,} bursts; take a part, with --start and --duration")
            _draw(picture, cells, (first + np.arange(len(cells))) * len(picture) // rows)
            bar.update((first + len(cells)) * row - bar.n)
    if rows < _COLUMNS / 2 and row > _LINES / 2:  # shorter rows draw a short recording more sharply
        noise = pooled(floor.noise[None], 1, 2 * row // _LINES)
        picture = spectrogram(signal, _LINES // 2, min(_COLUMNS, len(signal) * 2 // _LINES)) / noise
    return Detections(without_by_products(join(pieces, signal, row), row, len(signal)), floor, picture)


def _searched(signal: Signal, floor: Floor) -> Iterator[tuple[int, _Found]]:
    """Each block's first row and what is in it, in order. Only a few blocks are in memory at a time."""
    rows, blocks = len(signal) // floor.bins, -(-len(signal) // _BLOCK)
    waiting: deque[tuple[int, Future[_Found]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for index in range(blocks):
            # Blocks overlap by two rows, since a window hides what lies at a block's very end.
            first, last = max(0, index * rows // blocks - 2), (index + 1) * rows // blocks
            samples = signal.read(first * floor.bins, last * floor.bins if last < rows else len(signal))
            waiting.append((first, pool.submit(_search, samples, floor)))
            while len(waiting) > (_THREADS if last < rows else 0):
                first, search = waiting.popleft()
                yield first, search.result()


def _search(samples: np.ndarray, floor: Floor) -> _Found:
    unit = float(floor.noise.min())
    samples = samples * np.float32(unit**-0.5)
    noise, tones = (floor.noise / unit).astype(np.float32), (floor.tones / unit).astype(np.float32)
    cells = cells_of(samples, floor.bins) / noise
    drift = noise_floor(pooled(cells, 64, 1)) if len(cells) >= 256 else 1.0
    gain = np.float32(drift if 1.1 < drift < RIPPLE else 1)  # a receiver's gain wanders
    floor = Floor(noise * gain, tones * gain, floor.spurs)
    patches = list(find_patches(cells * (noise / (floor.noise + floor.tones))))
    flashes, patches = split_flashes(samples, cells / gain, patches, floor)
    return flashes + bursts_in(samples, patches, floor), cells


def _draw(picture: np.ndarray, cells: np.ndarray, columns: np.ndarray) -> None:
    """Each column keeps its loudest few rows, so that a short burst shows in a long recording."""
    starts = np.flatnonzero(np.diff(columns, prepend=-1) | (np.arange(len(columns)) % 8 == 0))
    narrow = pooled(cells, 1, cells.shape[1] // picture.shape[1])
    for start, stop in zip(starts, [*starts[1:], len(cells)], strict=True):
        column = picture[columns[start]]
        np.maximum(column, narrow[start:stop].mean(axis=0), out=column)
