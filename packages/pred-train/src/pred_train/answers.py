"""Projectors and the decoder learn to answer, and to name the task that a question asks for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from pred_data.corpus import get_task, seeded
from pred_data.routing import route_example
from pred_data.small_talk import padded
from pred_model.processor import Prepared, Row, gather

from .cache import Cache, Record
from .objective import Objective
from .truth import typed_fields

ROUTING = ""  # stands for the task of a row that has only questions to route
ROUTING_SHARE, ROUTES_A_ROW = 0.15, 4
ENCODED_TOGETHER = 64


class LearnAnswers(Objective):
    def keys(self) -> list[tuple[str, int]]:
        keys = super().keys()
        return keys + [(ROUTING, index) for index in range(round(ROUTING_SHARE * len(keys)))]

    def records(self, keys: Sequence[tuple[str, int]]) -> list[Record]:
        records = []
        for start in range(0, len(keys), ENCODED_TOGETHER):
            some = [self._record(*key) for key in keys[start : start + ENCODED_TOGETHER]]
            self._encode([prepared for prepared, _ in some])
            records += some
        return records

    def _record(self, task: str, index: int) -> Record:
        if task == ROUTING:
            rng, tasks = seeded(self.stage.name, self.preset.seed, index), list(map(get_task, self.preset.corpus.sizes))
            return {}, {"turns": [self.processor.turn(*route_example(rng, tasks)) for _ in range(ROUTES_A_ROW)]}
        example, rng = self.preset.corpus.example(task, "train", index), seeded("shown", task, self.preset.seed, index)
        views = _some(rng, get_task(task).views) if rng.random() < self.stage.views_alone else None
        _, (prepared,) = self.processor.see(example.signal, task, views=views, most=1)
        turns = [
            self.processor.turn(get_task(task).prompt(_reworded(rng, each.text), each.choices), each.answer)
            for each in example.questions
            if self.preset.lettered or not (each.choices and get_task(task).as_open(each.choices))
        ]
        return prepared, {"turns": turns, "truth": typed_fields(example.truth)}

    @torch.inference_mode()
    def _encode(self, prepared: list[Prepared]) -> None:
        """Put each frozen encoder's output in the place of its inputs."""
        for name, part in gather(prepared).items():
            if name not in self.stage.encoders:
                features = self.network.encoders[name].eval()(**part["inputs"]).half().numpy()
                owners = [each for each in prepared if name in each]
                ends = np.cumsum([len(each[name]["view"]) for each in owners])
                for each, own in zip(owners, np.split(features, ends[:-1]), strict=True):
                    each[name] = {"view": each[name]["view"], "features": own}

    def learner(self, cache: Cache) -> nn.Module:
        for name, encoder in self.network.encoders.items():
            encoder.requires_grad_(name in self.stage.encoders)
        return self.network

    def collate(self, records: Sequence[Record]) -> dict[str, Any]:
        return self.processor.collate([Row(prepared, note["turns"]) for prepared, note in records])

    def lengths(self, cache: Cache) -> list[int]:
        rows = (cache[index] for index in range(len(cache)))
        return [
            len(self.processor.prefix(prepared)) + sum(len(prompt) + len(answer) for prompt, answer in note["turns"])
            for prepared, note in rows
        ]


def _some(rng: np.random.Generator, views: Sequence[str]) -> list[str]:
    """All of the views, or any of them."""
    count = len(views) if rng.random() < 0.4 else rng.integers(1, len(views) + 1)
    return rng.permutation(views)[:count].tolist()


def _reworded(rng: np.random.Generator, question: str) -> str:
    """Now and then with idle words, unless it is long enough to state facts that they could change."""
    return padded(rng, question) if len(question.split()) < 16 and rng.random() < 0.3 else question
