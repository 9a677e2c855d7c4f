"""Statistics that tell radar, communication and noise apart, each scaled to about ±5."""

import numpy as np
from scipy import fft, ndimage

from ..dsp import power
from .background import median
from .boxes import BINS, Box, Scene, loudest_box, span
from .pulse_trains import Pulses, likeness

_LONGEST = 8192  # samples that are transformed


def steady(scene: Scene) -> dict[str, float]:
    """What is there all the time: noise is Gaussian, has no clock, and its spectrum has no cliffs."""
    samples, idle, (level, part) = scene.samples, scene.idle(), scene.lasting()
    inner = np.log(np.sort(scene.quiet[3:-3]))
    between = power(samples[idle] if idle.sum() >= 64 else samples)
    mean, levels = np.log(scene.fine.mean(0)), scene.fine.mean(1)
    first = min(scene.boxes[0].start * len(samples) // len(scene.cells), max(0, len(samples) - _LONGEST))
    some = samples[first : first + _LONGEST]
    spectrum, envelope = power(fft.fft(some)), power(fft.rfft(power(some)))[1:]
    clocks = envelope / (ndimage.uniform_filter1d(envelope, 65).clip(0) + 1e-6)
    return {
        "level": np.arcsinh(min(level, 1e4)) / 2,
        "part": np.arcsinh(10 * min(part, 1e3)) / 2,
        "height": np.arcsinh(inner[-4] - inner[3]),
        "peak": np.arcsinh(inner[-1] - median(inner)),
        "crest": np.arcsinh(4 * np.log(float((between**2).mean()) / (2 * float(between.mean()) ** 2 + 1e-30) + 1e-3)),
        "dip": np.log(np.sort(levels)[len(levels) // 200] / median(levels) + 1e-2) + 1,
        "mean_height": np.arcsinh(mean.max() - np.sort(mean)[8]),
        "cliff": np.log(np.abs(mean - np.roll(mean, 2)).max() + 0.05),
        "line": np.log(spectrum.max() / (spectrum.sum() + 1e-20) + 1e-4) / 2 + 2,
        "clock": np.log1p(clocks[len(clocks) // 32 :].max()),
    }


def outline(boxes: list[Box], rows: int) -> dict[str, float]:
    first, (start, stop) = boxes[0], span(boxes)
    return {
        "score": np.arcsinh(min(first.score, 3e4) / 6) / 2,
        "ratio": np.arcsinh(2 * np.log(first.ratio)),
        "bandwidth": np.log(first.band.sum()) - 1.5,
        "duration": np.log((first.stop - first.start) / rows) + 1.5,
        "span": 3 * (stop - start) / rows,
        "number": np.log(len(boxes)),
    }


def texture(scene: Scene) -> dict[str, float]:
    """How evenly the loudest box is filled: pulses come and go, in its band or beside it."""
    box, (start, stop), frames = scene.boxes[0], span(scene.boxes), scene.frames
    rows = scene.cells[box.start : box.stop]
    series, relative, values = rows @ box.band / (rows @ box.band).mean(), rows / rows.mean(0), {}
    for length in (1, 4, 12):
        smooth = np.sort(ndimage.uniform_filter1d(series, length))
        values[f"trough_{length}"] = np.log(max(smooth[len(smooth) // 6], 0) + 0.02) + 1
        values[f"swing_{length}"] = np.arcsinh(smooth.std() * (length * frames * box.band.sum()) ** 0.5)
    excess = np.maximum(scene.cells[start:stop].mean(0) / median(scene.cells.mean(0)) - 1.1, 0) ** 0.5
    swings, crest = np.log(relative.var(0) * frames + 0.01), loudest_box(relative, frames)
    inner, outer = swings[box.band > 0], swings[box.band == 0] if box.band.sum() < BINS else swings
    return values | {
        "bands": 2 * np.log1p(np.abs(excess - np.roll(excess, 1)).sum() / (2 * excess.max() + 1e-3)),
        "calmest": np.arcsinh(inner.min()),
        "wildest": np.arcsinh(inner.max()),
        "wildest_beside": np.arcsinh(outer.max()),
        "swing_beside": np.arcsinh(outer.mean()),
        "crest_score": np.arcsinh(min(crest.score, 3e4) / 6) / 2,
        "crest_ratio": np.arcsinh(np.log(crest.ratio)),
        "crest_duration": np.log(crest.stop - crest.start) - 2,
        "crest_bandwidth": np.log(crest.band.sum()) - 1.5,
        "crest_in_band": 2 * (crest.band @ box.band) / crest.band.sum(),
    }


def keying(clear: Pulses | None) -> dict[str, float]:
    """What a plain threshold finds: keyed data has many pulses, of several widths or at uneven intervals."""
    if clear is None:
        return dict.fromkeys(("number", "size", "widths", "intervals", "level"), 0.0)
    return {
        "number": np.log1p(min(len(clear.starts), 200)),
        "size": np.log(min(clear.width, 4096)) - 3,
        "widths": np.arcsinh(10 * np.log(clear.widths).std()),
        "intervals": np.arcsinh(10 * np.log(np.diff(clear.starts)).std()) if len(clear.starts) > 1 else 0.0,
        "level": np.log(min(clear.score / clear.widths.sum(), 1e5)) / 2,
    }


def matches(white: np.ndarray, pulses: Pulses) -> dict[str, float]:
    """How far the pulses stand above what their matched filter finds between them, and what waveform they have."""
    same = likeness(white, pulses)
    values = {name: same[name] for name in ("contrast", "alike", "alike_for_level", "ripple", "uneven_levels")}
    if pulses.train is None:
        searched = ("above", "above_next", "rival", "coherent", "jittered", "free", "chirp", "coded", "gain")
        return values | dict.fromkeys(searched, 0.0)
    energies, comb, shape = power(pulses.train.filtered), pulses.train.comb, pulses.train.shape
    own, reach = float(power(comb.echoes).mean()) + 1e-9, int(max(comb.period, 3 * shape.width))
    apart = ~Pulses(comb.starts, np.ones_like(comb.starts), 0).mask(len(energies), shape.width)
    apart[: max(0, comb.starts[0] - reach)] = apart[comb.starts[-1] + reach :] = False
    between = energies[apart] if apart.any() else energies
    return values | {
        "above": np.log(own / (between.mean() + 1e-3 * own) + 0.1) - 2,
        "above_next": np.log(own / (between.max() + 1e-2 * own) + 0.1),
        "rival": np.arcsinh(np.clip(comb.score - max(pulses.train.rival.score, 0), 0, 600) / 8),
        "coherent": comb.timing == "coherent",
        "jittered": comb.timing == "jittered",
        "free": comb.timing == "free",
        "chirp": np.arcsinh(abs(shape.rate) * shape.width**2 / 4),
        "coded": np.log(len(shape.code)) if shape.code is not None else -float(shape.memory > 0),
        "gain": np.log1p(min(own, 1000)) - 2,
    }


def echoes(white: np.ndarray) -> dict[str, float]:
    """Signs of a repeating pulse that need no waveform: peaks of the autocorrelation, and lines of the amplitude."""
    some = np.resize(white, np.clip(len(white), 64, _LONGEST))
    size, sizes = fft.next_fast_len(2 * len(some)), np.abs(some)
    lags = power(fft.ifft(power(fft.fft(some, size)))[: len(some)] / len(some))
    far = lags[16:] / (ndimage.uniform_filter1d(lags[16:], 129).clip(0) + 1e-4 * lags[0] / len(some) + 1e-20)
    lines = power(fft.rfft(sizes - sizes.mean(), size)) / (len(some) * sizes.var() + 1e-20)
    counts = np.arange(1, 13)
    harmonics = lines.take((np.arange(12, 160)[:, None] * counts + 2) // 4, mode="wrap").cumsum(1)
    return {
        "echo": np.log1p(far.max()) - 2,
        "echoes": np.log1p((far > 9).sum()),
        "echo_size": np.log(lags[16:].max() / (lags[0] + 1e-20) + 1e-4) / 2 + 2,
        "rhythm": np.arcsinh(((harmonics - counts) / counts**0.5).max() / 3) - 2,
        "slow_swing": np.log(lines[3:64].mean() + 0.1),
        "fast_swing": np.log(lines[32 : 32 + len(lines) // 8].mean() + 0.1),
        "swing": np.arcsinh(10 * min(sizes.var() / (sizes.mean() ** 2 + 1e-20) - 0.273, 10)),  # 0 for Gaussian noise
    }


def remainder(scene: Scene, covered: np.ndarray, others: list[Box], train: tuple[float, float]) -> dict[str, float]:
    """Whether what is left without the pulses is another source: in another band, at another time, as strong.

    `covered` is the share of each row that the pulses take, and `train` their span in shares of the scene.
    """
    cells, box, (start, end) = scene.cells, others[0], np.divide(span(others), len(scene.cells))
    rest = cells[box.start : box.stop][covered[box.start : box.stop] == 0]
    rest = rest if len(rest) else cells
    floor = 0.1 + np.minimum(scene.quiet / median(scene.quiet), 1) * (1 + 6 / (scene.frames * len(cells)) ** 0.5)
    theirs = np.maximum(rest.mean(0) - floor, 0)
    own = np.maximum(covered @ cells / max(covered.sum(), 1e-9) - floor, 0)
    series = rest @ box.band
    return {
        "same_band": 3 * _cosine(own, theirs),
        "same_excess": 3 * _cosine(np.maximum(own - theirs, 0), theirs),
        "other_band": -np.log(1.001 - _cosine(own**0.5, theirs**0.5)) / 2,
        "level": np.arcsinh(np.log((theirs.sum() + 0.3) / (own.sum() + 0.3))),
        "swing": np.log(series.std() / series.mean() + 0.02) + 1,
        "overlap": 3 * max(min(end, train[1]) - max(start, train[0]), 0) / (max(end, train[1]) - min(start, train[0])),
        "train_span": 3 * (train[1] - train[0]),
    }


def _cosine(one: np.ndarray, other: np.ndarray) -> float:
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-12))
