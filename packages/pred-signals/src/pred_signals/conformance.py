"""Checks for a plugin's own tests. Each raises an AssertionError that names the broken promise."""

import json
from typing import Any

import numpy as np

from .focusing import MIN_SAMPLES
from .hooks import View, Waveform
from .signal import Signal
from .simulation import simulate

GAIN = 1024  # a power of two, which scales samples without rounding


def require(condition: object, promise: str) -> None:
    if not condition:
        raise AssertionError(promise)


def require_json(value: Any, what: str) -> None:
    try:
        json.dumps(value)
    except TypeError as error:
        raise AssertionError(f"{what} must hold only JSON values; convert with float(), int() or str()") from error


def probes() -> dict[str, Signal]:
    """Signals as unlike as those that users bring. They are read-only, since views and encoders share them."""
    signals = {
        "a QPSK signal": simulate("QPSK", 4096),
        "a long radar signal": simulate("radar", 100_003, sample_rate=20e6),
        "the fewest samples": simulate("CW", MIN_SAMPLES, sample_rate=48e3),
        "a pulse in silence": Signal(np.pad(np.ones(100), 450), 1e6),
    }
    for signal in signals.values():
        signal.samples.flags.writeable = False
    return signals


def check_view(view: View) -> None:
    """It gives uint8 `(size, size, 3)`, the same each time and at any gain, and shows the signal."""
    for size in 32, 97:
        images = set()
        for name, signal in probes().items():
            image = view(signal, size)
            found = f"{getattr(image, 'dtype', type(image).__name__)} {np.shape(image)}"
            require(found == f"uint8 {(size, size, 3)}", f"a view must give uint8 {(size, size, 3)}, not {found}")
            require(np.array_equal(view(signal, size), image), f"a view must be deterministic; {name} gave two images")
            louder = view(Signal(GAIN * signal.samples, signal.sample_rate), size)
            require(np.abs(louder - image.astype(float)).mean() < 1, f"a view must not depend on the gain of {name}")
            images.add(image.tobytes())
        require(len(images) > 1, "a view must depend on the signal")


def check_waveform(waveform: Waveform) -> None:
    """It gives the complex64 samples that were asked for, of unit power while on, and their truth, from `rng` alone."""
    rate = getattr(waveform, "default_rate_hz", 1e6)
    for seed, length in enumerate((1000, 4096, 30_001)):
        samples, truth = waveform(np.random.default_rng(seed), rate, length)
        found = f"{getattr(samples, 'dtype', type(samples).__name__)} {np.shape(samples)}"
        require(found == f"complex64 {(length,)}", f"the samples must be complex64 {(length,)}, not {found}")
        require(np.isfinite(samples).all(), "the samples must be finite")
        require_json(truth, "the truth")
        require(truth.keys() >= {"kind", "bandwidth_hz"}, "the truth must give `kind` and `bandwidth_hz`")
        again, same_truth = waveform(np.random.default_rng(seed), rate, length)
        require(np.array_equal(again, samples) and same_truth == truth, "it must be deterministic; draw only from rng")
    power = np.abs(samples) ** 2
    require(power.mean() < 1.5 and power.max() > 0.7, "the power must be 1 while the signal is on")


check_jammer = check_waveform
