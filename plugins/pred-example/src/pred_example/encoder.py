"""An encoder: the frequency over time, as one token."""

import numpy as np
from torch import Tensor, nn

from pred_model import Encoder
from pred_signals import Signal

from .view import pitch_curve


class PitchCurve(Encoder):
    tokens = 1

    def __init__(self, points: int = 16, width: int = 16) -> None:
        super().__init__(points=points, width=width)
        self.width = width
        self.layers = nn.Sequential(nn.Linear(points, width, bias=False), nn.LayerNorm(width))

    def prepare(self, signal: Signal) -> dict[str, np.ndarray]:
        return {"curve": pitch_curve(signal, self.config["points"]).astype(np.float32)}

    def forward(self, curve: Tensor) -> Tensor:
        return self.layers(curve)[:, None]  # (batch, 1, width)
