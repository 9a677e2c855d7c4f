"""Bluetooth Basic Rate and Enhanced Data Rate, as a receiver that follows the hops would hear them."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import count, cycle
from typing import NamedTuple

import numpy as np

from ..dsp import phasor, root_raised_cosine
from ..hooks import Truth
from .bits import Crc, field, numbers, to_bits
from .bursts import FskRadio, Pulse, fill
from .choices import choose
from .payloads import payload_bytes
from .traffic import Frame, protocol


class _Type(NamedTuple):
    code: int
    slots: int
    most: int  # bytes
    fec: bool = False
    bits: int = 1  # in a payload symbol


_TYPES = {
    "NULL": _Type(0, 1, 0),
    "POLL": _Type(1, 1, 0),
    "DM1": _Type(3, 1, 17, fec=True),
    "DH1": _Type(4, 1, 27),
    "DM3": _Type(10, 3, 121, fec=True),
    "DH3": _Type(11, 3, 183),
    "DM5": _Type(14, 5, 224, fec=True),
    "DH5": _Type(15, 5, 339),
    "2-DH1": _Type(4, 1, 54, bits=2),
    "2-DH3": _Type(10, 3, 367, bits=2),
    "2-DH5": _Type(14, 5, 679, bits=2),
    "3-DH1": _Type(8, 1, 83, bits=3),
    "3-DH3": _Type(11, 3, 552, bits=3),
    "3-DH5": _Type(15, 5, 1021, bits=3),
}
_NAMES = ("ID", *_TYPES)
_SLOT_S, _GUARD_US, _HEADER_BITS = 625e-6, 5, 126
_SYNC_PARITY, _SYNC_COVER = Crc(34, 0o260534236651 ^ 1 << 34), to_bits(bytes.fromhex("83848d96bbcc54fc"))
_HEC, _CRC, _HAMMING = Crc(8, 0xA7), Crc(16, 0x1021), Crc(5, 0x15)
# Phase steps in eighths of a turn.
_DPSK_STEPS = {2: np.array([1, 3, -1, -3]), 3: np.array([0, 1, 3, 2, -1, -2, 4, -3])}
_DPSK_SYNC = np.array([0, 3, -3, 3, -3, 3, -3, -3, 3, 3, 3])
_DPSK_PULSE = Pulse(partial(root_raised_cosine, rolloff=0.4), 0.7)


@cache
def _whitening_period(register: int) -> np.ndarray:
    bits = []
    for _ in range(127):
        bits.append(register >> 6)
        register = register << 1 ^ 0x91 * bits[-1]
    return np.array(bits, np.int8)


def whitening(register: int, length: int) -> np.ndarray:
    """The output of the x⁷ + x⁴ + 1 register, whose position k is bit k of `register`."""
    return np.tile(_whitening_period(register), length // 127 + 1)[:length]


def _access_code(lap: int) -> np.ndarray:
    """The preamble, a (64, 30) code word of the address's lower part, and the trailer."""
    message = field((0b010011 if lap >> 23 else 0b101100) << 24 | lap, 30) ^ _SYNC_COVER[:30]
    sync = (np.concatenate([message, _SYNC_PARITY(message)]) ^ _SYNC_COVER)[::-1]
    return np.concatenate([field(0xA if sync[0] else 5, 4), sync, field(5 if sync[-1] else 0xA, 4)])


def _coded(kind: _Type, body: bytes, flags: int, uap: int, clock: int) -> tuple[np.ndarray, np.ndarray]:
    """The header's and the payload's bits on the air. `flags` are FLOW, ARQN and SEQN; `clock` counts slots."""
    header = field(1 | kind.code << 3 | flags << 7, 10, "little")
    parts = [header, _HEC(header, uap)]
    if kind.most:
        prefix = (0b110 | len(body) << 3).to_bytes(1 if kind.slots == kind.bits == 1 else 2, "little")
        bits = to_bits(prefix + body, "little")
        parts += [bits, _CRC(bits, uap)]
    bits = np.concatenate(parts)
    bits ^= whitening(0x40 | clock % 64, len(bits))
    header, bits = bits[:18].repeat(3), bits[18:]
    bits = np.concatenate([bits, np.zeros(-len(bits) % (10 if kind.fec else kind.bits), np.int8)])
    if kind.fec:
        bits = np.hstack([bits.reshape(-1, 10), _HAMMING(bits.reshape(-1, 10))]).ravel()
    return header, bits


def _enhanced(header: Frame, lead_us: int, eighths: np.ndarray, heard: Counter[str], name: str) -> Frame:
    """A GFSK header, a guard of bare carrier, and DPSK symbols that turn by `eighths`; `heard` counts their samples."""
    # Unturned symbols reach back under the header, so that the carrier does not dip where the two meet.
    symbols = phasor(np.cumsum(np.concatenate([np.zeros(2 * _GUARD_US), eighths])) / 8)
    header_us = lead_us + _HEADER_BITS

    def render(time_s: np.ndarray) -> np.ndarray:
        split = int(np.searchsorted(time_s, header_us / 1e6))
        if split == len(time_s):
            return header.render(time_s)
        heard[name] += len(time_s) - split
        position = time_s[split:] * 1e6 - header_us + _GUARD_US - 0.5
        body = _DPSK_PULSE.shape(lambda first, stop: symbols[first:stop], len(symbols), position)
        if split == 0:
            return body
        head = header.render(time_s[: split + 1])
        return np.concatenate([head[:-1], body * np.sign(head[-1])])

    return replace(header, duration_s=(header_us + _GUARD_US + len(eighths)) / 1e6, render=render)


def _link(
    rng: np.random.Generator, radio: FskRadio, name: str, payload: bytes | None, lap: int, uap: int, heard: Counter[str]
) -> Iterator[Frame]:
    """The central sends in even slots, and the peripheral acknowledges in the slot after the packet."""
    code, clock, busy = _access_code(lap), 2 * int(rng.integers(32)), rng.uniform(0.1, 1)

    def packet(name: str, body: bytes, flags: int, slots: int) -> Frame:
        kind = _TYPES[name]
        header, bits = _coded(kind, body, flags, uap, clock)
        keyed = [code, header, bits] if kind.bits == 1 else [code, header]
        frame = radio.frame(np.concatenate(keyed), 0, body, type=name, clock=clock % 64)
        if kind.bits > 1:
            steps = _DPSK_STEPS[kind.bits][np.append(numbers(bits, kind.bits), [0, 0])]
            modulation = "QPSK" if kind.bits == 2 else "8PSK"
            frame = _enhanced(frame, radio.lead_us, np.concatenate([_DPSK_SYNC, steps]), heard, modulation)
        return replace(frame, gap_s=slots * _SLOT_S - frame.duration_s)

    kind = _TYPES[name]
    for number in count():
        size = math.ceil(kind.most * min(1, rng.uniform(0.3, 1.7)))
        yield packet(name, rng.bytes(size) if payload is None else payload, 0b011 | number % 2 << 2, kind.slots)
        clock += kind.slots
        slots = 2 * int(rng.geometric(busy)) - 1
        yield packet("NULL", b"", 0b011, slots)
        clock += slots


def _paging(radio: FskRadio, lap: int) -> Iterator[Frame]:
    """Inquiry and paging send the bare access code twice in every other slot."""
    bits = _access_code(lap)[:68]
    return cycle(radio.frame(bits, slots * _SLOT_S - len(bits) / 1e6, b"", type="ID") for slots in (0.5, 1.5))


@protocol("bluetooth", default_rate_hz=4e6, min_rate_hz=2e6, default_duration_s=0.02)
def bluetooth(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: bytes | str | None = None,
    packet_type: str | None = None,
    lap: int | None = None,
    uap: int | None = None,
) -> tuple[np.ndarray, Truth]:
    """A link of one `packet_type`, or paging (`ID`). The modulation is the one that fills most of the window."""
    data = None if payload is None else payload_bytes(payload, 0, 1021)
    fitting = _NAMES if data is None else [name for name, kind in _TYPES.items() if kind.most >= max(1, len(data))]
    name = choose(rng, "packet_type", packet_type, _NAMES, fitting)
    if data is not None:
        payload_bytes(data, 0, 0 if name == "ID" else _TYPES[name].most)
    lap, uap = choose(rng, "lap", lap, range(1 << 24)), choose(rng, "uap", uap, range(256))
    radio, heard = FskRadio.draw(rng, megabaud=1, index=rng.uniform(0.28, 0.35), bt=0.5), Counter[str]()
    stream = _paging(radio, lap) if name == "ID" else _link(rng, radio, name, data, lap, uap, heard)
    samples, frames = fill(rng, sample_rate, n_samples, stream)
    truth = radio.truth | {"packet_type": name, "lap": lap, "uap": uap, "frames": frames}
    if 2 * heard.total() > np.count_nonzero(samples):
        truth |= {"modulation": next(iter(heard)), "bandwidth_hz": 2e6 * _DPSK_PULSE.edge}
    return samples, truth
