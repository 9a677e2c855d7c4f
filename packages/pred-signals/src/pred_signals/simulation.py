"""One simulated signal, by the name of its waveform."""

import inspect
import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from .dsp import shift
from .errors import PredError
from .hooks import Truth, Waveform, jammers, waveforms
from .impairments import add_noise, random_channel, random_receiver
from .parameters import checked, typed
from .signal import Signal

MAX_SAMPLES = 1 << 25  # of one waveform, which is made in memory
MAX_SNR_DB = 200
DEFAULT_SNR_DB = 20.0


def simulate(
    kind: str,
    n_samples: int | None = None,
    *,
    sample_rate: float | None = None,
    snr_db: float = DEFAULT_SNR_DB,
    seed: int | np.random.Generator = 0,
    offset_hz: float = 0.0,
    impaired: bool = False,
    **params: Any,
) -> Signal:
    """A waveform or jammer of unit power while it is on, `offset_hz` from the centre, in white noise.

    `snr_db=math.inf` adds no noise. `impaired` draws a channel and a cheap receiver. `params` go to the waveform,
    which draws those that are left out.
    """
    return simulate_with_truth(
        kind,
        n_samples,
        sample_rate=sample_rate,
        snr_db=snr_db,
        seed=seed,
        offset_hz=offset_hz,
        impaired=impaired,
        **params,
    )[0]


def simulate_with_truth(
    kind: str,
    n_samples: int | None = None,
    *,
    sample_rate: float | None = None,
    snr_db: float = DEFAULT_SNR_DB,
    seed: int | np.random.Generator = 0,
    offset_hz: float = 0.0,
    impaired: bool = False,
    **params: Any,
) -> tuple[Signal, Truth]:
    """What `simulate` gives, and its labels."""
    rng = generator(seed)
    sample_rate = default_rate(kind) if sample_rate is None else typed("sample_rate", sample_rate, float)
    check_snr(snr_db)
    samples, truth = generate(kind, rng, sample_rate, n_samples, params)
    centre_hz = truth["offset_hz"] + typed("offset_hz", offset_hz, float)
    check_offset(kind, centre_hz, truth["bandwidth_hz"], sample_rate)
    if impaired:
        samples = random_channel(rng, samples, truth["bandwidth_hz"] / sample_rate)
    if offset_hz:
        samples = shift(samples, offset_hz / sample_rate)
    truth |= {"snr_db": snr_db, "offset_hz": centre_hz}
    if not impaired:
        return Signal(add_noise(rng, samples, snr_db), sample_rate), truth
    # Swapping I and Q would move a signal from its stated offset.
    return Signal(random_receiver(rng, samples, snr_db, may_swap=not truth["offset_hz"]), sample_rate), truth


def generate(
    kind: str, rng: np.random.Generator, sample_rate: float, n_samples: int | None, params: Mapping[str, Any]
) -> tuple[np.ndarray, Truth]:
    """The clean waveform, after checking all that a user may have typed."""
    if n_samples is None:
        return _with_whole_frame(kind, rng, sample_rate, params)
    name, waveform = find(kind)
    n_samples = typed("n_samples", n_samples, int)
    if n_samples > MAX_SAMPLES:
        raise PredError(f"one waveform holds at most {MAX_SAMPLES:,} samples, not {n_samples:,}; use a scene")
    if sample_rate < (lowest := getattr(waveform, "min_rate_hz", 0)):
        raise PredError(f"{name} needs a sample rate of at least {lowest:g}, not {sample_rate:g}")
    params = checked(name, keywords(name), params)
    _check_ranges(params, sample_rate)
    samples, truth = waveform(rng, sample_rate, n_samples, **params)
    if (deviation_hz := truth.get("deviation_hz", 0)) > sample_rate / 2:
        raise PredError(f"a deviation of {deviation_hz:g} Hz does not fit in a sample rate of {sample_rate:g}")
    return samples, {"waveform": name, "offset_hz": truth.get("doppler_hz", 0.0), **truth}


def _with_whole_frame(
    kind: str, rng: np.random.Generator, sample_rate: float, params: Mapping[str, Any]
) -> tuple[np.ndarray, Truth]:
    """At the default length, doubled for as long as a long payload or a slow rate makes the frame longer."""
    n_samples, state = default_length(kind, sample_rate), rng.bit_generator.state
    while True:
        samples, truth = generate(kind, rng, sample_rate, n_samples, params)
        if any(frame.get("complete", True) for frame in truth.get("frames") or [{}]) or n_samples == MAX_SAMPLES:
            return samples, truth
        n_samples, rng.bit_generator.state = min(2 * n_samples, MAX_SAMPLES), state


def _check_ranges(params: Mapping[str, Any], sample_rate: float) -> None:
    """The limits of parameters that mean the same in every waveform that has them."""
    band, time = (sample_rate / 1e5, sample_rate), (0, 1e6)
    ranges = {"bandwidth_hz": band, "sweep_hz": band, "doppler_hz": (-sample_rate / 2, sample_rate / 2)}
    ranges |= {"pulse_width_s": time, "period_s": time, "delay_s": time, "count": (1, 1e6), "bt": (0.05, 100)}
    for name in params.keys() & ranges:
        low, high = ranges[name]
        if not low <= params[name] <= high:
            raise PredError(f"{name} must be between {low:g} and {high:g} here, not {params[name]:g}")


def kinds() -> list[str]:
    """The names of all waveforms, then of all jammers as `jammer:NAME`."""
    return [*waveforms, *(f"jammer:{name}" for name in jammers)]


def find(kind: str) -> tuple[str, Waveform]:
    """A kind's own spelling and its waveform. Case is free, and so is `jammer:` where no waveform has the name."""
    return _find(typed("kind", kind, str))


@cache
def _find(kind: str) -> tuple[str, Waveform]:
    spellings = {name.lower(): name for name in kinds()}
    name = kind if kind in kinds() else spellings.get(kind.lower()) or spellings.get(f"jammer:{kind.lower()}")
    if name is None:
        raise PredError(f"there is no waveform {kind!r}; choose from {', '.join(kinds())}")
    return name, waveforms[name] if name in waveforms else jammers[name.removeprefix("jammer:")]


@cache
def keywords(kind: str) -> dict[str, inspect.Parameter]:
    """The parameters that a waveform takes after `(rng, sample_rate, n_samples)`."""
    return dict(list(inspect.signature(find(kind)[1], eval_str=True).parameters.items())[3:])


def default_rate(kind: str) -> float:
    return getattr(find(kind)[1], "default_rate_hz", 1e6)


def default_length(kind: str, sample_rate: float) -> int:
    """A protocol's usual stretch, which holds a usual frame; else 4,096 samples."""
    duration_s = getattr(find(kind)[1], "default_duration_s", None)
    return math.ceil(duration_s * sample_rate) if duration_s else 4096


def generator(seed: int | np.random.Generator) -> np.random.Generator:
    if not isinstance(seed, np.random.Generator) and (seed := typed("seed", seed, int)) < 0:
        raise PredError(f"seed must be 0 or more, not {seed}")
    return np.random.default_rng(seed)


def check_snr(snr_db: float) -> None:
    if snr_db != math.inf and abs(typed("snr_db", snr_db, float)) > MAX_SNR_DB:
        raise PredError(f"snr_db must be between -{MAX_SNR_DB} and {MAX_SNR_DB}, or inf for no noise, not {snr_db}")


def check_offset(kind: str, offset_hz: float, bandwidth_hz: float, sample_rate: float) -> None:
    """Refuse an offset that would fold more than the outer tenth of the band over the recording's edge."""
    room = max(0, sample_rate / 2 - 0.4 * min(bandwidth_hz, sample_rate))
    if abs(offset_hz) > room:
        raise PredError(
            f"{kind} is {bandwidth_hz:g} Hz wide, so at {sample_rate:g} S/s its offset must be within ±{room:g} Hz,"
            f" not {offset_hz:g}; raise the sample rate"
        )
