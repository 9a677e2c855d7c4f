"""LoRa's chirp spread spectrum, with an explicit header and a payload CRC. The symbol rate counts chips."""

from collections.abc import Iterator

import numpy as np

from ..dsp import log_uniform
from ..hooks import Truth
from ..waveforms.spread import chirps
from .bits import Crc, field, lfsr, numbers, to_bits
from .choices import choose, pick, within
from .keying import window
from .payloads import readings
from .traffic import Frame, check_rate, protocol

_CRC = Crc(16, 0x1021)
# Each whitening byte is the state of x^8 + x^6 + x^5 + x^4 + 1, which moves by one bit a byte.
_WHITENING = numbers(np.lib.stride_tricks.sliding_window_view(lfsr((4, 5, 6, 8), np.ones(8), 262), 8), 8)
_HEADER_CHECKS = field(np.array([0xF00, 0x8E1, 0x49A, 0x257, 0x12F]), 12).reshape(5, 12)
_HAMMING = field(np.array([0b1110, 0b0111, 0b1101, 0b1011]), 4).reshape(4, 4)  # checks on a nibble, low bit first
_DOWN_CHIRPS = 2.25
_SLOW_SYMBOL_S = 16e-3  # longer symbols carry two bits fewer: the low data rate optimisation


def _nibbles(payload: bytes, coding_rate: int) -> np.ndarray:
    """The header, the whitened payload and its CRC, low bit first, shape (n, 4)."""
    header = field(len(payload) << 4 | coding_rate << 1 | 1, 12)
    header = np.concatenate([header, [0, 0, 0], _HEADER_CHECKS @ header % 2]).reshape(5, 4)[:, ::-1]
    crc = int(_CRC.value(to_bits(payload[:-2]))) ^ int.from_bytes(payload[-2:])
    whitened = np.frombuffer(payload, np.uint8) ^ _WHITENING[: len(payload)]
    return np.concatenate([header.ravel(), field(whitened, 8, "little"), field(crc, 16, "little")]).reshape(-1, 4)


def _blocks(nibbles: np.ndarray, coding_rate: int, width: int) -> np.ndarray:
    """Values of `width` bits: Hamming code, a diagonal interleaver over `width` codewords, and inverse Gray code."""
    nibbles = np.concatenate([nibbles, np.zeros((-len(nibbles) % width, 4), int)])
    checks = _HAMMING[:coding_rate] if coding_rate > 1 else np.ones((1, 4), int)
    codewords = np.column_stack([nibbles, nibbles @ checks.T % 2]).reshape(-1, width, 4 + coding_rate)
    symbol = np.arange(4 + coding_rate)[:, None]
    bits = codewords[:, (symbol - np.arange(width) - 1) % width, symbol]
    return numbers(np.bitwise_xor.accumulate(bits, axis=-1), width)


def _symbols(payload: bytes, spreading: int, coding_rate: int, slow: bool) -> np.ndarray:
    """The shift of each chirp after the preamble. The first block is always the sturdiest kind."""
    nibbles, spare = _nibbles(payload, coding_rate), 2 * slow
    first = _blocks(nibbles[: spreading - 2], 4, spreading - 2) << 2
    rest = _blocks(nibbles[spreading - 2 :], coding_rate, spreading - spare) << spare
    return (np.append(first, rest) + 1) % 2**spreading


@protocol("lora", default_rate_hz=500e3, min_rate_hz=125e3, default_duration_s=2)
def lora(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: bytes | str | None = None,
    spreading_factor: int | None = None,
    bandwidth_hz: float | None = None,
    coding_rate: int | None = None,
    sync_word: int | None = None,
    preamble: int | None = None,
    inverted: bool | None = None,
) -> tuple[np.ndarray, Truth]:
    """Packets of one link. `coding_rate` 1 to 4 is 4/5 to 4/8; `inverted` turns the chirps over, as downlinks do."""
    usual_hz = [width for width in (125e3, 125e3, 125e3, 250e3, 500e3) if width <= sample_rate]
    width_hz = within("bandwidth_hz", pick(rng, usual_hz) if bandwidth_hz is None else bandwidth_hz, 7.8e3, 1625e3)
    check_rate(f"lora of {width_hz:g} Hz", sample_rate, width_hz)
    spreading = choose(rng, "spreading_factor", spreading_factor, range(7, 13), (7, 7, 7, 8, 8, 9, 10, 11, 12))
    coding = choose(rng, "coding_rate", coding_rate, range(1, 5), (1, 1, 1, 2, 3, 4))
    sync = choose(rng, "sync_word", sync_word, range(256), (0x12, 0x34))
    leading = choose(rng, "preamble", preamble, range(6, 65536), (8, 8, 8, 8, 6, 12))
    inverted = rng.random() < 0.15 if inverted is None else inverted
    chips = 2**spreading
    head = np.concatenate([np.zeros(leading, int), [sync >> 4 << 3, (sync & 15) << 3, 0, 0, 0]])
    down_start, data_start = (leading + 2) * chips, (leading + 2 + _DOWN_CHIRPS) * chips

    def frame(data: bytes) -> Frame:
        values = np.append(head, _symbols(data, spreading, coding, chips / width_hz > _SLOW_SYMBOL_S))
        skipped = len(head) * chips - data_start  # the last down-chirp stops after a quarter

        def render(time_s: np.ndarray) -> np.ndarray:
            time = time_s * width_hz
            down, up = np.searchsorted(time, (down_start, data_start))
            time[up:] += skipped
            samples = chirps(values, chips, time)
            samples[down:up] = samples[down:up].conj()
            return samples.conj() if inverted else samples

        duration_s = (len(values) * chips - skipped) / width_hz
        return Frame(duration_s, duration_s * log_uniform(rng, 0.1, 5), data.hex(), render)

    def frames() -> Iterator[Frame]:
        while True:
            yield frame(readings(rng, payload, 1, 255, usual=int(20 * 1.4 ** (12 - spreading))))

    truth = {"modulation": "CSS", "bandwidth_hz": width_hz, "symbol_rate_hz": float(width_hz), "preamble": leading}
    truth |= {"spreading_factor": spreading, "coding_rate": coding, "sync_word": sync, "inverted": bool(inverted)}
    return window(rng, sample_rate, n_samples, frames(), truth)
