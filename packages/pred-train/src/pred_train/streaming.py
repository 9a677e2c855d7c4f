"""A stage of the paper's curriculum. Its corpus is too large to keep, so rows are made as they are needed."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.data import Dataset
from transformers import TrainerCallback

from pred_data.corpus import get_task, seeded
from pred_data.general import Conversations
from pred_data.routing import route_example
from pred_model import PredProcessor
from pred_model.encoder import viewer_of
from pred_model.processor import Prepared, Row, gather
from pred_signals import PredError, simulate

from .mixture import Mixture
from .recipe import Preset, Stage

KEPT = 512  # rows: a stage of several epochs over no more than this keeps them in memory


class Rows(Dataset):
    """Each item is a sample's row and any that ride along; or none, if the sample is refused."""

    def __init__(self, size: int, make: Callable[[int], list[Row]]) -> None:
        self.size, self.make = size, make

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, number: int) -> list[Row]:
        return self.make(number)


class Stream(TrainerCallback):
    epoch = 0

    def __init__(
        self, preset: Preset, stage: Stage, processor: PredProcessor, sets: Mapping[str, Conversations], log: Path
    ) -> None:
        """Refused samples are noted in the file `log`."""
        self.preset, self.stage, self.processor, self.sets, self.log = preset, stage, processor, sets, log
        self.mixture = Mixture(preset, stage, {name: sets[name].count("train") for name in stage.general})
        self.is_kept = stage.epochs > 1 and len(self.mixture) <= KEPT
        config = processor.config
        config.max_tokens = stage.max_tokens or config.max_tokens
        if stage.general or config.tiling:
            config.tiling = asdict(stage.tiling)

    def training(self) -> Rows:
        def sample(name: str, row: int) -> list[Row]:
            if name in self.mixture.general:
                return self._general(name, "train", row)
            return self._signal(name, "train", *self.mixture.signal_of(name, row))

        def make(number: int) -> list[Row]:
            name, row = self.mixture[number]
            return kept(name, row) + (self._routes(name, row) if name in self.mixture.signals else [])

        kept = cache(sample) if self.is_kept else sample
        return Rows(len(self.mixture), make)

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        """Each epoch has new questions to route."""
        self.epoch = int(state.epoch or 0)

    def held_out(self) -> dict[str, Rows]:
        """The test rows of the signals, and of every general set that this run has: their loss shows forgetting."""
        corpus, most = self.preset.corpus, self.stage.eval_rows
        keys = [
            (task, "test", index, slice(None))
            for index in range(most)
            for task in self.mixture.signals
            if index < corpus.sizes[task].get("test", 0) or not corpus.stores_of(task)
        ][:most]
        found = {"signals": Rows(len(keys), lambda number: self._signal(*keys[number]))}
        for name, each in self.sets.items():
            found[name] = Rows(min(most, each.count("test")), partial(self._general, name, "test"))
        is_general = self.processor.config.tiling is not None
        return {name: rows for name, rows in found.items() if len(rows) and (is_general or name == "signals")}

    def lengths(self) -> list[int]:
        """Rough ones, so that the ranks of a step have about the same work."""
        lengths = [
            np.full(len(some), len(self.processor.prefix(self._blank(task))))
            for task, some in self.mixture.signals.items()
        ]
        for name, some in self.mixture.general.items():
            images, pixels, characters = self.sets[name].measures()[some].T
            viewer, tiling = self.processor.viewer, self.stage.tiling
            tiles = np.where(images == 1, 1 + np.clip(pixels / viewer.size**2, 1, tiling.grid**2), images)
            lengths.append(np.minimum(tiles, tiling.budget) * viewer.tokens + characters / 4)
        return np.concatenate(lengths).astype(int).tolist()

    def collate(self, items: Sequence[list[Row]]) -> dict[str, Any]:
        """Under ZeRO all ranks must run the same modules, so an encoder with no input gets one that fills no place."""
        rows = [row for item in items for row in item] or [Row(turns=[self.processor.turn("")])]
        batch = self.processor.collate(rows)
        idle = {name: inputs for name, inputs in self._idle.items() if name not in batch["segments"]}
        return batch | {"segments": dict(sorted((batch["segments"] | gather([idle])).items()))}

    def refused(self) -> list[str]:
        return sorted(set(self.log.read_text().splitlines())) if self.log.exists() else []

    @cached_property
    def _idle(self) -> Prepared:
        """One segment for each encoder that the stage uses."""
        blanks = [self._blank(task) for task in self.mixture.signals]
        idle = {name: {key: each[:1] for key, each in part.items()} for blank in blanks for name, part in blank.items()}
        if self.mixture.general:
            name, size = viewer_of(self.processor.encoders), self.processor.viewer.size
            idle[name] = {"pixels": np.zeros((1, size, size, 3), np.uint8), "view": np.zeros(1, int)}
        return idle

    def _blank(self, task: str) -> Prepared:
        return self.processor.see(simulate("QPSK", 1024, seed=0), task, most=1)[1][0]

    def _signal(self, task: str, split: str, index: int, questions: slice) -> list[Row]:
        example, prompt = self.preset.corpus.example(task, split, index), get_task(task).prompt
        turns = [self.processor.turn(prompt(q.text, q.choices), q.answer) for q in example.questions[questions]]
        if not turns:
            return []
        row = Row(self.processor.see(example.signal, task, most=1)[1][0], turns)
        try:
            self.processor.check_length(row)
        except PredError as error:
            return self._refuse(task, split, index, error)
        return [row]

    def _routes(self, task: str, row: int) -> list[Row]:
        rng, tasks = (
            seeded("routes", task, self.preset.seed, self.epoch, row),
            list(map(get_task, self.processor.config.tasks)),
        )
        turns = [self.processor.turn(*route_example(rng, tasks)) for _ in range(int(self.stage.routes + rng.random()))]
        return [Row(turns=turns)] if turns else []

    def _general(self, name: str, split: str, index: int) -> list[Row]:
        try:
            conversation = self.sets[name].conversation(split, index)
            return [self.processor.converse(conversation.images, conversation.turns)]
        except PredError as error:
            return self._refuse(name, split, index, error)

    def _refuse(self, name: str, split: str, index: int, error: PredError) -> list[Row]:
        with self.log.open("a") as file:
            file.write(json.dumps({"data": name, "split": split, "row": index, "cause": str(error)}) + "\n")
        return []
