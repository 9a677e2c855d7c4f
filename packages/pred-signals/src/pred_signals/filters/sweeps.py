"""Tell a sweeping or hopping interferer from chirps, FM and FSK that are wanted."""

import numpy as np
from scipy import fft, ndimage

from ..dsp import power, runs, shift
from .evidence import Context, burst_power, entangled, holds_carrier, look_beneath
from .excision import excise_time_frequency, sharpest_window
from .findings import Finding, Layer
from .frames import hann
from .levels import block_means, level_of_energy
from .notch import find_tones

_BRIEFEST = 1024  # samples for which it must be on


def ridge_track(samples: np.ndarray, window: int) -> np.ndarray | None:
    """The frequency of each loud frame's peak, if those peaks are narrow and visit more frequencies than 4FSK does."""
    cells = power(fft.fft(samples[: len(samples) // window * window].reshape(-1, window) * hann(window)))
    peaks = cells.argmax(1)
    held = np.take_along_axis(cells, (peaks[:, None] + np.arange(-2, 3)) % window, 1).sum(1)
    loud = held > level_of_energy(held) / 4
    track = fft.fftfreq(window)[peaks[loud]]
    visits = np.sort(np.bincount(np.rint((track + 0.5) * min(window, 128)).astype(int)))
    narrow = held[loud].sum() > 0.3 * cells[loud].sum()
    return track if len(track) >= 8 and narrow and visits[-4:].sum() <= 0.85 * len(track) else None


def _hops(track: np.ndarray, window: int) -> bool:
    """Whether the peak mostly stands still, and moves in jumps."""
    steps = np.abs(np.diff(track)) * window
    return bool(np.mean(steps < 0.5) > 0.5 and np.count_nonzero(steps > 2.5) > 0.5 * np.count_nonzero(steps))


def _unchopped(samples: np.ndarray, rest: np.ndarray, sweep: Finding) -> np.ndarray:
    """The rest with its strongest line whole. The cut chops a spur at each crossing, and it would then look keyed."""
    lines = find_tones(rest)
    if not lines or lines[0][1] < 0.1 * power(rest).mean():
        return rest
    frequency = lines[0][0]
    tuned = fft.fft(block_means(shift(rest, -frequency), 32), len(rest))  # finely, near the line
    frequency += fft.fftfreq(len(rest), 32)[np.abs(tuned).argmax()]
    line = shift(np.full(len(rest), shift(samples, -frequency).mean()), frequency) * (samples != 0)
    return excise_time_frequency(samples - line, **sweep.params) + line


def _signal_beneath(samples: np.ndarray, rest: np.ndarray, on: np.ndarray, sweep: Finding, context: Context) -> bool:
    rest = _unchopped(samples, rest, sweep)
    cut, least = samples - rest, context.least_power(sweep.power)
    beneath = look_beneath(rest * on, least)
    if beneath.steady:
        calm = on & (power(rest) < 8 * power(rest[on]).mean())
        return not entangled(cut[calm], rest[calm], beneath.power, tolerance=0.35)
    if sweep.duty < 0.6 or any(other.kind in ("sweep", "hopping") for other in context.removed):
        return False  # the weaker signs below could be the edges of bursts, or the scars of an earlier cut
    if power(cut[on]).std() > 0.25 * sweep.power:
        return False  # the cut holds bursts as strong as the sweep
    # A signal's own splatter moves its phase, and its fading moves its amplitude; a second signal moves both.
    relative = rest[on] * cut[on].conj() / np.float32(sweep.power**0.5)
    parts = power(relative), 2 * relative.real**2, 2 * relative.imag**2
    bursts = min(burst_power(part, beneath.bandwidth, 128) for part in parts)
    carried = power(rest[on]).mean() if holds_carrier(rest * on) else 0
    second = max(bursts, carried, beneath.noise_like_power(samples))
    return second > least and not entangled(cut[on], rest[on], second, tolerance=0.35)


def suspect_sweep(samples: np.ndarray, context: Context) -> Layer:
    """One strong, narrow peak at a time, of constant envelope, which moves."""
    window = sharpest_window(samples)
    if (track := ridge_track(samples, window)) is None:
        return [], samples
    rest = excise_time_frequency(samples, window=window)
    cut_powers, heard = power(samples - rest), samples != 0
    shares = block_means(heard.astype(np.float32), 16)
    levels = block_means(cut_powers, 16) / np.maximum(shares, 0.01)
    strength = level_of_energy(levels)
    lit = ndimage.minimum_filter1d((levels > strength / 6) | (shares < 0.3), 9)
    on = heard & np.pad(np.repeat(lit, 16), (0, len(samples) % 16))
    if np.count_nonzero(on) < _BRIEFEST or levels[lit].sum() < 0.5 * levels.sum():
        return [], samples
    if cut_powers[on].std() >= 0.6 * strength or strength < 0.3 * power(rest[on]).mean():
        return [], samples
    low, high = np.quantile(track, [0.01, 0.99]).tolist()
    start, stop = runs(on)[[0, -1], [0, 1]].tolist()
    kind, duty = "hopping" if _hops(track, window) else "sweep", np.count_nonzero(on) / (stop - start)
    sweep = Finding(kind, "alone", strength, start, stop, (low + high) / 2, high - low, duty, params={"window": window})
    return [sweep.proved(context.knows(sweep) or _signal_beneath(samples, rest, on, sweep, context))], rest
