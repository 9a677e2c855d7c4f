"""Modulation recognition."""

import numpy as np
from pred_signals import Signal, impairments
from pred_signals.dsp import log_uniform
from pred_signals.hooks import Truth
from pred_signals.waveforms import MODULATIONS
from scipy import fft

from ..classification import Classification
from ..phrasing import THING
from . import airwaves

_MODULATION = "{modulation|modulation|modulation {type|scheme|format|class|method|mode}|mod type|keying|mod}"
_CLASS = "{" + "|".join([*MODULATIONS, "AM", "FM", "FSK", "PSK", "QAM", "ASK", "MSK", "GMSK", "SSB", "16QAM"]) + "}"


class ModulationRecognition(Classification):
    name = "mr"
    tag = "mode"
    field = "modulation"
    labels = MODULATIONS
    question = "What modulation is this?"
    phrasings = (
        f"{{What|Which}} {{kind of|type of|sort of|digital|||}} {_MODULATION} "
        f"{{is {THING}|is used|is present|is here}}?",
        f"{{What|Which}} {_MODULATION} {{does {THING} {{use|have|show|carry}}|is {THING} using|is used in {THING}}}?",
        f"{{What is|What's|Whats}} {{the|its|the signal's}} {_MODULATION} {{of {THING}|in {THING}|here||}}?",
        f"{{Identify|Classify|Name|Recognise|Recognize|Determine|Detect|Find|Give me|Tell me|Guess}} the {_MODULATION} "
        f"{{of {THING}|used in {THING}|}}.",
        f"{{How is|How was|In what way is}} {THING} {{modulated|modulated|keyed}}?",
        f"Is {THING} {_CLASS} {{or {_CLASS}|or {_CLASS}|modulated|}}?",
        f"{{{_MODULATION}|{_CLASS} or {_CLASS}|Modulation {{recognition|classification}}}}{{?|}}",
        f"{{What|Which}} {{constellation|{_MODULATION}}} "
        "{do you see|am I looking at|could this be|did the radio use}?",
    )
    test_phrasings = (
        "State the modulation that best fits these samples.",
        "The carrier has been modulated somehow. With which scheme?",
        "I am curious about the modulation here.",
        "Under which modulation would you file this emission?",
    )

    def draw(self, rng: np.random.Generator, split: str) -> tuple[Signal, Truth]:
        """A short frame like those of the public data sets, or a longer capture like those that people record."""
        is_frame = rng.random() < 0.45
        if is_frame:
            length, snr_db = int(rng.choice([128, 256, 512, 1024], p=[0.1, 0.05, 0.1, 0.75])), rng.uniform(-10, 24)
        else:
            length, snr_db = fft.next_fast_len(int(log_uniform(rng, 1500, 12_000))), rng.uniform(-4, 40)
        kind = str(rng.choice(["communication", "noise", "radar"], p=[0.95, 0.035, 0.015]))
        modulation = self.labels[rng.integers(len(self.labels))] if kind == "communication" else None
        if modulation and not is_frame and rng.random() < 0.2:
            samples, bandwidth, modulation = airwaves.protocol_traffic(rng, length)
        elif modulation:
            samples, bandwidth = airwaves.modulated(rng, modulation, length, usual=is_frame and rng.random() < 0.85)
            if not is_frame and rng.random() < 0.5:
                samples = airwaves.in_bursts(rng, samples, shortest=max(200, 60 / max(bandwidth, 0.01)))
        else:
            samples, bandwidth = airwaves.pulse_train(rng, length) if kind == "radar" else (np.zeros(length, "F"), 1.0)
        samples = _received(rng, samples, bandwidth, snr_db, crowded=not is_frame)
        return Signal(samples, 1e6), {"kind": kind, "modulation": modulation, "snr_db": float(snr_db)}


def _received(
    rng: np.random.Generator, samples: np.ndarray, bandwidth: float, snr_db: float, crowded: bool
) -> np.ndarray:
    centred = rng.random() < 0.35
    offset = rng.normal(0, 0.002) if centred else rng.uniform(-1, 1) * max(0.04, 0.45 - bandwidth / 2)
    samples = airwaves.on_air(rng, samples, bandwidth, offset)
    if crowded and rng.random() < 0.12:
        samples = samples + airwaves.neighbour(rng, samples, offset, bandwidth)
    if rng.random() < 0.25:
        return impairments.add_noise(rng, samples, snr_db if rng.random() < 0.9 or snr_db < 20 else 100)
    samples = impairments.random_receiver(rng, samples, snr_db)
    if centred and crowded and rng.random() < 0.25:  # recorded behind a channel filter
        samples = impairments.roll_off(samples, max(bandwidth, 0.02) * rng.uniform(0.6, 2), log_uniform(rng, 3, 20))
    return samples
