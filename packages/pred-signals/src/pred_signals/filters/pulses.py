"""Tell interfering pulses from the pulses and bursts of a wanted signal."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from ..dsp import power, runs
from .blanking import find_pulses
from .evidence import Context, burst_power, holds_carrier, look_beneath
from .findings import Finding, Layer
from .levels import join, level_of_energy

_FLANK, _SKIRT = 48, 8  # samples in each stretch beside a pulse, and between the pulse and the nearest one


class _Train:
    """The pulses that a blanker finds, and the power beside them."""

    def __init__(self, samples: np.ndarray, blanked: np.ndarray) -> None:
        self.samples, self.blanked, self.powers = samples, blanked, power(samples)
        self.spans = join(runs(blanked), 6)
        self.widths = np.diff(self.spans)[:, 0]
        self.energies = np.add.reduceat(self.powers * blanked, self.spans[:, 0], dtype=float)
        self.strength = float(self.powers[blanked].mean())
        self.weakest = float(np.quantile(self.energies / self.widths, 0.25))  # a few faint ones aside
        self.gap = float(np.median(self.spans[1:, 0] - self.spans[:-1, 1])) if len(self.spans) > 1 else len(samples)

    def stands_apart(self) -> bool:
        """Strong, brief and far between, as the pulses of a code are not."""
        return bool(
            self.energies.sum() > 0.2 * self.powers.sum()
            and self.blanked.mean() < 0.35
            and self.gap > 1.8 * np.median(self.widths)
            and self.strength > 4 * level_of_energy(self.powers * ~self.blanked)
        )

    @cached_property
    def _flanks(self) -> list[np.ndarray]:
        """The power in two stretches before and two after, shape (4, n): of each pulse, and of places all over."""
        energy, count = (np.append(0, np.cumsum(v, dtype=float)) for v in (self.powers * ~self.blanked, ~self.blanked))
        levels = []
        for starts, stops in (self.spans.T, [np.flatnonzero(~self.blanked)[::61]] * 2):
            before, after = starts - _SKIRT - _FLANK, stops + _SKIRT
            begin = np.stack([before - _FLANK, before, after, after + _FLANK])
            begin, end = (np.clip(edge, 0, len(self.samples)) for edge in (begin, begin + _FLANK))
            levels.append((energy[end] - energy[begin]) / np.maximum(count[end] - count[begin], 16))
        return levels

    def hits_signal(self, context: Context) -> bool:
        """Whether the pulses fall on a second signal, which runs up to them and goes on after them."""
        if self.energies.max() > 0.6 * self.energies.sum():  # one burst is no train
            return False
        if self.weakest < self.strength / 12:  # many levels are many senders, as in Mode S
            return False
        near, anywhere = self._flanks
        usual = level_of_energy(anywhere[1])
        clear = self.samples * ~ndimage.maximum_filter1d(self.blanked, 2 * int(min(24, self.gap / 4)) + 1)
        least = context.least_power(self.strength * self.blanked.mean())
        beneath = look_beneath(clear, least)
        if usual < 2.5 * min(np.median(anywhere[1]), np.median(near.min(0))) and np.median(near) < 2 * usual:
            second = beneath.steady_power or beneath.noise_like_power(self.samples)
            second *= beneath.bandwidth * len(beneath.band) > 10  # any narrower is a spur, chopped by the blanker
            between = power(beneath.samples).sum() / max(beneath.n_samples, 1)
            if self.strength > (16 if beneath.steady else 40) * usual and second > 0.5 * (
                between if beneath.steady else usual
            ):
                return True
            if self.strength > 100 * usual and beneath.power > 0.3 * between and holds_carrier(clear):
                return True
        in_bursts = usual > least and burst_power(self.powers[~self.blanked], beneath.bandwidth, 128) > 0
        return in_bursts and self.blanked.mean() < 0.15 and self._hits_by_chance(usual)

    def _hits_by_chance(self, burst_level: float) -> bool:
        """Whether the pulses are all far above the bursts, and meet bursts and silences as often as chance has it."""
        if self.gap < 4 * np.median(self.widths) or self.weakest < 15 * burst_level:
            return False
        hits, chance = (levels.min(0) > np.maximum(burst_level / 8, levels.max(0) / 3) for levels in self._flanks)
        misses, silence = (np.mean(levels.max(0) < burst_level / 8) for levels in self._flanks)
        in_silence_too = misses > 0.4 * silence or silence * len(self.spans) < 3
        return bool(hits.sum() >= 3 and 0.4 * chance.mean() < hits.mean() < 2.5 * chance.mean() and in_silence_too)


def suspect_pulses(samples: np.ndarray, context: Context) -> Layer:
    """A train of pulses. The second, higher threshold clears a wanted signal that has peaks of its own."""
    doubted: Layer = [], samples
    for threshold_db in (10.0, 15.0):
        if not (blanked := find_pulses(samples, threshold_db)).any():
            break
        if not (train := _Train(samples, blanked)).stands_apart():
            continue
        start, stop = train.spans[[0, -1], [0, 1]].tolist()
        duty, params = float(blanked.mean()), {"threshold_db": threshold_db}
        pulses = Finding("pulsed", "alone", train.strength, start, stop, duty=duty, params=params)
        if context.knows(pulses) or train.hits_signal(context):
            return [pulses.proved()], samples * ~blanked
        doubted = [pulses], samples
    return doubted
