"""The hooks of pred-data."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from pred_signals.registry import Registry

if TYPE_CHECKING:
    from .answers import Model
    from .importers.labelled import Labelled
    from .task import Task

tasks: Registry[Callable[[], Task]] = Registry("tasks")
"""`Task` classes."""

importers: Registry[Callable[..., Iterator[Labelled]]] = Registry("importers")
"""`(path, **options)` to the labelled signals of someone's data set."""

models: Registry[Callable[[], Model]] = Registry("models")
"""Functions that load a model which goes by a name."""

model_loaders: Registry[Callable[[str], Model]] = Registry("model_loaders")
"""Functions that load a model from a place, which users write as `loader:place`. The default loader is `checkpoint`."""
