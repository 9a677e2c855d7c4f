"""What Wi-Fi stations say to each other, and when."""

import zlib
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from ..dsp import log_uniform
from .bits import Crc, to_bits, to_bytes
from .choices import pick

MAX_FRAME_BYTES = 4091  # without the checksum
CRC8 = Crc(8, 0x07, initial=0xFF, final_xor=0xFF)
_BROADCAST = b"\xff" * 6


class Timing(NamedTuple):
    sifs_s: float
    slot_s: float
    contention_slots: int


class Message(NamedTuple):
    kind: str  # data, aggregate, beacon, ack or block-ack
    payload: bytes  # a MAC frame without its checksum, or a whole aggregate
    gap_s: float

    @property
    def is_response(self) -> bool:
        return self.kind.endswith("ack")

    @property
    def psdu(self) -> bytes:
        """What the physical layer sends."""
        return self.payload if self.kind == "aggregate" else _checked(self.payload)


def _checked(frame: bytes) -> bytes:
    return frame + zlib.crc32(frame).to_bytes(4, "little")


def _aggregate(frames: list[bytes]) -> bytes:
    """An A-MPDU: each frame follows a delimiter, which starts on a multiple of four bytes."""
    whole = b""
    for frame in map(_checked, frames):
        length = (len(frame) << 4).to_bytes(2, "little")
        whole += bytes(-len(whole) % 4) + length + to_bytes(CRC8(to_bits(length, "little")), "little") + b"N" + frame
    return whole


def messages(
    rng: np.random.Generator, timing: Timing, payload: bytes | None, *, beacons: bool = False, aggregate_bytes: int = 0
) -> Iterator[Message]:
    """Data between a station and its access point, each frame acknowledged unless it is sent to a group."""
    addresses = rng.bytes(10)
    station, access_point = b"\x02" + addresses[:5], b"\x06" + addresses[5:]
    idle_s, bulk = log_uniform(rng, 1e-6, 2e-3), pick(rng, (0.0, 0.2, 0.9))
    numbers = count(int(rng.integers(4096)))

    def sequence() -> bytes:
        return (next(numbers) % 4096 << 4).to_bytes(2, "little")

    def data(size: int) -> bytes:
        """Encrypted QoS data on its way to the access point."""
        return b"\x88\x41\x2c\x00" + access_point + station + access_point + sequence() + bytes(2) + rng.bytes(size)

    while True:
        backoff = 2 + int(rng.integers(timing.contention_slots))
        pause_s = timing.sifs_s + backoff * timing.slot_s + rng.exponential(idle_s)
        size = 1524 if rng.random() < bulk else int(log_uniform(rng, 24, 400))
        if payload is None and beacons and rng.random() < 0.3:
            header = b"\x80\x00\x00\x00" + _BROADCAST + 2 * access_point + sequence()
            yield Message("beacon", header + rng.bytes(int(rng.integers(60, 300))), pause_s)
        elif payload is None and (most := min(8, aggregate_bytes // (size + 40))) > 1 and rng.random() < 0.4:
            frames = [data(size) for _ in range(rng.integers(2, most + 1))]
            yield Message("aggregate", _aggregate(frames), timing.sifs_s)
            received = frames[0][22:24] + (2 ** len(frames) - 1).to_bytes(8, "little")
            yield Message("block-ack", b"\x94\x00\x00\x00" + station + access_point + b"\x04\x00" + received, pause_s)
        elif len(frame := payload or data(size)) >= 16 and not frame[4] & 1:
            yield Message("data", frame, timing.sifs_s)
            yield Message("ack", b"\xd4\x00\x00\x00" + frame[10:16], pause_s)
        else:
            yield Message("data", frame, pause_s)
