"""Bytes, bits, checksums and shift-register sequences. Bits are int8 arrays of 0 and 1, in the order they are sent."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

Order = Literal["big", "little"]  # "little" sends the least significant bit first


def to_bits(data: bytes, order: Order = "big") -> np.ndarray:
    return np.unpackbits(np.frombuffer(data, np.uint8), bitorder=order).view(np.int8)


def to_bytes(bits: np.ndarray, order: Order = "big") -> bytes:
    """The last byte is filled with zeros."""
    return np.packbits(bits, bitorder=order).tobytes()


def field(values: int | np.ndarray, width: int, order: Order = "big") -> np.ndarray:
    """A number, or each of several in turn, in `width` bits (at most 63)."""
    places = np.arange(width) if order == "little" else np.arange(width - 1, -1, -1)
    return (np.asarray(values, np.int64)[..., None] >> places & 1).astype(np.int8).ravel()


def numbers(bits: np.ndarray, width: int, order: Order = "big") -> np.ndarray:
    """The inverse of `field`: the value of each `width` bits."""
    places = np.arange(width) if order == "little" else np.arange(width - 1, -1, -1)
    return bits.reshape(-1, width) @ (1 << places)


@dataclass(frozen=True)
class Crc:
    """A cyclic check of up to 63 bits. `polynomial` leaves out its top term, as in the CRC catalogues.

    Calling it maps the bits sent to the check bits sent, highest power first. So a catalogue's "reflected" CRC is
    the same object, fed with `to_bits(data, "little")`. Each row of a 2-D array is a message of its own.
    """

    width: int
    polynomial: int
    initial: int = 0
    final_xor: int = 0

    def __call__(self, bits: np.ndarray, initial: int | None = None) -> np.ndarray:
        return field(self.value(bits, initial), self.width).reshape(*bits.shape[:-1], self.width)

    def value(self, bits: np.ndarray, initial: int | None = None) -> np.ndarray:
        """The register after the message. A CRC is linear, so this is the XOR of one remainder for each set bit."""
        count, initial = bits.shape[-1], self.initial if initial is None else initial
        powers = _remainders(self.width, self.polynomial, (count + self.width).bit_length())
        register = np.bitwise_xor.reduce(powers[self.width : self.width + count][::-1] * bits, axis=-1)
        if initial:
            register ^= np.bitwise_xor.reduce(powers[count : count + self.width] * field(initial, self.width, "little"))
        return register ^ self.final_xor


@lru_cache(maxsize=256)
def _remainders(width: int, polynomial: int, log_count: int) -> np.ndarray:
    """x^k modulo the generator, for k below 2^log_count."""
    generator, powers = polynomial | 1 << width, [1]
    while len(powers) < 1 << log_count:
        doubled = powers[-1] << 1
        powers.append(doubled ^ generator if doubled >> width else doubled)
    return np.array(powers, np.int64)


def lfsr(taps: tuple[int, ...], first: np.ndarray, count: int) -> np.ndarray:
    """`count` bits that begin with `first` (`max(taps)` bits) and go on as s[n] = XOR of s[n - tap]."""
    known = len(first)
    bits = np.zeros(max(count, known), np.int8)
    bits[:known] = first
    while known < count:
        # Squaring the polynomial doubles every tap, so the stretch that one step gives grows with what is known.
        scale = 1 << (known // max(taps)).bit_length() - 1
        stop = min(count, known + min(taps) * scale)
        for tap in taps:
            bits[known:stop] ^= bits[known - tap * scale : stop - tap * scale]
        known = stop
    return bits[:count]
