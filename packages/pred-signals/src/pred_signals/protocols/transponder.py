"""An aircraft transponder's replies on 1090 MHz (ICAO Annex 10, volume IV). The bandwidth is a pulse's main lobe."""

from collections.abc import Iterator

import numpy as np

from ..dsp import log_uniform, runs
from ..errors import PredError
from ..hooks import Truth
from ..waveforms.payloads import manchester
from .bits import Crc, field, to_bits
from .choices import choose, pick
from .keying import pulsed, window
from .payloads import payload_bytes, payload_text, random_text
from .traffic import Frame, protocol

_CHIP_S = 0.5e-6
_PREAMBLE = to_bits(b"\xa1\x40")
_PARITY = Crc(24, 0xFFF409)
_FORMATS = (0, 0, 4, 4, 5, 11, 11, 11, 16, 17, 17, 17, 17, 20, 20, 21)
_SQUITTERS = (11, 17, 18)  # these spell the address out; the others lay it over their parity

_SLOT_S, _PULSE_S = 1.45e-6, 0.45e-6
_SLOTS = np.array([6, 4, 2, 12, 10, 8, 5, 3, 1, 13, 11, 9])  # of A4 A2 A1, B4 B2 B1, C4 C2 C1 and D4 D2 D1
_F2, _IDENT = 14, 17


def _message(rng: np.random.Generator, address: int) -> bytes:
    """A reply in one of the usual downlink formats, without its parity."""
    form, rest = pick(rng, _FORMATS), rng.integers(256, size=9, dtype=np.uint8).tobytes()
    if form in _SQUITTERS:
        head = bytes([form << 3 | 5]) + address.to_bytes(3)
        return head + bytes([pick(rng, (0x20, 0x58, 0x58, 0x99, 0x99))]) + rest[:6] if form == 17 else head
    head = bytes([form << 3, 0, rest[0] & 0x1F, rest[1] & 0xBF])
    return head + rest[2:] if form >= 16 else head


@protocol("mode-s", default_rate_hz=2.4e6, min_rate_hz=2e6, default_duration_s=4e-3)
def mode_s(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: bytes | str | None = None,
    address: int | None = None,
) -> tuple[np.ndarray, Truth]:
    """Replies and squitters of up to four aircraft. The payload is a message without its parity: 4 or 11 bytes."""
    given = None if payload is None else payload_bytes(payload, 4, 11)
    if given and len(given) != (size := 11 if given[0] >> 7 else 4):
        raise PredError(f"a payload in downlink format {given[0] >> 3} must hold {size} bytes without its parity")
    fleet = [choose(rng, "address", address, range(1, 1 << 24)) for _ in range(1 if given else rng.integers(1, 5))]
    rise_s, stretch_s = rng.uniform(0.05e-6, 0.15e-6), rng.uniform(-0.04e-6, 0.04e-6)

    def frames() -> Iterator[Frame]:
        while True:
            sender = pick(rng, fleet)
            message = given or _message(rng, sender)
            squitter, bits = message[0] >> 3 in _SQUITTERS, to_bits(message)
            parity = field(_PARITY.value(bits) ^ (0 if squitter else sender), 24)
            starts_s, stops_s = runs(np.concatenate([_PREAMBLE, manchester(np.append(bits, parity))])).T * _CHIP_S
            widths_s, gap_s = stops_s - starts_s + stretch_s, log_uniform(rng, 20e-6, 3e-3)
            named = message[1:4].hex() if squitter else f"{sender:06x}"
            yield pulsed(starts_s, widths_s, rise_s, sample_rate, gap_s, message.hex(), address=named)

    truth = {"modulation": "PPM", "bandwidth_hz": 2 / _CHIP_S, "symbol_rate_hz": 1 / _CHIP_S}
    return window(rng, sample_rate, n_samples, frames(), truth)


def _code(rng: np.random.Generator) -> str:
    """Any identity, or an altitude below 62,800 feet in Gillham's code."""
    code = random_text(rng, 4, "01234567")
    return code if rng.random() < 0.5 else code[:2] + pick(rng, "12346") + pick(rng, "004")


@protocol("mode-ac", default_rate_hz=2.4e6, min_rate_hz=2e6, default_duration_s=4e-3)
def mode_ac(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: str | None = None,
    ident: bool | None = None,
) -> tuple[np.ndarray, Truth]:
    """Twelve code pulses between two framing pulses. The payload is four octal digits; `ident` adds the SPI pulse."""
    if payload is None:
        codes = [_code(rng) for _ in range(rng.integers(1, 7))]
    else:
        codes = [payload_text(payload, "01234567", "octal digits", 4, 4)]
    ident = rng.random() < 0.03 if ident is None else ident
    rise_s, width_s = rng.uniform(0.05e-6, 0.15e-6), _PULSE_S + rng.uniform(-0.05e-6, 0.05e-6)

    def frames() -> Iterator[Frame]:
        while True:
            code = pick(rng, codes)
            slots = np.sort([0, *_SLOTS[field(int(code, 8), 12) > 0], _F2, *[_IDENT] * ident])
            yield pulsed(slots * _SLOT_S, width_s, rise_s, sample_rate, log_uniform(rng, 30e-6, 3e-3), code)

    truth = {"modulation": "OOK", "bandwidth_hz": 2 / width_s, "symbol_rate_hz": 1 / _SLOT_S, "ident": bool(ident)}
    return window(rng, sample_rate, n_samples, frames(), truth)
