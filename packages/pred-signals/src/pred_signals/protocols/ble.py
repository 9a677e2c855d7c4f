"""Bluetooth Low Energy on one channel: an advertiser, or the events of a connection."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from ..dsp import log_uniform
from ..hooks import Truth
from .bits import Crc, field, to_bits
from .bluetooth import whitening
from .bursts import FskRadio, fill
from .choices import choose, pick
from .payloads import payload_bytes
from .traffic import Frame, check_rate, protocol

_CRC = Crc(24, 0x00065B)
_INTERFRAME_S = 150e-6


class _Pdu(NamedTuple):
    kind: str
    header: int  # the byte before the length
    body: bytes
    interval_s: float | None = None  # set on the last packet of an event: from this event's start to the next one's


def _advertisements(rng: np.random.Generator, payload: bytes | None) -> Iterator[_Pdu]:
    address, interval_s, scannable = rng.bytes(6), log_uniform(rng, 0.02, 0.2), rng.random() < 0.7

    def manufacturer_data(most: int) -> bytes:
        size = int(rng.integers(3, most + 1))
        return bytes([size, 0xFF]) + rng.bytes(size - 1)

    body = address + b"\x02\x01\x06" + manufacturer_data(27) if payload is None else payload
    while True:
        next_s = interval_s + rng.uniform(0, 0.01)
        if not scannable:
            yield _Pdu("ADV_NONCONN_IND", 0x42, body, next_s)
        elif rng.random() < 0.6:
            yield _Pdu("ADV_IND", 0x40, body, next_s)
        else:
            yield _Pdu("ADV_IND", 0x40, body)
            yield _Pdu("SCAN_REQ", 0xC3, rng.bytes(6) + body[:6].ljust(6, b"\0"))
            yield _Pdu("SCAN_RSP", 0x44, body[:6].ljust(6, b"\0") + manufacturer_data(30), next_s)


def _connection(rng: np.random.Generator, payload: bytes | None) -> Iterator[_Pdu]:
    """The central sends data, and the peripheral acknowledges each packet with an empty one."""
    interval_s, longest = 1.25e-3 * int(rng.integers(6, 41)), pick(rng, (27, 251))
    numbers = count()
    while True:
        exchanges = int(rng.integers(1, min(6, int(interval_s / 2.5e-3)) + 1))
        for left in reversed(range(exchanges)):
            sequence = next(numbers) % 2
            size = longest if left else int(rng.integers(4, longest + 1))
            body = rng.bytes(size) if payload is None else payload
            yield _Pdu("data", (2 if body else 1) | sequence << 2 | sequence << 3 | (left > 0) << 4, body)
            yield _Pdu("ack", 1 | (1 - sequence) << 2 | sequence << 3, b"", None if left else interval_s)


def _packet(pdu: bytes, access_address: int, channel: int, crc_init: int, preamble_bits: int) -> np.ndarray:
    """The preamble, the access address, and the whitened PDU with its CRC."""
    bits = to_bits(pdu, "little")
    checked = np.concatenate([bits, _CRC(bits, crc_init)])
    register = int(f"{0x40 | channel:07b}"[::-1], 2)
    preamble = field(0x5555 if access_address & 1 else 0xAAAA, preamble_bits, "little")
    return np.concatenate([preamble, field(access_address, 32, "little"), checked ^ whitening(register, len(checked))])


@protocol("ble", default_rate_hz=4e6, min_rate_hz=2e6, default_duration_s=0.05)
def ble(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: bytes | str | None = None,
    phy: str | None = None,
    channel: int | None = None,
    access_address: int | None = None,
    crc_init: int | None = None,
) -> tuple[np.ndarray, Truth]:
    """Channels 37 to 39 advertise, and the others carry a connection. `payload` follows the PDU's two header bytes."""
    data = None if payload is None else payload_bytes(payload, 0, 251)
    may_advertise = phy != "2M" and access_address is None and len(data or b"") <= 37
    usual = range(37, 40) if may_advertise and rng.random() < 0.5 else range(37)
    channel = choose(rng, "channel", channel, range(40), usual)
    advertising = channel >= 37
    phys = ("1M",) if advertising else ("1M", "2M")
    phy = choose(rng, f"phy on channel {channel}", phy, phys, ("1M", *phys) if sample_rate >= 4e6 else ("1M",))
    megabaud = int(phy[0])
    check_rate(f"ble's {phy} PHY", sample_rate, 2e6 * megabaud)
    if advertising and data is not None:
        payload_bytes(data, 0, 37)
    address = choose(rng, "access_address", access_address, range(1 << 32), [0x8E89BED6] if advertising else None)
    init = choose(rng, "crc_init", crc_init, range(1 << 24), [0x555555] if advertising else None)
    radio = FskRadio.draw(rng, megabaud, index=rng.uniform(0.45, 0.55), bt=0.5)

    def frames() -> Iterator[Frame]:
        event_s = 0.0  # since the event began
        for pdu in (_advertisements if advertising else _connection)(rng, data):
            bits = _packet(bytes([pdu.header, len(pdu.body)]) + pdu.body, address, channel, init, 8 * megabaud)
            event_s += len(bits) / megabaud / 1e6
            gap_s = pdu.interval_s - event_s if pdu.interval_s else _INTERFRAME_S
            event_s = 0 if pdu.interval_s else event_s + gap_s
            yield radio.frame(bits, gap_s, pdu.body, type=pdu.kind)

    samples, records = fill(rng, sample_rate, n_samples, frames())
    link = {"phy": phy, "channel": channel, "access_address": address, "crc_init": init}
    return samples, radio.truth | link | {"frames": records}
