"""The LTE downlink's sequences and broadcast coding (3GPP TS 36.211 and 36.212)."""

from functools import cache

import numpy as np

from ..dsp import phasor
from .bits import Crc, field, lfsr, to_bits
from .convolutional import convolve

_QPSK = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j], np.complex64) * 0.5**0.5
_COLUMNS = np.array([int(f"{column:05b}"[::-1], 2) for column in range(32)])[np.r_[16:32, :16]]
_CRC = Crc(16, 0x1021)
_BROADCAST_BITS = 1920  # in four frames


@cache
def _gold_parts() -> tuple[np.ndarray, np.ndarray]:
    """The fixed half of the Gold sequence and, for each bit of the other half, which bits of the seed it adds up."""
    stop = 1600 + _BROADCAST_BITS
    units = np.eye(31, dtype=np.int8)
    seeded = np.stack([lfsr((28, 29, 30, 31), unit, stop)[1600:] for unit in units], 1)
    return lfsr((28, 31), units[0], stop)[1600:], seeded @ (1 << np.arange(31))


def gold(seeds: int | np.ndarray, first: int, stop: int) -> np.ndarray:
    """A stretch of the pseudo-random sequence for each seed."""
    fixed, masks = _gold_parts()
    return (np.bitwise_count(np.asarray(seeds)[..., None] & masks[first:stop]).view(np.int8) ^ fixed[first:stop]) & 1


def qpsk(bits: np.ndarray) -> np.ndarray:
    return _QPSK.take(2 * bits[..., ::2] + bits[..., 1::2])


@cache
def interleaver(count: int) -> np.ndarray:
    """The order in which the sub-block interleaver reads `count` items."""
    order = np.arange(-(-count % 32), count).reshape(-1, 32)[:, _COLUMNS].T.ravel()
    return order[order >= 0]


def primary_sync(cell_id: int) -> np.ndarray:
    """A Zadoff-Chu sequence without its middle."""
    n = np.r_[:31, 32:63]
    return phasor(-(25, 29, 34)[cell_id % 3] * n * (n + 1) / 126)


_S, _C, _Z = (1 - 2 * lfsr(taps, field(1, 5), 31) for taps in ((3, 5), (2, 5), (1, 3, 4, 5)))


def secondary_sync(cell_id: int, subframe: int) -> np.ndarray:
    """Two shifts of an m-sequence, interleaved; subframe 5 swaps them."""
    group, sector = divmod(cell_id, 3)
    row = (group + group // 30 * (group // 30 + 1) // 2) // 30
    index = group + row * (row + 1) // 2
    shifts = index % 31, (index % 31 + index // 31 + 1) % 31
    first, second = shifts[::-1] if subframe else shifts
    n = np.arange(31)
    even = _S[(n + first) % 31] * _C[(n + sector) % 31]
    odd = _S[(n + second) % 31] * _C[(n + sector + 3) % 31] * _Z[(n + first % 8) % 31]
    return np.stack([even, odd], 1).ravel()


def reference_signals(cell_id: int, blocks: int, subframe: int) -> np.ndarray:
    """The values in the subframe's symbols 0, 4, 7 and 11."""
    counter = 14 * subframe + np.array([0, 4, 7, 11]) + 8
    seeds = (counter * (2 * cell_id + 1) << 10) + 2 * cell_id + 1
    return qpsk(gold(seeds, 2 * (110 - blocks), 2 * (110 + blocks)))


def format_indicator(cell_id: int, subframe: int, indicator: int) -> np.ndarray:
    """The PCFICH's 16 symbols, which give the length of the control region."""
    word = np.arange(32) % 3 != indicator - 1
    return qpsk(word ^ gold(((subframe + 1) * (2 * cell_id + 1) << 9) + cell_id, 0, 32))


def broadcast(cell_id: int, ports: int, mib: bytes, frame_number: int) -> np.ndarray:
    """The PBCH's 240 symbols in one frame: a quarter of the coded and repeated master information block."""
    bits = to_bits(mib)
    bits = np.concatenate([bits, _CRC(bits) ^ (ports == 2)])
    coded = convolve(np.concatenate([bits[-6:], bits]), (0o133, 0o171, 0o165))[:, interleaver(len(bits))]
    first = frame_number % 4 * _BROADCAST_BITS // 4
    return qpsk(np.tile(coded.ravel(), 4) ^ gold(cell_id, first, first + _BROADCAST_BITS // 4))
