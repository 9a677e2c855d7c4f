"""On-off keyed sensors and remotes of the licence-free bands. Times are in units of the shortest pulse or pause."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..dsp import log_uniform, phasor, runs
from ..hooks import Truth
from ..waveforms.payloads import manchester
from .bits import Crc, field, numbers, to_bits, to_bytes
from .choices import choose, pick, within
from .keying import pulsed, window
from .payloads import readings
from .traffic import Frame, check_rate, protocol

_CRC8 = Crc(8, 0x31)
_FCS = Crc(16, 0x1021, 0xFFFF, 0xFFFF)
_BALANCED = np.array([13, 14, 19, 21, 22, 25, 26, 28, 35, 37, 38, 41, 42, 44, 50, 52])  # RadioHead's 4b6b code
_SAMPLES_A_UNIT = 4


class Row(NamedTuple):
    """One copy of a message: each pulse's length and the pause after it. The last pause parts it from the next."""

    on: np.ndarray
    off: np.ndarray


def _from_chips(chips: np.ndarray, pause: float) -> Row:
    starts, stops = runs(chips).T
    return Row(stops - starts, np.append(starts[1:] - stops[:-1], pause))


def _by_distance(bits: np.ndarray, zero: float, one: float, pause: float) -> Row:
    return Row(np.ones(len(bits) + 1), np.append(np.where(bits, one, zero), pause))


def _led(on: float, off: float, row: Row) -> Row:
    return Row(np.append(on, row.on), np.append(off, row.off))


def _checked(data: bytes) -> np.ndarray:
    return np.append(to_bits(data), _CRC8(to_bits(data)))


def _nexus(rng: np.random.Generator, data: bytes) -> Row:
    """A thermometer: identity, flags and temperature, four ones, humidity."""
    return _by_distance(np.insert(to_bits(data), 24, [1] * 4), 2, 4, 8)


def _ev1527(rng: np.random.Generator, data: bytes) -> Row:
    """The encoder chip of most cheap remotes and door sensors, timed like the PT2262."""
    on = np.append(np.where(to_bits(data), 3, 1), 1)
    return Row(on, np.append(4 - on[:-1], 31))


def _x10(rng: np.random.Generator, data: bytes) -> Row:
    """A long leader, then each byte and its complement."""
    return _led(16, 8, _by_distance(to_bits(bytes(b ^ mask for b in data for mask in (0, 255))), 1, 3, 70))


def _radiohead(rng: np.random.Generator, data: bytes) -> Row:
    """The Arduino library: a count, a broadcast header, the data and a CRC, six chips to a nibble."""
    message = bytes([len(data) + 7, 255, 255, 0, 0]) + data
    message += to_bytes(_FCS(to_bits(message, "little")), "little")
    return _from_chips(field(np.append([42] * 6 + [56, 44], _BALANCED[numbers(to_bits(message), 4)]), 6, "little"), 60)


def _pulse_width(rng: np.random.Generator, data: bytes) -> Row:
    """A long pulse is a 1, in a fixed period or with fixed pauses; some have sync pulses or a training run."""
    long, style = pick(rng, (2, 2, 2.5, 3, 3)), rng.random()
    on = np.where(_checked(data), long, 1)
    row = Row(on, np.append((long + 1 - on if rng.random() < 0.7 else np.full(len(on), pick(rng, (1, 2))))[:-1], 0))
    row.off[-1] = log_uniform(rng, 10, 50)
    if style < 0.2:
        return Row(np.append(np.ones(12), row.on), np.concatenate([np.ones(11), [10], row.off]))
    for _ in range(pick(rng, (1, 4)) if style < 0.5 else 0):
        row = _led(2 * long, 2 * long, row)
    return row


def _pulse_distance(rng: np.random.Generator, data: bytes) -> Row:
    """Equal pulses, and a long pause for a 1."""
    zero = pick(rng, (1, 2, 2, 4))
    one = zero * pick(rng, (2, 2, 3) if zero < 4 else (2,))
    row = _by_distance(_checked(data), zero, one, one * rng.uniform(2, 5))
    return _led(pick(rng, (1, 4, 16)), 2 * one, row) if rng.random() < 0.4 else row


def _manchester(rng: np.random.Generator, data: bytes) -> Row:
    """A run of ones, a sync byte and the data, with an edge in the middle of every bit."""
    bits = np.append(to_bits(b"\xff" * pick(rng, (1, 2, 3)) + b"\x2d"), _checked(data))
    return _from_chips(manchester(bits), log_uniform(rng, 10, 100))


def _plain(rng: np.random.Generator, data: bytes) -> Row:
    """A packet radio's alternating preamble, sync word, data and stop bit, one chip to a bit."""
    bits = np.concatenate([to_bits(b"\xaa" * pick(rng, (2, 4, 6)) + b"\x2d\xd4"), _checked(data), [1]])
    return _from_chips(bits, log_uniform(rng, 80, 200))


class Framing(NamedTuple):
    row: Callable[[np.random.Generator, bytes], Row]
    unit_s: tuple[float, float]
    payload_bytes: tuple[int, int, int]  # least, most, and the most that is drawn
    copies: tuple[int, int]


_DEVICES = {
    "nexus": Framing(_nexus, (480e-6, 510e-6), (4, 4, 4), (10, 12)),
    "ev1527": Framing(_ev1527, (200e-6, 700e-6), (3, 3, 3), (4, 25)),
    "x10": Framing(_x10, (500e-6, 570e-6), (2, 2, 2), (5, 7)),
    "radiohead": Framing(_radiohead, (495e-6, 505e-6), (1, 60, 28), (1, 1)),
}
_LINE_CODES = {
    "pulse-width": Framing(_pulse_width, (100e-6, 1000e-6), (1, 255, 10), (2, 12)),
    "pulse-distance": Framing(_pulse_distance, (200e-6, 700e-6), (1, 255, 6), (2, 10)),
    "manchester": Framing(_manchester, (30e-6, 1000e-6), (1, 255, 14), (1, 4)),
    "nrz": Framing(_plain, (25e-6, 1000e-6), (1, 255, 20), (1, 4)),
}
FRAMINGS = _DEVICES | _LINE_CODES
_USUAL = (*FRAMINGS, *_LINE_CODES, "ev1527", "pulse-width", "manchester")


def _restarting(rng: np.random.Generator, frame: Frame, starts_s: np.ndarray, pull: complex, settle_s: float) -> Frame:
    """A resonator that starts anew for each pulse, at any phase, off in level and frequency by a `pull` that fades."""
    phases = rng.random(len(starts_s))

    def render(time_s: np.ndarray) -> np.ndarray:
        pulse = np.searchsorted(starts_s, time_s, "right") - 1
        unsettled = np.exp(np.maximum((starts_s[pulse] - time_s) / settle_s, -20).astype(np.float32))
        return frame.render(time_s) * (1 + pull.real * unsettled) * phasor(phases[pulse] + pull.imag * unsettled)

    return replace(frame, render=render)


@protocol("ism-ook", default_rate_hz=250e3, min_rate_hz=20e3, default_duration_s=0.6)
def ism_ook(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: bytes | str | None = None,
    framing: str | None = None,
    symbol_rate_hz: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """One device's messages, each sent several times. A frame is one copy; the bandwidth is a unit's main lobe."""
    usual = _USUAL if payload is None and symbol_rate_hz is None else tuple(_LINE_CODES)
    framing = choose(rng, "framing", framing, tuple(FRAMINGS), usual)
    make_row, (shortest_s, longest_s), sizes, copies = FRAMINGS[framing]
    if symbol_rate_hz is None:
        unit_s = log_uniform(rng, max(shortest_s, _SAMPLES_A_UNIT / sample_rate), longest_s)
    else:
        unit_s = 1 / within("symbol_rate_hz", symbol_rate_hz, 10, 1e6)
        check_rate(f"ism-ook at {symbol_rate_hz:g} Bd", sample_rate, _SAMPLES_A_UNIT * symbol_rate_hz)
    rise_s, stretch_s = unit_s * log_uniform(rng, 0.005, 0.2), unit_s * rng.uniform(-0.1, 0.06)
    resonator, settle_s = rng.random() < 0.5, unit_s * log_uniform(rng, 0.01, 0.4)
    pull = complex(rng.uniform(-0.2, 0.25), rng.normal(0, 0.2))
    habits = int(rng.integers(2**63))  # a device frames all its messages alike

    def frames() -> Iterator[Frame]:
        while True:
            data = readings(rng, payload, *sizes)
            on, off = make_row(np.random.default_rng(habits), data)
            starts_s, widths_s = (np.cumsum(on + off) - on - off) * unit_s, on * unit_s + stretch_s
            for left in range(int(rng.integers(copies[0], copies[1] + 1)), 0, -1):
                frame = pulsed(starts_s, widths_s, rise_s, sample_rate, 0, data.hex())
                frame.gap_s = float((on + off).sum() * unit_s - frame.duration_s)
                frame.gap_s += log_uniform(rng, 0.05, 1) if left == 1 else 0
                yield _restarting(rng, frame, starts_s, pull, settle_s) if resonator else frame

    truth = {"modulation": "OOK", "bandwidth_hz": 2 / unit_s, "symbol_rate_hz": 1 / unit_s, "framing": framing}
    return window(rng, sample_rate, n_samples, frames(), truth)
