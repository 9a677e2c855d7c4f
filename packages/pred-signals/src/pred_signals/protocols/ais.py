"""Ships' automatic identification system (ITU-R M.1371)."""

import math
from collections.abc import Iterator

import numpy as np

from ..hooks import Truth
from .bits import Crc, field, to_bits, to_bytes
from .choices import pick
from .keying import frequency_keyed, fsk_truth, window
from .payloads import payload_bytes
from .traffic import Frame, protocol

_RATE_HZ, _DEVIATION_HZ, _BT = 9600, 2400, 0.4
_SLOT = 256  # bits
_RAMP = 4  # bits in which the power rises or falls
_HEAD = np.concatenate([np.ones(8, np.int8), to_bits(b"\x55\x55\x55\x7e")])  # ramp, training sequence and flag
_TAIL = np.concatenate([to_bits(b"\x7e"), np.ones(_RAMP, np.int8)])
_FCS = Crc(16, 0x1021, 0xFFFF, 0xFFFF)
_LENGTHS = {1: 168, 3: 168, 4: 168, 5: 424, 18: 168, 21: 272}  # bits, by message type


def _message(rng: np.random.Generator) -> bytes:
    """A position, base station, voyage or buoy report: its type, a station's number, and random fields."""
    kind = pick(rng, (1, 1, 1, 1, 3, 3, 4, 5, 18, 18, 21))
    head = field(kind << 32 | int(rng.integers(201_000_000, 776_000_000)), 38)
    return to_bytes(np.append(head, rng.random(_LENGTHS[kind] - 38) < rng.uniform(0.3, 0.5)))


def _levels(message: bytes) -> np.ndarray:
    """An HDLC frame in NRZI: a zero follows any five ones, and each zero changes the frequency."""
    bits = to_bits(message, "little")
    stuffed = np.append(bits, _FCS(bits)).tobytes().replace(b"\1" * 5, b"\1" * 5 + b"\0")
    return np.cumprod(2 * np.concatenate([_HEAD, np.frombuffer(stuffed, np.int8), _TAIL]) - 1)


@protocol("ais", default_rate_hz=96e3, min_rate_hz=19.2e3, default_duration_s=0.2)
def ais(
    rng: np.random.Generator, sample_rate: float, n_samples: int, *, payload: bytes | str | None = None
) -> tuple[np.ndarray, Truth]:
    """GMSK bursts in slots of 26.7 ms. The payload is a message of up to five slots, without its checksum."""
    given = None if payload is None else payload_bytes(payload, 1, 126)
    load = rng.uniform(0.1, 0.6)

    def frames() -> Iterator[Frame]:
        while True:
            message = given or _message(rng)
            levels = _levels(message) * pick(rng, (-1, 1))
            slots = math.ceil(len(levels) / _SLOT) + int(rng.geometric(load)) - 1
            gap_s = (slots * _SLOT - len(levels)) / _RATE_HZ
            yield frequency_keyed(levels, _RATE_HZ, _DEVIATION_HZ, _BT, _RAMP / _RATE_HZ, gap_s, message.hex())

    return window(rng, sample_rate, n_samples, frames(), fsk_truth(_RATE_HZ, _DEVIATION_HZ, _BT))
