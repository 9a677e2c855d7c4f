"""What a model says of a group. A task that it declines, or an answer that is probably wrong, leaves no claim."""

from collections import defaultdict
from collections.abc import Sequence

from pred_data import Answer, Model, Request
from pred_signals import Signal

from .findings import Claim

_KINDS = ("radar", "communication", "noise")
_LEAST = {"modulation": 1 / 3, "protocol": 0.6}  # confidence; a modulation's is often shared with a close relative
_SURE = 0.8  # a protocol that is this likely settles the kind
_PULSED, _FSK, _PSK = {"OOK", "PPM"}, {"GFSK", "CPFSK"}, {"BPSK", "QPSK", "8PSK"}
_RADAR_LIKE, _REPLIES = {*_PULSED, "CW", "CSS"}, ("dme", "mode-ac", "mode-s")
_CARRIED_BY = {
    **dict.fromkeys((*_REPLIES, "ism-ook"), _PULSED),
    **dict.fromkeys(("ais", "pocsag", "ble", "ism-fsk"), _FSK),
    **dict.fromkeys(("wifi-ag", "wifi-n", "lte"), {"OFDM"}),  # noqa: RUF024
    "vor": {"AM-DSB", "CW"},
    "bluetooth": _FSK | _PSK,
    "wifi-b": _PSK | {"DSSS"},
    "zigbee": _FSK | {"OQPSK", "DSSS"},
    "lora": {"CSS"},
}


def recognise(model: Model, specimens: Sequence[Signal], are_pulses: bool) -> dict[str, Claim]:
    """The kind, the modulation and the protocol. The specimens vote."""
    answers = model.answer([Request(each, task=task) for task in ("mr", "pr") for each in specimens])
    votes = {"modulation": _voted(answers[: len(specimens)]), "protocol": _voted(answers[len(specimens) :])}
    claims = _consistent({name: vote for name, vote in votes.items() if vote and vote.sureness >= _LEAST[name]})
    if "protocol" in claims and claims["protocol"].sureness > _SURE:
        return claims | {"kind": Claim("communication", claims["protocol"].confidence)}
    answer = model.answer([Request(specimens[0], task="ssd", choices=_KINDS)])[0]
    kind = Claim(answer.value["kind"], answer.confidence) if answer.status == "answered" else Claim(None, 0.0)
    if kind.value == "communication":
        return claims | {"kind": kind}
    # Bursts of a link can pass for pulses, and OFDM for noise.
    unclear = () if kind.value == "noise" else _RADAR_LIKE
    link = max((claim.sureness for claim in claims.values() if claim.value not in unclear), default=0)
    is_link = link > kind.sureness / (1 if are_pulses else 2) or claims.get("protocol", kind).value in _REPLIES
    if is_link:
        return claims | {"kind": Claim("communication", link)}
    return {"kind": kind} if kind.value else claims


def _voted(answers: Sequence[Answer]) -> Claim | None:
    """A value's confidence is its mean over all answers, so that dissent lowers it."""
    votes: dict[str, float] = defaultdict(float)
    for answer in answers:
        if answer.status == "answered":
            votes[answer.value] += answer.confidence / len(answers)
    return Claim(*max(votes.items(), key=lambda vote: vote[1])) if votes else None


def _consistent(claims: dict[str, Claim]) -> dict[str, Claim]:
    """Of a protocol and a modulation that it does not use, the less sure one goes."""
    if len(claims) < 2 or (used := _CARRIED_BY.get(claims["protocol"].value)) is None:
        return claims
    if claims["modulation"].value in used:
        return claims
    surer = max(claims, key=lambda name: claims[name].sureness)
    return {surer: claims[surer]}


def faint_pulses(model: Model, specimen: Signal, duration_s: float) -> Claim | None:
    """A train whose pulses are too weak to be timed one by one. It lasts `duration_s`, perhaps beyond the specimen."""
    answer = model.answer([Request(specimen, task="spe")])[0]
    if answer.status != "answered" or not answer.value.get("pulse_width_s"):
        return None
    value = {name: answer.value.get(name) for name in ("pulse_width_s", "period_s", "count")}
    if duration_s > specimen.duration_s:
        value["count"] = round(duration_s / value["period_s"]) if value["period_s"] else None
    return Claim(value, answer.confidence)
