"""IEEE 802.15.4 at 2.4 GHz, which carries Zigbee and Thread."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from ..dsp import log_uniform
from ..hooks import Truth
from .bits import Crc, field, numbers, to_bits
from .bursts import FskRadio, fill
from .payloads import payload_bytes
from .traffic import Frame, protocol

_SYMBOL_S = 16e-6
_FCS = Crc(16, 0x1021)
_SHIFTS = np.stack([np.roll(field(0xD9C3522E, 32), 4 * symbol) for symbol in range(8)])
_CHIPS = np.concatenate([_SHIFTS, _SHIFTS ^ field(0x55555555, 32)])
_ACK_REQUEST = 0x20


def _steps(mac_frame: bytes) -> np.ndarray:
    """Half-sine O-QPSK is MSK: the phase turns by a quarter from each chip to the next, upwards for a one."""
    header = to_bits(bytes([0, 0, 0, 0, 0xA7, len(mac_frame) + 2]), "little")
    body = to_bits(mac_frame, "little")
    chips = _CHIPS[numbers(np.concatenate([header, body, _FCS(body)]), 4, "little")].ravel()
    steps = np.concatenate([chips[:1], chips[1:] ^ chips[:-1]])
    steps[1::2] ^= 1
    return steps


def _frames(rng: np.random.Generator, radio: FskRadio, payload: bytes | None) -> Iterator[Frame]:
    def frame(kind: str, mac_frame: bytes, gap_s: float) -> Frame:
        return radio.frame(_steps(mac_frame), gap_s, mac_frame, type=kind)

    addresses, idle_s = rng.bytes(6), log_uniform(rng, 1e-4, 2e-2)
    for number in count(int(rng.integers(256))):
        control = 0x41 | _ACK_REQUEST * (rng.random() < 0.7)  # a data frame within one network, with short addresses
        data = payload or bytes([control, 0x88, number % 256]) + addresses + rng.bytes(int(log_uniform(rng, 8, 117)))
        # The space after a frame, a back-off, the clear-channel check and the turnaround.
        symbols = (12 if len(data) <= 16 else 40) + 20 * int(rng.integers(8)) + 8 + 12
        pause_s = symbols * _SYMBOL_S + rng.exponential(idle_s)
        if len(data) >= 3 and data[0] & _ACK_REQUEST:
            yield frame("data", data, 12 * _SYMBOL_S)
            yield frame("ack", bytes([2, 0, data[2]]), pause_s)
        else:
            yield frame("data", data, pause_s)


@protocol("zigbee", default_rate_hz=4e6, min_rate_hz=3e6, default_duration_s=0.02)
def zigbee(
    rng: np.random.Generator, sample_rate: float, n_samples: int, *, payload: bytes | str | None = None
) -> tuple[np.ndarray, Truth]:
    """Data frames and their acknowledgements. `payload` is the MAC frame without its checksum."""
    data = None if payload is None else payload_bytes(payload, 1, 125)
    radio = FskRadio.draw(rng, megabaud=2, index=0.5, bt=None)
    samples, frames = fill(rng, sample_rate, n_samples, _frames(rng, radio, data))
    return samples, radio.truth | {"frames": frames}
