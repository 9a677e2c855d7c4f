"""Tell interfering tones from the carriers and spectral lines of a wanted signal."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from ..dsp import power, runs
from .evidence import Beneath, Context, burst_power, entangled, holds_carrier, level_while_on, look_beneath, swells
from .findings import Finding, Layer, Verdict, in_bands
from .levels import block_means, join
from .notch import find_tones, track_tone

_WEAK = 0.2  # of the rest's power while it is on
_WEAK_SPIKE = 5  # the same at 0 Hz, where most receivers put a spike of their own
_BRIEFEST = 2048  # samples for which a tone must be on
_BLUR = 4  # bins by which a measured band may pass its true edge
_LAG = 256  # samples over which a tone's frequency is taken


@dataclass(frozen=True, eq=False)
class _Line:
    finding: Finding
    samples: np.ndarray
    on: np.ndarray
    ripple: float  # of its power, over the mean


def _steady_line(samples: np.ndarray, frequency: float) -> _Line | None:
    """The tone near `frequency`, unless it is keyed or modulated."""
    tone = track_tone(samples, frequency, keyed=False)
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
    if not bends.any() or np.mean(np.abs(np.angle(bends[bends != 0])) > 0.3) > 0.1:  # narrow FM
        return None
    first, last = int(on.argmax()), len(on) - int(on[::-1].argmax())
    finding = Finding("tone", "alone", float(powers.mean()), first, last, frequency, 0.0)
    return _Line(replace(finding, params={"frequencies": [frequency]}), tone, on, float(powers.std() / powers.mean()))


def _is_keyed(samples: np.ndarray, cut: np.ndarray) -> bool:
    """Whether the recording is often weaker than the supposed tones, so that they are the mean of some pulses."""
    held, supposed = block_means(power(samples), 16), block_means(power(cut), 16)
    return bool(np.count_nonzero(held < supposed / 5) > 0.2 * np.count_nonzero(supposed))


def _adds_power(samples: np.ndarray, rest: np.ndarray) -> bool:
    """Whether the recording is stronger where the rest is. A gap in a carrier leaves a burst too, which takes away."""
    bursts = block_means(power(rest), 64)
    added = block_means(power(samples) - power(samples - rest), 64)
    return bool(0.2 < (added @ bursts) / (bursts @ bursts) < 3)


def _is_sideband(rest: np.ndarray, beneath: Beneath, frequency: float, may_hiss: bool) -> bool:
    """Whether the rest is the single sideband of a carrier: hard by it on one side, and like speech or like noise."""
    if beneath.steady or not beneath.band.any():
        return False
    distance = (fft.fftfreq(len(beneath.band)) - frequency + 0.5) % 1 - 0.5
    order = np.argsort(distance)
    shares = np.cumsum(beneath.spectrum[order]) / beneath.spectrum.sum()
    edges = distance[order][np.searchsorted(shares, [0.02, 0.25, 0.75, 0.98])]
    near, inner, outer, far = np.sort(np.abs(edges))
    one_sided = edges[0] * edges[-1] >= 0
    if may_hiss and one_sided and near < 0.35 * far and inner < 0.75 * outer:
        return True
    reach = 0.6 if beneath.power > 0.5 * power(beneath.samples).mean() else 0.35  # if its band is sure, further
    return bool((one_sided or near <= _BLUR / len(beneath.band)) and near < reach * far and swells(rest))


def _strongest_lines(samples: np.ndarray, found: list[tuple[float, float]]) -> tuple[list[_Line], float]:
    """The steady ones among the strongest lines, and the power of the strongest line that is not steady."""
    lines: list[_Line] = []
    rest, modulated = samples, 0.0
    least = max(found[0][1] / 12, power(samples).mean() / 200) if found else 0
    for frequency, strength in found:
        if strength < max(least, modulated / 2):
            break
        if (line := _steady_line(rest, frequency)) and not _is_keyed(samples, line.samples):
            lines.append(line)
            rest = rest - line.samples
        else:
            modulated = max(modulated, strength)
    return lines, modulated


def suspect_tones(samples: np.ndarray, context: Context) -> Layer:
    """The strongest steady tones that belong to no signal."""
    found = find_tones(samples)
    unprotected = [(frequency, strength) for frequency, strength in found if not in_bands(frequency, context.keep)]
    lines, modulated = _strongest_lines(samples, unprotected)
    if not lines:
        return [], samples
    rest = samples - sum(line.samples for line in lines)

    def judged(verdict: Verdict) -> Layer:
        return [replace(line.finding, verdict=verdict) for line in lines], rest

    if all(context.knows(line.finding) for line in lines):
        return judged("interference")
    on = np.any([line.on for line in lines], 0)
    strength = float(power(samples - rest)[on].mean())
    least = context.least_power(strength)
    beneath = look_beneath(rest * on, least)
    bursts = burst_power(power(rest[on]), beneath.bandwidth)
    if bursts <= least or not _adds_power(samples[on], rest[on]):
        bursts = 0.0

    # Lines that belong to a signal: a carrier, the weaker lines of its sidebands, or the comb of a pulse train.
    scale = max(beneath.power, bursts, 0.02 * power(rest[on]).mean(), 1e-30)
    if own := [line for line in lines if entangled(line.samples[line.on], rest[line.on], scale)]:
        modulated = max(line.finding.power for line in own)
        lines = [line for line in lines if line not in own and line.finding.power > modulated / 2]
        rest = samples - sum(line.samples for line in lines)
    cut = samples - rest
    if not lines or (len(lines) > 1 and (_is_keyed(samples, cut) or entangled(cut[on], rest[on], scale))):
        return [], samples
    carried = not beneath.steady and power(rest).mean() > least and holds_carrier(rest)
    dwarfs_bursts = bursts and strength > 25 * level_while_on(rest)
    if _is_sideband(rest, beneath, lines[0].finding.frequency, may_hiss=not (carried or dwarfs_bursts)):
        return [], samples

    spike = len(lines) == 1 and abs(lines[0].finding.frequency) < 1e-4
    wanted = beneath.power if beneath.steady and not own else level_while_on(rest)
    if sum(line.finding.power for line in lines) < (_WEAK_SPIKE if spike else _WEAK) * wanted:
        return judged("weak")
    if beneath.steady or len(unprotected) < len(found):
        return judged("interference")
    # The notes of a voice or a chord are lines too, but they swell and fade, and have unsteady lines for company.
    pure = all(line.ripple < 0.12 for line in lines)
    proved = pure and (bursts or carried or (modulated < strength / 30 and beneath.noise_like_power(samples)))
    return judged("interference" if proved else "alone")
