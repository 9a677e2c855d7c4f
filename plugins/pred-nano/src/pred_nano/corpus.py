"""The tasks' training signals, with more of what they draw too seldom for real recordings and for weak ones."""

from dataclasses import replace

import numpy as np
from scipy import fft

from pred_data import Corpus, Example
from pred_data.corpus import seeded
from pred_data.tasks.ssd import SegmentDetection
from pred_signals import Signal
from pred_signals.dsp import from_db, log_uniform, power, white_noise

LONG_FROM = 0.97  # of the training signals of ssd


class NanoCorpus(Corpus):
    def example(self, task: str, split: str, index: int) -> Example:
        if (task, split) == ("ssd", "train") and index >= LONG_FROM * self.sizes[task][split]:
            return _long_scene(seeded("long", self.seed, index))
        example = super().example(task, split, index)
        return _weakened(seeded("weakened", self.seed, index), example) if (task, split) == ("mr", "train") else example


def _long_scene(rng: np.random.Generator) -> Example:
    """Without these, the many bursts of a real recording pass for a radar's pulses."""
    kind = str(rng.choice(["communication", "radar", "noise", "both"], p=[0.72, 0.15, 0.09, 0.04]))
    length = fft.next_fast_len(int(log_uniform(rng, 16_000, 200_000)))
    example = SegmentDetection().scene_of(rng, "train", kind, length, rng.uniform(0, 45))
    return replace(example, questions=example.questions[:1])


def _weakened(rng: np.random.Generator, example: Example) -> Example:
    """Three in ten of the short, weak signals lose a further 2 to 10 dB."""
    snr_db, samples = example.truth["snr_db"], example.signal.samples
    if len(samples) > 1024 or rng.random() > 0.3 or not -10 < snr_db < 6:
        return example
    loss_db = rng.uniform(2, 10)
    added = power(samples).mean() / (1 + from_db(snr_db)) * (from_db(loss_db) - 1)
    signal = Signal(samples + np.sqrt(added) * white_noise(rng, len(samples)), example.signal.sample_rate)
    return replace(example, signal=signal, truth=example.truth | {"snr_db": snr_db - loss_db})
