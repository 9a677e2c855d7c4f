"""From signals and words to tensors. Training and inference both pass through here."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
import torch
from PIL.Image import Image
from transformers import PreTrainedTokenizerBase

from pred_data.general import MARKER
from pred_signals import Focus, PredError, Signal, focus
from pred_signals.focusing import scene

from .config import PredConfig
from .encoder import Encoder, RecordingEncoder, ViewEncoder, viewer_of
from .network import IGNORED, OWN_BOUNDARY, Segments
from .tiling import Piece, Tiling, plan_of, tile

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
    is_dialogue: bool = False  # each turn sees those before it, and the prompts hold any placeholders


class PredProcessor:
    def __init__(self, config: PredConfig, tokenizer: PreTrainedTokenizerBase, encoders: Mapping[str, Encoder]) -> None:
        self.config, self.tokenizer, self.encoders = config, tokenizer, encoders
        self.boundary = OWN_BOUNDARY if config.own_boundary else cast(int, tokenizer.convert_tokens_to_ids(BOUNDARY))
        self.opening, self.closing = self._chat("user")

    def _chat(self, *roles: str) -> list[list[int]]:
        """The template's tokens around the messages' contents."""
        messages = [{"role": role, "content": _CONTENT} for role in roles]
        options: dict[str, Any] = {"add_generation_prompt": True, "tokenize": False, "enable_thinking": False}
        chat = str(self.tokenizer.apply_chat_template(messages, **options))
        return [self.tokenizer.encode(part, add_special_tokens=False) for part in chat.split(_CONTENT)]

    @cached_property
    def reopening(self) -> list[int]:
        """From an answer's end to the next question. Every answer then follows `closing`, as it does when asked for."""
        between = self._chat("user", "assistant", "user")[2]
        return between[1:] if between[:1] == [self.tokenizer.eos_token_id] else between

    @property
    def viewer(self) -> ViewEncoder:
        return cast(ViewEncoder, self.encoders[viewer_of(self.encoders)])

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
        return self.config.encoders_of(task)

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
        answered = [] if answer is None else [*self._words(answer), self.tokenizer.eos_token_id]
        return self._words(prompt) + self.closing, answered

    def _words(self, text: str) -> list[int]:
        return self.tokenizer.encode(_encodable(text), add_special_tokens=False, split_special_tokens=True)

    def converse(self, images: Sequence[Image], turns: Sequence[tuple[str, str | None]], spare: int = 0) -> Row:
        """A general conversation. Its pictures are reduced until it fits the length limit with `spare` tokens left."""
        questions = [question for question, _ in turns]
        markers = sum(question.count(MARKER) for question in questions)
        if images and not markers:
            questions[0] = f"{MARKER * len(images)}\n{questions[0]}"
        elif images and markers != len(images):
            raise PredError(
                f"there are {len(images)} images and {markers} {MARKER} markers; give one for each, or none"
            )
        texts = [list(map(self._words, each.split(MARKER) if images else [each])) for each in questions]
        ends = [self.turn("", answer) for _, answer in turns]
        taken = len(self.opening) + (len(turns) - 1) * len(self.reopening) + spare
        taken += sum(len(part) for parts in (*texts, *ends) for part in parts)
        prepared, pictures = self._tiled(images, self.config.longest - taken)
        laid_out = []
        for number, ((first, *rest), (closing, answer)) in enumerate(zip(texts, ends, strict=True)):
            prompt = [*(self.reopening if number else ()), *first]
            for words in rest:
                prompt += pictures.pop(0) + words
            laid_out.append((prompt + closing, answer))
        return Row(prepared, laid_out, is_dialogue=True)

    def _tiled(self, images: Sequence[Image], room: int) -> tuple[Prepared, list[list[int]]]:
        """The tower's inputs, and each picture's placeholders and boundaries."""
        if room < 0:
            raise PredError(f"{self._too_long}; shorten its text")
        if not images:
            return {}, []
        name, encoder, tiling = viewer_of(self.encoders), self.viewer, Tiling(**self.config.tiling or {})
        pictures = tile(images, tiling, encoder.size, math.isqrt(encoder.tokens), room)
        if pictures is None:
            raise PredError(f"{self._too_long}, even with its {len(images)} images reduced; give less")
        pixels, place = np.concatenate([each.tiles for each in pictures]), self.config.placeholders[name]
        inputs = {"pixels": pixels, "view": np.zeros(len(pixels), int), "plan": plan_of(pictures)}
        return {name: inputs}, [
            [token for run in each.runs() for token in [place] * run + [self.boundary] * each.boundary]
            for each in pictures
        ]

    def check_length(self, row: Row, spare: int = 0) -> None:
        """Refuse a signal's row if its prefix and any one turn are over the limit."""
        longest = max(len(prompt) + len(answer) for prompt, answer in row.turns)
        if len(self.prefix(row.prepared)) + longest + spare > self.config.longest:
            raise PredError(f"{self._too_long}; shorten the question")

    @property
    def _too_long(self) -> str:
        return f"the sample is over the model's limit of {self.config.longest:,} tokens"

    def prefix(self, prepared: Prepared) -> list[int]:
        """The chat's opening, then each segment's placeholders and a boundary."""
        tokens = list(self.opening)
        for name in sorted(prepared):
            segment = [self.config.placeholders[name]] * self.encoders[name].tokens + [self.boundary]
            tokens += segment * len(prepared[name]["view"])
        return tokens

    def length(self, row: Row) -> int:
        prefix = self.prefix({} if row.is_dialogue else row.prepared)
        return len(prefix) + sum(len(prompt) + len(answer) for prompt, answer in row.turns)

    def collate(self, rows: Sequence[Row]) -> dict[str, Any]:
        """The arguments of `PredModel.forward`, padded on the left. A row's turns share its prefix."""
        laid_out = [self._lay_out(row) for row in rows]
        columns = np.empty((4, len(rows), max(len(row[0]) for row in laid_out)), np.int64)
        columns[:] = np.array([0, -1, 0, IGNORED])[:, None, None]
        for index, row in enumerate(laid_out):
            columns[:, index, -len(row[0]) :] = row
        batch = dict(zip(("input_ids", "branches", "position_ids", "labels"), torch.from_numpy(columns), strict=True))
        return batch | {"segments": gather([row.prepared for row in rows])}

    def _lay_out(self, row: Row) -> tuple[list[int], ...]:
        tokens = self.prefix({} if row.is_dialogue else row.prepared)
        start = len(tokens)
        branches, positions, labels = [0] * start, list(range(start)), [IGNORED] * start
        for number, (prompt, answer) in enumerate(row.turns, 1):
            branch, start = (1, len(tokens)) if row.is_dialogue else (number, start)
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
        if any("plan" in part for part in parts):  # beside pictures, a view is a tile that stays whole
            parts = [{"plan": np.tile(Piece(), (len(part["view"]), 1))} | part for part in parts]
        arrays = {key: torch.from_numpy(np.concatenate([part[key] for part in parts])) for key in parts[0]}
        view, plan = arrays.pop("view"), arrays.pop("plan", None)
        cached = set(arrays) == {"features"}
        gathered[name] = (
            Segments(view=view, features=arrays["features"]) if cached else Segments(view=view, inputs=arrays)
        )
        if plan is not None:
            gathered[name]["plan"] = plan
    return gathered
