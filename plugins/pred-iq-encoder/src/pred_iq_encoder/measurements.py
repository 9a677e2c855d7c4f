"""An encoder for each classical measurement of pred-signals."""

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

from pred_signals import Signal
from pred_signals.measure.fingerprint import measure_fingerprint
from pred_signals.measure.interference import NUMBERS, RANKS, measure_interference
from pred_signals.measure.pulses import measure_pulses
from pred_signals.measure.segment import measure_segment
from pred_signals.measure.signatures import measure_signatures

from .measured import MeasuredEncoder


class SegmentEncoder(MeasuredEncoder):
    stated: ClassVar = {"start_share": 100, "end_share": 100}

    def measure(self, recording: Signal, bursts: Sequence[Signal]) -> Mapping[str, float]:
        return measure_segment(recording)


class PulseEncoder(MeasuredEncoder):
    stated: ClassVar = {"width_share": 100, "period_share": 100, "delay_share": 100, "count": 1}

    def measure(self, recording: Signal, bursts: Sequence[Signal]) -> Mapping[str, float]:
        return measure_pulses(recording)


class SignatureEncoder(MeasuredEncoder):
    def measure(self, recording: Signal, bursts: Sequence[Signal]) -> Mapping[str, float]:
        return measure_signatures(recording, bursts)


class FingerprintEncoder(MeasuredEncoder):
    def measure(self, recording: Signal, bursts: Sequence[Signal]) -> Mapping[str, float]:
        return measure_fingerprint(recording, bursts)


class InterferenceEncoder(MeasuredEncoder):
    """The figures of the two strongest interferers are stated."""

    stated: ClassVar = {name: 1 for name in NUMBERS if name.startswith(RANKS[:2])}

    def measure(self, recording: Signal, bursts: Sequence[Signal]) -> Mapping[str, float]:
        values = measure_interference(recording)
        for rank in RANKS:
            for name, sign in (f"{rank}_place_pct", f"{rank}_place_sign"), (f"{rank}_level_db", f"{rank}_level_sign"):
                values[name] = math.copysign(values[name], values[sign])
        return values
