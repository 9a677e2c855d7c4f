"""How a transmitter comes up: the rise of its amplitude, and the settling and wander of its carrier."""

import numpy as np

from ...dsp import power
from ...signal import Signal
from ...tuning import excerpt, tune
from .marks import Keying, Mark, Marks, smooth

_LEAD, _HEAD = 96, 640  # samples looked at before a keying's rough start, and in all
_RISES = np.geomspace(0.3, 300, 15, dtype=np.float32)  # samples
# What is expected of a synthesiser, where a short burst cannot tell its settling from its offset.
_SETTLES_S = np.geomspace(2e-6, 200e-6, 13)
_SETTLE_PRIOR = -0.5 * (np.log(_SETTLES_S / 16e-6) / 0.8) ** 2
_PULL_HZ = 13e3
_NARROWEST_HZ = 0.4  # line width


def measure_rise(recording: Signal, burst: Signal, start: int) -> tuple[float, Marks]:
    """When the keying near the burst's sample `start` began, and its time constant, if it is seen to rise."""
    ratio = recording.sample_rate / burst.sample_rate
    first = max(0, (burst.start_s - recording.start_s) * recording.sample_rate + (start - _LEAD) * ratio)
    length = min(min(_HEAD, len(burst) + _LEAD) * ratio, len(recording) - first)
    if length < 64 * ratio:
        return start, {}
    head = tune(excerpt(recording, first + length / 2, length), burst.offset_hz, burst.sample_rate)
    level = np.abs(head.samples) / np.float32(np.abs(head.samples).max() or 1)
    coarse = smooth(level, 24)
    top = float(np.quantile(coarse, 0.8))
    level = level[: np.flatnonzero(coarse >= 0.8 * top)[-1] - 8]  # up to its end
    crossing = int(np.argmax(coarse >= 0.5 * top))
    steady = level[(crossing + len(level)) // 2 :]
    if len(steady) < 16 or not steady.std() < 0.65 * steady.mean():  # pulses, not a level
        return start, {}
    mean, spread = float(steady.mean()), max(float(steady.std()), 0.03 * top)
    noise = float(np.clip(coarse[12:-12].min(), 0.02 * top, min(0.5 * top, 2 * spread)))
    # Each time constant tries the onsets from which it would reach half way at about the right time.
    onsets = np.maximum(crossing - 0.7 * _RISES[:, None] + np.linspace(-1, 1, 9) * (4 + 0.25 * _RISES[:, None]), -0.5)
    at = np.unique(np.clip(crossing + np.sinh(np.linspace(-5, 6.5, 150)) * 2, 0, len(level) - 1).astype(int))
    cells = np.diff(at, append=len(level))
    seen, times = (np.add.reduceat(level, at) / cells).astype(np.float32), (at + (cells - 1) / 2).astype(np.float32)
    gain = -np.expm1(np.minimum(onsets[..., None].astype(np.float32) - times, 0) / _RISES[:, None, None])
    expected = np.sqrt(noise**2 + gain**2 * (mean**2 - min(noise, mean) ** 2))
    variance = (0.25 * noise**2 + (gain * spread) ** 2) / np.maximum(cells / 3, 1).astype(np.float32)
    variance += (0.03 * expected) ** 2
    misfit = ((seen - expected) ** 2 / variance + np.log(variance)).sum(axis=2)
    chances = np.exp((misfit.min() - misfit) / 5)  # neighbouring samples are alike, so each counts for less
    chances /= chances.sum()
    onset, rise = float((chances * onsets).sum()), _moments(np.log(_RISES), chances.sum(axis=1), 0.15)
    if onset < 4 and (first > 0 or rise.value - 2 * rise.error < 0.5):
        return start, {}  # it may have been on before the recording began
    blur = min(1, 0.8 / np.exp(rise.value))  # a rise within a sample or so may be the filter's
    began = (head.start_s + onset / head.sample_rate - burst.start_s) * burst.sample_rate
    return began, {"rise": Mark(rise.value - float(np.log(head.sample_rate)), float(np.hypot(rise.error, blur)))}


def follow_phase(keying: Keying, times: np.ndarray, still: np.ndarray, order: int, carrier: float) -> Marks:
    """`still` turns `order` times as far as the carrier's phase does, once the frequency `carrier` is taken off."""
    edges = np.unique((np.linspace(0, 1, 41)[:-1] ** 1.6 * len(still) / 4).astype(int)) * 4
    sums, counts = np.add.reduceat(still, edges), np.diff(edges, append=len(still))
    fours = still[: len(still) // 4 * 4].reshape(-1, 4).sum(axis=1)
    noise = ((fours[1:] * fours[:-1].conj()).imag ** 2).mean() / (4 * power(fours).mean() + 1e-20)
    signal = power(sums / counts) + 1e-9
    variances = (noise / (2 * counts * signal) + 5e-5) / (2 * np.pi * order) ** 2
    cycles = np.unwrap(np.angle(sums)) / (2 * np.pi * order)
    return fit_phase(keying, np.add.reduceat(times, edges) / counts, cycles, variances, carrier)


def fit_phase(
    keying: Keying, times: np.ndarray, cycles: np.ndarray, variances: np.ndarray, carrier: float, walk: float = 0
) -> Marks:
    """Explain a phase as a steady turn, less `swing·exp(-t / settle)`, plus a random walk and the noise in `variances`.

    The settling time and the walk are averaged over, by their likelihoods. A known `walk` is in cycles² a sample.
    """
    rate, length = keying.sample_rate, len(keying.samples)
    share, least = times / length, min(_NARROWEST_HZ * length / rate / (2 * np.pi), 0.01)
    walks = np.array([walk * length]) if walk else np.geomspace(least, 1, 11)  # cycles² over the whole keying
    covariance = walks[:, None, None] * np.minimum.outer(share, share) + np.diag(variances + 1e-9)
    decays = -np.exp(-np.maximum(times + keying.age, 0)[:, None] / (rate * _SETTLES_S))
    columns = np.column_stack([np.ones(len(times)), share, cycles, decays])
    gram = columns.T @ np.linalg.solve(covariance, columns[None])  # (walks, columns, columns)
    line = np.linalg.inv(gram[:, :2, :2])
    slopes = line @ gram[:, :2, 2:]
    rest = gram[:, 2:, 2:] - gram[:, 2:, :2] @ slopes  # with the steady turn taken out
    prior = (_PULL_HZ * _SETTLES_S) ** 2
    doubt = 1 / (np.maximum(rest.diagonal(axis1=1, axis2=2)[:, 1:], 0) + 1 / prior)  # (walks, settling times)
    swing = rest[:, 0, 1:] * doubt
    scale = np.linalg.slogdet(covariance)[1] - np.linalg.slogdet(line)[1] + rest[:, 0, 0]
    likelihood = _SETTLE_PRIOR + 0.5 * (swing**2 / doubt + np.log(doubt / prior) - scale[:, None])
    chances = np.exp(likelihood - likelihood.max())
    chances /= chances.sum()
    turn = slopes[:, 1, :1] - swing * slopes[:, 1, 1:]
    turn_error = np.sqrt(np.abs(line[:, 1, 1:]) + doubt * slopes[:, 1, 1:] ** 2)
    marks = {
        "carrier": _moments((carrier + turn / length) * rate, chances, turn_error / length * rate),
        "swing": _moments(swing, chances, doubt**0.5),
        "settle": _moments(np.log(_SETTLES_S), chances.sum(axis=0), 0.15),
    }
    if abs(marks["swing"].value) < 3 * marks["swing"].error:
        del marks["settle"]
    if not walk:
        marks["linewidth"] = _moments(np.log(2 * np.pi * walks * rate / length), chances.sum(axis=1), 0.5)
    return marks


def _moments(values: np.ndarray, chances: np.ndarray, errors: np.ndarray | float) -> Mark:
    mean = (chances * values).sum()
    return Mark(float(mean), float((chances * ((values - mean) ** 2 + errors**2)).sum() ** 0.5))
