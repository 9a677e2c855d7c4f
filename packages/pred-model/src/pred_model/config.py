"""What a checkpoint records."""

from dataclasses import field
from typing import Any

from transformers import PreTrainedConfig

FORMAT = 1


class PredConfig(PreTrainedConfig):
    model_type = "pred"

    format: int = FORMAT
    decoder_settings: dict[str, Any] = field(default_factory=dict)  # `model_type`, and that causal LM's settings
    encoders: dict[str, dict[str, Any]] = field(default_factory=dict)  # each one's config, by registered name
    placeholders: dict[str, int] = field(default_factory=dict)  # the token whose places each encoder fills
    views: list[str] = field(default_factory=list)  # in the order of the view-index embedding
    tasks: dict[str, dict[str, Any]] = field(
        default_factory=dict
    )  # as trained: version, views, focused, labels, encoders
    focus: dict[str, Any] = field(default_factory=dict)  # the fields of `Focus`
