"""Radar pulse trains."""

import numpy as np

from ..dsp import log_uniform, phasor, shift
from ..errors import PredError
from ..hooks import Truth

BARKER = {
    len(code): np.array([1 if sign == "+" else -1 for sign in code])
    for code in ("+++-+", "+++--+-", "+++---+--+-", "+++++--++-+-+")
}
CODES = ("plain", "lfm", "barker", "polyphase", "frank")
_CHIPS = {"barker": tuple(BARKER), "polyphase": (8, 16, 32, 64), "frank": (9, 16, 25, 36, 64)}
TIMINGS = ("fixed", "jittered", "staggered")


def _pulse(rng: np.random.Generator, code: str, width: int, sweep: float | None) -> tuple[np.ndarray, float]:
    """One pulse of `width` samples, and its bandwidth in cycles a sample."""
    time = np.arange(width) + 0.5
    if code == "plain":
        return np.ones(width, np.complex64), 2 / width
    if code == "lfm":
        sweep = sweep or min(log_uniform(rng, 8, 100) / width, 0.6)
        return phasor(rng.choice([-1, 1]) * sweep * (time - width / 2) ** 2 / (2 * width)), sweep
    lengths = _CHIPS[code]
    length = int(rng.choice([length for length in lengths if length <= max(lengths[0], width / 2)]))
    chip, order = np.arange(length), round(length**0.5)
    if code == "barker":
        cycles = (BARKER[length] < 0) / 2
    elif code == "polyphase":  # the P4 code
        cycles = chip**2 / (2 * length) - chip / 2
    else:
        cycles = (chip // order) * (chip % order) / order
    return phasor(cycles[(time * length / width).astype(int)]), 2 * length / width


def _intervals(rng: np.random.Generator, timing: str, count: int, spread: float) -> np.ndarray:
    """The time from each pulse to the next, in periods."""
    if timing == "jittered":
        return 1 + rng.uniform(-spread, spread, count)
    if timing == "staggered":
        return 1 + np.resize(rng.permutation(np.linspace(-spread, spread, rng.integers(2, 5))), count)
    return np.ones(count)


def radar(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    code: str | None = None,
    timing: str = "fixed",
    pulse_width_s: float | None = None,
    period_s: float | None = None,
    count: int | None = None,
    delay_s: float | None = None,
    sweep_hz: float | None = None,
    doppler_hz: float = 0.0,
) -> tuple[np.ndarray, Truth]:
    """A coherent train of whole pulses, as many as fit unless `count` is given. Edges fall on samples."""
    if sweep_hz is not None and code not in (None, "lfm"):
        raise PredError(f"sweep_hz is for the code lfm, not {code}; leave one of them out")
    chips = _CHIPS[code][0] if code in _CHIPS else 1
    code = code or ("lfm" if sweep_hz else str(rng.choice(CODES)))
    if code not in CODES or timing not in TIMINGS:
        raise PredError(f"a radar's code is one of {', '.join(CODES)}, and its timing one of {', '.join(TIMINGS)}")
    if period_s is not None:
        period = period_s * sample_rate
    elif pulse_width_s is not None:
        period = pulse_width_s * sample_rate / rng.uniform(0.1, 0.5)
    else:
        period = max(2, n_samples / (count + 1 if count else log_uniform(rng, 3, 12)))
    drawn_width = max(chips, period * log_uniform(rng, 0.05, 0.5))
    width = round(drawn_width if pulse_width_s is None else pulse_width_s * sample_rate)
    delay = rng.uniform(0, max(0, min(period, n_samples - width) / 2)) if delay_s is None else delay_s * sample_rate
    if not 1 <= width <= period or delay < 0 or (count is not None and count < 1):
        raise PredError("a radar needs a pulse of one sample to one period, a delay of 0 or more, and a count from 1")
    if width < chips:
        raise PredError(f"a {code} pulse needs {chips} samples, not {width}; raise pulse_width_s or the sample rate")
    wanted = count or int(n_samples / period * 1.5) + 1
    intervals = period * _intervals(rng, timing, wanted - 1, min(0.2, (1 - width / period) / 2))
    starts = np.rint(delay + np.concatenate([[0], np.cumsum(intervals)])).astype(int)
    starts = starts[starts + width <= n_samples]
    if len(starts) < (count or 1):
        raise PredError(
            f"the pulse train does not fit in {n_samples} samples; lengthen the signal or shorten the train"
        )
    pulse, bandwidth = _pulse(rng, code, width, sweep_hz and sweep_hz / sample_rate)
    samples = np.zeros(n_samples, np.complex64)
    samples[starts[:, None] + np.arange(width)] = pulse
    truth = {
        "kind": "radar",
        "code": code,
        "timing": timing,
        "bandwidth_hz": min(bandwidth, 1) * sample_rate,
        "pulse_width_s": width / sample_rate,
        "period_s": period / sample_rate,
        "count": len(starts),
        "delay_s": float(starts[0] / sample_rate),
        "pulse_starts_s": (starts / sample_rate).tolist(),
        "doppler_hz": doppler_hz,
    }
    return shift(samples, doppler_hz / sample_rate) if doppler_hz else samples, truth
