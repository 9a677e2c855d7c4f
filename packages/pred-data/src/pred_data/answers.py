"""The small interface of a thing that answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pred_signals import PredError, Signal, Span

from .hooks import model_loaders, models
from .task import Status

if TYPE_CHECKING:
    from PIL.Image import Image

DEFAULT_MODEL = "nano"


@dataclass(frozen=True)
class Request:
    """About a signal: a question in words, a task's name, or both. Without one: a question about `images`, or none.

    `offset_hz` and `bandwidth_hz` point at part of the band.
    """

    signal: Signal | None
    question: str | None = None
    task: str | None = None
    choices: Sequence[str] = ()
    offset_hz: float | None = None
    bandwidth_hz: float | None = None
    classes: Sequence[str] = ()  # a data set's own, which `choices` may name even if the model never learned them
    images: Sequence["Image"] = ()
    views: Sequence[str] | None = None  # show only these: other views are zero-filled, and other encoders left out


@dataclass(frozen=True)
class Answer:
    text: str
    value: Any  # None unless answered; the text itself, if the question was not about a signal
    task: str | None
    status: Status
    confidence: float  # the probability that the value is right; 0 where there is none
    span: Span | None  # what was looked at, if it was a signal


class Model(Protocol):
    def answer(self, requests: Sequence[Request]) -> list[Answer]: ...


def load_model(name: str | PathLike[str] = DEFAULT_MODEL) -> Model:
    """A registered model, `loader:place`, or a checkpoint's folder or hub name."""
    loader, _, place = str(name).partition(":")
    if isinstance(name, str) and name in models:
        return models[name]()
    if place and loader in model_loaders:
        return model_loaders[loader](place)
    if isinstance(name, str) and not Path(name).is_dir():
        models.refuse_uninstalled(name)
        if place:
            model_loaders.refuse_uninstalled(loader)
    if "checkpoint" not in model_loaders:
        raise PredError(f"{name} is not a registered model; install pred-model to load checkpoints")
    return model_loaders["checkpoint"](str(name))
