"""IEEE 802.11a, g and n in a 20 MHz channel. `payload` is the MAC frame without its checksum."""

from collections.abc import Iterator

import numpy as np

from ..hooks import Truth
from .bursts import Pulse, fill
from .choices import choose
from .payloads import payload_bytes
from .traffic import Frame, protocol
from .wifi_mac import MAX_FRAME_BYTES, Timing, messages
from .wifi_ppdu import HIGH_THROUGHPUT, LEGACY, RATE_HZ, Mode, Ppdu

_TIMING = Timing(sifs_s=16e-6, slot_s=9e-6, contention_slots=16)
_MASK = Pulse.low_pass(0.44, 0.5)
_LONGEST_AGGREGATE_SYMBOLS = 1000


def _frame(ppdu: Ppdu, gap_s: float, payload: bytes, details: Truth) -> Frame:
    def render(time_s: np.ndarray) -> np.ndarray:
        return _MASK.shape(ppdu.samples, ppdu.length, time_s * RATE_HZ)

    return Frame(ppdu.length / RATE_HZ, gap_s, payload.hex(), render, details)


def _rate_mbps(mode: Mode, short_guard: bool) -> float:
    return mode.data_bits / (3.6 if short_guard else 4)


def _traffic(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    payload: bytes | str | None,
    mode: Mode,
    short_guard: bool = False,
) -> tuple[np.ndarray, Truth]:
    """Responses are legacy frames, at the fastest mandatory rate that is no faster than the data."""
    data = None if payload is None else payload_bytes(payload, 1, MAX_FRAME_BYTES)
    response = LEGACY[6 * min(mode.bits, 4)]
    room = _LONGEST_AGGREGATE_SYMBOLS * mode.data_bits // 8 if mode.high_throughput else 0

    def frames() -> Iterator[Frame]:
        for message in messages(rng, _TIMING, data, beacons=mode is LEGACY[6], aggregate_bytes=room):
            own, short = (response, False) if message.is_response else (mode, short_guard)
            ppdu = Ppdu(message.psdu, own, int(rng.integers(1, 128)), short, message.kind == "aggregate")
            details = {"type": message.kind, "rate_mbps": _rate_mbps(own, short)}
            yield _frame(ppdu, message.gap_s, message.payload, details)

    samples, records = fill(rng, sample_rate, n_samples, frames())
    return samples, {
        "modulation": "OFDM",
        "bandwidth_hz": (len(mode.carriers) + 5) * RATE_HZ / 64,  # with the pilots and the empty centre
        "symbol_rate_hz": RATE_HZ / (72 if short_guard else 80),
        "rate_mbps": _rate_mbps(mode, short_guard),
        "frames": records,
    }


@protocol("wifi-ag", default_rate_hz=20e6, min_rate_hz=20e6, default_duration_s=0.005)
def wifi_ag(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: bytes | str | None = None,
    rate_mbps: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """Data, beacons and acknowledgements at 6 to 54 Mb/s."""
    rate = choose(rng, "rate_mbps", rate_mbps, tuple(LEGACY))
    return _traffic(rng, sample_rate, n_samples, payload, LEGACY[int(rate)])


@protocol("wifi-n", default_rate_hz=20e6, min_rate_hz=20e6, default_duration_s=0.005)
def wifi_n(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: bytes | str | None = None,
    mcs: int | None = None,
    short_guard: bool | None = None,
) -> tuple[np.ndarray, Truth]:
    """Single and aggregated frames on one spatial stream, in the mixed format."""
    mcs = choose(rng, "mcs", mcs, range(len(HIGH_THROUGHPUT)))
    short_guard = rng.random() < 0.35 if short_guard is None else short_guard
    samples, truth = _traffic(rng, sample_rate, n_samples, payload, HIGH_THROUGHPUT[mcs], short_guard)
    return samples, truth | {"mcs": mcs, "short_guard": short_guard}
