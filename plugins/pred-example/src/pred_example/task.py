"""A task: does a chirp rise or fall?"""

import numpy as np

from pred_data import Classification
from pred_signals import Signal, simulate
from pred_signals.hooks import Truth


class Slope(Classification):
    name = "slope"
    views = ("pitch",)
    focused = False
    labels = ("rising", "falling")
    tag = field = "slope"
    question = "Does the chirp rise or fall?"
    phrasings = ("Which way does the {chirp|sweep} {go|slope}?",)

    def draw(self, rng: np.random.Generator, split: str) -> tuple[Signal, Truth]:
        rising, bandwidth_hz, snr_db = bool(rng.integers(2)), 1e6 * rng.uniform(0.3, 0.8), rng.uniform(5, 20)
        signal = simulate("jammer:glide", 1024, snr_db=snr_db, seed=rng, rising=rising, bandwidth_hz=bandwidth_hz)
        return signal, {"slope": "rising" if rising else "falling", "snr_db": snr_db}
