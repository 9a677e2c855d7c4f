"""Encoders learn the typed fields of the truth through linear heads, which are then thrown away."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from pred_model.encoder import RecordingEncoder
from pred_model.network import IGNORED, Segments
from pred_model.processor import gather
from pred_signals import PredError

from .cache import Cache, Record
from .objective import Objective

BINS = 50  # of a share


class LearnTruth(Objective):
    """A field that holds text, or text and None, is a class. One whose name ends in `_share` is a place from 0 to 1."""

    def records(self, keys: Sequence[tuple[str, int]]) -> list[Record]:
        examples = (self.example(task, index, self.stage.encoders) for task, index in keys)
        return [(prepared, {"truth": typed_fields(example.truth)}) for example, prepared in examples]

    def learner(self, cache: Cache) -> nn.Module:
        values: dict[str, set[Any]] = {}
        for note in cache.notes:
            for field, value in note.get("truth", {}).items():
                values.setdefault(field, set()).add(value)
        self.shares = sorted(field for field in values if field.endswith("_share"))
        self.classes = {
            field: {value: index for index, value in enumerate(sorted(seen, key=str))}
            for field, seen in sorted(values.items())
            if field not in self.shares and len(seen) > 1
        }
        if not self.shares and not self.classes:
            raise PredError(f"the stage {self.stage.name} has nothing to learn: no task's truth has a class or a share")
        sizes = {field: len(classes) for field, classes in self.classes.items()} | dict.fromkeys(self.shares, BINS)
        encoders = {name: self.network.encoders[name] for name in self.stage.encoders}
        return _Probe(encoders, sizes, 1 + len(self.network.config.views))

    def collate(self, records: Sequence[Record]) -> dict[str, Any]:
        prepared = [{name: each[name] for name in self.stage.encoders if name in each} for each, _ in records]
        pairs = zip(prepared, records, strict=True)
        notes: list[dict[str, Any]] = [note["truth"] if each else {} for each, (_, note) in pairs]
        targets = {
            field: torch.tensor([classes[note[field]] if field in note else IGNORED for note in notes])
            for field, classes in self.classes.items()
        }
        targets |= {field: torch.tensor([note.get(field, torch.nan) for note in notes]) for field in self.shares}
        counts = {
            name: [len(each[name]["view"]) if name in each else 0 for each in prepared] for name in self.stage.encoders
        }
        owners = {name: torch.repeat_interleave(torch.tensor(count)) for name, count in counts.items()}
        return {"segments": gather(prepared), "owners": owners, "targets": targets}


def typed_fields(truth: Mapping[str, Any]) -> dict[str, Any]:
    return {
        field: value
        for field, value in truth.items()
        if (value is not None if field.endswith("_share") else value is None or isinstance(value, str))
    }


class _Probe(nn.Module):
    """Each segment gives logits through the head of its view, and a signal's segments add up."""

    def __init__(self, encoders: Mapping[str, Any], sizes: Mapping[str, int], views: int) -> None:
        super().__init__()
        self.encoders, self.sizes, self.outputs = nn.ModuleDict(encoders), dict(sizes), sum(sizes.values())
        heads = {name: 1 if isinstance(each, RecordingEncoder) else views for name, each in encoders.items()}
        self.heads = nn.ModuleDict(
            {name: nn.Linear(each.tokens * each.width, heads[name] * self.outputs) for name, each in encoders.items()}
        )

    def forward(
        self, segments: Mapping[str, Segments], owners: Mapping[str, Tensor], targets: Mapping[str, Tensor]
    ) -> dict[str, Tensor]:
        some = next(iter(targets.values()))
        logits = torch.zeros(len(some), self.outputs, device=some.device, requires_grad=True)  # even with no segments
        for name, part in segments.items():
            by_view = self.heads[name](self.encoders[name](**part["inputs"]).flatten(1)).unflatten(
                1, (-1, self.outputs)
            )
            own = by_view.take_along_dim(part["view"][:, None, None], 1)[:, 0]
            logits = logits.index_add(0, owners[name], own.float())
        by_field = zip(self.sizes, logits.split(list(self.sizes.values()), 1), strict=True)
        return {"loss": torch.stack([_loss(each, targets[field]) for field, each in by_field]).sum() / len(some)}


def _loss(logits: Tensor, target: Tensor) -> Tensor:
    if not target.is_floating_point():
        return cross_entropy(logits, target, reduction="sum", label_smoothing=0.02)
    known = ~target.isnan()
    distance = torch.arange(BINS, device=target.device) - target[known, None] * (BINS - 1)
    return cross_entropy(logits[known], (-distance.square()).softmax(1), reduction="sum") / 2
