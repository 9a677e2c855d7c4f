"""Classical measurements as tokens: a few for what the evidence says, and one for each number that answers state."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from pred_model.encoder import RecordingEncoder
from pred_model.numbers import CODE_WIDTH, number_code
from pred_signals import Signal

STEADY_AFTER = 20_000  # examples


class Standardise(nn.Module):
    """To a mean of 0 and a spread of 1 over the first examples of training, whatever the size of a batch."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.seen, self.moments = nn.Buffer(torch.zeros(())), nn.Buffer(torch.zeros(2, count))

    def forward(self, values: Tensor) -> Tensor:
        if self.training and self.seen < STEADY_AFTER:
            self.seen.add_(len(values))
            self.moments.lerp_(torch.stack([values, values.square()]).mean(1), len(values) / self.seen)
        mean, square = self.moments
        return torch.asinh((values - mean) / ((square - mean.square()).abs().sqrt() + 0.02))


class MeasuredEncoder(RecordingEncoder):
    """A subclass names a measurement, and which of its values are stated, each with the factor to the text's unit."""

    stated: ClassVar[Mapping[str, float]] = {}

    def __init__(
        self, hidden: int = 160, width: int = 64, summaries: int = 1, dropout: float = 0.15, names: Sequence[str] = ()
    ) -> None:
        silence = Signal(np.zeros(64), 1.0)
        names = list(names or self.measure(silence, [silence]))
        super().__init__(hidden=hidden, width=width, summaries=summaries, dropout=dropout, names=names)
        self.names, self.width, self.tokens = names, width, summaries + len(self.stated)
        self.body = nn.Sequential(
            Standardise(len(self.names)),
            nn.Linear(len(self.names), hidden),
            nn.GELU(),
            nn.Dropout(dropout),
            nn.Linear(hidden, hidden),
            nn.GELU(),
            nn.Dropout(dropout),
        )
        self.summary = nn.Sequential(
            nn.Linear(hidden, summaries * width), nn.Unflatten(1, (summaries, width)), nn.LayerNorm(width)
        )
        # Beside its code and sign, a number's token has a mark of which number it is, and of how far to trust it.
        self.marks = nn.Parameter(torch.randn(len(self.stated), width - CODE_WIDTH - 1) / 2)
        self.trust = nn.Linear(hidden, width - CODE_WIDTH - 1)

    def measure(self, recording: Signal, bursts: Sequence[Signal]) -> Mapping[str, float]:
        raise NotImplementedError

    def survey(self, recording: Signal, bursts: Sequence[Signal]) -> dict[str, np.ndarray]:
        values = self.measure(recording, bursts)
        numbers = np.array([factor * values[name] for name, factor in self.stated.items()], np.float32)
        codes = np.column_stack([number_code(np.abs(numbers)), np.where(np.signbit(numbers), -2, 2)])
        return {
            "evidence": np.array([values[name] for name in self.names], np.float32),
            "codes": codes.astype(np.float16),
        }

    def forward(self, evidence: Tensor, codes: Tensor) -> Tensor:
        hidden = self.body(evidence)
        marks = self.marks + self.trust(hidden)[:, None].tanh() / 2  # (batch, numbers, width - code)
        return torch.cat([self.summary(hidden), torch.cat([codes.float(), marks], -1)], 1)
