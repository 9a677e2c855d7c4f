"""From a recording to what is in it: detect, group, ask."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import TYPE_CHECKING, TypeVar

from tqdm import tqdm

from pred_data import Model, load_model
from pred_signals import Signal

from . import grouping
from .advice import advise, find_interference
from .detection import Burst, detect
from .findings import Analysis, Claim, Group
from .isolation import Isolator
from .measuring import keying, pulse_train
from .mending import mended
from .recognition import faint_pulses, recognise
from .wording import listed

if TYPE_CHECKING:
    from pred_model.gallery import Gallery

MAX_ASKED = 200  # groups of one recording
_VOTED = 24  # groups, the strongest, that are asked about three times
_HUMP = 30  # the highest SNR of what may be a receiver's uneven noise
_LINE = 4  # bins

Item = TypeVar("Item")


def analyze(
    signal: Signal, model: Model | None = None, gallery: Gallery | None = None, *, progress: bool = False
) -> Analysis:
    """Find every signal in a recording of any length, and say what each is. The model defaults to the shipped one."""
    model, detections = model or load_model(), detect(signal, progress)
    isolator, notes = Isolator(signal, detections.floor, detections.bursts), []
    groups = _named(grouping.by_looks(detections.bursts, signal.sample_rate), model, isolator, progress)
    if humps := [group for group in groups if _is_noise(group, len(signal), detections.floor.bins)]:
        notes.append(f"Left out, as uneven noise: {listed(group.bursts[0].span(signal.span) for group in humps)}.")
    if unasked := sum(group.specimen is None for group in groups):
        notes.append(f"The weakest {unasked:,} groups were not asked about; analyse a shorter stretch to name them.")
    groups = [group for group in groups if group not in humps]
    if gallery:
        groups = [part for group in groups for part in _by_emitter(group, gallery, isolator, progress)]
    groups = grouping.by_names(groups, signal.sample_rate)
    for group in groups:
        group.bursts = mended(group, signal.sample_rate)
    isolator = Isolator(signal, detections.floor, [burst for group in groups for burst in group.bursts])
    for group in _shown([group for group in groups if group.specimen], "measuring", progress):
        _examine(group, model, isolator)
    return Analysis(signal.span, signal.center_frequency, groups, detections.floor.spurs, detections.picture, notes)


def _named(groups: list[Group], model: Model, isolator: Isolator, progress: bool) -> list[Group]:
    named: list[Group] = []
    for group in _shown(groups, "naming", progress):
        for cell in (each for each in named[:MAX_ASKED] if each.value("protocol") == "lte"):
            grouping.join_cell(group, cell, isolator.signal.sample_rate)
        if not group.bursts:
            continue
        if len(named) < MAX_ASKED:
            specimens = _specimens(group, isolator, 3 if len(named) < _VOTED else 1)
            group.specimen, group.claims = specimens[0], _claims(model, specimens, group)
        named.append(group)
    return named


def _claims(model: Model, specimens: list[Signal], group: Group) -> dict[str, Claim]:
    names = recognise(model, specimens, len(group.bursts[0].pulses) > 0)
    return names | (keying(specimens, names["modulation"].value) if "modulation" in names else {})


def _specimens(group: Group, isolator: Isolator, count: int) -> list[Signal]:
    """The bursts come strongest first. The specimens are of the stronger half, or of parts of one long burst."""
    bursts, repeats = group.bursts, set(group.bursts)
    among = max(len(bursts) // 2, min(count, len(bursts)))
    cuts = (isolator.specimen(bursts[turn * among // count], repeats, (0.5, 0.1, 0.9)[turn]) for turn in range(count))
    return list({cut.start_s: cut for cut in cuts}.values())


def _is_noise(group: Group, length: int, bins: int) -> bool:
    is_lasting = sum(burst.length for burst in group.bursts) > 0.7 * length
    is_faint_line = group.bursts[0].snr < _HUMP / 6 and group.bursts[0].width < _LINE / bins
    return is_lasting and group.bursts[0].snr < _HUMP and (is_faint_line or group.value("kind") == "noise")


def _by_emitter(group: Group, gallery: Gallery, isolator: Isolator, progress: bool) -> list[Group]:
    """Two transmitters of one make look alike, so each burst is compared with the gallery by itself."""
    heard: dict[str | None, list[tuple[Burst, float]]] = defaultdict(list)
    for burst in _shown(group.bursts, "identifying", progress):
        answer = gallery.identify(isolator.specimen(burst, {burst}, at_full_rate=True))
        heard[answer.value].append((burst, answer.confidence))
    parts = []
    for name, own in heard.items():
        bursts, confidences = zip(*own, strict=True)
        emitter = Claim(name, fmean(confidences)) if name else Claim("unknown", None)
        specimen = isolator.specimen(bursts[0], set(bursts)) if len(heard) > 1 and group.specimen else group.specimen
        parts.append(Group(list(bursts), group.claims | {"emitter": emitter}, specimen))
    return parts


def _examine(group: Group, model: Model, isolator: Isolator) -> None:
    """Its pulses, and any interference. A jammer misleads a model, so what lies beneath one is named again."""
    rate, is_radar = isolator.signal.sample_rate, group.value("kind") == "radar"
    pulses = pulse_train(group.bursts, rate, is_radar)
    if is_radar and group.specimen and not pulses:
        pulses = faint_pulses(model, group.specimen, max(burst.length for burst in group.bursts) / rate)
    if pulses:
        group.claims["pulses"] = pulses
    if interference := find_interference(group, isolator):
        if interference.cleaned:
            emitter = {name: claim for name, claim in group.claims.items() if name == "emitter"}
            group.claims = _claims(model, [interference.cleaned], group) | emitter
        group.claims["advice"], group.specimen = advise(model, interference), interference.specimen


def _shown(items: list[Item], job: str, progress: bool) -> Iterable[Item]:
    return tqdm(items, desc=job, delay=1, leave=False, disable=None if progress else True)
