"""A notch that follows each tone's amplitude and phase, and subtracts it for as long as it is on."""

from collections.abc import Sequence

import numpy as np
from scipy import fft, ndimage

from ..dsp import phasor, power, runs
from .frames import mean_spectrum
from .levels import block_means, join, level_of_energy

MOST_TONES = 16
_STEP = 32  # samples to one point of a tone's envelope
_GATE = 512  # samples over which a tone is judged on or off
_MEMORIES = (4, 12, 32, 96, 256)  # points over which the envelope is averaged, from the widest notch to the narrowest


def find_tones(samples: np.ndarray, threshold_db: float = 10.0) -> list[tuple[float, float]]:
    """The frequency and mean power of each line that stands `threshold_db` above its surroundings, strongest first."""
    window = int(np.clip(2 ** int(np.log2(len(samples) / 4)), 64, 4096))
    spectrum = mean_spectrum(samples, window)
    # The higher of the two sides, so that the edge of a band is no line.
    around = ndimage.median_filter(np.pad(spectrum, 32, "wrap"), min(25, window // 32 * 2 + 5))
    reach = min(16, window // 32 + 5)
    around = np.maximum(around[32 - reach :][:window], around[32 + reach :][:window])
    peaks = spectrum == ndimage.maximum_filter1d(spectrum, 5, mode="wrap")
    bins = np.flatnonzero(peaks & (spectrum > np.maximum(around * 10 ** (threshold_db / 10), spectrum.max() * 1e-6)))
    bins = bins[np.argsort(-spectrum[bins])][:MOST_TONES]
    below, peak, above = (spectrum[(bins + step) % window] for step in (-1, 0, 1))
    total = below + peak + above
    frequencies = ((bins + (above - below) / total) / window + 0.5) % 1 - 0.5
    return list(zip(frequencies.tolist(), (total / window).tolist(), strict=True))


def _oscillator(frequency: float, n_samples: int) -> np.ndarray:
    coarse, fine = np.arange(0, n_samples, 256), np.arange(256)
    return np.outer(phasor(coarse * frequency), phasor(fine * frequency)).ravel()[:n_samples]


def _smooth(points: np.ndarray, weights: np.ndarray, memory: int) -> np.ndarray:
    """A triangular moving average of points that were already multiplied by their weights."""

    def average(values: np.ndarray) -> np.ndarray:
        for _ in range(2):
            values = ndimage.uniform_filter1d(values, memory + 1, mode="reflect")
        return values

    return average(points) / np.maximum(average(weights), 1e-3)


def _stretches(tuned: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`[start, stop)` of the times when the tone at 0 Hz is on, to the sample."""
    whole = np.array([[0, len(tuned)]])
    if len(tuned) < 4 * _GATE:
        return whole
    envelope = _smooth(block_means(tuned, _STEP), block_means(known, _STEP), _GATE // _STEP // 2)
    spans = join(runs(power(envelope) > level_of_energy(power(envelope)) / 4) * _STEP, _GATE)
    spans = spans[spans[:, 1] - spans[:, 0] >= 1.5 * _GATE]
    for span in spans:
        for side, inward in ((0, 1), (1, -1)):
            low, high = max(span[side] - _GATE // 2, 0), min(span[side] + _GATE // 2, len(tuned))
            level = envelope[(span[side] + inward * _GATE // 2) // _STEP]
            benefit = (tuned[low:high] * level.conjugate()).real - abs(level) ** 2 / 2 * known[low:high]
            span[side] = low + np.argmin(inward * np.append(0, np.cumsum(benefit)))
    return spans if len(spans) else whole


def _envelope(tuned: np.ndarray, known: np.ndarray, width: float | None) -> np.ndarray:
    """The tone near 0 Hz, at each sample of a stretch in which it is on."""
    pad = -len(tuned) % _STEP
    points, weights = block_means(np.pad(tuned, (0, pad)), _STEP), block_means(np.pad(known, (0, pad)), _STEP)
    spectrum = np.abs(fft.fft(points, fft.next_fast_len(8 * len(points))))
    reach = max(2, len(spectrum) // 16)
    bins = np.arange(-reach, reach + 1)
    best = bins[spectrum[bins].argmax()]
    below, peak, above = spectrum[[best - 1, best, best + 1]]
    bend = min(below - 2 * peak + above, -1e-30)
    offset = (best + np.clip((below - above) / (2 * bend), -1, 1)) / len(spectrum)
    turning = phasor(np.arange(len(points)) * offset)
    points = points * turning.conj()
    memories = (max(2, round(0.5 / width / _STEP) * 2),) if width else _MEMORIES
    envelope = _smooth(points, weights, memories[0])
    for memory in memories[1:]:
        # Other signals disturb amplitude and phase alike.
        # The tone's own drift shows in the phase, or shrinks the average.
        slower = _smooth(points, weights, memory)
        change = (envelope - slower) * np.exp(-1j * np.angle(envelope))
        wanders = np.mean(change.imag**2) > (1.3 + 5 * (memory / len(points)) ** 0.5) * np.mean(change.real**2)
        beats = power(envelope).std() > 0.5 * power(envelope).mean()  # with a tone close by
        if not beats and (wanders or change.real.mean() > 0.4 * change.imag.std()):
            break
        envelope = slower
    within = np.arange(_STEP) - (_STEP - 1) / 2
    slope = np.gradient(envelope) / _STEP if len(envelope) > 1 else 0 * envelope
    basis = phasor(within * offset / _STEP) * np.stack([np.ones(_STEP), within]).astype(np.float32)
    return ((np.stack([envelope, slope], 1) * turning[:, None]) @ basis).ravel()[: len(tuned)]


def track_tone(samples: np.ndarray, frequency: float, width: float | None = None, *, keyed: bool = True) -> np.ndarray:
    """The tone near `frequency`, as the recording holds it. Samples that were blanked stay out of it.

    Without `keyed`, one that comes on many times is not followed, and gives zeros.
    """
    carrier = _oscillator(frequency, len(samples))
    tuned, known = samples * carrier.conj(), (samples != 0).astype(np.float32)
    tone = np.zeros(len(samples), np.complex64)
    stretches = _stretches(tuned, known)
    if not keyed and len(stretches) > 3 and known.mean() > 0.999:  # blanked gaps part a steady tone too
        return tone
    for start, stop in stretches:
        tone[start:stop] = _envelope(tuned[start:stop], known[start:stop], width)
    return tone * carrier * known


def notch(
    samples: np.ndarray,
    *,
    frequencies: Sequence[float] | None = None,
    width: float | None = None,
    threshold_db: float = 10.0,
) -> np.ndarray:
    """Subtract the tones near `frequencies`, or all that stand `threshold_db` above their surroundings.

    Unless `width` is given, each notch is as narrow as its tone's drift allows.
    """
    if frequencies is None:
        frequencies = [frequency for frequency, _ in find_tones(samples, threshold_db)]
    rest = samples.astype(np.complex64)
    for frequency in frequencies:
        rest -= track_tone(rest, frequency, width)
    return rest
