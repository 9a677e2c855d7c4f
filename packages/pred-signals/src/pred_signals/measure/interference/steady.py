"""What fills a band for a long time: the wanted signal, the floor, noise, other transmitters and repeaters."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ...dsp import power
from .humps import BINS, FREQUENCIES, Fit, bare, with_another
from .layers import TINY, Frame, Layer, bels, best_stretch, cells_of, louder, middle, smooth

_QUANTILES = (0, 8, 32, 64, 96, 128, 160, 192, 216, 232, 244, 251, 255)
_BAND = ("level", "rise", "width", "place", "order", "kurtosis", "clock")
EVIDENCE = (
    *(f"{band}_{name}" for band in ("whole", "first", "second", "gated") for name in _BAND),
    *(f"quantile_{rank}" for rank in _QUANTILES),
    *(f"{name}_{count}" for name in ("gain", "misfit") for count in (1, 2, 3)),
    *("gate_score", "gate_rise", "gate_share", "echo_size", "echo_score", "echo_rival", "echo_delay"),
    *("bands", "kurtosis", "unrest"),
)
BANDS = ("narrowband", "partial-band", "co-channel")
LINK_SNR = 10**0.8, 10**2.15  # the least and the most that a wanted signal is taken to have


class Steady(NamedTuple):
    evidence: dict[str, float]
    layers: list[Layer]
    link: Layer | None  # the band that is taken for the wanted signal
    floor: float
    plain: bool  # one band, whose envelope is too steady for two signals


class _Echo(NamedTuple):
    size: float = 0.0  # of the autocorrelation's peak
    score: float = 0.0  # its height over that of chance, in standard deviations
    rival: float = 0.0  # the next peak over it
    delay: int = 0

    def beats(self, size: float) -> bool:
        return self.size > size and self.score > 3.2 and self.rival < 0.85


def read_steady(frame: Frame, carrier: float) -> Steady:
    """`carrier` is the power of the wanted signal's own lines, which are no longer in the frame."""
    length = len(frame.samples)
    gate, evidence = _gate(frame)
    spectrum, during = _spectra(frame, gate)
    inside = np.zeros(length, bool)
    inside[slice(*gate)] = during is not None

    ordered = np.sort(smooth(spectrum, 5)[BINS // 12 : -BINS // 12])
    floor = float(ordered[ordered < 1.8 * ordered[len(ordered) // 20]].mean())
    spectrum = np.maximum(spectrum, 0.85 * floor * (np.abs(FREQUENCIES) > 0.38))  # where the receiver rolls off
    fits, gains = _fits(spectrum, floor)
    fit, floor = fits[-1], float(fits[-1].base[0])
    evidence |= gains | {"bands": len(fit.params)} | _envelope(frame, ~inside)
    evidence |= {
        f"quantile_{rank}": bels(level, floor)
        for rank, level in zip(_QUANTILES, np.sort(spectrum)[list(_QUANTILES)], strict=True)
    }
    bands = [_band(frame, spectrum, fit, index, ~inside) for index in range(len(fit.params))]
    bands.sort(key=lambda band: -band[0].power)
    for name, (_, traits) in zip(("first", "second"), bands, strict=False):
        evidence |= {f"{name}_{key}": value for key, value in traits.items()}
    layers, link = _apart([layer for layer, _ in bands], floor, carrier)

    echo, plain = _Echo(), False
    if bands:
        whole, traits = bands[0] if len(bands) == 1 else _band(frame, spectrum, fits[1], 0, ~inside)
        evidence |= {f"whole_{key}": value for key, value in traits.items()}
        usual = LINK_SNR[0] < whole.power / floor < 100 and whole.kind == "co-channel"
        if usual and traits["kurtosis"] < -0.2 and all(each.kind != "narrowband" for each, _ in bands):
            layers, link = [], replace(whole, power=sum(each.power for each, _ in bands) + carrier)
            plain = len(bands) == 1 and whole.width > 0.13 and traits["order"] > 0
    if during is not None:
        during = np.maximum(during, 0.85 * fit.model)
        added = with_another(during, bare(during, fit.model))
        layer, traits = _band(frame, during, added, 0, inside, floor)
        evidence |= {f"gated_{key}": value for key, value in traits.items()}
        echo = _echo(frame.samples[slice(*gate)], length, added.model - floor, floor)
        alike = link and abs(layer.place - link.place) < 0.012 and abs(bels(layer.width, link.width)) < 0.06
        if np.mean(during > fit.model + 2 * floor) > 0.7 and layer.width > 0.62:
            layer = Layer("barrage", max(float(np.mean(during - spectrum)), TINY), 0, 0, width=1)
        elif layer.width > 0.07 and (echo.beats(0.2) or (alike and layer.kind != "partial-band")):
            layer = replace(
                layer,
                kind="repeater",
                period=echo.delay,
                doubtful=layer.power < 2 * (link or layer).power and not echo.beats(0.2),
            )
        layers.append(replace(layer, start=gate[0], stop=gate[1]))
    elif bands:
        echo = _echo(frame.samples, length, fits[1].humps[0], floor)
        loud = whole.power > LINK_SNR[1] * floor and (link is None or echo.score > 4.2)
        if whole.width > 0.07 and whole.power > LINK_SNR[0] * floor and echo.beats(0 if loud else 0.28):
            size = min(echo.size, 0.5)
            ratio = ((1 + (1 - 4 * size**2) ** 0.5) / (2 * size)) ** 2  # an echo of gain a gives a / (1 + a²)
            ratio = ratio if ratio > 3.2 or whole.power / (1 + ratio) > 16 * floor else 1 / ratio
            link = replace(whole, power=whole.power / (1 + ratio))
            layers = [each for each in layers if abs(each.place - whole.place) > whole.width / 2]
            layers.append(replace(whole, kind="repeater", power=link.power * ratio, period=echo.delay))
    evidence |= {"echo_size": 5 * echo.size, "echo_score": 2 * bels(echo.score + 1, 4), "echo_rival": echo.rival}
    return Steady(evidence | {"echo_delay": bels(echo.delay + 1, 100)}, layers, link, floor, plain and echo.score < 3.6)


def _spectra(frame: Frame, gate: tuple[int, int]) -> tuple[np.ndarray, np.ndarray | None]:
    """The spectra outside the gate and inside it, lowest frequency first; or of the whole frame, if it has none."""
    cells = fft.fftshift(cells_of(frame.samples, BINS), axes=1).astype(float)
    heard = (frame.heard**2).reshape(-1, BINS // 2).mean(1)
    heard, begins = (heard[1:] + heard[:-1]) / 2, np.arange(len(cells)) * BINS // 2

    def mean(rows: np.ndarray) -> np.ndarray:
        return smooth(rows @ cells / (rows @ heard + TINY), 1 if rows.sum() > 20 else 3) + TINY

    on = (begins >= gate[0] - 32) & (begins + BINS <= gate[1] + 32)
    off = (begins + BINS <= gate[0] + 8) | (begins >= gate[1] - 8)
    return (mean(off), mean(on)) if on.any() and off.sum() > 2 else (mean(np.ones(len(cells))), None)


def _gate(frame: Frame) -> tuple[tuple[int, int], dict[str, float]]:
    """The long stretch in which part of the spectrum is raised the most, by likelihood. Empty, if it is not clear."""
    rows = (len(frame.cells) + 1) // 4
    cells = np.concatenate([frame.cells, frame.cells[-1:]]).reshape(rows, 4, -1, 2).sum((1, 3), float) / 8 + TINY
    heard = (frame.heard**2).reshape(rows, -1).mean(1) + 1e-3
    starts, stops = np.nonzero(np.abs(np.arange(rows + 1) - np.arange(rows + 1)[:, None] - rows / 2) <= 0.3 * rows)
    total, time = np.cumsum(np.pad(cells, ((1, 0), (0, 0))), 0), np.cumsum(np.append(0, heard))
    inside, during = total[stops] - total[starts], (time[stops] - time[starts])[:, None]
    high, low = inside / during, np.maximum(total[-1] - inside, TINY) / (time[-1] - during)
    mean = total[-1] / time[-1]
    gains = during * np.log((mean / high).astype(np.float32))
    gains += (time[-1] - during) * np.log((mean / low).astype(np.float32))
    best = int((gains * (high > low)).sum(1).argmax())
    high, low, score = high[best], low[best], float(gains[best] @ (high[best] > low[best]))
    rise = float(np.max(high / low))
    evidence = {"gate_score": bels(score + 1, 10), "gate_rise": bels(rise), "gate_share": during[best, 0] / rows}
    if score < 12 or rise < 2.5:
        return (0, 0), evidence
    weights = np.maximum(1 / low - 1 / high, 0) * (high / low > rise**0.5)
    powers = ndimage.uniform_filter1d(power(frame.filtered(np.sqrt(weights))), 9)
    start, stop = best_stretch(louder(powers, np.mean(weights * low), np.mean(weights * high)) * frame.heard**2)
    return (start, stop) if 0.18 < (stop - start) / len(powers) < 0.85 else (0, 0), evidence


def _fits(spectrum: np.ndarray, floor: float) -> tuple[list[Fit], dict[str, float]]:
    """With no hump, one, and more for as long as another takes away much of the misfit."""
    fits = [bare(spectrum, np.full(BINS, floor))]
    evidence: dict[str, float] = {}
    for count in (1, 2, 3):
        fit = with_another(spectrum, fits[-1])
        gain, left = fits[-1].misfit - fit.misfit, fit.misfit
        evidence |= {f"gain_{count}": bels(gain + 1, 10), f"misfit_{count}": 2 * bels(left + 1, 40)}
        if gain < (5 if count == 1 else max(10, left / 4)):
            break
        fits.append(fit)
    return fits, evidence


def _band(
    frame: Frame, spectrum: np.ndarray, fit: Fit, index: int, on: np.ndarray, floor: float | None = None
) -> tuple[Layer, dict[str, float]]:
    """One hump as noise or as a transmitter, by its edges and by its envelope while it is `on`."""
    length, hump, model = len(on), fit.humps[index], fit.model
    strength = float(np.mean(spectrum * hump / model)) + TINY
    place, order = float(fit.params[index, 1]), float(np.exp(fit.params[index, 3]))
    flat = (hump.sum() ** 2 / (hump @ hump)) ** 2 - 2.0**2  # the squared width of its power, less the window's
    flat = max(flat, 1.5) ** 0.5 / BINS

    bins = round(place * length) + np.arange(-(reach := min(int(0.68 * flat * length) + 4, length // 2)), reach)
    size = min(max(1 << (2 * len(bins) - 1).bit_length(), 64), length)
    times = np.arange(size) * length // size
    powers, known = power(fft.ifft(frame.spectrum[bins % length], size)), on[times] & (frame.heard[times] > 0.9)
    powers = powers / (powers @ known / max(known.sum(), 1) + 1e-20)
    kurtosis = min(float(powers**2 @ known) / max(known.sum(), 1), 4.0)
    lines = power(fft.rfft((powers - 1) * known))[int(0.7 * flat * length) + 2 : int(1.3 * flat * length) + 4]

    if flat < 0.042:
        kind, width = "narrowband", flat * (1.8 if kurtosis < 1.13 else 1.2)
    elif flat < 0.062 or (order > 9 and kurtosis > 1.78):
        kind, width = "partial-band", flat / (1 + 0.6 / order)
    else:
        kind, width = "co-channel", flat * (1.82 if order < 5.3 else 1.2)  # a modulation's whole band
    evidence = {
        "level": bels(strength, floor or fit.base[0]),
        "rise": bels(hump.max(), (model - hump)[hump.argmax()]),
        "width": 1 + 2 * bels(flat),
        "place": 4 * place,
        "order": 2 * bels(order, 6),
        "kurtosis": 2 * (kurtosis - 1.5),
        "clock": bels(lines.max(), lines.mean()) if len(lines) else 0.0,
    }
    return Layer(kind, strength, 0, length, place, min(width, 1)), evidence


def _apart(bands: list[Layer], floor: float, carrier: float) -> tuple[list[Layer], Layer | None]:
    """The interferers among the bands, strongest first, and the one that is most like a wanted signal."""
    if not bands:
        return [], None

    def unlikeness(band: Layer) -> float:
        snr = (band.power + carrier) / floor
        odd_level = 6 * max(bels(LINK_SNR[0], snr) / 2, bels(snr, LINK_SNR[1]), 0)
        odd_shape = {"narrowband": 0 if carrier else 1.5, "partial-band": 0.4}.get(band.kind, 0)
        return odd_level + odd_shape + 0.1 * bels(snr)

    own = min(bands, key=unlikeness)
    if own.power > 1.2 * LINK_SNR[1] * floor or (own.kind == "narrowband" and not carrier):
        return bands, None
    faint = [band for band in bands if band is not own and band.power < (own.power + carrier) / 4]
    faint = [band for band in faint if abs(band.place - own.place) < max(own.width, 0.3)]
    link = replace(own, power=own.power + carrier + sum(band.power for band in faint))
    return [band for band in bands if band is not own and band not in faint], link


def _echo(samples: np.ndarray, length: int, band: np.ndarray, floor: float) -> _Echo:
    """The clearest peak of the autocorrelation, once the band is made flat and the floor around it is gone."""
    band = np.maximum(fft.ifftshift(band), 0)
    gains = np.repeat(band / (band + floor + band.max() / 30) ** 2, length // BINS)
    spectrum = power(fft.fft(samples, length)) * gains
    likeness = np.abs(fft.rfft(spectrum)[: length // 4]) / (spectrum.sum() + 1e-20)
    width = band.mean() ** 2 / (np.mean(band**2) + 1e-30)
    first = int(np.clip(2.8 / (width + TINY), 12, 60))  # past the band's own sidelobes
    chance = np.maximum(ndimage.uniform_filter1d(likeness[first:], 129, mode="reflect"), middle(likeness)) / 0.87 + TINY
    peaks = (likeness == ndimage.maximum_filter1d(likeness, 13))[first:] * likeness[first:]
    lag = int((peaks / chance).argmax())
    size = float(peaks[lag]) + TINY
    peaks[max(lag - 14, 0) : lag + 15] = 0
    return _Echo(size, size / float(chance[lag]), min(float(peaks.max()) / size, 2), lag + first)


def _envelope(frame: Frame, on: np.ndarray) -> dict[str, float]:
    powers = power(frame.samples[on & (frame.heard > 0.9)])
    if len(powers) < 64:
        return {}
    powers /= powers.mean() + TINY
    levels = powers[: len(powers) // 64 * 64].reshape(-1, 64).mean(1)
    return {"kurtosis": 2 * (min(float(np.mean(powers**2)), 4) - 1.5), "unrest": min(4 * float(levels.std()), 5)}
