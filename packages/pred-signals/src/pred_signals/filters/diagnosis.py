"""Find the interferers in a stretch of samples, one layer at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import fft, ndimage

from ..dsp import power, runs
from .blanking import find_pulses
from .evidence import Beneath, Context, burst_power, entangled, look_beneath
from .excision import excise_frequency, excise_time_frequency, find_bands, sharpest_window
from .findings import Band, Finding, in_bands
from .frames import hann, mean_spectrum
from .levels import block_means, join, level_of_energy, normalised
from .tones import find_interfering_tones

SHORTEST = 2048  # samples that the evidence needs
_LAYERS = 5

Layer: TypeAlias = tuple[list[Finding], np.ndarray]
"""What one filter would take out, and the samples that it would leave."""


def _confirmed(finding: Finding, context: Context, proof: Callable[[], bool]) -> list[Finding]:
    proved = context.knows(finding) or proof()
    return [replace(finding, verdict="interference") if proved else finding]


def _reaches_outside(cut: np.ndarray, beneath: Beneath) -> bool:
    """Whether the cut lies largely where the rest is empty. Then the rest is no noise that a filter shaped."""
    if not beneath.flat:
        return False
    spectrum = mean_spectrum(cut, len(beneath.band))
    near = ndimage.maximum_filter1d(beneath.band, 2 * int(beneath.band.sum() / 8) + 3, mode="wrap")
    return bool(spectrum[~near].sum() > 0.15 * spectrum.sum())


def _moving(samples: np.ndarray, context: Context) -> Layer:
    """A sweep or a hopping tone: one strong, narrow peak at a time, which visits many frequencies."""
    window = sharpest_window(samples)
    cells = power(fft.fft(samples[: len(samples) // window * window].reshape(-1, window) * hann(window)))
    peaks = cells.argmax(1)
    held = np.take_along_axis(cells, (peaks[:, None] + np.arange(-2, 3)) % window, 1).sum(1)
    loud = held > level_of_energy(held) / 4
    track = fft.fftfreq(window)[peaks[loud]]
    visits = np.sort(np.bincount(np.rint((track + 0.5) * min(window, 128)).astype(int)))
    if len(track) < 8 or held[loud].sum() < 0.3 * cells[loud].sum() or visits[-4:].sum() > 0.85 * len(track):
        return [], samples
    rest = excise_time_frequency(samples, window=window)
    cut = samples - rest
    heard = block_means((samples != 0).astype(np.float32), 16)
    levels = block_means(power(cut), 16) / np.maximum(heard, 0.01)
    strength = level_of_energy(levels)
    lit = ndimage.minimum_filter1d((levels > strength / 6) | (heard < 0.3), 9)
    on = np.zeros(len(samples), bool)
    on[: 16 * len(lit)] = np.repeat(lit, 16)
    on &= samples != 0
    if np.count_nonzero(on) < SHORTEST / 2 or levels[lit].sum() < 0.5 * levels.sum():
        return [], samples
    if power(cut[on]).std() > 0.6 * strength or strength < 0.3 * power(rest[on]).mean():
        return [], samples
    steps = np.abs(np.diff(track)) * window
    dwells = np.mean(steps < 0.5) > 0.5 and steps[steps > 2.5].sum() > 0.85 * steps.sum()
    low, high = np.quantile(track, [0.01, 0.99]).tolist()
    start, stop = runs(on)[[0, -1], [0, 1]].tolist()
    kind = "hopping" if dwells and np.count_nonzero(steps > 2.5) > 0.5 * np.count_nonzero(steps) else "sweep"
    duty = np.count_nonzero(on) / (stop - start)
    finding = Finding(
        kind, "alone", strength, start, stop, (low + high) / 2, high - low, duty, params={"window": window}
    )

    def proof() -> bool:
        beneath = look_beneath(rest * on, context.least_power(strength))
        relative = rest[on] * cut[on].conj() / np.float32(strength**0.5)
        # A signal's own splatter moves its phase, and its fading moves its amplitude; a second signal moves both.
        bursts = 2 * min(burst_power(part**2, beneath.bandwidth, 128) for part in (relative.real, relative.imag))
        if beneath.steady:
            calm = on & (power(rest) < 8 * power(rest[on]).mean())
            return not entangled(cut[calm], rest[calm], beneath.power, tolerance=0.35)
        if duty < 0.6 or not (_reaches_outside(cut, beneath) or bursts > context.least_power(strength)):
            return False
        return not entangled(cut[on], rest[on], max(beneath.power, bursts), tolerance=0.35)

    return _confirmed(finding, context, proof), rest


def _pulsed(samples: np.ndarray, context: Context) -> Layer:
    """Strong pulses that stand apart from each other, as the pulses of a code do not."""
    blanked, powers = find_pulses(samples), power(samples)
    spans = join(runs(blanked), 6)
    if not len(spans) or powers[blanked].sum() < 0.2 * powers.sum():
        return [], samples
    strength, widths, gaps = float(powers[blanked].mean()), np.diff(spans)[:, 0], spans[1:, 0] - spans[:-1, 1]
    if blanked.mean() > 0.35 or (len(gaps) and np.median(gaps) < 1.8 * np.median(widths)):
        return [], samples
    rest = samples * ~blanked
    if strength < 4 * level_of_energy(powers * ~blanked):
        return [], samples
    finding = Finding("pulsed", "alone", strength, int(spans[0, 0]), int(spans[-1, 1]), duty=float(blanked.mean()))

    def proof() -> bool:
        energies = np.add.reduceat(powers * blanked, spans[:, 0], dtype=float)
        if energies.max() > 0.6 * energies.sum():  # one burst is no train
            return False
        # Pulses from another source fall on the signal beneath as often as chance has it, and it goes on after them.
        energy, count = (np.append(0, np.cumsum(v, dtype=float)) for v in (powers * ~blanked, ~blanked))

        def flanks(spans: np.ndarray) -> np.ndarray:
            begin = np.stack([spans[:, 0] - 104, spans[:, 0] - 56, spans[:, 1] + 8, spans[:, 1] + 56])
            begin, end = np.clip(begin, 0, len(samples)), np.clip(begin + 48, 0, len(samples))
            return (energy[end] - energy[begin]) / np.maximum(count[end] - count[begin], 16)

        near, anywhere = flanks(spans), flanks(np.flatnonzero(~blanked)[::61, None].repeat(2, 1))
        beneath = look_beneath(rest, context.least_power(strength * blanked.mean()))
        usual = level_of_energy(anywhere[1])
        if (
            usual < 2.5 * np.median(anywhere[1])
            and usual < 2.5 * np.median(near.min(0))
            and np.median(near) < 2 * usual
        ):
            visible = beneath.steady or _reaches_outside(samples - rest, beneath)
            if visible and beneath.power > 0.3 * usual and strength > 10 * usual:
                return True
        if np.median(gaps) < 4 * np.median(widths) or not burst_power(powers[~blanked], beneath.bandwidth, 128):
            return False
        weakest = np.quantile(energies / widths, 0.25)
        if weakest < max(15 * usual, strength / 12):
            return False
        hits, chance = (levels.min(0) > np.maximum(usual / 8, levels.max(0) / 3) for levels in (near, anywhere))
        misses, silence = (np.mean(levels.max(0) < usual / 8) for levels in (near, anywhere))
        in_silence_too = misses > 0.4 * silence or silence * len(spans) < 3
        return bool(hits.sum() >= 3 and 0.4 * chance.mean() < hits.mean() < 2.5 * chance.mean() and in_silence_too)

    return _confirmed(finding, context, proof), rest


def _narrowband(samples: np.ndarray, context: Context) -> Layer:
    """A strong band that lies on a wider signal. One that lies beside it may be the wanted one."""
    bands = find_bands(samples)
    if not bands.any():
        return [], samples
    frequencies, spectrum = fft.fftfreq(len(bands)), mean_spectrum(samples, len(bands))
    centre, strength = float(frequencies[spectrum.argmax()]), float(np.mean(spectrum * bands))
    if strength < 0.4 * spectrum.mean() or in_bands(centre, context.keep):
        return [], samples
    rest = excise_frequency(samples)
    beneath = look_beneath(rest, context.least_power(strength))
    if not beneath.steady or entangled(samples - rest, rest, beneath.power):
        return [], samples
    if beneath.band.any():
        around = ndimage.maximum_filter1d(bands, 9, mode="wrap") & ~bands
        if beneath.band[np.flatnonzero(around) * len(beneath.band) // len(bands)].mean() < 0.25:
            return [], samples
    centre = float(np.average(frequencies, weights=spectrum * bands))
    return [Finding("narrowband", "interference", strength, 0, len(samples), centre, float(bands.mean()))], rest


def diagnose(samples: np.ndarray, known: Sequence[Finding] = (), keep: Sequence[Band] = ()) -> list[Finding]:
    """The interferers in the order in which to remove them, then what only looks like one.

    Whatever resembles a `known` interferer needs no further proof. Lines in the `keep` bands are wanted.
    """
    if len(samples) < SHORTEST or not samples.any():
        return []
    samples, peak = normalised(samples)
    steps = np.diff(np.unique(samples.real[:: max(1, len(samples) // 4096)]))
    known = [replace(finding, power=finding.power / peak**2) for finding in known]
    context = Context(known, keep, float(steps.min()) if len(steps) else 0.0)
    removed: list[Finding] = []
    for _ in range(_LAYERS):
        doubted: list[Finding] = []
        for suspect in (_moving, find_interfering_tones, _pulsed, _narrowband):
            findings, rest = suspect(samples, context)
            if findings and findings[0].verdict == "interference":
                removed, samples = removed + findings, rest
                break
            doubted += findings
        else:
            break
        if not samples.any():
            break
    left = float(power(samples).mean()) * peak**2
    return [replace(finding, power=finding.power * peak**2, left=left) for finding in removed + doubted]
