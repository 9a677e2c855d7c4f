"""What interferes in a recording: evidence for a network to weigh, and the figures that advice quotes."""

import numpy as np

from ...jammers import JAMMERS
from ...signal import Signal
from . import scene as scenes
from .layers import Layer, bels
from .scene import Scene, find_interference

__all__ = ["EVIDENCE", "NUMBERS", "RANKS", "Layer", "Scene", "figures", "find_interference", "measure_interference"]

RANKS = ("first", "second", "third")
_FIGURES = ("count", "place_pct", "width_pct", "duty_pct", "period_pct", "level_db", "start_pct", "stop_pct")
_TRAITS = (
    *("level", "level_sign", "over_floor", "in_band", "place", "place_sign", "offset"),
    *("width", "duty", "period", "active"),
)
_SIGNED = {"place": "place_pct", "level": "level_db"}
NUMBERS = tuple(f"{rank}_{name}" for rank in RANKS for name in _FIGURES)
EVIDENCE = (
    *scenes.EVIDENCE,
    *("alone", "interferers", "link_seen", "link_snr", "link_place", "link_width"),
    *(f"{rank}_is_{kind}" for rank in RANKS[:2] for kind in JAMMERS),
    *(f"harm_of_{kind}" for kind in JAMMERS),
    *(f"{rank}_{name}" for rank in RANKS for name in _TRAITS),
)


def measure_interference(signal: Signal) -> dict[str, float]:
    """`EVIDENCE`, each within ±8 and 0 where there is nothing to measure; then `NUMBERS`, unsigned and rounded.

    Nothing depends on the gain, the phase or the sample rate. A wanted signal that is plainly alone gives only
    `alone`, whatever its strength and shape, so that a real one looks like a simulated one.
    """
    scene = find_interference(signal)
    values = {"alone": 4.0} if scene.alone else scene.evidence | {"interferers": len(scene.layers)}
    if (link := scene.link) and not scene.alone:
        values |= {"link_seen": 1, "link_snr": bels(link.power, scene.floor)}
        values |= {"link_place": 4 * link.place, "link_width": 1 + 2 * bels(link.width)}
    numbers = dict.fromkeys(NUMBERS, 0.0)
    for rank, layer in zip(RANKS, scene.layers, strict=False):
        quoted, traits = figures(layer, scene, len(signal)), _traits(layer, scene)
        numbers |= {f"{rank}_{name}": min(abs(value), 99.0) for name, value in quoted.items()}
        traits |= {f"{name}_sign": -1 if quoted[key] < 0 else 1 for name, key in _SIGNED.items()}
        values |= {f"{rank}_{name}": value for name, value in traits.items()} | {f"{rank}_is_{layer.kind}": 2}
        values.setdefault(f"harm_of_{layer.kind}", max(traits["in_band"] + 2, 0.5))
    scaled = np.clip(np.nan_to_num([float(values.get(name, 0)) for name in EVIDENCE]), -8, 8)
    return dict(zip(EVIDENCE, scaled.tolist(), strict=True)) | numbers


def figures(layer: Layer, scene: Scene, n_samples: int) -> dict[str, float]:
    """An interferer in percent of the band and of the recording, and in dB over the wanted signal, as advice rounds."""

    def percent(share: float) -> float:
        return float(round(100 * share, 1 if share < 0.0095 else 0))

    start, stop = (np.clip([layer.start, layer.stop], 0, scene.length) + scene.start) / n_samples
    if layer.stop - layer.start > 0.85 * scene.length:
        start, stop = 0, 1
    return {
        "count": float(layer.count),
        "place_pct": float(round(100 * layer.place)),
        "width_pct": percent(layer.width),
        "duty_pct": percent(layer.duty),
        "period_pct": percent(layer.period / n_samples),
        "level_db": float(round(10 * bels(layer.power, scene.link_power))),
        "start_pct": float(round(100 * start)),
        "stop_pct": float(round(100 * stop)),
    }


def _traits(layer: Layer, scene: Scene) -> dict[str, float]:
    place, width = (scene.link.place, max(scene.link.width, 0.1)) if scene.link else (layer.place, 0.27)
    reach = max(layer.width, 0.01)
    overlap = min((reach + width) / 2 - abs(layer.place - place), reach, width) / reach
    level, active = bels(layer.power, scene.link_power), (layer.stop - layer.start) / scene.length
    return {
        "level": level,
        "over_floor": bels(layer.power, scene.floor),
        "place": 4 * layer.place,
        "width": 2 + bels(reach),
        "duty": 2 * bels(layer.duty),
        "period": 2 * bels(layer.period, 100) if layer.period else 0,
        "active": 4 * (1 - active) if active <= 0.85 else 0,
        "offset": min(2 * abs(layer.place - place) / width, 4),
        "in_band": level + bels(max(overlap, 0.003)),
    }
