"""Tell interfering tones from the carriers and spectral lines of a wanted signal."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from ..dsp import power, runs
from .evidence import Beneath, Context, burst_power, entangled, level_while_on, look_beneath
from .findings import Finding, Verdict, in_bands
from .levels import block_means, join
from .notch import find_tones, track_tone

_WEAK = 0.2  # of the rest's power while it is on
_BRIEFEST = 2048  # samples for which a tone must be on
_LAG = 256  # samples over which a tone's frequency is taken


@dataclass(frozen=True)
class _Line:
    finding: Finding
    samples: np.ndarray
    on: np.ndarray


def _steady_line(samples: np.ndarray, frequency: float) -> _Line | None:
    """The tone near `frequency`, unless it is keyed or modulated."""
    tone = track_tone(samples, frequency)
    on = tone != 0
    spans = join(runs(on | (samples == 0)), 64)
    powers = power(tone[on])
    if (
        not 1 <= len(spans) <= 3
        or len(powers) < min(len(samples) / 2, _BRIEFEST)
        or powers.std() > 0.25 * powers.mean()
    ):
        return None
    if len(spans) > 1 and on.mean() < 0.15:  # pulses
        return None
    for start, stop in spans:  # a second source takes its power with it when it stops; a signal that moves on does not
        for outside in (samples[max(0, start - _LAG) : start], samples[stop : stop + _LAG]):
            if len(outside) > 32 and power(outside).mean() > power(samples[start:stop]).mean() - powers.mean() / 2:
                return None
    points = tone[:: max(1, min(_LAG, len(tone) // 16))]
    bends = points[2:] * points[1:-1].conj() ** 2 * points[:-2]
    if np.mean(np.abs(np.angle(bends[bends != 0])) > 0.3) > 0.1 if bends.any() else True:
        return None
    first, last = int(on.argmax()), len(on) - int(on[::-1].argmax())
    finding = Finding("tone", "alone", float(powers.mean()), first, last, frequency, 0.0)
    return _Line(replace(finding, params={"frequencies": [frequency]}), tone, on)


def _is_keyed(samples: np.ndarray, cut: np.ndarray) -> bool:
    """Whether the recording is often weaker than the supposed tones, so that they are the mean of some pulses."""
    held, supposed = block_means(power(samples), 16), block_means(power(cut), 16)
    return bool(np.count_nonzero(held < supposed / 5) > 0.1 * np.count_nonzero(supposed))


def _adds_power(samples: np.ndarray, rest: np.ndarray) -> bool:
    """Whether the recording is stronger where the rest is. A gap in a carrier leaves a burst too, which takes away."""
    bursts = block_means(power(rest), 64)
    added = block_means(power(samples) - power(samples - rest), 64)
    return bool(0.2 < (added @ bursts) / (bursts @ bursts) < 3)


def _holds_carrier(rest: np.ndarray, beneath: Beneath) -> bool:
    """Whether the rest is a carrier with its sidebands."""
    lines = find_tones(rest)
    if not (beneath.power and lines and lines[0][1] > 0.3 * power(rest).mean()):
        return False
    carrier = track_tone(rest, lines[0][0], width=1e-4)
    on = carrier != 0
    return bool(on.any()) and entangled(carrier[on], (rest - carrier)[on], beneath.power, tolerance=0.6)


def _is_sideband(beneath: Beneath, frequency: float) -> bool:
    """Whether what lies beneath looks like the single sideband of a carrier: noise-like, and hard by it on one side."""
    if beneath.steady or not beneath.band.any():
        return False
    distance = (fft.fftfreq(len(beneath.band)) - frequency + 0.5) % 1 - 0.5
    order = np.argsort(distance)
    shares = np.cumsum(beneath.spectrum[order]) / beneath.spectrum.sum()
    edges = distance[order][np.searchsorted(shares, [0.02, 0.25, 0.75, 0.98])]
    near, inner, outer, far = np.sort(np.abs(edges))
    return bool(edges[0] * edges[-1] >= 0 and near < 0.35 * far and inner < 0.75 * outer)


def find_interfering_tones(samples: np.ndarray, context: Context) -> tuple[list[Finding], np.ndarray]:
    """The strongest steady tones that belong to no signal, and the recording without them."""
    found = find_tones(samples)
    carriers = [line for frequency, line in found if in_bands(frequency, context.keep)]
    found = [(frequency, line) for frequency, line in found if not in_bands(frequency, context.keep)]
    lines: list[_Line] = []
    rest, modulated = samples, 0.0
    for frequency, strength in found:
        if strength < max(found[0][1] / 12, power(samples).mean() / 200) or strength < modulated / 2:
            break
        if (line := _steady_line(rest, frequency)) and not _is_keyed(samples, line.samples):
            lines.append(line)
            rest = rest - line.samples
        else:
            modulated = max(modulated, strength)
    if not lines:
        return [], samples

    def judged(verdict: Verdict) -> tuple[list[Finding], np.ndarray]:
        return [replace(line.finding, verdict=verdict) for line in lines], rest

    if all(context.knows(line.finding) for line in lines):
        return judged("interference")
    on = np.any([line.on for line in lines], 0)
    strength = float(power(samples - rest)[on].mean())
    beneath = look_beneath(rest * on, context.least_power(strength))
    bursts = burst_power(power(rest[on]), beneath.bandwidth)
    if bursts < context.least_power(strength) or not _adds_power(samples[on], rest[on]):
        bursts = 0.0
    scale = max(beneath.power, bursts, 0.02 * power(rest[on]).mean(), 1e-30)
    own = [line for line in lines if entangled(line.samples[line.on], rest[line.on], scale)]
    if own:  # a carrier, and perhaps the lines of its sidebands
        modulated = max(line.finding.power for line in own)
        lines = [line for line in lines if line.finding.power > modulated / 2 and all(line is not o for o in own)]
        if not lines:
            return [], samples
        rest = samples - sum(line.samples for line in lines)
    cut = samples - rest
    if len(lines) > 1 and (_is_keyed(samples, cut) or entangled(cut[on], rest[on], scale)):
        return [], samples
    dwarfs_bursts = bursts and strength > 12 * level_while_on(rest)
    if not dwarfs_bursts and _is_sideband(beneath, lines[0].finding.frequency):
        return [], samples
    # A receiver's own spike at 0 Hz is in every recording that it makes, and does no harm until it dominates.
    spike = len(lines) == 1 and abs(lines[0].finding.frequency) < 1e-4
    wanted = beneath.power if beneath.steady and not own else level_while_on(rest)
    if sum(line.finding.power for line in lines) < (2 if spike else _WEAK) * wanted:
        return judged("weak")
    proved = beneath.steady or beneath.flat or bursts or carriers or _holds_carrier(rest, beneath)
    return judged("interference" if proved else "alone")
