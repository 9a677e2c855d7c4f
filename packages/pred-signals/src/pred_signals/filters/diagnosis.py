"""Find the interferers in a stretch of samples, one layer at a time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..dsp import power
from .evidence import Context
from .findings import Band, Finding, Layer
from .levels import normalised, rescaled
from .narrowband import suspect_narrowband
from .pulses import suspect_pulses
from .sweeps import suspect_sweep
from .tones import suspect_tones

SHORTEST = 2048  # samples that the evidence needs
_LAYERS = 5
_SUSPECTS = suspect_sweep, suspect_tones, suspect_pulses, suspect_narrowband


def diagnose(samples: np.ndarray, known: Sequence[Finding] = (), keep: Sequence[Band] = ()) -> Layer:
    """The interferers in their order of removal, then what only looks like one; and the samples without them.

    Whatever resembles a `known` interferer needs no further proof. Lines in the `keep` bands are wanted.
    """
    if len(samples) < SHORTEST or not samples.any():
        return [], samples
    samples, peak = normalised(samples)
    steps = np.diff(np.unique(samples.real[:: max(1, len(samples) // 4096)]))
    known = [replace(finding, power=finding.power / peak**2) for finding in known]
    removed: list[Finding] = []
    context = Context(known, keep, removed, float(steps.min()) if len(steps) else 0.0)
    for _ in range(_LAYERS):
        doubted: list[Finding] = []
        for suspect in _SUSPECTS:
            findings, rest = suspect(samples, context)
            if findings and findings[0].verdict == "interference":
                removed += findings
                samples = rest
                break
            doubted += findings
        else:
            break
        if not samples.any():
            break
    left = float(power(samples).mean()) * peak**2
    findings = [replace(finding, power=finding.power * peak**2, left=left) for finding in removed + doubted]
    return findings, rescaled(samples, peak)
