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
from .advice import advise, collides
from .detection import Burst, detect
from .findings import Analysis, Claim, Group
from .isolation import Isolator
from .measuring import keying, pulse_train
from .recognition import faint_pulses, recognise

if TYPE_CHECKING:
    from pred_model.gallery import Gallery

MAX_ASKED = 200  # groups of one recording
_VOTED = 24  # groups, the strongest, that are asked about three times

Item = TypeVar("Item")


def analyze(
    signal: Signal, model: Model | None = None, gallery: Gallery | None = None, *, progress: bool = False
) -> Analysis:
    """Find every signal in a recording of any length, and say what each is. The model defaults to the shipped one."""
    detections = detect(signal, progress)
    isolator, rate = Isolator(signal, detections), signal.sample_rate
    groups, notes = grouping.by_looks(detections.bursts, rate), []
    if groups:
        model = model or load_model()
        groups = _named(groups, model, isolator, progress)
    if humps := [group for group in groups if _is_noise(group, len(signal))]:
        notes.append(f"Left out, as uneven noise: {len(humps)} of the bands that stand above the floor all the time.")
    if unasked := sum(group.specimen is None for group in groups):
        notes.append(f"The weakest {unasked:,} groups have no names; choose a shorter stretch to have them named.")
    groups = [group for group in groups if group not in humps]
    if gallery:
        groups = [part for group in groups for part in _by_emitter(group, gallery, isolator, progress)]
    groups = sorted(grouping.by_names(groups), key=lambda group: -group.energy)
    for group in groups:
        group.bursts = grouping.mended(group, rate)
        is_radar, longest = group.value("kind") == "radar", max(burst.length for burst in group.bursts)
        pulses = pulse_train(group.bursts, rate, is_radar)
        if not pulses and is_radar and model and group.specimen:
            pulses = faint_pulses(model, group.specimen, longest / rate)
        group.claims |= {"pulses": pulses} if pulses else {}
    return Analysis(signal.span, signal.center_frequency, groups, detections.floor.spurs, detections.picture, notes)


def _named(groups: list[Group], model: Model, isolator: Isolator, progress: bool) -> list[Group]:
    named: list[Group] = []
    for group in _shown(groups, "naming", progress):
        cells = (each for each in named if each.value("protocol") == "lte")
        if cell := next((each for each in cells if grouping.is_resource_block(group, each)), None):
            cell.bursts += group.bursts
            continue
        if len(named) < MAX_ASKED:
            _ask(group, model, isolator, 3 if len(named) < _VOTED else 1)
        named.append(group)
    return named


def _ask(group: Group, model: Model, isolator: Isolator, votes: int) -> None:
    """The bursts come strongest first. The specimens are of the stronger half, or of parts of one long burst."""
    bursts, repeats = group.bursts, set(group.bursts)
    chosen = [bursts[vote * max(len(bursts) // 2, min(votes, len(bursts))) // votes] for vote in range(votes)]
    cuts = [isolator.specimen(burst, repeats, place) for burst, place in zip(chosen, (0.5, 0.1, 0.9), strict=False)]
    specimens = list({cut.start_s: cut for cut in cuts}.values())
    group.specimen, group.claims = specimens[0], recognise(model, specimens)
    group.claims |= keying(specimens[0], group.value("modulation"))
    if group.value("kind") == "radar" or group.value("protocol") == "lte":  # not a link; a cell overlaps its own parts
        return
    hit = next((burst for burst in bursts[:200] if _is_hit(burst, repeats, isolator)), None)
    burst, specimen = (hit, isolator.specimen(hit, repeats)) if hit else (bursts[0], specimens[0])
    if advice := advise(model, specimen, burst.span(isolator.signal.span), hit is not None):
        group.claims["advice"] = advice


def _is_hit(burst: Burst, repeats: set[Burst], isolator: Isolator) -> bool:
    return any(other not in repeats and collides(burst, other) for other in isolator.during(burst.start, burst.stop))


def _is_noise(group: Group, length: int) -> bool:
    kind = group.claims.get("kind")
    is_lasting = sum(burst.length for burst in group.bursts) > 0.7 * length
    return bool(is_lasting and kind and kind.value == "noise" and (kind.confidence or 0) > 0.5)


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
        specimen = isolator.specimen(bursts[0], set(bursts)) if len(heard) > 1 else group.specimen
        parts.append(Group(list(bursts), group.claims | {"emitter": emitter}, specimen))
    return parts


def _shown(items: list[Item], job: str, progress: bool) -> Iterable[Item]:
    return tqdm(items, desc=job, delay=1, leave=False, disable=None if progress else True)
