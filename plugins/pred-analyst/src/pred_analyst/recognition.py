"""What a model says of a group. A task that it declines leaves no claim."""

from collections import defaultdict
from collections.abc import Sequence

from pred_data import Answer, Model, Request
from pred_signals import Signal

from .findings import Claim

_KINDS = ("radar", "communication", "noise")
_SURE = 0.8  # a protocol that is this likely settles the kind


def recognise(model: Model, specimens: Sequence[Signal]) -> dict[str, Claim]:
    """The kind, the modulation and the protocol. The specimens vote."""
    answers = model.answer([Request(each, task=task) for task in ("mr", "pr") for each in specimens])
    claims = {"modulation": _voted(answers[: len(specimens)]), "protocol": _voted(answers[len(specimens) :])}
    if (protocol := claims["protocol"]) and (protocol.confidence or 0) > _SURE:
        claims["kind"] = Claim("communication", protocol.confidence)
    elif (kind := model.answer([Request(specimens[0], task="ssd", choices=_KINDS)])[0]).status == "answered":
        claims["kind"] = Claim(kind.value["kind"], kind.confidence)
        if kind.value["kind"] == "radar":
            return {"kind": Claim("radar", kind.confidence)}
    return {name: claim for name, claim in claims.items() if claim}


def _voted(answers: Sequence[Answer]) -> Claim | None:
    """A value's confidence is its mean over all answers, so that dissent lowers it."""
    votes: dict[str, float] = defaultdict(float)
    for answer in answers:
        if answer.status == "answered":
            votes[answer.value] += answer.confidence / len(answers)
    if 2 * sum(answer.status == "answered" for answer in answers) <= len(answers):
        return None
    return Claim(*max(votes.items(), key=lambda vote: vote[1]))


def faint_pulses(model: Model, specimen: Signal, duration_s: float) -> Claim | None:
    """A train whose pulses are too weak to be timed one by one. It lasts `duration_s`, perhaps beyond the specimen."""
    answer = model.answer([Request(specimen, task="spe")])[0]
    if answer.status != "answered" or not answer.value.get("pulse_width_s"):
        return None
    value = {name: answer.value.get(name) for name in ("pulse_width_s", "period_s", "count")}
    if duration_s > specimen.duration_s:
        value["count"] = round(duration_s / value["period_s"]) if value["period_s"] else None
    return Claim(value, answer.confidence)
