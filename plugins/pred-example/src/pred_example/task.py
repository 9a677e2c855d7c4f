"""A task: does a chirp rise or fall?"""

import numpy as np

from pred_data import Classification
from pred_signals import Signal
from pred_signals.hooks import Truth
from pred_signals.impairments import add_noise


class Slope(Classification):
    name = "slope"
    views = ("pitch",)
    focused = False
    labels = ("rising", "falling")
    tag = field = "slope"
    question = "Does the chirp rise or fall?"
    phrasings = ("Which way does the {chirp|sweep} {go|slope}?",)

    def draw(self, rng: np.random.Generator, split: str) -> tuple[Signal, Truth]:
        sweep, snr_db = rng.choice([-1, 1]) * rng.uniform(0.3, 0.8), rng.uniform(5, 20)
        time = np.arange(-512, 512)
        samples = add_noise(rng, np.exp(1j * np.pi * sweep * time**2 / len(time)), snr_db)
        return Signal(samples, 1e6), {"slope": "rising" if sweep > 0 else "falling", "snr_db": snr_db}
