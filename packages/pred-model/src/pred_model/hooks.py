"""The hook of pred-model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pred_signals.registry import Registry

if TYPE_CHECKING:
    from .encoder import Encoder

encoders: Registry[type[Encoder]] = Registry("encoders")
"""`Encoder` classes."""
