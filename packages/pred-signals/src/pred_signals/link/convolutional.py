"""The constraint-length-7 convolutional code (133, 171, 165 octal), with one packet in each column."""

import numpy as np

from ..errors import PredError
from ..protocols.convolutional import convolve

TAIL = 6  # zeros that bring the encoder home
_GENERATORS = (0o133, 0o171, 0o165)
_TAPS = np.array([[generator >> (TAIL - age) & 1 for age in range(TAIL + 1)] for generator in _GENERATORS])
_SENT = {  # which of the three outputs are sent at each step of a repeating pattern
    1 / 3: ["111"],
    1 / 2: ["110"],
    2 / 3: ["110", "100"],
    3 / 4: ["110", "100", "010"],
    5 / 6: ["110", "100", "010", "100", "010"],
}
# The sign of each output for each content of the register, whose newest bit is the lowest.
_SIGNS = (1 - 2 * ((np.arange(128)[:, None] >> np.arange(TAIL + 1) & 1) @ _TAPS.T % 2)).astype(np.float32)


def puncturing(rate: float, n_bits: int) -> np.ndarray:
    """Which of a packet's outputs are sent at this rate, as a mask of shape (n_bits + TAIL, 3)."""
    for known, pattern in _SENT.items():
        if abs(rate - known) < 0.01:
            return np.resize([[sent == "1" for sent in step] for step in pattern], (n_bits + TAIL, 3))
    raise PredError(f"the code rate must be 1/3, 1/2, 2/3, 3/4 or 5/6, not {rate:g}")


def encode(bits: np.ndarray) -> np.ndarray:
    """Bits of shape (n_bits, packets) to outputs of shape (n_bits + TAIL, 3, packets)."""
    return convolve(np.pad(bits, ((TAIL, TAIL), (0, 0))), _GENERATORS).swapaxes(0, 1).view(bool)


def decode(soft: np.ndarray) -> np.ndarray:
    """Viterbi's algorithm. `soft` has the shape of the outputs: positive for a 0, negative for a 1, zero if unsent."""
    steps, _, packets = soft.shape
    metrics = np.full((64, packets), -np.inf, np.float32)
    metrics[0] = 0
    oldest_bits = np.empty((steps, 64, packets), bool)
    for step in range(steps):
        paths = (_SIGNS @ soft[step]).reshape(64, 2, packets)
        paths += metrics[:, None]
        from_zero, from_one = paths.reshape(2, 64, packets)
        np.greater(from_one, from_zero, out=oldest_bits[step])
        np.maximum(from_zero, from_one, out=metrics)
    state, columns = np.zeros(packets, np.intp), np.arange(packets)
    bits = np.empty((steps - TAIL, packets), bool)
    for step in range(steps - 1, TAIL - 1, -1):
        bits[step - TAIL] = oldest = oldest_bits[step, state, columns]
        state = (state >> 1) + 32 * oldest
    return bits
