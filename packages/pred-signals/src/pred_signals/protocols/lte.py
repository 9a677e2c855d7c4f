"""The LTE downlink, from an idle cell to a fully loaded one."""

import math

import numpy as np
from scipy import fft

from ..dsp import phasor, unit_power
from ..errors import PredError
from ..hooks import Truth
from .bursts import Pulse
from .choices import choose, pick, within
from .lte_cell import BLOCKS, REFERENCE_SYMBOLS, Cell
from .payloads import payload_bytes
from .traffic import check_rate, protocol

_SPACING_HZ, _FRAME_S = 15e3, 0.01
_CHANNELS_MHZ = (1.4, 3, 5, 10, 15, 20)
_FFT_SIZES = (128, 256, 384, 768, 1024, 1536)
_RATE_HZ_A_BLOCK = 192e3  # the least: a block is 180 kHz wide
# Where each symbol of a subframe starts, and the next subframe, in 128ths of a symbol's body.
_STARTS = np.cumsum([0, *2 * [138, *6 * [137]]])


def _stream(rng: np.random.Generator, cell: Cell, size: int, first: int, stop: int) -> np.ndarray:
    """Samples `first` to `stop` from the start of frame 0, at `size` samples to a symbol's body."""
    starts, half = _STARTS * (size // 128), 6 * cell.blocks
    length, pieces = int(starts[-1]), []
    for number in range(first // length, (stop - 1) // length + 1):
        low, high = max(first - number * length, 0), min(stop - number * length, length)
        begin, end = int(starts.searchsorted(low, "right")) - 1, int(starts.searchsorted(high))
        grid = cell.subframe(rng, number, begin, end)
        spectrum = np.zeros((len(grid), size), np.complex64)
        spectrum[:, -half:], spectrum[:, 1 : half + 1] = grid[:, :half], grid[:, half:]
        prefixes = (starts[begin + 1 : end + 1] - starts[begin:end] - size).tolist()
        bodies = zip(fft.ifft(spectrum, overwrite_x=True), prefixes, strict=True)
        symbols = np.concatenate([part for body, prefix in bodies for part in (body[-prefix:], body)])
        pieces.append(symbols[low - starts[begin] :][: high - low])
    return np.concatenate(pieces)


def _read_mib(payload: bytes | str) -> tuple[float, int, int]:
    """The channel's width, the PHICH resource and the frame number."""
    value = int.from_bytes(payload_bytes(payload, 3, 3), "big")
    if value >> 21 >= len(BLOCKS) or value & 0x1003FF:
        raise PredError("payload must be a MIB with a standard bandwidth, a normal PHICH and no spare bits, as 0a9000")
    return _CHANNELS_MHZ[value >> 21], value >> 18 & 3, 4 * (value >> 10 & 0xFF)


def _frames(cell: Cell, start_s: float, duration_s: float) -> list[Truth]:
    records = []
    for number in range(int(start_s / _FRAME_S), math.ceil((start_s + duration_s) / _FRAME_S)):
        begin_s, end_s = number * _FRAME_S - start_s, (number + 1) * _FRAME_S - start_s
        records.append(
            {
                "start_s": max(begin_s, 0),
                "duration_s": min(end_s, duration_s) - max(begin_s, 0),
                "payload": cell.mib(number).hex(),
                "complete": bool(begin_s >= 0 and end_s <= duration_s),
                "frame_number": number % 1024,
            }
        )
    return records


@protocol("lte", default_rate_hz=7.68e6, min_rate_hz=BLOCKS[0] * _RATE_HZ_A_BLOCK, default_duration_s=0.02)
def lte(
    rng: np.random.Generator,
    sample_rate: float,
    n_samples: int,
    *,
    payload: bytes | str | None = None,
    channel_mhz: float | None = None,
    cell_id: int | None = None,
    ports: int | None = None,
    load: float | None = None,
) -> tuple[np.ndarray, Truth]:
    """`payload` is the first frame's master information block, and `load` the share of the grid that users fill.

    A cell is never off, so the power is 1 over the whole window.
    """
    fitting = [mhz for mhz, n in zip(_CHANNELS_MHZ, BLOCKS, strict=True) if n * _RATE_HZ_A_BLOCK <= sample_rate]
    drawn = pick(rng, fitting + 2 * fitting[-2:]), int(rng.integers(4)), int(rng.integers(1024))
    mhz, phich_resource, frame_number = drawn if payload is None else _read_mib(payload)
    mhz = choose(rng, "channel_mhz", channel_mhz, _CHANNELS_MHZ if payload is None else [mhz], [mhz])
    blocks, size = BLOCKS[_CHANNELS_MHZ.index(mhz)], _FFT_SIZES[_CHANNELS_MHZ.index(mhz)]
    check_rate(f"lte in a {mhz:g} MHz channel", sample_rate, blocks * _RATE_HZ_A_BLOCK)
    load = min(max(rng.uniform(-0.3, 1.25), 0), 1) if load is None else within("load", load, 0, 1)
    cell_id, ports = choose(rng, "cell_id", cell_id, range(504)), choose(rng, "ports", ports, (1, 2), (1, 2, 2))
    second_port = complex(phasor(rng.random(1))[0]) * rng.uniform(0.3, 1.4) if ports == 2 else 0
    cell = Cell(cell_id, blocks, phich_resource, 1 + int(min(2, 3 * load + rng.random())), load, second_port)

    # An idle cell is silent between its reference signals, so the window is placed over one of them.
    anchor = pick(rng, range(10)) * _STARTS[-1] + _STARTS[pick(rng, REFERENCE_SYMBOLS)] + rng.uniform(10, 128)
    duration_s = n_samples / sample_rate
    into_frame_s = float(anchor / (128 * _SPACING_HZ) - rng.uniform(0.2, 0.8) * duration_s) % _FRAME_S
    start_s, native_hz = frame_number * _FRAME_S + into_frame_s, size * _SPACING_HZ
    first, stop = int(start_s * native_hz) - 32, int((start_s + duration_s) * native_hz) + 32
    stream = _stream(rng, cell, size, first, stop)
    bandwidth_hz = (12 * blocks + 1) * _SPACING_HZ
    mask = Pulse.low_pass(bandwidth_hz / 2 / native_hz, min(mhz * 1e6, sample_rate) / 2 / native_hz)
    position = np.arange(n_samples) * (native_hz / sample_rate) + (start_s * native_hz - first)
    return unit_power(mask.shape(lambda i, j: stream[i:j], len(stream), position)), {
        "modulation": "OFDM",
        "bandwidth_hz": bandwidth_hz,
        "symbol_rate_hz": 14e3,
        "channel_mhz": mhz,
        "cell_id": cell_id,
        "ports": ports,
        "load": load,
        "frames": _frames(cell, start_s, duration_s),
    }
