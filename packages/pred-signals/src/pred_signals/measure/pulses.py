"""A pulse train's width, period, count and delay, with the evidence for each."""

import numpy as np
from scipy import fft, ndimage

from ..dsp import power, unit_power
from ..signal import Signal
from .background import noise_power, overview, shortened, without_tones
from .pulse_search import end_gains, find_train
from .pulse_trains import Pulses, clear_pulses, likeness

_SEARCHED = 1 << 15  # the most samples that are searched coherently; of more, only the amplitude is
_CELLS = 8192
_LENGTHS = (3, 8, 18, 40, 90, 200, 450, 1000, 2200)  # of the chirps that seed the search
_SURE = 50.0  # nats


def measure_pulses(signal: Signal) -> dict[str, float]:
    """The likeliest train, even in noise. The counts and the keys that end in `_share` are values; the rest, evidence.

    One pulse has a `period_share` of zero. The keys that begin with `other_` are the runners-up.
    """
    samples = without_tones(overview(signal))
    pulses = clear_pulses(samples)
    if pulses is None or not (pulses.is_whole or (len(pulses.starts) > 60 and len(samples) <= _SEARCHED)):
        if len(samples) > _SEARCHED:
            sizes = np.sqrt(shortened(power(samples), _CELLS))
            samples = unit_power(sizes - np.quantile(sizes, 0.45))
        samples, pulses = _searched(samples)
    length, (delay, period) = len(samples), pulses.timing
    values = {"width_share": pulses.width / length, "period_share": period / length, "delay_share": delay / length}
    measured = values | {"count": len(pulses.starts)} | _doubts(pulses, length)
    measured |= likeness(samples, pulses) | _remainder(samples, pulses)
    return {name: float(value) for name, value in measured.items()}


def _searched(samples: np.ndarray) -> tuple[np.ndarray, Pulses]:
    """A spur among the train's own lines shows only between the pulses; then the search is made again without it."""
    lengths = [length for length in _LENGTHS if len(samples) / 200 <= length <= max(3, len(samples) / 12)]
    for again in (False, True):
        white = samples / np.float32(noise_power(samples) ** 0.5)
        pulses = Pulses.of(find_train(white, lengths, sweeps=18, seeds=24, early=True))
        if again or (cleaner := without_tones(samples, ~pulses.mask(len(samples), 4))) is samples:
            break
        samples = cleaner
    return samples, pulses


def _doubts(pulses: Pulses, length: int) -> dict[str, float]:
    """Each runner-up, and the log-odds against it. The spreads of the edges are logarithms of their shares."""
    train, count, (delay, period) = pulses.train, len(pulses.starts), pulses.timing
    before, first, last, after = end_gains(train) if train else (-_SURE, _SURE, _SURE, -_SURE)
    if count == 1:
        first = last = _SURE
    count_odds, more = min((first, -1), (last, -1), (-before, 1), (-after, 1))
    delay_odds, later = min((first, 1), (-before, -1))
    has_rival = train is not None and len(train.rival.starts) > 1
    period_odds = train.comb.score - train.rival.score if train and has_rival else _SURE
    rise, fall = train.shape.doubts if train else (0.0, 0.0)
    return {
        "other_period_share": (train.rival.period if train and has_rival else period) / length,
        "other_delay_share": float(np.clip((delay + later * period) / length, 0, 1)),
        "other_count": count + more,
        "period_odds": np.arcsinh(np.clip(period_odds, -_SURE, _SURE) / 2),
        "delay_odds": np.arcsinh(np.clip(delay_odds, -_SURE, _SURE) / 2),
        "count_odds": np.arcsinh(np.clip(count_odds, -_SURE, _SURE) / 2),
        "start_spread": np.log(rise / length + 1e-4) + 7,
        "end_spread": np.log(fall / length + 1e-4) + 7,
        "coherent": train is not None and train.comb.timing == "coherent",
        "uneven": train is not None and train.comb.timing in ("jittered", "free"),
        "unknown_waveform": train is not None and train.shape.memory > 0,
    }


def _remainder(samples: np.ndarray, pulses: Pulses) -> dict[str, float]:
    """What the train leaves unexplained: a band between its pulses, or a faster rhythm of the power."""
    some = samples[:_SEARCHED]
    rest = power(fft.fft(some * ~pulses.mask(len(samples), 2)[:_SEARCHED]))
    bands = shortened(fft.fftshift(rest), 32) + 1e-9
    level = power(some)
    lines = power(fft.rfft(level - level.mean()))[1:] / (len(some) * level.var() + 1e-20)
    fast = lines[min(20, len(lines) - 1) :]
    fast = fast / (ndimage.uniform_filter1d(fast, 41) + 1e-3)
    return {
        "band_between": np.arcsinh(2 * np.log(np.sort(bands)[-min(3, len(bands))] / np.quantile(bands, 0.35))),
        "rhythm": np.log1p(lines.max()) - 3,
        "rhythm_number": np.log1p(np.argmax(lines > 0.5 * lines.max())) - 2,
        "fast_rhythm": np.log1p(fast.max()),
        "fast_power": np.log(lines[20:200].sum() / (lines[:200].sum() + 1e-9) + 0.01) + 2,
        "crest": np.arcsinh(3 * np.log(float((level**2).mean()) / (2 * float(level.mean()) ** 2 + 1e-30) + 1e-3)),
    }
