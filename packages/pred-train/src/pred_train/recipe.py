"""A recipe is typed data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pred_data import Corpus
from pred_signals import Focus


@dataclass(frozen=True)
class Stage:
    name: str
    kind: str  # an `Objective`: "truth", "letters", "answers", or one from a plugin
    encoders: tuple[str, ...]  # those that learn; in an "answers" stage the others run once, and their output is kept
    # Of each task's training signals; or by task, where "" stands for all that are not named.
    part: tuple[float, float] | Mapping[str, tuple[float, float]] = (0.0, 1.0)
    epochs: float = 1
    batch_size: int = 32
    learning_rate: float = 1e-3
    weight_decay: float = 0.01
    examples: str = ""  # a later stage, whose examples this one learns from too, so that they are made once
    views_alone: float = 0.0  # in an "answers" stage: the share of rows that show only views, some of them zero-filled


@dataclass(frozen=True)
class Preset:
    corpus: Corpus
    encoders: Mapping[str, Mapping[str, Any]]  # each one's config, by registered name
    decoder: Mapping[str, Any]  # `model_type`, and that causal LM's settings
    vocabulary: int  # tokens that the tokenizer learns from the corpus, the 256 bytes included
    stages: tuple[Stage, ...]
    focus: Focus = Focus()  # noqa: RUF009 (it is frozen)
    seed: int = 0
    lettered: bool = True  # the decoder learns to write a choice's letter; otherwise its open answers rank the choices
    serves: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # an encoder's tasks, if it is not for all
