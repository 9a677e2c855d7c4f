"""IEEE 802.11b: Barker spreading at 1 and 2 Mb/s, and complementary code keying at 5.5 and 11 Mb/s."""

import math
from collections import Counter
from functools import partial

import numpy as np

from ..dsp import root_raised_cosine
from ..errors import PredError
from ..hooks import Truth
from .bits import Crc, field, numbers, to_bits
from .bursts import Pulse, fill
from .choices import choose
from .payloads import payload_bytes
from .traffic import Frame, protocol
from .wifi_mac import MAX_FRAME_BYTES, Message, Timing, messages

_CHIP_RATE_HZ = 11e6
_TIMING = Timing(sifs_s=10e-6, slot_s=20e-6, contention_slots=32)
_CRC = Crc(16, 0x1021, initial=0xFFFF, final_xor=0xFFFF)
_BARKER = np.array([1, -1, 1, 1, -1, 1, 1, 1, -1, -1, -1], np.float32)
_QUARTERS = np.array([1, 1j, -1, -1j], np.complex64)
_DQPSK = np.array([0, 1, 3, 2])  # quarter turns for each pair of bits


def _code_words(phases: np.ndarray) -> np.ndarray:
    """The eight CCK chips for each row of φ2, φ3 and φ4, in quarter turns."""
    terms = field(np.arange(7, -1, -1), 3, "little").reshape(8, 3)
    return _QUARTERS[(phases @ terms.T + [0, 0, 0, 2, 0, 0, 2, 0]) % 4]


_CCK = {
    5.5: _code_words(np.array([[1, 0, 0], [1, 0, 2], [3, 0, 0], [3, 0, 2]])),
    11: _code_words(numbers(field(np.arange(64), 6), 2).reshape(64, 3)),
}


def _scramble(bits: np.ndarray, state: int) -> np.ndarray:
    """y[n] = x[n] ^ y[n - 4] ^ y[n - 7]. Dividing by g(D) is multiplying by g(D)·g(D²)·g(D⁴)·…"""
    history = field(state, 7, "little")
    history[4:] ^= history[:3]
    scrambled = np.concatenate([history, bits])
    for doubling in range((len(scrambled) // 4).bit_length()):
        before = scrambled.copy()
        for delay in (4 << doubling, 7 << doubling):
            scrambled[delay:] ^= before[:-delay]
    return scrambled[7:]


class _Ppdu:
    """A frame's symbols: first the Barker ones, then any CCK ones."""

    def __init__(self, psdu: bytes, rate_mbps: float, short: bool) -> None:
        length_us = math.ceil(8 * len(psdu) / rate_mbps)
        service = 0x04 | (rate_mbps * length_us - 8 * len(psdu) >= 8) << 7  # locked clocks, and a spare byte of time
        header = field(round(10 * rate_mbps) | service << 8 | length_us << 16, 32, "little")
        sync = np.zeros(56, np.int8) if short else np.ones(128, np.int8)
        parts = [sync, field(0x05CF if short else 0xF3A0, 16, "little"), header, _CRC(header), to_bits(psdu, "little")]
        bits = _scramble(np.concatenate(parts), 0b0011011 if short else 0b1101100)
        body = len(sync) + 64
        dqpsk = 72 if short else len(bits) if rate_mbps == 1 else body
        cck = body if rate_mbps in _CCK else len(bits)
        turns = [2 * bits[:dqpsk], _DQPSK[numbers(bits[dqpsk:cck], 2)]]
        self.spread = len(turns[0]) + len(turns[1])
        self.words = np.empty((0, 8), np.complex64)
        if rate_mbps in _CCK:
            words = _CCK[rate_mbps]
            pairs, index = np.divmod(numbers(bits[cck:], round(rate_mbps * 8 / 11)), len(words))
            turns.append(_DQPSK[pairs] + 2 * (np.arange(len(pairs)) & 1))
            self.words = words[index]
        self.phases = _QUARTERS[np.cumsum(np.concatenate(turns)) & 3]
        self.length = 11 * self.spread + self.words.size

    def chips(self, first: int, stop: int) -> np.ndarray:
        change = 11 * self.spread
        spread = self.phases[first // 11 : min(stop // 11 + 1, self.spread), None] * _BARKER
        start, end = max(first - change, 0), max(stop - change, 0)
        symbols = slice(start // 8, end // 8 + 1)
        keyed = self.phases[self.spread :][symbols, None] * self.words[symbols]
        return np.concatenate([spread.ravel()[first % 11 :], keyed.ravel()[start % 8 :]])[: stop - first]


def _draw_pulse(rng: np.random.Generator) -> Pulse:
    """The standard gives only a mask: some radios filter square chips, and some use a root raised cosine."""
    if rng.random() < 0.4:
        rolloff = rng.uniform(0.3, 0.8)
        return Pulse(partial(root_raised_cosine, rolloff=rolloff), (1 + rolloff) / 2)
    low_pass = Pulse.low_pass(rng.uniform(0.4, 0.7), 0.9)
    return Pulse(lambda frequency: np.sinc(frequency) * low_pass.gain(frequency), low_pass.edge)


@protocol("wifi-b", default_rate_hz=22e6, min_rate_hz=20e6, default_duration_s=0.02)
def wifi_b(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: bytes | str | None = None,
    rate_mbps: float | None = None,
    short_preamble: bool | None = None,
) -> tuple[np.ndarray, Truth]:
    """`payload` is the MAC frame without its checksum. A window that holds mostly CCK chips is labelled QPSK."""
    data = None if payload is None else payload_bytes(payload, 1, MAX_FRAME_BYTES)
    usual = (2, 5.5, 11, 11) if short_preamble else (1, 1, 1, 2, 5.5, 11, 11)
    rate = choose(rng, "rate_mbps", rate_mbps, (1, 2, 5.5, 11), usual)
    short = rate > 1 and rng.random() < 0.5 if short_preamble is None else short_preamble
    if short and rate == 1:
        raise PredError("wifi-b has no short preamble at 1 Mb/s; raise rate_mbps, or leave short_preamble out")
    pulse, heard = _draw_pulse(rng), Counter[str]()

    def render(ppdu: _Ppdu, time_s: np.ndarray) -> np.ndarray:
        position = time_s * _CHIP_RATE_HZ - 0.5
        spread = int(np.searchsorted(position, 11 * ppdu.spread))
        heard.update(DSSS=spread, QPSK=len(position) - spread)
        return pulse.shape(ppdu.chips, ppdu.length, position)

    def frame(message: Message) -> Frame:
        own_rate = min(rate, 2) if message.is_response else rate
        ppdu = _Ppdu(message.psdu, own_rate, short)
        details = {"type": message.kind, "rate_mbps": own_rate}
        return Frame(ppdu.length / _CHIP_RATE_HZ, message.gap_s, message.payload.hex(), partial(render, ppdu), details)

    samples, frames = fill(rng, sample_rate, n_samples, map(frame, messages(rng, _TIMING, data, beacons=rate == 1)))
    return samples, {
        "modulation": heard.most_common(1)[0][0],
        "bandwidth_hz": 2 * pulse.edge * _CHIP_RATE_HZ,
        "symbol_rate_hz": _CHIP_RATE_HZ,
        "rate_mbps": rate,
        "short_preamble": short,
        "frames": frames,
    }
