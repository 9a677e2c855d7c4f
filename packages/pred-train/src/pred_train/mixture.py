"""Which rows a stage of the paper's curriculum takes: its own data, and shares of earlier stages' sets."""

from bisect import bisect_right
from collections.abc import Mapping
from functools import partial

import numpy as np

from pred_data.corpus import seeded

from .recipe import Preset, Stage

KIND = "mixture"


class Mixture:
    """`counts` are the general sets' training rows. A signal's row is its index; or a pair's, if none are shared."""

    def __init__(self, preset: Preset, stage: Stage, counts: Mapping[str, int]) -> None:
        self.corpus, self.shared = preset.corpus, stage.shared
        signals = {task: some for task, some in stage.signals(self.corpus).items() if some}
        self._formats = {task: list(self.corpus.counts(task, "train").values()) for task in signals}
        pairs = {task: range(self._before(task, s.start), self._before(task, s.stop)) for task, s in signals.items()}
        self.signals = signals if self.shared else pairs
        self.general = {
            name: seeded(stage.name, name, preset.seed).permutation(counts[name])[: round(share * counts[name])]
            for name, share in stage.general.items()
        }
        self.samples = {name: len(some) for part in (pairs, self.general) for name, some in part.items()}
        self._parts: list[tuple[str, range | np.ndarray]] = [*self.signals.items(), *self.general.items()]
        self._starts = np.cumsum([0, *(len(some) for _, some in self._parts)]).tolist()

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, number: int) -> tuple[str, int]:
        """The task or general set, and the row there."""
        part = bisect_right(self._starts, number) - 1
        name, some = self._parts[part]
        return name, int(some[number - self._starts[part]])

    def signal_of(self, task: str, row: int) -> tuple[int, slice]:
        """A row's signal, and which of its questions."""
        if self.shared:
            return row, slice(None)
        index = bisect_right(range(self.corpus.sizes[task]["train"]), row, key=partial(self._before, task)) - 1
        first = row - self._before(task, index)
        return index, slice(first, first + 1)

    def _before(self, task: str, index: int) -> int:
        """The pairs of the signals before this one."""
        return sum(index * count // self.corpus.sizes[task]["train"] for count in self._formats[task])
