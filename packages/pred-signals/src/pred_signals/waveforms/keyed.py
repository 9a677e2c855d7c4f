"""A carrier that is switched on and off. The bandwidth is the main lobe of the shortest pulse."""

import numpy as np

from ..dsp import phasor, runs
from ..hooks import Truth
from .modulators import communication, key_pulses, samples_per_symbol
from .payloads import manchester, packet_bits


def _line_code(rng: np.random.Generator, count: int) -> np.ndarray:
    """At least `count` chips of plain, Manchester, pulse-width or pulse-distance code."""
    style = rng.random()
    if style < 0.35:
        return packet_bits(rng, count)
    bits = rng.integers(2, size=count)
    if style < 0.5:
        return manchester(bits)
    if style < 0.78:
        long = int(rng.integers(2, 4))
        on = np.where(bits, long, 1)
        off = long + 1 - on if rng.random() < 0.7 else np.ones(count, int)
    else:
        short = int(rng.integers(1, 4))
        on, off = np.ones(count, int), np.where(bits, short * int(rng.integers(2, 4)), short)
    frame = int(rng.integers(12, 64))
    on[::frame], off[frame - 1 :: frame] = rng.choice([1, 1, 4, 16]), rng.integers(4, 32)
    return np.repeat(np.tile([1, 0], count), np.stack([on, off], 1).ravel())


def _keyed(
    modulation: str, rng: np.random.Generator, chips: np.ndarray, sample_rate: float, sps: float, n_samples: int
) -> tuple[np.ndarray, Truth]:
    """Key the chips from the first pulse on, with soft edges, uneven pulse lengths and some leakage."""
    starts, stops = runs(np.append(chips, 1) > 0).T * sps
    widths = stops - starts + sps * rng.uniform(-0.15, 0.1)
    rise = max(1.0, sps * rng.choice([0.02, 0.1, 0.3, 0.7]))
    envelope = key_pulses(starts - starts[0] + min(sps, n_samples / 4) * rng.random(), widths, n_samples, rise)
    envelope = np.maximum(envelope, rng.uniform(0, 0.1) if rng.random() < 0.2 else 0)
    level = np.sqrt(np.mean(envelope[envelope >= envelope.max() / 2] ** 2))
    if rng.random() < 0.25:  # the oscillator itself is keyed, so each pulse has a phase of its own
        pulse = np.cumsum(np.diff(envelope > envelope.min(), prepend=False)) // 2
        envelope = envelope * phasor(rng.random(pulse[-1] + 1)[pulse])
    rate = sample_rate / sps
    truth = communication(modulation, min(2 * rate, sample_rate), symbol_rate_hz=rate)
    return (envelope / level).astype(np.complex64), truth


def ook(
    rng: np.random.Generator, sample_rate: float, n_samples: int, *, symbol_rate_hz: float | None = None
) -> tuple[np.ndarray, Truth]:
    """On-off keying in the line codes of sensors and remotes. The symbol rate counts the shortest pulses."""
    sps = samples_per_symbol(rng, sample_rate, symbol_rate_hz, (4, 24))
    return _keyed("OOK", rng, _line_code(rng, int(n_samples / sps) + 40), sample_rate, sps, n_samples)


def ppm(
    rng: np.random.Generator, sample_rate: float, n_samples: int, *, symbol_rate_hz: float | None = None
) -> tuple[np.ndarray, Truth]:
    """One pulse in every 2, 4, 8 or 16 slots. The symbol rate counts slots."""
    sps = samples_per_symbol(rng, sample_rate, symbol_rate_hz, (2, 10))
    slots = int(rng.choice([2, 2, 4, 4, 8, 16] if n_samples / sps > 200 else [2, 4]))
    chips = np.eye(slots, dtype=np.int8)[rng.integers(slots, size=int(n_samples / sps / slots) + 3)].ravel()
    return _keyed("PPM", rng, chips, sample_rate, sps, n_samples)
