"""Bits as real transmitters send them: not always whitened."""

import numpy as np


def manchester(bits: np.ndarray) -> np.ndarray:
    """1 becomes 10, and 0 becomes 01."""
    return np.stack([bits, 1 - bits], 1).ravel()


def packet_bits(rng: np.random.Generator, count: int) -> np.ndarray:
    """Random bits; some streams are Manchester coded, rich in zeros, or led by an alternating preamble."""
    style = rng.random()
    bits = (rng.random(count) < (rng.uniform(0.2, 0.5) if style < 0.15 else 0.5)).astype(np.int8)
    if style > 0.9:
        bits = manchester(bits)[:count]
    if rng.random() < 0.3:
        preamble = min(int(rng.integers(16, 320)), int(0.7 * count))
        bits[:preamble] = np.arange(preamble) % 2
    return bits
