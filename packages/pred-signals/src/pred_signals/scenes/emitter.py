"""One source in a scene, and when it is on."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from ..errors import PredError
from ..hardware import Channel, Device
from ..parameters import check_fields
from ..simulation import check_snr, find


@dataclass(frozen=True)
class Emitter:
    """A waveform or jammer that is on from `start_s` for `duration_s`, or to the scene's end.

    With `every_s` it sends the same again at that interval, `count` times or as often as fits. Its level is `snr_db`
    over the whole band or `inband_snr_db` over its own, by default 20 dB in-band. `params` go to the waveform.
    """

    kind: str
    _: KW_ONLY
    start_s: float = 0.0
    duration_s: float | None = None
    every_s: float | None = None
    count: int | None = None
    offset_hz: float = 0.0
    snr_db: float | None = None
    inband_snr_db: float | None = None
    device: Device | int | None = None
    channel: Channel | int | None = None
    params: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_fields(self, but="snr_db")
        find(self.kind)
        if self.snr_db is not None and self.inband_snr_db is not None:
            raise PredError("give snr_db or inband_snr_db, not both")
        check_snr(self.snr_db or self.inband_snr_db or 0)
        if self.every_s is not None and not (self.duration_s and self.duration_s <= self.every_s):
            raise PredError("every_s needs a duration_s that is no longer than it")
        if self.count is not None and (self.every_s is None or self.count < 1):
            raise PredError("count must be 1 or more, and needs every_s")

    def schedule(self, sample_rate: float, n_samples: int, limit: int) -> tuple[np.ndarray, int]:
        """The first sample of each of at most `limit` transmissions, and their length."""
        if self.start_s + (self.duration_s or 0) > (n_samples + 1) / sample_rate:
            raise PredError(f"it runs past the scene's end at {n_samples / sample_rate:g} s")
        first = self.start_s * sample_rate
        length = n_samples - round(first) if self.duration_s is None else round(self.duration_s * sample_rate)
        if first < 0 or length < 1:
            raise PredError("it must start within the scene and last at least one sample")
        step = (self.every_s or 0) * sample_rate
        fitting = math.floor((n_samples - length - first + 0.5) / step) + 1 if step else 1
        count = self.count or max(1, fitting)
        if count > limit:
            raise PredError("it takes the scene past its limit of transmissions; lower count or raise every_s")
        if round(first + step * (count - 1)) + length > n_samples + 1:
            raise PredError(f"only {fitting} of its {count} transmissions fit in the scene")
        return np.rint(first + step * np.arange(count)).astype(np.int64), length
