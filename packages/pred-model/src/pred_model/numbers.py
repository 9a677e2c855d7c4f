"""One code for a number, shared by the encoders that measure it and by the tokens that spell it."""

import numpy as np
from numpy.typing import ArrayLike

_PERIODS = np.array([0.1, *np.geomspace(0.4, 200, 12)])
CODE_WIDTH = 2 * len(_PERIODS)


def number_code(values: ArrayLike) -> np.ndarray:
    """Cosines and sines, `(..., CODE_WIDTH)`, that tell numbers from -100 to 100 apart to a hundredth.

    Near numbers have near codes, so a small decoder learns quickly to copy one and to find the nearest option.
    """
    angles = 2 * np.pi * np.asarray(values, float)[..., None] / _PERIODS
    return np.concatenate([np.cos(angles), np.sin(angles)], -1).astype(np.float32)
