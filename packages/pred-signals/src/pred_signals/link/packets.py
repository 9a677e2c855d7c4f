"""Packets to chips and back: coding, spreading and interleaving."""

from functools import lru_cache

import numpy as np

from ..errors import PredError
from ..mitigations.kinds import Mode
from .convolutional import decode, encode, puncturing

PACKET_BITS = 128
MOST_SPREADING = 1024


@lru_cache(32)
def _interleaver(length: int) -> np.ndarray:
    return np.random.default_rng(length).permutation(length)


class Packets:
    """As many random packets as fit in `capacity` chips. `chips` is what they become, in the order of sending."""

    def __init__(self, rng: np.random.Generator, mode: Mode, capacity: int) -> None:
        self.sent = None if mode.code_rate == 1 else puncturing(mode.code_rate, PACKET_BITS)
        self.spreading = int(mode.spreading)
        length = chips_per_packet(mode)
        self.bits = rng.integers(2, size=(PACKET_BITS, capacity // length), dtype=bool)
        self.coded = self.bits if self.sent is None else encode(self.bits)[self.sent]
        chips = self.coded.T.repeat(self.spreading)
        self.order = np.arange(len(chips)) if self.sent is None else _interleaver(len(chips))
        self.chips = np.empty_like(chips)
        self.chips[self.order] = chips

    def receive(self, soft: np.ndarray) -> np.ndarray:
        """The payloads, from soft chips that are positive for a 0."""
        despread = soft[self.order].reshape(-1, self.spreading) @ np.ones(self.spreading, np.float32)
        coded = despread.reshape(self.bits.shape[1], -1).T
        if self.sent is None:
            return coded < 0
        # Where every sign is right, no other codeword is nearer, so only the rest needs the decoder.
        payloads, damaged = self.bits.copy(), (np.where(self.coded, -coded, coded) <= 0).any(0)
        if damaged.any():
            outputs = np.zeros((*self.sent.shape, damaged.sum()), np.float32)
            outputs[self.sent] = coded[:, damaged]
            payloads[:, damaged] = decode(outputs)
        return payloads


def chips_per_packet(mode: Mode) -> int:
    if not 1 <= mode.spreading <= MOST_SPREADING or mode.spreading % 1:
        raise PredError(f"the spreading factor must be a whole number from 1 to {MOST_SPREADING}, not {mode.spreading}")
    coded = PACKET_BITS if mode.code_rate == 1 else puncturing(mode.code_rate, PACKET_BITS).sum()
    return int(coded * mode.spreading)
