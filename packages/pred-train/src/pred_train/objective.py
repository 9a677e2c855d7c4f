"""What a kind of stage learns, and from what."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from torch import nn

from pred_data import Example
from pred_model import PredModel, PredProcessor
from pred_model.processor import Prepared

from .cache import Cache, Record
from .recipe import Preset, Stage


class Objective(ABC):
    def __init__(self, preset: Preset, stage: Stage, network: PredModel, processor: PredProcessor) -> None:
        self.preset, self.stage, self.network, self.processor = preset, stage, network, processor

    def keys(self) -> list[tuple[str, int]]:
        """The stage's examples, as (task, index)."""
        return [(task, index) for task, some in self.stage.signals(self.preset.corpus).items() for index in some]

    def example(self, task: str, index: int, encoders: Iterable[str] | None = None) -> tuple[Example, Prepared]:
        """An example, with its strongest burst prepared as it would be for a question."""
        example = self.preset.corpus.example(task, "train", index)
        return example, self.processor.see(example.signal, task, encoders=encoders, most=1)[1][0]

    @abstractmethod
    def records(self, keys: Sequence[tuple[str, int]]) -> list[Record]:
        """What is kept of these examples. It runs in worker processes, on the CPU."""

    @abstractmethod
    def learner(self, cache: Cache) -> nn.Module:
        """The module to train. It takes what `collate` gives, and returns a mapping with `loss`."""

    @abstractmethod
    def collate(self, records: Sequence[Record]) -> dict[str, Any]:
        """A batch."""

    def lengths(self, cache: Cache) -> list[int] | None:
        """Each example's length, if batches should hold similar ones."""
        return None
