"""Protocol recognition."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from scipy import fft

from pred_signals import Signal, impairments
from pred_signals.dsp import log_uniform
from pred_signals.hooks import Truth, waveforms
from pred_signals.protocols import PROTOCOLS

from ..classification import Classification
from ..formats import letter_answer
from ..phrasing import THING, pick
from ..task import Example, Question
from . import airwaves

MAX_SAMPLES = 16_384
LEAST_SYMBOLS = 24  # in a window of a slow protocol; a fast one always has a frame, or fills most of the window


@dataclass(frozen=True)
class _Family:
    """Protocols that one window can serve, and the benchmark's rates for them."""

    protocols: tuple[str, ...]
    shortest_s: float
    rates: tuple[float, ...]


_SLOW = ("vor", "ais", "pocsag", "lora", "ism-ook", "ism-fsk")
_FAMILIES = (
    _Family(_SLOW, 60e-3, (48e3, 96e3, 200e3, 250e3)),
    _Family(tuple(name for name in PROTOCOLS if name not in _SLOW), 500e-6, (2.4e6, 4e6, 10e6, 20e6, 25e6)),
)
_FAMILY_OF = {name: family for family in _FAMILIES for name in family.protocols}

# What a recording may hold, with its kind. Only the first has a right label; the rest call for declining.
_SOURCES = {"catalogue": "communication", "uncatalogued": "communication", "radar": "radar", "noise": "noise"}
_SHARES = {"train": (0.9, 0.06, 0.015, 0.025), "unable": (0.55, 0.15, 0.15, 0.15)}
# Modulations that no protocol of ours could be taken for.
_FOREIGN = ("BPSK", "QPSK", "8PSK", "PAM4", "QAM16", "QAM64", "WBFM", "AM-DSB", "AM-SSB", "4FSK", "OFDM", "CW")

_PROTOCOL = "{protocol|protocol|standard|technology|{wireless|radio|communication} {protocol|standard|system}}"
_NAME = "{" + "|".join([*PROTOCOLS, "Wi-Fi", "wifi", "Bluetooth", "BLE", "LTE", "Zigbee", "ADS-B", "LoRa", "AIS"]) + "}"


class ProtocolRecognition(Classification):
    name = "pr"
    tag = "protocol"
    field = "protocol"
    detector = "ssd"
    labels = PROTOCOLS
    question = "What protocol is this?"
    phrasings = (
        f"{{What|Which}} {{kind of|type of|||}} {_PROTOCOL} {{is {THING}|is used|is present|is here|do you see}}?",
        f"{{What|Which}} {_PROTOCOL} {{does {THING} {{use|follow|carry|belong to}}|is {THING} using}}?",
        f"{{What is|What's|Whats}} {{the|its|the signal's}} {_PROTOCOL} {{of {THING}|in {THING}|here||}}?",
        f"{{Identify|Classify|Name|Recognise|Recognize|Determine|Detect|Find|Give me|Tell me|Guess}} the {_PROTOCOL} "
        f"{{of {THING}|used in {THING}|}}.",
        f"{{Is|Could}} {THING} {{be||}} {_NAME} {{or {_NAME}|or {_NAME}|traffic|}}?",
        f"{{{_PROTOCOL}|{_NAME} or {_NAME}|Protocol {{recognition|identification|classification}}}}{{?|}}",
        "{What|Which} {system|service|network|air interface} {is this|are these {packets|frames|bursts} from}?",
    )
    test_phrasings = (
        "State the protocol that best fits these samples.",
        "These frames follow some standard. Which one?",
        "I am curious about the protocol here.",
        "Under which radio technology would you file this emission?",
        "Judging by these {views|samples}, which protocol was spoken?",
    )
    extra_splits = ("unable",)

    def example(self, rng: np.random.Generator, split: str) -> Example:
        """The benchmark's options all suit the rate and the length, and are equally likely given those."""
        example = super().example(rng, split)
        if split != "test":
            return example
        rates, members, weights = _line_ups()
        label = example.truth[self.field]
        possible = weights * (rates == example.signal.sample_rate) * members[:, PROTOCOLS.index(label)]
        line_up = members[rng.choice(len(possible), p=possible / possible.sum())]
        choices = tuple(PROTOCOLS[index] for index in rng.permutation(np.flatnonzero(line_up)))
        *worded, last = example.questions
        return Example(
            example.signal, example.truth, [*worded, Question(last.text, letter_answer(choices, label), choices)]
        )

    def draw(self, rng: np.random.Generator, split: str) -> tuple[Signal, Truth]:
        """Training also has any rate that holds the protocol, shorter windows, neighbours and stronger signals."""
        varied = split == "train" and rng.random() < 0.55
        protocol, rate, length = _varied_window(rng) if varied else _usual_window(rng)
        if split == "train":
            snr_db = rng.uniform(-8, 40) if varied else rng.uniform(-20, 20)
        else:
            snr_db = float(rng.choice(range(6 if split == "unable" else -20, 20, 2)))
        source = str(rng.choice(list(_SOURCES), p=_SHARES.get(split, (1, 0, 0, 0))))
        samples, bandwidth = (
            _traffic(rng, protocol, rate, length) if source == "catalogue" else _other(rng, source, length)
        )
        offset = rng.normal(0, 0.002) if rng.random() < 0.35 else rng.uniform(-1, 1) * max(0.04, 0.45 - bandwidth / 2)
        samples = airwaves.on_air(rng, samples, bandwidth, offset)
        if varied and rng.random() < 0.12:
            samples = samples + airwaves.neighbour(rng, samples, offset, bandwidth)
        truth = {"kind": _SOURCES[source], "protocol": protocol if source == "catalogue" else None, "snr_db": snr_db}
        return Signal(impairments.random_receiver(rng, samples, snr_db), rate), truth


def _least_rate(protocol: str) -> float:
    waveform: Any = waveforms[protocol]
    return waveform.min_rate_hz


@cache
def _line_ups() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every four protocols that a rate holds: the rates, the members as rows of flags, and their probabilities.

    Iterative scaling sets the probabilities so that each protocol is in a quarter of the line-ups.
    """
    line_ups = [
        (rate, four)
        for family in _FAMILIES
        for rate in family.rates
        for four in combinations([name for name in family.protocols if _least_rate(name) <= rate], 4)
    ]
    members = np.array([[name in four for name in PROTOCOLS] for _, four in line_ups])
    rates = np.array([rate for rate, _ in line_ups])
    weights = 1 / (rates == rates[:, None]).sum(1)
    for _ in range(200):
        weights *= np.exp(members @ -np.log(4 * (weights @ members)) / 4)
    return rates, members, weights / weights.sum()


def _usual_window(rng: np.random.Generator) -> tuple[str, float, int]:
    """A protocol, a rate and a length. The protocol is any of a line-up's four."""
    rates, members, weights = _line_ups()
    index = rng.choice(len(weights), p=weights)
    protocol, rate = PROTOCOLS[rng.choice(np.flatnonzero(members[index]))], float(rates[index])
    lengths = [length for length in (4096, 8192, MAX_SAMPLES) if length >= _FAMILY_OF[protocol].shortest_s * rate]
    return protocol, rate, int(rng.choice(lengths))


def _varied_window(rng: np.random.Generator) -> tuple[str, float, int]:
    protocol = pick(rng, PROTOCOLS)
    shortest_s = _FAMILY_OF[protocol].shortest_s / 4
    least = _least_rate(protocol)
    rate = max(least, log_uniform(rng, 0.8 * least, min(40e6, MAX_SAMPLES / shortest_s)))
    return protocol, rate, fft.next_fast_len(int(log_uniform(rng, max(2048, rate * shortest_s), MAX_SAMPLES)))


def _traffic(rng: np.random.Generator, protocol: str, rate: float, length: int) -> tuple[np.ndarray, float]:
    """A window that holds enough of the protocol to tell it, and its bandwidth in cycles a sample."""
    while True:
        samples, truth = waveforms[protocol](rng, rate, length)
        on_s = sum(frame["duration_s"] for frame in truth["frames"])
        if protocol not in _SLOW or on_s * truth.get("symbol_rate_hz", rate) >= LEAST_SYMBOLS:
            return samples, truth["bandwidth_hz"] / rate


def _other(rng: np.random.Generator, source: str, length: int) -> tuple[np.ndarray, float]:
    """Something that follows none of the protocols, and its bandwidth."""
    if source == "noise":
        return np.zeros(length, np.complex64), 1.0
    if source == "radar":
        return airwaves.pulse_train(rng, length)
    if rng.random() < 0.15:
        samples, bandwidth = airwaves.uncatalogued(rng, length)
    else:
        samples, bandwidth = airwaves.modulated(rng, pick(rng, _FOREIGN), length, usual=False)
    if rng.random() < 0.5:
        samples = airwaves.in_bursts(rng, samples, shortest=max(200, 60 / max(bandwidth, 0.01)))
    return samples, bandwidth
