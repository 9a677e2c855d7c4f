"""The hooks of pred-signals, and the shapes of what they register."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from .registry import Registry

if TYPE_CHECKING:
    from pathlib import Path

    import click
    import numpy as np

    from .files.recording import Recording
    from .mitigations.kinds import Mitigation
    from .signal import Signal

Truth: TypeAlias = dict[str, Any]
"""What a generator knows about its output. Units are in the keys."""

View: TypeAlias = "Callable[[Signal, int], np.ndarray]"
"""`(signal, size)` to a uint8 image of shape `(size, size, 3)`."""

Waveform: TypeAlias = "Callable[..., tuple[np.ndarray, Truth]]"
"""`(rng, sample_rate, n_samples, **params)` to complex64 samples, centred on 0 Hz and of unit power while on, and
their truth: at least `kind` and `bandwidth_hz`. A parameter that is left out is drawn from `rng`."""

Reader: TypeAlias = "Callable[[Path], Recording]"
"""Its registered name is both its extension and its `--format`."""

views: Registry[View] = Registry("views")
waveforms: Registry[Waveform] = Registry("waveforms")
jammers: Registry[Waveform] = Registry("jammers")
mitigations: Registry[Mitigation] = Registry("mitigations")
readers: Registry[Reader] = Registry("readers")
commands: Registry[click.Command] = Registry("commands")
