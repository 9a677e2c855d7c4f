"""Bars for long reads and writes. They show on a terminal only, after a second."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..signal import Signal
from .recording import LazySamples

_LONG = 1 << 28  # bytes


def with_progress(chunks: Iterator[Any], size: int, job: str) -> Iterator[Any]:
    """The chunks, which are buffers of `size` bytes in all."""
    if size < _LONG:
        yield from chunks
        return
    with _bar(size, job, "B") as bar:
        for chunk in chunks:
            yield chunk
            bar.update(memoryview(chunk).nbytes)


@contextmanager
def watched(signal: Signal, job: str) -> Iterator[Signal]:
    """The same signal, with a bar that shows how far into it the latest read was."""
    if 8 * len(signal) < _LONG:
        yield signal
        return
    with _bar(len(signal), job, "S") as bar:

        def read(start: int, stop: int) -> np.ndarray:
            bar.update(stop - bar.n)
            return signal.read(start, stop)

        place = {name: getattr(signal, name) for name in ("start_s", "offset_hz", "focused")}
        yield Signal(LazySamples(len(signal), read), signal.sample_rate, signal.center_frequency, **place)


def _bar(total: int, job: str, unit: str) -> Any:
    from tqdm import tqdm

    return tqdm(total=total, desc=job, unit=unit, unit_scale=True, miniters=0, delay=1, leave=False, disable=None)
