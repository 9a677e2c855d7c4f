"""Modulation recognition."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from pred_signals import Signal, impairments
from pred_signals.dsp import log_uniform
from pred_signals.hooks import Truth
from pred_signals.waveforms import MODULATIONS

from ..classification import Classification
from ..phrasing import THING, pick
from . import airwaves

RADIOML = MODULATIONS[:11]
# What a recording may hold, with its kind. Only the first has a right label; the rest call for declining.
_SOURCES = {"catalogue": "communication", "uncatalogued": "communication", "radar": "radar", "noise": "noise"}
_SHARES = {"train": (0.94, 0.015, 0.015, 0.03), "unable": (0.55, 0.15, 0.15, 0.15)}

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
        "Judging by these {views|samples}, which modulation was applied?",
    )
    extra_splits = ("short", "unable")

    def offered(self, split: str) -> Sequence[str]:
        return RADIOML if split in ("test", "short") else self.labels

    def draw(self, rng: np.random.Generator, split: str) -> tuple[Signal, Truth]:
        """The tests have short frames, like the public data sets. Training also has captures, as people record them."""
        is_frame, length, snr_db = _setting(rng, split)
        source = str(rng.choice(list(_SOURCES), p=_SHARES.get(split, (1, 0, 0, 0))))
        modulation = pick(rng, self.offered(split)) if source == "catalogue" else None
        if modulation and not is_frame and rng.random() < 0.2:
            samples, bandwidth, modulation = airwaves.protocol_traffic(rng, length)
        elif modulation:
            usual = split != "train" or (is_frame and rng.random() < 0.85)
            samples, bandwidth = airwaves.modulated(rng, modulation, length, usual)
            if not is_frame and rng.random() < 0.5:
                samples = airwaves.in_bursts(rng, samples, shortest=max(200, 60 / max(bandwidth, 0.01)))
        elif source == "noise":
            is_coloured = split == "train" and not is_frame and rng.random() < 0.6
            samples = airwaves.coloured_noise(rng, length) if is_coloured else np.zeros(length, np.complex64)
            bandwidth = 1.0
        else:
            samples, bandwidth = (airwaves.pulse_train if source == "radar" else airwaves.uncatalogued)(rng, length)
        samples = _received(rng, samples, bandwidth, snr_db, crowded=not is_frame)
        return Signal(samples, 1e6), {"kind": _SOURCES[source], "modulation": modulation, "snr_db": snr_db}


def _setting(rng: np.random.Generator, split: str) -> tuple[bool, int, float]:
    """Whether it is a frame, its length, and its SNR."""
    if split != "train":
        return True, 128 if split == "short" else 1024, float(rng.choice(range(6 if split == "unable" else -20, 20, 2)))
    if rng.random() < 0.5:
        length = int(rng.choice([128, 256, 512, 1024], p=[0.1, 0.04, 0.06, 0.8]))
        return True, length, rng.uniform(-20, -8) if rng.random() < 0.08 else rng.uniform(-8, 22)
    snr_db = rng.uniform(-4, 40) if rng.random() < 0.98 else 100.0
    return False, fft.next_fast_len(int(log_uniform(rng, 1500, 12_000))), snr_db


def _received(
    rng: np.random.Generator, samples: np.ndarray, bandwidth: float, snr_db: float, crowded: bool
) -> np.ndarray:
    centred = rng.random() < 0.35
    offset = rng.normal(0, 0.002) if centred else rng.uniform(-1, 1) * max(0.04, 0.45 - bandwidth / 2)
    samples = airwaves.on_air(rng, samples, bandwidth, offset)
    if crowded and rng.random() < 0.12:
        samples = samples + airwaves.neighbour(rng, samples, offset, bandwidth)
    if rng.random() < 0.25:
        return impairments.add_noise(rng, samples, snr_db)
    samples = impairments.random_receiver(rng, samples, snr_db)
    if centred and crowded and rng.random() < 0.25:  # recorded behind a channel filter
        samples = impairments.roll_off(samples, max(bandwidth, 0.02) * rng.uniform(0.6, 2), log_uniform(rng, 3, 20))
    return samples
