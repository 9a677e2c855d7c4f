"""One OFDM Wi-Fi frame at 20 MS/s: the legacy format of 802.11a and g, or the mixed format of 802.11n."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import fft

from ..dsp import unit_power
from .bits import field, lfsr, numbers, to_bits
from .convolutional import convolve
from .wifi_mac import CRC8

RATE_HZ = 20e6
_PUNCTURING = {(1, 2): "11", (2, 3): "1110", (3, 4): "111001", (5, 6): "1110011001"}
_PILOT_CARRIERS, _PILOTS = np.array([-21, -7, 7, 21]), np.array([1, 1, 1, -1])


@cache
def _scrambler(seed: int) -> np.ndarray:
    """One period of the sequence whose first seven bits are `seed`."""
    return lfsr((4, 7), field(seed, 7), 127)


_POLARITY = 1 - 2 * _scrambler(0b0000111)


@dataclass(frozen=True)
class Mode:
    """A modulation and coding scheme. `code` names it in the frame's header."""

    code: int
    bits: int  # on a subcarrier
    coding: tuple[int, int]
    high_throughput: bool = False

    @cached_property
    def carriers(self) -> np.ndarray:
        edge = 28 if self.high_throughput else 26
        return np.setdiff1d(np.arange(-edge, edge + 1), [0, *_PILOT_CARRIERS])

    @cached_property
    def data_bits(self) -> int:
        """In one symbol."""
        return len(self.carriers) * self.bits * self.coding[0] // self.coding[1]

    @cached_property
    def order(self) -> np.ndarray:
        """Which of a symbol's coded bits goes to each place, after puncturing and interleaving."""
        kept = np.flatnonzero(np.resize([bit == "1" for bit in _PUNCTURING[self.coding]], 2 * self.data_bits))
        size, columns, axis = len(kept), 13 if self.high_throughput else 16, max(self.bits // 2, 1)
        spread = size // columns * (np.arange(size) % columns) + np.arange(size) // columns
        return kept[np.argsort(axis * (spread // axis) + (spread + size - columns * spread // size) % axis)]

    @cached_property
    def points(self) -> np.ndarray:
        """Gray-coded, with I in the first half of the bits."""
        steps = np.arange(1 << max(self.bits // 2, 1))
        levels = (2 * steps - steps[-1])[np.argsort(steps ^ steps >> 1)]
        return unit_power(levels if self.bits == 1 else (levels[:, None] + 1j * levels).ravel())

    def map(self, bits: np.ndarray) -> np.ndarray:
        """The data subcarriers of each symbol. The first six bits are those that came before."""
        coded = convolve(bits, (0o133, 0o171)).T.reshape(-1, 2 * self.data_bits)
        return self.points[numbers(coded.take(self.order, axis=1), self.bits)].reshape(len(coded), -1)

    def modulate(self, points: np.ndarray, pilots: np.ndarray, guard: int = 16) -> np.ndarray:
        spectrum = np.zeros((len(points), 64), np.complex64)
        spectrum[:, self.carriers], spectrum[:, _PILOT_CARRIERS] = points, pilots
        bodies = fft.ifft(spectrum, norm="forward") * (len(self.carriers) + 4) ** -0.5
        return np.concatenate([bodies[:, -guard:], bodies], 1).ravel()


LEGACY = {
    6: Mode(0b1101, 1, (1, 2)),
    9: Mode(0b1111, 1, (3, 4)),
    12: Mode(0b0101, 2, (1, 2)),
    18: Mode(0b0111, 2, (3, 4)),
    24: Mode(0b1001, 4, (1, 2)),
    36: Mode(0b1011, 4, (3, 4)),
    48: Mode(0b0001, 6, (2, 3)),
    54: Mode(0b0011, 6, (3, 4)),
}
_SCHEMES = [(mode.bits, mode.coding) for rate, mode in LEGACY.items() if rate != 9] + [(6, (5, 6))]
HIGH_THROUGHPUT = [Mode(mcs, bits, coding, high_throughput=True) for mcs, (bits, coding) in enumerate(_SCHEMES)]


def _training(signs: str, spacing: int, first: int, stop: int) -> np.ndarray:
    """A periodic field from its subcarriers' signs, lowest first."""
    spectrum = np.zeros(64, np.complex64)
    spectrum[spacing * (np.arange(len(signs)) - len(signs) // 2)] = ["-0+".index(sign) - 1 for sign in signs]
    return unit_power(fft.ifft(spectrum)).take(np.arange(first, stop), mode="wrap")


_LONG_SIGNS = "++--++-+-++++++--++-+-++++0+--++-+-+-----++--+-+-++++"
_SHORT_FIELD = _training("+-+--+0--++++", 4, 0, 160) * (1 + 1j) * 0.5**0.5
LEGACY_TRAINING = np.concatenate([_SHORT_FIELD, _training(_LONG_SIGNS, 1, -32, 128)])
HT_TRAINING = np.concatenate([_SHORT_FIELD[:80], _training(f"++{_LONG_SIGNS}--", 1, -16, 64)])
_ZEROS = np.zeros(6, np.int8)


@dataclass
class Ppdu:
    psdu: bytes
    mode: Mode
    scrambler_seed: int
    short_guard: bool = False
    aggregated: bool = False

    def __post_init__(self) -> None:
        self.n_symbols = math.ceil((16 + 8 * len(self.psdu) + 6) / self.mode.data_bits)
        self.symbol_length = 72 if self.short_guard else 80
        self.header_length = 720 if self.mode.high_throughput else 400
        self.length = self.header_length + self.n_symbols * self.symbol_length

    def samples(self, first: int, stop: int) -> np.ndarray:
        """Only the symbols that these samples touch are coded."""
        parts = [self._header()[first:stop]] if first < self.header_length else []
        first, stop = max(first - self.header_length, 0), stop - self.header_length
        if stop > 0:
            symbols = self._data(first // self.symbol_length, math.ceil(stop / self.symbol_length))
            parts.append(symbols[first % self.symbol_length :][: stop - first])
        return np.concatenate(parts)

    def _header(self) -> np.ndarray:
        """The training and signal fields. An 802.11n frame tells older stations only how long to keep quiet."""
        basic, mixed = LEGACY[6], self.mode.high_throughput
        size = 3 * math.ceil((self.length - 400) / 80) - 3 if mixed else len(self.psdu)
        bits = np.concatenate([field((basic if mixed else self.mode).code, 4), field(size << 1, 13, "little")])
        parts = [_ZEROS, bits, np.bitwise_xor.reduce(bits, keepdims=True), _ZEROS]
        if mixed:
            flags = 0b111 | self.aggregated << 3 | self.short_guard << 7  # smoothing, not sounding, reserved
            bits = field(self.mode.code | len(self.psdu) << 8 | flags << 24, 34, "little")
            parts += [bits, CRC8(bits), _ZEROS]
        points = basic.map(np.concatenate(parts))
        points[1:] *= 1j
        signal = basic.modulate(points, _POLARITY[: len(points), None] * _PILOTS)
        return np.concatenate([LEGACY_TRAINING, signal, HT_TRAINING])[: self.header_length]

    def _data(self, first: int, stop: int) -> np.ndarray:
        size, end = self.n_symbols * self.mode.data_bits, 16 + 8 * len(self.psdu)
        bits = np.zeros(6 + size, np.int8)
        bits[6 + 16 : 6 + end] = to_bits(self.psdu, "little")
        bits[6:] ^= np.tile(_scrambler(self.scrambler_seed), size // 127 + 1)[:size]
        bits[6 + end :][:6] = 0
        points = self.mode.map(bits[first * self.mode.data_bits : 6 + stop * self.mode.data_bits])
        symbol = np.arange(first, stop)[:, None]
        if self.mode.high_throughput:
            pilots = _POLARITY[(symbol + 3) % 127] * _PILOTS[(symbol + np.arange(4)) % 4]
        else:
            pilots = _POLARITY[(symbol + 1) % 127] * _PILOTS
        return self.mode.modulate(points, pilots, self.symbol_length - 64)
