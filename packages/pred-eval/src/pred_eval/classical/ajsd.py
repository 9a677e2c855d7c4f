"""Anti-jamming advice: measure the interferers, and take the allowed action that rules of thumb expect the most of."""

from dataclasses import replace

import numpy as np

from pred_data import Request, Task
from pred_data.formats import UNABLE
from pred_data.tasks.ajsd import wording
from pred_data.tasks.ajsd.cases import Case
from pred_data.tasks.ajsd.stated import Stated, stated
from pred_signals import focusing
from pred_signals.dsp import from_db
from pred_signals.jammers.scenarios import FRAME, Interferer
from pred_signals.link.actions import Action
from pred_signals.link.radio import ROLLOFF, Link
from pred_signals.measure.interference import Layer, Scene, figures, find_interference
from pred_signals.measure.interference.scene import SHORTEST

from .outlook import Band, goodput, overlap

_LEAST_GAIN = 0.01  # of goodput, for which an action is worth advising


def answer(request: Request, task: Task) -> tuple[str, float]:
    assert request.signal is not None
    signal = focusing.scene(request.signal, request.offset_hz, request.bandwidth_hz)
    if request.choices or len(signal) < SHORTEST:
        return UNABLE, 0.0
    return advise(find_interference(signal), stated(request.question or ""), len(signal))


def advise(scene: Scene, given: Stated, n_samples: int) -> tuple[str, float]:
    """The text, and the probability that its action is the best allowed one."""
    scene, band = _with_link(scene, given)
    layers = [_in_shares(layer, scene) for layer in scene.layers]
    scenario = tuple(_as_jammer(layer, scene, n_samples) for layer in scene.layers[:3])
    case = Case(Link(sample_rate=1), scenario, given.allowed)
    actions = case.actions
    expected = np.array([goodput(layers, band, action) for action in actions])
    untreated = float(expected[0])
    expected[0] += _LEAST_GAIN
    action = actions[expected.argmax()] if layers else Action()
    text = wording.reference(np.random.default_rng(0), case, action, untreated, "seen" if scene.link else None)
    lead = float(expected.max() - np.sort(expected)[-2:][0])
    return text, 0.65 + min(lead, 0.25) * 0.6  # about as often as it is the best on training examples


def _with_link(scene: Scene, given: Stated) -> tuple[Scene, Band]:
    """The scene as it must be, if the link is where and as strong as the question says; and that link."""
    seen = scene.link or Layer("co-channel", scene.link_power, 0, scene.length, width=0.3)
    rate = float(np.clip(given.width or seen.width, 0.05, 1)) / (1 + ROLLOFF)
    place = seen.place if given.place is None else given.place
    snr = scene.link_power / scene.floor if given.snr_db is None else from_db(np.clip(given.snr_db, -100, 100))
    band = Band(place, rate, 1 / snr, given.spare_channel)
    barrage = next((each for each in scene.layers if each.kind == "barrage" and each.power == scene.floor), None)
    if given.snr_db is None and barrage and not scene.link:  # nothing says that a link lies under this floor
        return replace(scene, layers=()), band
    if given.snr_db is None or barrage or scene.alone:
        return scene, band

    due, layers, link = scene.floor * snr, list(scene.layers), scene.link
    if link and (link.power > 1.7 * due or overlap(link, band) < 0.2):  # too strong or too far off to be ours alone
        layers.append(replace(link, power=link.power - (due if overlap(link, band) > 0.2 else 0)))
        link = replace(link, power=due)
    found = link.power if link else 0.0
    for layer in sorted(layers, key=lambda each: each.power):  # pieces of a ragged link make up what it lacks
        piece = layer.power * layer.duty * (layer.stop - layer.start) / scene.length
        ragged = layer.kind not in ("hopping", "barrage") and overlap(layer, band) > 0.5
        if ragged and (link or len(layers) > 1) and found < 0.6 * due and found + piece < 1.4 * due:
            layers.remove(layer)
            found += piece
    layers.sort(key=lambda each: -each.power)
    strength = link.power if link and 0.75 < link.power / due < 1.3 else due
    if found:
        return replace(scene, layers=tuple(layers), link=replace(seen, power=strength)), band
    return replace(scene, layers=tuple(layers), link=replace(seen, power=due) if layers else None), band


def _in_shares(layer: Layer, scene: Scene) -> Layer:
    quoted = figures(layer, replace(scene, start=0), scene.length)
    start, stop = quoted["start_pct"] / 100, quoted["stop_pct"] / 100
    return replace(layer, power=layer.power / scene.link_power, start=start, stop=stop)


def _as_jammer(layer: Layer, scene: Scene, n_samples: int) -> Interferer:
    """For the task's wording, to which a recording is `FRAME` samples at a rate of 1."""
    quoted, period = figures(layer, scene, n_samples), max(layer.period, 1) / n_samples * FRAME
    params = {"count": layer.count, "bandwidth_hz": layer.width, "pulse_width_s": layer.duty * period}
    params |= dict.fromkeys(("period_s", "dwell_s", "delay_s"), period)
    start = min(quoted["start_pct"], 99)
    active = start / 100, max(quoted["stop_pct"], start + 1) / 100
    return Interferer(layer.kind, quoted["level_db"], layer.place, params, active)
