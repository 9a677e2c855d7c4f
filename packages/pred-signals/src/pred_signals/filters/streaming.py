"""Filter a recording of any length in overlapping blocks, with no seams."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..signal import Signal, StoredSamples

_BLOCK = 1 << 17
_MARGIN = 4096  # on each side of a block. Its outer half absorbs the filter's edge, and its inner half cross-fades


class Blocks:
    """A recording in blocks of equal length, each with margins."""

    def __init__(self, signal: Signal) -> None:
        self.signal = signal
        self.count = -(-len(signal) // _BLOCK)

    def edge(self, index: int) -> int:
        return index * len(self.signal) // self.count

    def start(self, index: int) -> int:
        return max(0, self.edge(index) - _MARGIN)

    def read(self, index: int) -> np.ndarray:
        return self.signal.read(self.start(index), self.edge(index + 1) + _MARGIN)

    def weights(self, index: int, length: int) -> np.ndarray:
        """Each sample's share in a block. The shares of neighbours add up to 1."""
        weights = np.ones(length, np.float32)
        fade = np.clip((np.arange(2 * _MARGIN) + 0.5) / _MARGIN - 0.5, 0, 1)
        if index > 0:
            weights[: len(fade)] = fade
        if index < self.count - 1:
            weights[-len(fade) :] = fade[::-1]
        return weights


class Subtracted(StoredSamples):
    """A recording less what `cut(index)` takes out of each block, worked out when it is read. None takes nothing."""

    def __init__(self, blocks: Blocks, cut: Callable[[int], np.ndarray | None]) -> None:
        self._blocks = blocks

        @lru_cache(3)
        def share(index: int) -> np.ndarray | None:
            taken = cut(index)
            return None if taken is None else taken * blocks.weights(index, len(taken))

        self._share = share

    def __len__(self) -> int:
        return len(self._blocks.signal)

    def __getitem__(self, index: slice) -> np.ndarray:
        start, stop, _ = index.indices(len(self))
        blocks, samples = self._blocks, self._blocks.signal.read(start, stop).copy()
        first, last = (place * blocks.count // len(self) for place in (start - _MARGIN, stop + _MARGIN))
        for block in range(max(first, 0), min(last + 1, blocks.count)):
            if (share := self._share(block)) is not None:
                origin = blocks.start(block)
                low, high = max(start, origin), min(stop, origin + len(share))
                if low < high:
                    samples[low - start : high - start] -= share[low - origin : high - origin]
        return samples
