"""What only a long recording shows: where it is busy, and whether all of it is one transmitter's packets."""

import numpy as np
from scipy import fft

from ...dsp import power
from ...filters.diagnosis import diagnose
from ...filters.levels import normalised
from ...signal import Signal
from ..spectrum import hann
from .layers import smooth

FRAME = 4096  # samples that are taken apart
_LOOKS = 48  # frames that are read, however long the recording
_BLOCK = 128
_DEEP = 1e-4  # a link that lay this far below an interferer would be past saving
_PROOF = 1 << 15  # samples around the busiest frame in which an interferer may prove itself


def busiest_frame(signal: Signal) -> tuple[int, np.ndarray, bool]:
    """The start and samples of the frame that is most steadily loud, and whether bare floor lies between packets."""
    if len(signal) < 1.25 * FRAME:
        return 0, signal.read(0, min(len(signal), FRAME) // 256 * 256), False
    starts = np.linspace(0, len(signal) - FRAME, min(_LOOKS, 2 * len(signal) // FRAME)).astype(int)
    frames = np.stack([signal.read(start, start + FRAME) for start in starts])
    blocks = normalised(frames)[0].reshape(len(starts), -1, _BLOCK)
    levels = power(blocks).mean(2)
    ordered = np.sort(levels)
    best = int((np.sqrt(ordered[:, 0] * ordered[:, 16]) + 1e-3 * levels.mean(1)).argmax())
    return int(starts[best]), frames[best], _falls_silent(blocks, levels)


def _falls_silent(blocks: np.ndarray, levels: np.ndarray) -> bool:
    """Whether the quietest moments lie well below the loudest, and hold a flat floor or too little for a link."""
    order = np.argsort(levels, axis=None)
    quiet = order[: max(len(order) // 40, 6)]
    loud, floor = levels.flat[order[-len(quiet) :]].mean(), blocks.reshape(-1, _BLOCK)[quiet]
    if power(blocks).reshape(-1, _BLOCK // 4).mean(1).min() <= _DEEP * loud:
        return True
    floor = floor - floor.mean(1, keepdims=True)  # the receiver's spike at 0 Hz
    spectrum = smooth(power(fft.fft(floor * hann(_BLOCK))).mean(0), 5)
    inner = np.sort(fft.fftshift(spectrum)[_BLOCK // 10 : -_BLOCK // 10])
    return bool(levels.flat[quiet].mean() < loud / 10 and inner.mean() < 4 * inner[len(inner) // 10])


def proves_interference(signal: Signal, start: int) -> bool:
    """Whether the filters' diagnosis finds one signal beneath another, near the frame at `start`."""
    first = max(min(start + FRAME // 2 - _PROOF // 2, len(signal) - _PROOF), 0)
    return any(finding.verdict == "interference" for finding in diagnose(signal.read(first, first + _PROOF))[0])
