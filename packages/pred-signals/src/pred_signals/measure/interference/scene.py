"""Take a frame apart into interferers, the wanted signal and the floor."""

from dataclasses import dataclass, field, replace
from itertools import permutations

import numpy as np

from ...dsp import power, unit_power
from ...filters.levels import normalised
from ...signal import Signal
from . import pulses, steady, tones, tracks
from .layers import TINY, Frame, Layer, Peel, bels
from .recording import FRAME, busiest_frame, proves_interference

SHORTEST = 512
USUAL_SNR = 10**1.5  # of a wanted signal that cannot be seen
_FAINT = 10**-0.8  # of the wanted signal: less than this does no harm
_SEARCHES = {
    "tones": tones.peel_tones,
    "sweep": tracks.peel_sweep,
    "hops": tracks.peel_hopping,
    "pulses": pulses.peel_pulses,
}
_FAMILIES = {
    "tones": (*tones.EVIDENCE, "carrier", "sidebands"),
    "sweep": tracks.SWEEP_EVIDENCE,
    "hops": tracks.EVIDENCE,
    "pulses": pulses.EVIDENCE,
    "steady": steady.EVIDENCE,
}
EVIDENCE = (
    *(f"{family}_{name}" for family, names in _FAMILIES.items() for name in names),
    *(f"{family}_over_floor" for family in _SEARCHES),
    "total_over_floor",
)


@dataclass(frozen=True)
class Scene:
    """One frame's contents. Powers are shares of the frame's, and times are samples from its start."""

    start: int = 0  # of the frame, in the recording
    length: int = FRAME
    layers: tuple[Layer, ...] = ()  # the interferers, the strongest first
    link: Layer | None = None  # the wanted signal, if it shows, under the name of the jammer that it is most like
    floor: float = 1.0
    evidence: dict[str, float] = field(default_factory=dict)
    alone: bool = False  # the wanted signal is plainly all that there is

    @property
    def link_power(self) -> float:
        """As measured, or else as is usual over such a floor."""
        if self.link:
            return self.link.power
        buried = any(each.kind == "barrage" and each.power == self.floor for each in self.layers)
        return self.floor / 100 if buried else self.floor * USUAL_SNR


def find_interference(signal: Signal) -> Scene:
    """What the recording's busiest frame holds.

    Packets with only the floor between them are the wanted signal, however strong or narrow, unless they come as
    regularly as a radar's pulses or something is proved to lie beneath them.
    """
    start, samples, in_packets = busiest_frame(signal)
    if len(samples) < SHORTEST or not samples.any():
        return Scene(start, len(signal), alone=True)
    scene = replace(_taken_apart(samples), start=start)
    pulsing = any(each.duty < 1 and each.count > 2 and each.power > 10 * scene.floor for each in scene.layers[:1])
    if in_packets and not pulsing and not (scene.layers and proves_interference(signal, start)):
        return replace(scene, layers=(), link=Layer("co-channel", 1, 0, scene.length, width=1), alone=True)
    return scene


def _taken_apart(samples: np.ndarray) -> Scene:
    """Carriers, tracks and pulses are fitted and taken out in turn. What is left is read from its spectrum."""
    frame = Frame(unit_power(normalised(samples)[0]), np.ones(len(samples), np.float32))
    peels: dict[str, Peel] = {}
    searched: dict[str, Frame] = {}
    for family, search in [*_SEARCHES.items()] * 2:  # a strong layer hides a weak one until it is gone
        if family in peels and (peels[family].layers or searched[family] is frame):
            continue
        peels[family], searched[family] = search(frame), frame
        frame = peels[family].rest or frame
    evidence = {f"{family}_{name}": value for family, peel in peels.items() for name, value in peel.evidence.items()}

    lines, carrier, left = [], 0.0, float(power(frame.samples).mean()) + TINY
    for line in peels["tones"].layers:
        mirrored = tones.sidebands(line, frame) if line.count == 1 and line.stop - line.start == len(samples) else 0.0
        evidence["tones_sidebands"] = max(evidence.get("tones_sidebands", 0), 4 * mirrored / left)
        if (mirrored > line.power / 60 and line.power > mirrored / 8) or line.doubtful:
            carrier += line.power
        else:
            lines.append(line)
    rest = steady.read_steady(frame, carrier)
    link = rest.link or (Layer("tone", carrier, 0, len(samples)) if carrier else None)
    evidence |= {f"steady_{name}": value for name, value in rest.evidence.items()}
    evidence |= {"tones_carrier": bels(carrier + rest.floor, rest.floor), "total_over_floor": bels(1, rest.floor)}
    for family, peel in peels.items():
        evidence[f"{family}_over_floor"] = bels(sum(each.power for each in peel.layers) + rest.floor, rest.floor)

    moving = [each for family in ("sweep", "hops", "pulses") for each in peels[family].layers]
    layers, link = _judged(_without_idling([*lines, *moving, *rest.layers]), link, rest.floor, len(samples))
    alone = rest.plain and not layers and not any(peel.layers for peel in list(peels.values())[1:])
    layers.sort(key=lambda each: -each.power)
    return Scene(0, len(samples), tuple(layers), link, rest.floor, evidence, alone)


def _without_idling(layers: list[Layer]) -> list[Layer]:
    """A tone that takes turns with a band of the same power is that transmitter, while it has no data."""
    for tone, band in permutations(layers, 2):
        together = min(tone.stop, band.stop) - max(tone.start, band.start)
        alike = abs(bels(tone.power, band.power)) < 0.2 and abs(tone.place - band.place) < max(band.width / 2, 0.02)
        if tone.kind == "tone" and band.kind in steady.BANDS and alike and together < 0.3 * (tone.stop - tone.start):
            whole = replace(band, start=min(tone.start, band.start), stop=max(tone.stop, band.stop))
            return [whole, *(each for each in layers if each is not tone and each is not band)]
    return layers


def _judged(layers: list[Layer], link: Layer | None, floor: float, length: int) -> tuple[list[Layer], Layer | None]:
    """The interferers among the layers, and the wanted signal, which may itself be chirps, bursts or a line."""

    def mean_power(layer: Layer) -> float:
        return layer.power * layer.duty * (layer.stop - layer.start) / length

    def could_be_wanted(layer: Layer) -> bool:
        always = layer.stop - layer.start > 0.85 * length
        chirps = layer.kind == "sweep" and layer.width < 0.66 and (layer.count < 3 or len(layers) > 1)
        voice = layer.kind in ("tone", *steady.BANDS) and (weak > floor / 4 or len(layers) > 1)
        alike = layer.doubtful or (always and (chirps or voice or layer.kind == "co-channel"))
        return alike and least / 2 < mean_power(layer) / floor < (np.inf if layer.doubtful else most)

    least, most = steady.LINK_SNR
    weak = link.power if link else 0.0
    if weak < 1.2 * least * floor and (lookalikes := [each for each in layers if could_be_wanted(each)]):
        own = max(lookalikes, key=lambda each: (each.doubtful, mean_power(each)))
        link = replace(own, power=mean_power(own) + weak)
        layers = [each for each in layers if each is not own]
    if link and link.power < least * floor:
        if max((mean_power(each) for each in layers), default=0) > least * floor:
            link = None  # only their scars
        else:
            layers = [*layers, Layer("barrage", floor, 0, length, width=1)]
    faintest = _FAINT * (max(link.power, 2 * floor) if link else 10 * floor)
    layers = [each for each in layers if not each.doubtful and each.power > faintest]
    layers = [each for each in layers if not _is_scar(each, layers, floor)]
    return layers if layers or link else [Layer("barrage", floor, 0, length, width=1)], link


def _is_scar(layer: Layer, layers: list[Layer], floor: float) -> bool:
    """Whether it is the receiver's own spike at 0 Hz, or what is left of a stronger layer's edges."""
    if layer.kind == "tone":
        return abs(layer.place) < 1e-3 and layer.power < floor
    stronger = [each for each in layers if each.duty == 1 and each.power > layer.power / 2]
    in_step = any(abs(each.period - layer.period) < 0.02 * layer.period for each in stronger)
    return layer.duty < 1 and (in_step or (layer.count < 4 and len(stronger) > 0))
