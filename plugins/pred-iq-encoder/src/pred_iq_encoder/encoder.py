"""Small convolutional networks over the arrays of `features`, joined into a few tokens."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from pred_model.encoder import Encoder
from pred_signals import Signal

from .features import LINES, NUMBERS, SLOW_ROWS, SPECTRUM, SPECTRUM_ROWS, TIMELINE, TIMELINE_ROWS, WAVE, features

WAVE_ROWS = 9
TIME_CODES = 16


class Convolutions(nn.Sequential):
    """(batch, length, rows) to the same, through layers of (channels, kernel, stride, dilation).

    They are 2-D and channels-last because CPUs run those a third faster.
    """

    def __init__(self, rows: int, layers: Sequence[tuple[int, int, int, int]]) -> None:
        super().__init__()
        for channels, kernel, stride, dilation in layers:
            padding = (0, kernel // 2 * dilation)
            self.append(nn.Conv2d(rows, channels, (1, kernel), (1, stride), padding, (1, dilation), bias=False))
            self.extend([nn.BatchNorm2d(channels), nn.ReLU(inplace=True)])
            rows = channels

    def forward(self, series: Tensor) -> Tensor:
        return super().forward(series[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]


class IQEncoder(Encoder):
    """The last token tells when things happen; the others tell what the signal is.

    `channels` scales the networks. `lines` adds the measurements that tell weak modulations apart.
    """

    def __init__(
        self, channels: int = 32, width: int = 128, tokens: int = 3, dropout: float = 0.1, lines: bool = False
    ) -> None:
        super().__init__(channels=channels, width=width, tokens=tokens, dropout=dropout, lines=lines)
        self.width, self.tokens, c = width, tokens, channels
        self.wave = Convolutions(
            WAVE_ROWS, [(2 * c, 7, 2, 1), (2 * c, 5, 2, 1), (3 * c, 5, 2, 1), (3 * c, 5, 2, 1), (4 * c, 5, 2, 1)]
        )
        self.slow = Convolutions(SLOW_ROWS, [(c, 7, 2, 1), (c, 5, 2, 1), (2 * c, 5, 2, 1), (2 * c, 5, 2, 1)])
        self.spectra = Convolutions(
            SPECTRUM_ROWS + 1, [(c, 7, 2, 1), (2 * c, 5, 2, 1), (2 * c, 5, 2, 1), (2 * c, 5, 2, 1), (2 * c, 3, 2, 1)]
        )
        self.timeline = Convolutions(TIMELINE_ROWS, [(c, 5, 1, 1), (c, 3, 1, 3), (c, 3, 1, 9), (c, 3, 1, 27)])
        count, mixed = (NUMBERS + LINES, 8 * c) if lines else (NUMBERS, 4 * c)
        self.numbers = nn.Sequential(nn.BatchNorm1d(count), nn.Linear(count, mixed), nn.GELU())
        if lines:
            self.numbers.extend([nn.Linear(mixed, mixed), nn.GELU()])
        joined = 2 * (4 * c + 2 * c + c) + 2 * c * SPECTRUM // 32 + mixed
        self.identity = nn.Sequential(
            nn.BatchNorm1d(joined),
            nn.Dropout(dropout),
            nn.Linear(joined, 10 * c),
            nn.GELU(),
            nn.Linear(10 * c, (tokens - 1) * width),
        )
        self.moments = nn.Linear(c, 4)  # where each of four pointers into the timeline comes to rest
        self.timing = nn.Sequential(nn.Linear(4 * TIME_CODES, width), nn.GELU(), nn.Linear(width, width))
        self.norm = nn.LayerNorm(width)
        time = (torch.arange(TIMELINE)[:, None] + 0.5) / TIMELINE
        self.time_codes = nn.Buffer(torch.cos(torch.pi * time * torch.arange(1, TIME_CODES + 1) ** 1.25))

    def prepare(self, signal: Signal) -> dict[str, np.ndarray]:
        return features(signal, self.config["lines"])

    def forward(
        self,
        wave: Tensor,
        slow: Tensor,
        spectra: Tensor,
        timeline: Tensor,
        numbers: Tensor,
        lines: Tensor | None = None,
    ) -> Tensor:
        place = torch.linspace(-1, 1, SPECTRUM, device=spectra.device).expand(len(spectra), -1)[..., None]
        events = self.timeline(timeline.float())  # (batch, time, channels)
        parts = [
            _summary(self.wave(self._wave_rows(wave.float()))),
            _summary(self.slow(slow.float())),
            _summary(events),
            self.spectra(torch.cat([spectra.float(), place], -1)).flatten(1),
            self.numbers(numbers.float() if lines is None else torch.cat([numbers.float(), lines.float()], -1)),
        ]
        identity = self.identity(torch.cat(parts, -1)).unflatten(1, (-1, self.width))
        pointers = self.moments(events).softmax(1).transpose(1, 2)  # (batch, 4, time)
        timing = self.timing((pointers @ self.time_codes).flatten(1))
        return self.norm(torch.cat([identity, timing[:, None]], 1))

    def _wave_rows(self, wave: Tensor) -> Tensor:
        """I, Q, amplitude, and products with earlier samples. In training, a random stretch at a random phase."""
        samples = torch.view_as_complex(wave)
        if self.training:
            start = int(torch.randint(WAVE // 4 + 1, ()))
            phase = 2j * torch.pi * torch.rand(len(samples), 1, device=samples.device)
            samples = samples[:, start : start + 3 * WAVE // 4] * phase.exp()
        near, far = (samples * samples.roll(lag, 1).conj() for lag in (1, 3))
        level = samples.real**2 + samples.imag**2
        swing = near.imag / (level + level.roll(1, 1) + 0.05)
        rows = [samples.real, samples.imag, level.sqrt(), near.real, near.imag, far.real, far.imag]
        return torch.stack([*rows, 4 * swing, 4 * (swing - swing.roll(1, 1))], -1)


def _summary(series: Tensor) -> Tensor:
    """Each channel's mean and root mean square over time."""
    series = series.float()
    return torch.cat([series.mean(1), (series.square().mean(1) + 1e-4).sqrt()], -1)
