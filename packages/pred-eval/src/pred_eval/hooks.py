"""The hook of pred-eval."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pred_signals.registry import Registry

if TYPE_CHECKING:
    from pred_data import Outcome

metrics: Registry[Callable[[Sequence[Outcome]], float]] = Registry("metrics")
"""Corpus-level metrics, which a task names in `metrics`."""
