"""Radio paging code No. 1 (ITU-R M.584)."""

import string
from collections.abc import Iterator

import numpy as np

from ..dsp import log_uniform
from ..hooks import Truth
from .bits import Crc, field
from .choices import choose, pick
from .keying import frequency_keyed, fsk_truth, window
from .payloads import payload_text, random_text
from .traffic import Frame, protocol

_RATES_HZ = (512, 1200, 2400)
_PREAMBLE = np.tile(np.array([1, 0], np.int8), 288)
_SYNC, _IDLE = field(0x7CD215D8, 32), field(0x7A89C197, 32)
_BCH = Crc(10, 0x369)
_BATCH = 16  # codewords after each synchronisation word
_NUMERIC = "0123456789*U -]["  # in the order of their 4-bit codes
_ASCII = "".join(map(chr, range(128)))
_PROSE = string.ascii_uppercase + string.ascii_lowercase + string.digits + " " * 12


def _is_numeric(text: str) -> bool:
    return set(text) <= set(string.digits + " -")


def _codewords(address: int, text: str) -> np.ndarray:
    """The address word and the message words of one page, shape (n, 32)."""
    if _is_numeric(text):
        function, bits = (
            0,
            field(np.array([_NUMERIC.index(sign) for sign in text + " " * (-len(text) % 5)]), 4, "little"),
        )
    else:
        function, bits = 3, field(np.frombuffer(text.encode(), np.uint8), 7, "little")
    words = np.concatenate([field(address >> 3 << 2 | function, 20), bits, np.zeros(-len(bits) % 20, np.int8)])
    words = np.column_stack([np.arange(len(words) // 20) > 0, words.reshape(-1, 20)])
    words = np.column_stack([words, _BCH(words)])
    return np.column_stack([words, words.sum(1) % 2])


def _transmission(address: int, text: str) -> np.ndarray:
    """The preamble and whole batches. A page begins in the pair of words that its address's last three bits name."""
    page, first = _codewords(address, text), 2 * (address & 7)
    batches = (first + len(page)) // _BATCH + 1
    words = np.tile(_IDLE, (batches * _BATCH, 1))
    words[first : first + len(page)] = page
    return np.append(_PREAMBLE, np.column_stack([np.tile(_SYNC, (batches, 1)), words.reshape(batches, -1)]))


def _text(rng: np.random.Generator) -> str:
    if rng.random() < 0.2:
        return random_text(rng, int(rng.integers(4, 21)), string.digits)
    return random_text(rng, 1) + random_text(rng, int(rng.integers(8, 79)), _PROSE) + "."


@protocol("pocsag", default_rate_hz=48e3, min_rate_hz=16e3, default_duration_s=4.5)
def pocsag(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: str | None = None,
    address: int | None = None,
    symbol_rate_hz: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """One page in each transmission; a 1 is the lower tone. A payload of digits, spaces and hyphens goes as numeric."""
    rate_hz = choose(rng, "symbol_rate_hz", symbol_rate_hz, _RATES_HZ)
    given = None if payload is None else payload_text(payload, _ASCII, "ASCII characters", 1, 1000)
    deviation_hz, bt = rng.uniform(4000, 4800), pick(rng, (None, log_uniform(rng, 1.2, 4)))

    def frames() -> Iterator[Frame]:
        while True:
            # Higher addresses include those whose codewords are the idle and synchronisation words.
            pager = choose(rng, "address", address, range(2**21), range(8, 2_007_664))
            text = given or _text(rng)
            levels = np.append(1 - 2 * _transmission(pager, text), [1, -1] * 4)  # the key is held a little longer
            gap_s = log_uniform(rng, 0.1, 3)
            yield frequency_keyed(levels, rate_hz, deviation_hz, bt, 0.5e-3, gap_s, text, address=pager)

    return window(rng, sample_rate, n_samples, frames(), fsk_truth(rate_hz, deviation_hz, bt))
