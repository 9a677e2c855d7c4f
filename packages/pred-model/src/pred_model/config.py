"""What a checkpoint records."""

from dataclasses import field
from typing import Any

from transformers import AutoConfig, PreTrainedConfig

FORMAT = 1


class PredConfig(PreTrainedConfig):
    model_type = "pred"

    format: int = FORMAT
    decoder_settings: dict[str, Any] = field(default_factory=dict)  # `model_type`, and that causal LM's settings
    encoders: dict[str, dict[str, Any]] = field(default_factory=dict)  # each one's config, by registered name
    # The token whose places each encoder fills. Ids below zero lie outside the vocabulary, which so stays as it was.
    placeholders: dict[str, int] = field(default_factory=dict)
    own_boundary: bool = False  # the boundary is a vector of the network's own, and no token of the vocabulary
    views: list[str] = field(default_factory=list)  # in the order of the view-index embedding
    # As trained: version, views, focused, labels, encoders.
    tasks: dict[str, dict[str, Any]] = field(default_factory=dict)
    focus: dict[str, Any] = field(default_factory=dict)  # the fields of `Focus`
    tiling: dict[str, Any] | None = None  # the fields of `Tiling`, if it has learned general pictures and text
    max_tokens: int | None = None  # of a prefix with one question and its answer, or of a conversation

    def encoders_of(self, task: str) -> list[str]:
        return self.tasks[task].get("encoders", list(self.encoders))

    @property
    def longest(self) -> int:
        """`max_tokens`, or less if the decoder cannot see so far back."""
        reach = ("max_position_embeddings", "n_positions", "sliding_window")
        return min(filter(None, [self.max_tokens, *map(self.decoder_settings.get, reach)]), default=32_768)


AutoConfig.register(PredConfig.model_type, PredConfig)
