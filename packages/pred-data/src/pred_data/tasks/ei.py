"""Emitter identification: which of the simulator's numbered devices sent a signal."""

import numpy as np
from scipy import fft

from pred_signals import Signal
from pred_signals.dsp import log_uniform
from pred_signals.hooks import Truth
from pred_signals.scenes import Device, capture
from pred_signals.simulation import default_rate

from ..classification import Classification
from ..phrasing import THING, pick

DEVICES = 16
CARRIER_HZ = 2.44e9
# Every device sends all of these, so that only its faults tell it apart.
RATES = {"QPSK": 2e6, "QAM16": 5e6, "zigbee": 8e6, "wifi-ag": 20e6}
_FURTHER = ("BPSK", "8PSK", "QAM64", "GFSK", "OFDM", "ble", "wifi-n")
_TAIL = 1 / np.arange(1, DEVICES + 1)  # Zipf's law: how often training hears each device
# The numbers of days, channels, receivers and devices outside the catalogue.
_TRAINING, _HELD_OUT = range(1000, 2000), range(2000, 3000)
# Only the first source has a right label; the rest call for declining.
_SOURCES = ("catalogue", "stranger", "noise")
_SHARES = {"train": (0.92, 0.065, 0.015), "unable": (0.55, 0.3, 0.15)}

_EMITTER = "{emitter|device|transmitter|radio|sender|unit}"
_SENT = "{sent|made|transmitted|emitted|produced|is sending}"
_NAME = "{" + "|".join(f"device{gap}{number}" for number in range(DEVICES) for gap in "- ") + "}"


class EmitterIdentification(Classification):
    name = "ei"
    tag = "device"
    field = "device"
    labels = tuple(Device.numbered(number).name for number in range(DEVICES))
    simulated = labels
    question = "Which device sent this?"
    phrasings = (
        f"{{Who|{{Which|What}} {_EMITTER}|Which of {{my|our|the known}} {{devices|radios}}}} {_SENT} {THING}?",
        f"{{What|Which}} {_EMITTER} {{is {THING} {{from|}}|does {THING} {{come from|belong to}}|is on the air}}?",
        f"{{Identify|Name|Recognise|Recognize|Determine|Find|Fingerprint|Tell me|Guess}} the {_EMITTER} "
        f"{{of {THING}|behind {THING}|that sent {THING}|from its fingerprint|}}.",
        f"{{What is|What's|Who is}} the {_EMITTER} {{of {THING}|here|}}?",
        f"Whose {{signal|RF fingerprint|fingerprint|transmission|radio}} is {{this|it|in {THING}}}?",
        f"{{Is {THING} {{from|}}|Did {THING} come from}} {_NAME} {{or {_NAME}|}}?",
        f"{{{_EMITTER}|{{Emitter|Device|Specific emitter}} {{identification|ID|identity}}|RF fingerprinting}}{{?|}}",
    )
    test_phrasings = (
        "State the device that best fits these samples.",
        "Some transmitter left its fingerprint here. Which one?",
        "I am curious about the emitter here.",
        "To which device would you attribute this emission?",
        "Judging by these {views|samples}, who was transmitting?",
    )
    extra_splits = ("unable",)

    def draw(self, rng: np.random.Generator, split: str) -> tuple[Signal, Truth]:
        """Training also has other waveforms, rates, lengths and levels."""
        numbers = _TRAINING if split == "train" else _HELD_OUT
        day, channel, receiver, stranger = rng.integers(numbers.start, numbers.stop, 4).tolist()
        source = str(rng.choice(_SOURCES, p=_SHARES.get(split, (1, 0, 0))))
        known = int(rng.choice(DEVICES, p=_TAIL / _TAIL.sum() if split == "train" else None))
        kind = pick(rng, tuple(RATES))
        rate, length, snr_db = RATES[kind], 4096, float(rng.choice(range(10, 32, 2)))
        if split == "train" and rng.random() < 0.3:
            kind = pick(rng, (*RATES, *_FURTHER))
            rate = max(2e6, default_rate(kind)) * log_uniform(rng, 1, 2.5)
            length, snr_db = fft.next_fast_len(int(log_uniform(rng, 1024, 8192))), rng.uniform(5, 40)
        heard = capture(
            "noise" if source == "noise" else kind,
            length,
            device={"catalogue": known, "stranger": stranger}.get(source),
            day=day,
            channel=None if source == "noise" else channel,
            receiver=receiver,
            center_frequency=CARRIER_HZ,
            sample_rate=rate,
            snr_db=snr_db,
            seed=int(rng.integers(1 << 62)),
        )
        truth = {
            "kind": "noise" if source == "noise" else "communication",
            "device": self.labels[known] if source == "catalogue" else None,
            "day": day,
            "channel": channel,
            "receiver": receiver,
            "snr_db": snr_db,
        }
        return Signal(heard.signal.samples, rate, CARRIER_HZ), truth
