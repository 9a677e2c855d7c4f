"""What turns a signal into tokens."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from torch import nn

from pred_signals import PredError, Signal, render


class Encoder(nn.Module):
    """`forward(**prepared)` takes a batch of what `prepare` gives, and returns `(batch, tokens, width)`.

    `config` holds the constructor's arguments, as JSON values. A checkpoint stores it and builds the encoder from it.
    """

    tokens: int
    width: int

    def __init__(self, **config: Any) -> None:
        super().__init__()
        self.config = config

    @classmethod
    def pretrained_settings(cls, name: str) -> dict[str, Any]:
        """The constructor's arguments for a pretrained model, which a preset names in `pretrained`."""
        raise PredError(f"{cls.__name__} takes no pretrained weights; leave `pretrained` out")

    def load_pretrained(self, name: str) -> None:
        raise NotImplementedError

    def prepare(self, signal: Signal) -> dict[str, np.ndarray]:
        """The CPU's part of the work: arrays whose shapes do not depend on the signal."""
        raise NotImplementedError

    def segments(self, signal: Signal, views: Sequence[str]) -> dict[str | None, dict[str, np.ndarray]]:
        """The inputs for each run of `tokens` tokens in the prefix, by the view that they show."""
        return {None: self.prepare(signal)}


class ViewEncoder(Encoder):
    """An encoder that looks at each of a task's views. `forward` takes `pixels`, uint8 `(batch, size, size, 3)`."""

    size: int

    def segments(self, signal: Signal, views: Sequence[str]) -> dict[str | None, dict[str, np.ndarray]]:
        return {view: {"pixels": render(signal, view, self.size)} for view in views}


class RecordingEncoder(Encoder):
    """An encoder that sees the whole recording once, beside its focused bursts. All bursts share its tokens."""

    def survey(self, recording: Signal, bursts: Sequence[Signal]) -> dict[str, np.ndarray]:
        """Like `prepare`. For a task that looks at the scene, `bursts` is just the recording."""
        raise NotImplementedError


def viewer_of(encoders: Mapping[str, Encoder] | nn.ModuleDict) -> str:
    """The name of the encoder that sees general pictures."""
    for name in sorted(encoders):
        if isinstance(encoders[name], ViewEncoder):
            return name
    raise PredError("general pictures need an encoder of views, such as siglip; add one")
