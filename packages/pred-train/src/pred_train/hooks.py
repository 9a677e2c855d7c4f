"""The hooks of pred-train."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pred_signals.registry import Registry

if TYPE_CHECKING:
    from .objective import Objective
    from .recipe import Preset

presets: Registry[Preset] = Registry("presets")

stages: Registry[type[Objective]] = Registry("stages")
"""`Objective` classes: the kinds of stage, which a `Stage` names in `kind`."""
