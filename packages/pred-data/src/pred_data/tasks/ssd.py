"""Signal segment detection: what kind of thing a scene holds, and when."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import fft

from pred_signals import Signal, Span, impairments
from pred_signals.dsp import from_db, log_uniform
from pred_signals.hooks import Truth
from pred_signals.waveforms import MODULATIONS

from ..formats import UNABLE, tagged, untagged
from ..phrasing import THING
from ..task import Example, Question, Task
from . import airwaves

SAMPLE_RATE = 20e6
LEAST_OVERLAP = 0.8  # of the union of the two segments
_LABELS = {"radar": "radar", "communication": "communication", "noise": "noise", "both": "radar and communication"}
_KINDS = {label: kind for kind, label in _LABELS.items()}
_ANSWER = re.compile(r"(radar and communication|radar|communication) from (\d+(?:\.\d+)?)% to (\d+(?:\.\d+)?)%")
_SOMETHING = "{a signal|any signal|anything|something|any activity|a transmission|a radar|radar|a burst|any emission}"
_KIND = "{radar|communication|comms|noise|just noise|a radar signal|a communication signal|a signal}"


class SegmentDetection(Task):
    """The decoder gives times as shares of the scene, so that one model serves any rate and length."""

    name = "ssd"
    focused = False
    metrics = ("accuracy", "calibration_error")
    labels = tuple(_KINDS)
    question = "What kind of signal is there, and when?"
    instruction = "\nGive only the result, as <segment>kind from start% to end%</segment>, or <segment>noise</segment>."
    phrasings = (
        f"{{Is there|Do you see|Can you find|Can you detect|Did I record}} {_SOMETHING} {{in {THING}|here|present|}}?",
        f"{{Is {THING}|Does {THING} {{contain|hold|have}}|}} {_KIND} {{or {_KIND}|or {_KIND}|, {_KIND} or {_KIND}}}?",
        f"Is {THING} {{{_KIND}|empty|only noise}}?",
        f"{{What|Which}} {{kind|type|sort|class|category}} of {{signal|emission|activity}} "
        f"is {{in {THING}|this|present}}?",
        f"{{Detect|Find|Locate|Segment|Mark}} {{the|any}} {{signal|signals|segment|burst|activity}} {{in {THING}|}}.",
        "{When|Where|At what time} does the {signal|burst|transmission} {start|begin|end|occur|start and {stop|end}}?",
        "{How long {is the {signal|burst}|does the signal last}|When is the signal {on|present|active}}?",
        f"{{What is|What's}} {{in {THING}|{THING}|going on here|there}}?",
        "{Signal detection|Segment detection|Signal or noise|Any signal|Anything there|Signal present}{?|}",
    )
    test_phrasings = (
        "Report whether these samples hold radar, communication or noise, with the interval.",
        "Was any signal picked up, and over which stretch?",
        "I want the kind of signal and its start and end.",
    )

    def example(self, rng: np.random.Generator, split: str) -> Example:
        """4,096 samples with a segment of 10% to 90%. Training has other lengths, levels and protocols too."""
        varied = split == "train" and rng.random() < 0.55
        length = fft.next_fast_len(int(log_uniform(rng, 768, 40_000))) if varied else 4096
        snr_db = rng.uniform(-10, 45 if varied else 20)
        kind = str(rng.choice(list(_LABELS), p=[0.26, 0.45, 0.16, 0.13] if split == "train" else None))
        return self.scene_of(rng, split, kind, length, snr_db, varied)

    def scene_of(
        self, rng: np.random.Generator, split: str, kind: str, length: int, snr_db: float, varied: bool = True
    ) -> Example:
        """An example of this kind, length and level."""
        scene = _scene(rng, kind, length, varied)
        truth: Truth = {"kind": kind, "start_s": None, "duration_s": None, "snr_db": float(snr_db)}
        said = _LABELS[kind]
        if kind != "noise":
            start, stop = (np.flatnonzero(scene)[[0, -1]] + [0, 1]).tolist()
            truth |= {"start_s": start / SAMPLE_RATE, "duration_s": (stop - start) / SAMPLE_RATE}
            truth |= {"start_share": start / length, "end_share": stop / length}
            said += f" from {100 * start / length:.0f}% to {100 * stop / length:.0f}%"
        elif varied and rng.random() < 0.5:
            scene = airwaves.coloured_noise(rng, length)
        signal = Signal(impairments.random_receiver(rng, scene, snr_db), SAMPLE_RATE)
        return Example(signal, truth, self.questions(rng, split, tagged("segment", said), _LABELS[kind]))

    def parse(self, text: str) -> dict[str, Any] | None:
        said = " ".join((untagged("segment", text) or "").lower().split())
        if said == "noise":
            return self.value_of(said)
        match = _ANSWER.fullmatch(said)
        if not match or not float(match[2]) < float(match[3]) <= 100:
            return None
        return {"kind": _KINDS[match[1]], "start_share": float(match[2]) / 100, "end_share": float(match[3]) / 100}

    def value_of(self, label: str) -> dict[str, Any]:
        return {"kind": _KINDS[label], "start_s": None, "duration_s": None}

    def as_open(self, choices: Sequence[str]) -> list[Question]:
        starts = (label if label in ("noise", UNABLE) else f"{label} from" for label in (*choices, UNABLE))
        return [Question(self.question, f"<segment>{start}") for start in starts]

    def locate(self, value: dict[str, Any], span: Span) -> dict[str, Any]:
        if "start_share" not in value:
            return value
        start, end = (value[share] * span.duration_s for share in ("start_share", "end_share"))
        return {"kind": value["kind"], "start_s": span.start_s + start, "duration_s": end - start}

    def score(self, value: dict[str, Any] | None, truth: Truth) -> float:
        if value is None or value["kind"] != truth["kind"]:
            return 0.0
        if value["start_s"] is None:
            return 1.0
        starts = value["start_s"], truth["start_s"]
        ends = value["start_s"] + value["duration_s"], truth["start_s"] + truth["duration_s"]
        return float(min(ends) - max(starts) >= LEAST_OVERLAP * (max(ends) - min(starts)))

    def agrees(self, value: dict[str, Any], other: dict[str, Any]) -> bool:
        return bool(self.score(value, other))


def _scene(rng: np.random.Generator, kind: str, length: int, varied: bool) -> np.ndarray:
    """The emissions without noise. Unless `varied`, they span 10% to 90% of the scene from first to last."""
    while True:
        scene = np.zeros(length, np.complex64)
        for source in {"noise": (), "both": ("radar", "communication")}.get(kind, (kind,)):
            span = length if varied and rng.random() < 0.4 else int(length * rng.uniform(0.1, 0.9))
            start = rng.integers(length - span + 1)
            level = from_db(rng.uniform(-3, 3) / 2) if kind == "both" else 1
            scene[start : start + span] += level * _emission(rng, source, span, varied)
        if varied or kind == "noise" or 0.1 <= np.ptp(np.flatnonzero(scene)) / length <= 0.9:
            return scene


def _emission(rng: np.random.Generator, source: str, length: int, varied: bool) -> np.ndarray:
    """A radar or a modulation on the air, exactly zero before it starts and after it ends."""
    if source == "radar":
        samples, bandwidth = airwaves.pulse_train(rng, length, most=max(16, length // 150) if varied else 16)
    elif varied and length > 1000 and rng.random() < 0.5:
        samples, bandwidth, _ = airwaves.protocol_traffic(rng, length)
    else:
        modulation = str(rng.choice([name for name in MODULATIONS if name != "CW"]))  # a bare tone is a spur
        samples, bandwidth = airwaves.modulated(rng, modulation, length, usual=not varied)
        if varied and rng.random() < 0.3:
            samples = airwaves.in_bursts(rng, samples, shortest=200)
    first, last = np.flatnonzero(np.abs(samples) > 0.2 * np.abs(samples).max())[[0, -1]]
    heard = airwaves.on_air(rng, samples, bandwidth)
    heard[:first] = heard[last + 1 :] = 0
    return heard
