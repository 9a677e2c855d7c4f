"""The convolutional code of constraint length 7 that Wi-Fi, LTE and the simulated link share."""

import numpy as np


def convolve(bits: np.ndarray, generators: tuple[int, ...]) -> np.ndarray:
    """One row for each generator. Time is the first axis of `bits`, whose first six only fill the register."""
    coded = np.zeros((len(generators), *bits[6:].shape), np.int8)
    for row, generator in zip(coded, generators, strict=True):
        for delay in range(7):
            if generator << delay & 0o100:
                row ^= bits[6 - delay : len(bits) - delay]
    return coded
