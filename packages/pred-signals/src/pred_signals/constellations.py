"""The points of the linear modulations, at unit mean power."""

import numpy as np

from .dsp import unit_power


def _square(side: int) -> np.ndarray:
    levels = np.arange(1 - side, side, 2)
    return (levels[:, None] + 1j * levels).ravel()


CONSTELLATIONS = {
    "BPSK": unit_power(np.array([-1, 1])),
    "QPSK": unit_power(_square(2)),
    "8PSK": unit_power(np.exp(2j * np.pi * np.arange(8) / 8)),
    "PAM4": unit_power(np.array([-3, -1, 1, 3])),
    "QAM16": unit_power(_square(4)),
    "QAM64": unit_power(_square(8)),
}
