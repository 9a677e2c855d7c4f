"""The tasks' training signals, with more of what they draw too seldom for real recordings and for weak ones."""

from dataclasses import replace

import numpy as np
from scipy import fft

from pred_data import Corpus, Example, Question, Task
from pred_data.corpus import get_task, seeded
from pred_data.formats import UNABLE
from pred_data.phrasing import pick
from pred_data.tasks import airwaves
from pred_data.tasks.ajsd import cases, wording
from pred_data.tasks.ssd import SegmentDetection
from pred_signals import Signal, impairments
from pred_signals.dsp import from_db, log_uniform, power, white_noise
from pred_signals.link.actions import Action
from pred_signals.waveforms import MODULATIONS


class NanoCorpus(Corpus):
    def example(self, task: str, split: str, index: int) -> Example:
        if split != "train":
            return super().example(task, split, index)
        place = index / self.sizes[task][split]
        if task == "ssd" and place >= 0.97:
            return _long_scene(seeded("long", self.seed, index))
        if task == "ajsd" and place >= 0.94:
            return _unjammed(seeded("unjammed", self.seed, index))
        example = super().example(task, split, index)
        if task == "mr":
            return _weakened(seeded("weakened", self.seed, index), example)
        if task == "pr" and example.truth["kind"] == "noise" and index % 2:
            hum = _noise(seeded("coloured", self.seed, index), len(example.signal))
            return replace(example, signal=Signal(hum, example.signal.sample_rate))
        return example


def _noise(rng: np.random.Generator, length: int) -> np.ndarray:
    return impairments.random_receiver(rng, airwaves.coloured_noise(rng, length), rng.uniform(-20, 20))


def _long_scene(rng: np.random.Generator) -> Example:
    """Without these, the many bursts of a real recording pass for a radar's pulses."""
    kind = str(rng.choice(["communication", "radar", "noise", "both"], p=[0.72, 0.15, 0.09, 0.04]))
    length = fft.next_fast_len(int(log_uniform(rng, 16_000, 200_000)))
    example = SegmentDetection().scene_of(rng, "train", kind, length, rng.uniform(0, 45))
    return replace(example, questions=example.questions[:1])


def _unjammed(rng: np.random.Generator) -> Example:
    """A question that states no link, about one signal or about noise. Without these, either passes for a jammer."""
    length = fft.next_fast_len(int(log_uniform(rng, 1024, 40_000)))
    question = Task.phrase(get_task("ajsd"), rng, "train")
    if rng.random() < 0.3:
        return Example(Signal(_noise(rng, length), 1e6), {}, [Question(question, f"{UNABLE}.")])
    if rng.random() < 0.6:
        samples, bandwidth, modulation = airwaves.protocol_traffic(rng, length)
    else:
        modulation = pick(rng, [name for name in MODULATIONS if name != "CW"])
        samples, bandwidth = airwaves.modulated(rng, modulation, length, usual=False)
    heard = impairments.random_receiver(rng, airwaves.on_air(rng, samples, bandwidth), rng.uniform(8, 40))
    answer = wording.reference(rng, replace(cases.draw_case(rng), scenario=()), Action("none"), 1.0, modulation)
    return Example(Signal(heard, 1e6), {}, [Question(question, answer)])


def _weakened(rng: np.random.Generator, example: Example) -> Example:
    """Three in ten of the short, weak signals lose a further 2 to 10 dB."""
    snr_db, samples = example.truth["snr_db"], example.signal.samples
    if len(samples) > 1024 or rng.random() > 0.3 or not -10 < snr_db < 6:
        return example
    loss_db = rng.uniform(2, 10)
    added = power(samples).mean() / (1 + from_db(snr_db)) * (from_db(loss_db) - 1)
    signal = Signal(samples + np.sqrt(added) * white_noise(rng, len(samples)), example.signal.sample_rate)
    return replace(example, signal=signal, truth=example.truth | {"snr_db": snr_db - loss_db})
