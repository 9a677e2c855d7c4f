"""The convolutional code of constraint length 7 that Wi-Fi and LTE share."""

import numpy as np


def convolve(bits: np.ndarray, generators: tuple[int, ...]) -> np.ndarray:
    """One row for each generator. The first six bits only fill the register."""
    coded = np.zeros((len(generators), len(bits) - 6), np.int8)
    for row, generator in zip(coded, generators, strict=True):
        for delay in range(7):
            if generator << delay & 0o100:
                row ^= bits[6 - delay : len(bits) - delay]
    return coded
