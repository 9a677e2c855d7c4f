"""Emitter identification: the device whose hardware marks, in a few training examples, fit best."""

from functools import cache

from pred_data import Request, Task
from pred_data.corpus import seeded
from pred_data.formats import UNABLE, letter_answer, tagged
from pred_data.tasks.ei import EmitterIdentification
from pred_signals import focus
from pred_signals.measure.fingerprint import Fingerprint, read_fingerprint
from pred_signals.measure.fingerprint.matching import chances

EXAMPLES = 10  # of each device, each from another day
_STRANGER_ODDS = 0.1  # about as in training
_LEFT_OUT_ODDS = 0.15  # that the sender is not among the choices


def answer(request: Request, task: Task) -> tuple[str, float]:
    """It knows only the simulator's devices, so it declines an imported set's."""
    likely: dict[str, float] = {}
    offered = [name for name in request.choices or task.labels if name in EmitterIdentification.labels]
    if offered and request.signal is not None:
        heard = read_fingerprint(request.signal, focus(request.signal, request.offset_hz, request.bandwidth_hz))
        every = chances(heard, _catalogue(), EXAMPLES, _STRANGER_ODDS)
        # The catalogue's carriers cover all that a crystal can do, so a carrier alone would fit any stranger.
        if heard.crystal_ppm and (request.choices or {"leakage", "compression"} & set(heard.marks)):
            likely = {name: every[name] for name in offered}
    rest = (1 - sum(likely.values())) * (_LEFT_OUT_ODDS if request.choices else 1)
    best = max((name for name in likely if likely[name] > rest), key=likely.__getitem__, default=None)
    confidence = (likely[best] if best else rest) / (sum(likely.values()) + rest)
    return letter_answer(request.choices, best) if request.choices else tagged("device", best or UNABLE), confidence


@cache
def _catalogue() -> dict[str, list[Fingerprint]]:
    """Drawing it takes two seconds, and so it can never be stale."""
    task, rng = EmitterIdentification(), seeded("classical", "ei")
    known: dict[str, list[Fingerprint]] = {name: [] for name in task.labels}
    while any(len(own) < EXAMPLES for own in known.values()):
        signal, truth = task.draw(rng, "train")
        if truth["device"] and len(known[truth["device"]]) < EXAMPLES:
            known[truth["device"]].append(read_fingerprint(signal, focus(signal)))
    return known
