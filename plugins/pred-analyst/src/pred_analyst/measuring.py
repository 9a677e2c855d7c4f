"""A signal's symbol rate, deviation and pulses. Each confidence is how well separate measurements agree."""

from collections.abc import Sequence

import numpy as np

from pred_signals import Signal, focus
from pred_signals.measure.signatures.scale import SCALE_NAMES, scale_signatures
from pred_signals.measure.symbols import SYMMETRY, recover_symbols

from .detection import Burst
from .findings import Claim

_FREQUENCY_KEYED = ("GFSK", "CPFSK", "4FSK")
_CLOCKED = (*SYMMETRY, "OOK")


def keying(specimens: Sequence[Signal], modulation: str) -> dict[str, Claim]:
    """Nothing, unless most halves of the bursts give the same figure."""
    if modulation not in (*_FREQUENCY_KEYED, *_CLOCKED):
        return {}
    pieces = [piece for each in specimens for piece in focus(each)[: 3 // len(specimens)] if len(piece) >= 128]
    halves = [Signal(half, piece.sample_rate) for piece in pieces for half in np.array_split(piece.samples, 2)]
    rates, deviations = [], []
    for half in halves:
        if modulation in _CLOCKED:
            clock = recover_symbols(half.samples)[1]
            rates.append(clock.frequency * half.sample_rate if clock.strength > 5 else np.nan)
        else:
            scale = dict(zip(SCALE_NAMES, scale_signatures(half, True), strict=True))
            rates.append(1e4 * 10 ** scale["symbol_rate"] if scale["symbol_clock"] > 1 else np.nan)
            deviations.append(1e4 * 10 ** scale["deviation"] if scale["two_tones"] > 0 else np.nan)
    claims = {"symbol_rate_hz": _agreed(rates, 0.01), "deviation_hz": _agreed(deviations, 0.1)}
    if modulation == "4FSK":
        del claims["deviation_hz"]
    return {name: claim for name, claim in claims.items() if claim}


def _agreed(values: list[float] | np.ndarray, tolerance: float, slack: float = 0.0) -> Claim | None:
    """The value that most of them share. Its confidence is their share, by the rule of succession."""
    array = np.asarray(values)[:500]
    close = np.abs(array[:, None] - array) <= tolerance * array + slack
    if not len(array) or (count := int(close.sum(axis=0).max())) < 2 or 2 * count <= len(array):
        return None
    return Claim(float(array[close[:, close.sum(axis=0).argmax()]].mean()), (count + 1) / (len(array) + 2))


def pulse_train(bursts: list[Burst], sample_rate: float, is_radar: bool) -> Claim | None:
    """Of the longest train. Other signals than radars have one only if nearly all their pulses are alike and even."""
    pulses = max((burst.pulses for burst in bursts), key=len)
    if len(pulses) < (2 if is_radar else 4):
        return None
    widths, intervals = pulses[:, 1] - pulses[:, 0], np.diff(pulses[:, 0])
    width, period = _agreed(widths, 0.15, 1), _agreed(intervals, 0.05, 1)
    confidence = min(claim.sureness if claim else 0 for claim in (width, period))
    if not width or (not is_radar and confidence < 0.8):
        return None
    period_s = (period.value if period else float(intervals.mean())) / sample_rate
    value = {"pulse_width_s": width.value / sample_rate, "period_s": period_s, "count": len(pulses)}
    return Claim(value, confidence or width.sureness / 2)
