"""Frequency-keyed sensors, meters and home automation of the licence-free bands. A chip of 1 is the higher tone."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import xor
from typing import NamedTuple

import numpy as np

from ..dsp import log_uniform
from ..hooks import Truth
from ..waveforms.payloads import manchester
from .bits import Crc, field, lfsr, numbers, to_bits, to_bytes
from .choices import choose, pick, within
from .keying import frequency_keyed, fsk_truth, window
from .payloads import readings
from .traffic import Frame, check_rate, protocol

_CRC8, _CRC16 = Crc(8, 0x31), Crc(16, 0x8005, 0xFFFF)
_MBUS_CRC, _ZWAVE_CRC = Crc(16, 0x3D65, 0, 0xFFFF), Crc(16, 0x1021, 0x1D0F)
_THREE_OF_SIX = np.array([22, 13, 14, 11, 28, 25, 26, 19, 44, 37, 38, 35, 52, 49, 50, 41])
_PN9 = to_bits(to_bytes(lfsr((4, 9), np.ones(9), 8 * 258), "little"))
_RATES_HZ = (1200, 2000, 2400, 4800, 8192, 9600, 10e3, 17241, 19200, 20e3, 38400, 50e3, 57600, 100e3, 250e3)
_ROOM = 0.8  # the share of the sampled band that Carson's bandwidth may take


def _checked(data: bytes, crc: Crc) -> np.ndarray:
    return np.append(to_bits(data), crc(to_bits(data)))


def _alternating(pairs: int) -> np.ndarray:
    return np.arange(2 * pairs) % 2


def _lacrosse(rng: np.random.Generator, data: bytes) -> np.ndarray:
    """A TX29 thermometer. The first nibble, which counts the nibbles, is 9 in a real one."""
    return np.append(to_bits(b"\xaa" * pick(rng, (1, 4)) + b"\x2d\xd4"), _checked(data, _CRC8))


def _meter(mode: str, rng: np.random.Generator, data: bytes) -> np.ndarray:
    """Wireless M-Bus (EN 13757-4) in frame format A: a length, then blocks of 10 and 16 bytes, each with a CRC."""
    data = bytes([len(data)]) + data
    blocks = [data[:10], *(data[start : start + 16] for start in range(10, len(data), 16))]
    bits = np.concatenate([_checked(block, _MBUS_CRC) for block in blocks])
    if mode == "s":
        parts = [_alternating(pick(rng, (15, 279))), field(0x7696, 18), manchester(1 - bits)]
    else:
        body = field(_THREE_OF_SIX[numbers(bits, 4)], 6) if mode == "t" else np.append(field(0x54CD, 16), bits)
        parts = [_alternating(int(rng.integers(19, 40))), field(0x3D, 10), body]
    return np.concatenate([*parts, _alternating(2)])


def _zwave(fast: bool, rng: np.random.Generator, data: bytes) -> np.ndarray:
    """ITU-T G.9959 at 40 or 100 kbit/s. The length follows the home, source and control fields; 0 is high."""
    data = data[:7] + bytes([len(data) + 2 + fast]) + data[7:]
    bits = _checked(data, _ZWAVE_CRC) if fast else to_bits(data + bytes([reduce(xor, data, 0xFF)]))
    return 1 - np.append(to_bits(b"\x55" * pick(rng, (24, 40) if fast else (10, 20)) + b"\xf0"), bits)


def _packet(whitened: bool, rng: np.random.Generator, data: bytes) -> np.ndarray:
    """What transceiver chips send: an alternating preamble, a sync word, a length, the data, a CRC and a postamble."""
    head = b"\xaa" * pick(rng, (3, 4, 4, 6, 8, 12, 24)) + pick(rng, (b"\x2d\xd4", b"\xd3\x91", b"\xd3\x91\xd3\x91"))
    bits = _checked(bytes([len(data)]) + data, _CRC16)
    return np.concatenate([to_bits(head), bits ^ _PN9[: len(bits)] if whitened else bits, _alternating(2)])


def _manchester(rng: np.random.Generator, data: bytes) -> np.ndarray:
    """As tyre sensors and car keys send: a run of ones, a sync byte, the data and stop bits, each bit with an edge."""
    head = to_bits(b"\xff" * pick(rng, (1, 2, 4, 10)) + b"\x2d")
    return manchester(np.concatenate([head, _checked(data, _CRC8), [1, 1]]))


def _pulse_width(rng: np.random.Generator, data: bytes) -> np.ndarray:
    """Four long sync pulses, then three chips to a bit: high, the bit, low. A stop bit ends it."""
    bits = np.append(_checked(data, _CRC8), 0)
    return np.append(np.tile([1] * 4 + [0] * 4, 4), np.column_stack([np.ones_like(bits), bits, np.zeros_like(bits)]))


class Framing(NamedTuple):
    chips: Callable[[np.random.Generator, bytes], np.ndarray]
    payload_bytes: tuple[int, int, int]  # least, most, and the most that is drawn
    rates_hz: tuple[float, ...] = _RATES_HZ
    deviation_hz: tuple[float, float] = (2e3, 100e3)
    bts: tuple[float | None, ...] = (None, None, None, 2, 1, 0.5, 0.5)
    lead: bytes = b""  # what a drawn payload begins with

    def rates_within(self, band_hz: float) -> list[float]:
        return [rate for rate in self.rates_hz if rate + 2 * max(self.deviation_hz[0], rate / 4) <= band_hz]


_DEVICES = {
    "lacrosse": Framing(_lacrosse, (4, 4, 4), (17241,), (30e3, 90e3), (None,), b"\x92"),
    "wmbus-s": Framing(partial(_meter, "s"), (10, 255, 60), (32768,), (40e3, 60e3), (None, 2), b"\x44"),
    "wmbus-t": Framing(partial(_meter, "t"), (10, 255, 100), (100e3,), (40e3, 80e3), (None, 2, 1), b"\x44"),
    "wmbus-c": Framing(partial(_meter, "c"), (10, 255, 100), (100e3,), (34e3, 56e3), (None, 2, 1), b"\x44"),
    "zwave-r2": Framing(partial(_zwave, False), (8, 62, 30), (40e3,), (18e3, 22e3), (None, 2)),
    "zwave-r3": Framing(partial(_zwave, True), (8, 167, 40), (100e3,), (26e3, 32e3), (0.6,)),
}
_LINE_CODES = {
    "nrz": Framing(partial(_packet, False), (1, 255, 32)),
    "whitened": Framing(partial(_packet, True), (1, 255, 48)),
    "manchester": Framing(_manchester, (1, 255, 16), _RATES_HZ[1:11], (10e3, 60e3)),
    "pulse-width": Framing(_pulse_width, (1, 255, 10), _RATES_HZ[1:7], (10e3, 80e3), (None, 2)),
}
FRAMINGS = _DEVICES | _LINE_CODES
_USUAL = (*FRAMINGS, "nrz", "nrz", "whitened", "whitened", "manchester", "manchester")


@protocol("ism-fsk", default_rate_hz=1e6, min_rate_hz=20e3, default_duration_s=0.6)
def ism_fsk(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: bytes | str | None = None,
    framing: str | None = None,
    symbol_rate_hz: float | None = None,
    deviation_hz: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """One device's packets, each after a moment of bare carrier. The symbol rate counts chips."""
    band_hz = _ROOM * sample_rate
    usual = _USUAL if (payload, symbol_rate_hz, deviation_hz) == (None, None, None) else ("nrz", "whitened")
    held = [name for name in usual if FRAMINGS[name].rates_within(band_hz)]
    framing = choose(rng, "framing", framing, tuple(FRAMINGS), held)
    kind = FRAMINGS[framing]
    fitting = [rate for rate in kind.rates_within(band_hz) if rate + 2 * (deviation_hz or 0) <= band_hz]
    rate_hz = pick(rng, fitting or kind.rates_hz[:1]) if symbol_rate_hz is None else symbol_rate_hz
    within("symbol_rate_hz", rate_hz, 10, 2e6)
    least_hz = max(kind.deviation_hz[0], rate_hz / 4) if deviation_hz is None else deviation_hz
    check_rate(f"ism-fsk as {framing} at {rate_hz:g} Bd", sample_rate, (rate_hz + 2 * least_hz) / _ROOM)
    if deviation_hz is None:
        deviation_hz = log_uniform(rng, least_hz, max(least_hz, min(kind.deviation_hz[1], (band_hz - rate_hz) / 2)))
    within("deviation_hz", deviation_hz, 1, 2e6)
    bt, ramp_s = pick(rng, kind.bts), log_uniform(rng, 0.05, 1) / rate_hz
    idle = pick(rng, (0, -1, -1))
    before, after = np.full(pick(rng, (1, 2, 4, 12)), idle), np.full(pick(rng, (1, 2, 4)), idle)
    habits = int(rng.integers(2**63))  # a device frames all its packets alike

    def frames() -> Iterator[Frame]:
        while True:
            data = readings(rng, payload, *kind.payload_bytes)
            data = kind.lead + data[len(kind.lead) :] if payload is None else data
            levels = np.concatenate([before, 2 * kind.chips(np.random.default_rng(habits), data) - 1, after])
            gap_s = len(levels) / rate_hz * log_uniform(rng, 0.3, 20)
            yield frequency_keyed(levels, rate_hz, deviation_hz, bt, ramp_s, gap_s, data.hex())

    return window(rng, sample_rate, n_samples, frames(), fsk_truth(rate_hz, deviation_hz, bt) | {"framing": framing})
