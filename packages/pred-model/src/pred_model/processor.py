"""From signals and words to tensors. Training and inference both pass through here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from pred_signals import Focus, Signal, focus
from pred_signals.focusing import scene

from .config import PredConfig
from .encoder import Encoder, RecordingEncoder, ViewEncoder
from .network import IGNORED, Segments

BOUNDARY = "<|boundary|>"
_CONTENT = "\0"

Prepared: TypeAlias = dict[str, dict[str, np.ndarray]]
"""By encoder: its inputs, or its `features`, and `view`. The first axis of each array runs over the segments."""


def placeholder(encoder: str) -> str:
    return f"<|{encoder}|>"


@dataclass
class Row:
    """One signal, or none, with its turns: the tokens of a prompt, and of the answer if that is to be learned."""

    prepared: Prepared = field(default_factory=dict)
    turns: Sequence[tuple[Sequence[int], Sequence[int]]] = ()


class PredProcessor:
    def __init__(self, config: PredConfig, tokenizer: PreTrainedTokenizerBase, encoders: Mapping[str, Encoder]) -> None:
        self.config, self.tokenizer, self.encoders = config, tokenizer, encoders
        self.boundary = tokenizer.convert_tokens_to_ids(BOUNDARY)
        turn = [{"role": "user", "content": _CONTENT}]
        chat = str(tokenizer.apply_chat_template(turn, add_generation_prompt=True, tokenize=False))
        self.opening, self.closing = (tokenizer.encode(part, add_special_tokens=False) for part in chat.split(_CONTENT))

    def look(
        self, signal: Signal, task: str, offset_hz: float | None = None, bandwidth_hz: float | None = None
    ) -> list[Signal]:
        """What the task looks at: the focused signal's bursts, or the scene."""
        if self.config.tasks[task]["focused"]:
            return focus(signal, offset_hz, bandwidth_hz, Focus(**self.config.focus))
        return [scene(signal, offset_hz, bandwidth_hz)]

    def see(
        self,
        signal: Signal,
        task: str,
        offset_hz: float | None = None,
        bandwidth_hz: float | None = None,
        *,
        encoders: Iterable[str] | None = None,
        views: Sequence[str] | None = None,
        most: int | None = None,
    ) -> tuple[list[Signal], list[Prepared]]:
        """What `look` gives, and the inputs of the task's encoders, or of the named ones, for the first `most` of it.

        With `views`, the task's other views are zero-filled, and encoders that see no views are left out.
        """
        pieces = self.look(signal, task, offset_hz, bandwidth_hz)
        names = [name for name in self.encoders_of(task) if encoders is None or name in encoders]
        names = [name for name in names if views is None or isinstance(self.encoders[name], ViewEncoder)]
        shared = {}
        for name in names:
            if isinstance(encoder := self.encoders[name], RecordingEncoder):
                recording = scene(signal, offset_hz, bandwidth_hz) if pieces[0].focused else pieces[0]
                shared[name] = self._stacked({None: encoder.survey(recording, pieces)})
        own = [name for name in names if name not in shared]
        return pieces, [shared | self.prepare(piece, task, own, views) for piece in pieces[:most]]

    def encoders_of(self, task: str) -> list[str]:
        return self.config.tasks[task].get("encoders", list(self.encoders))

    def prepare(
        self, signal: Signal, task: str, encoders: Iterable[str] | None = None, views: Sequence[str] | None = None
    ) -> Prepared:
        """The inputs of the task's encoders, or of the named ones, for one thing that `look` gave."""
        prepared = {}
        for name in self.encoders_of(task) if encoders is None else encoders:
            segments = self.encoders[name].segments(signal, self.config.tasks[task]["views"])
            for view in set() if views is None else segments.keys() - views:
                segments[view] = {key: np.zeros_like(array) for key, array in segments[view].items()}
            if segments:
                prepared[name] = self._stacked(segments)
        return prepared

    def _stacked(self, segments: Mapping[str | None, Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
        inputs = list(segments.values())
        views = np.array([self.config.views.index(view) + 1 if view else 0 for view in segments])
        return {key: np.stack([each[key] for each in inputs]) for key in inputs[0]} | {"view": views}

    def turn(self, prompt: str, answer: str | None = None) -> tuple[list[int], list[int]]:
        """Tokens. Anything in the words that looks like a special token stays text."""
        asked, answered = (
            self.tokenizer.encode(_encodable(text), add_special_tokens=False, split_special_tokens=True)
            for text in (prompt, answer or "")
        )
        return asked + self.closing, [] if answer is None else [*answered, self.tokenizer.eos_token_id]

    def prefix(self, prepared: Prepared) -> list[int]:
        """The chat's opening, then each segment's placeholders and a boundary."""
        tokens = list(self.opening)
        for name in sorted(prepared):
            segment = [self.config.placeholders[name]] * self.encoders[name].tokens + [self.boundary]
            tokens += segment * len(prepared[name]["view"])
        return tokens

    def collate(self, rows: Sequence[Row]) -> dict[str, Any]:
        """The arguments of `PredModel.forward`, padded on the left. A row's turns share its prefix."""
        laid_out = [self._lay_out(row) for row in rows]
        columns = np.empty((4, len(rows), max(len(row[0]) for row in laid_out)), np.int64)
        columns[:] = np.array([self.tokenizer.pad_token_id, -1, 0, IGNORED])[:, None, None]
        for index, row in enumerate(laid_out):
            columns[:, index, -len(row[0]) :] = row
        batch = dict(zip(("input_ids", "branches", "position_ids", "labels"), torch.from_numpy(columns), strict=True))
        return batch | {"segments": gather([row.prepared for row in rows])}

    def _lay_out(self, row: Row) -> tuple[list[int], ...]:
        tokens = self.prefix(row.prepared)
        start = len(tokens)
        branches, positions, labels = [0] * start, list(range(start)), [IGNORED] * start
        for branch, (prompt, answer) in enumerate(row.turns, 1):
            tokens += [*prompt, *answer]
            branches += [branch] * (len(prompt) + len(answer))
            positions += range(start, start + len(prompt) + len(answer))
            labels += [*[IGNORED] * len(prompt), *answer]
        return tokens, branches, positions, labels


def _encodable(text: str) -> str:
    """A terminal's bytes that are not UTF-8 arrive as surrogates, which tokenizers refuse."""
    return text.encode(errors="replace").decode()


def gather(prepared: Sequence[Prepared]) -> dict[str, Segments]:
    """Join several signals' segments, encoder by encoder."""
    gathered: dict[str, Segments] = {}
    for name in sorted({name for each in prepared for name in each}):
        parts = [each[name] for each in prepared if name in each]
        arrays = {key: torch.from_numpy(np.concatenate([part[key] for part in parts])) for key in parts[0]}
        view = arrays.pop("view")
        cached = set(arrays) == {"features"}
        gathered[name] = (
            Segments(view=view, features=arrays["features"]) if cached else Segments(view=view, inputs=arrays)
        )
    return gathered
