"""The tasks' training signals, with more of what they draw too seldom for real recordings and for weak ones."""

from dataclasses import replace

import numpy as np
from scipy import fft

from pred_data import Corpus, Example, Question, Task
from pred_data.corpus import get_task, seeded
from pred_data.formats import UNABLE, tagged
from pred_data.phrasing import pick
from pred_data.tasks import airwaves
from pred_data.tasks.ajsd import cases, wording
from pred_data.tasks.ssd import SegmentDetection
from pred_signals import Signal, impairments
from pred_signals.dsp import from_db, log_uniform, power, shift, wander, white_noise
from pred_signals.link.actions import Action
from pred_signals.waveforms import MODULATIONS

_KEYED = [name for name in MODULATIONS if name != "CW"]


class NanoCorpus(Corpus):
    """The last stage takes fresh signals from past each task's end."""

    def example(self, task: str, split: str, index: int) -> Example:
        if split != "train":
            return super().example(task, split, index)
        place = index / self.sizes[task][split]
        if task == "ssd" and place >= 1 and index % 2:
            return _crowd(seeded("crowd", self.seed, index))
        if task == "ssd" and (0.97 <= place < 1 or (place >= 1 and index % 16 == 0)):
            return _long_scene(seeded("long", self.seed, index))
        if task == "ajsd" and (0.94 <= place < 1 or (place >= 1 and index % 16 == 0)):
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


def _crowd(rng: np.random.Generator) -> Example:
    """Transmitters at any levels, among clicks and spurs. Without these, any second one passes for a radar."""
    kind = str(rng.choice(["communication", "both", "noise"], p=[0.8, 0.08, 0.12]))
    length, snr_db = fft.next_fast_len(int(log_uniform(rng, 8_000, 120_000))), rng.uniform(10, 50)
    scene, edges = np.zeros(length, np.complex64), []
    for number in range(0 if kind == "noise" else rng.integers(1 + (kind == "both"), 5)):
        is_radar = kind == "both" and number == 0
        samples, bandwidth = airwaves.pulse_train(rng, length, length // 300) if is_radar else _traffic(rng, length)
        edges += np.flatnonzero(np.abs(samples) > 0.2 * np.abs(samples).max())[[0, -1]].tolist()
        level_db = rng.uniform(max(-30, 5 - snr_db), 0) if number else 0
        scene += airwaves.on_air(rng, samples, bandwidth) * np.float32(from_db(level_db / 2))
    floor = from_db(-snr_db / 2)
    for _ in range(rng.poisson(1.5)):
        scene += shift(np.full(length, floor * log_uniform(rng, 0.03, 1), np.complex64), rng.uniform(-0.5, 0.5))
    if rng.random() < 0.3:
        clicks = rng.integers(length, size=rng.integers(1, 30))
        scene[clicks] += white_noise(rng, len(clicks)) * floor * log_uniform(rng, 3, 30)
    said = {"both": "radar and communication"}.get(kind, kind)
    said += f" from {100 * min(edges) / length:.0f}% to {100 * max(edges) / length:.0f}%" if edges else ""
    question = Question(SegmentDetection().phrase(rng, "train"), tagged("segment", said))
    return Example(Signal(impairments.random_receiver(rng, scene, snr_db), 1e6), {"kind": kind}, [question])


def _traffic(rng: np.random.Generator, length: int) -> tuple[np.ndarray, float]:
    """A protocol's frames or a modulation's bursts, whose level may wander; and the bandwidth."""
    if rng.random() < 0.7:
        samples, bandwidth, _ = airwaves.protocol_traffic(rng, length)
    else:
        samples, bandwidth = airwaves.modulated(rng, pick(rng, _KEYED), length, usual=False)
        samples = airwaves.in_bursts(rng, samples, shortest=400)
    if rng.random() < 0.4:
        samples = samples * np.exp(rng.uniform(0.1, 0.7) * wander(rng, length, log_uniform(rng, 2, 60)))
    return samples.astype(np.complex64), bandwidth


def _unjammed(rng: np.random.Generator) -> Example:
    """A question that states no link, about one signal or about noise. Without these, either passes for a jammer."""
    length = fft.next_fast_len(int(log_uniform(rng, 1024, 40_000)))
    question = Task.phrase(get_task("ajsd"), rng, "train")
    if rng.random() < 0.3:
        return Example(Signal(_noise(rng, length), 1e6), {}, [Question(question, f"{UNABLE}.")])
    if rng.random() < 0.6:
        samples, bandwidth, modulation = airwaves.protocol_traffic(rng, length)
    else:
        modulation = pick(rng, _KEYED)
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
