"""From any model's prose to `{interference, action, params}`. A text without one clear action gives None."""

import json
import re
from typing import Any, NamedTuple

from pred_signals.link.actions import FILTERS

from .clauses import Clause, Stance, clauses, plain
from .vocabulary import ACTION_WORDS, JAMMER_WORDS, name_of, parameters

MOST_CHARACTERS = 100_000
MOST_IN_SENTENCE = 2000

_MARK = re.compile(r"([@#])(\d+)\1")  # stands for an action (@) or a jammer (#), so that its words mean nothing else
_IMPERATIVE = re.compile(
    r"(?:re-?tune|hop|blank|excise|spread|switch|move|shift|change|lower|reduce|drop|take|do|don't|leave|no need|there)"
    r"\b(?![ -]spectrum)(?! ?[:=]| (?:is(?! no need)|would|will|can|costs|has)\b)|"
    r"notch (?:it|them|out|the|each|all|both)\b"
)
_NO_CHANNEL = re.compile(r"\b(?:no|without(?: an?y?)?) (?:(?:other|spare|free|clear|clean) )+(?:channels?|frequenc\w+)")
_AVOIDS_BY = re.compile(  # "avoid it by retuning" rejects the jammer, not the action
    r"\b(?:avoid|reject)(?= (?:it|them|(?:the|this|that)(?: (?!of\b)[\w-]+){1,2}) (?:by|with|using|via)\b)"
)
_BARE = re.compile(  # a clause that is only an action's name and settings
    r"(?:[\W\d]|\b(?:an?|the|adaptive|stronger|frequency|filter(?:s|ing)?|with|and|plus|then|followed|by|rate|factor|of|"
    r"at|[kmg]?hz)\b)*"
)


class _Mention(NamedTuple):
    name: str
    clause: Clause
    denied: bool
    definite: bool  # "the tone" refers back


def parse(text: str) -> dict[str, Any] | None:
    if len(text) > MOST_CHARACTERS:
        return None
    marked, names = _mark(plain(_json_as_prose(text)))
    if any(len(sentence) > MOST_IN_SENTENCE for sentence in re.split(r"[.!?;]\s|\n", marked)):
        return None
    found = list(clauses(marked))
    mentions: dict[str, list[_Mention]] = {"@": [], "#": []}
    for clause in found:
        for mark in _MARK.finditer(clause.text):
            definite = clause.text.endswith(("the ", "each "), 0, mark.start())
            mentions[mark[1]].append(_Mention(name_of(names[int(mark[2])]), clause, clause.denies(mark), definite))
    if not (advised := _advised(mentions["@"])):
        return None
    steps = sorted({each.name for each in advised}, key=lambda name: name not in FILTERS)
    params: dict[str, Any] = {}
    for step in steps:
        own = " ; ".join(dict.fromkeys(each.clause.text for each in advised if each.name == step))
        settings = parameters(step, _MARK.sub(lambda mark: names[int(mark[2])][0], own))
        if not settings and step != "notch":  # "Use coding. Rate 1/2 is enough."
            settings = parameters(step, " ; ".join(each.text for each in found if _may_hold_settings(each)))
        if any(setting != settings[0] for setting in settings):
            return None
        params |= settings[0] if settings else {}
    return {"interference": _interference(mentions), "action": "+".join(steps), "params": params}


def _json_as_prose(text: str) -> str:
    """A JSON object with an `action`, in words. Any other text is left as it is."""
    try:
        value = json.loads(text[text.index("{") : text.rindex("}") + 1])
        named = value.get("interference") or []
        jammers = ", ".join(f"{name} jammer" for name in ([named] if isinstance(named, str) else named))
        params = dict(value.get("params") or {})
        places = [f"at {hertz} Hz" for hertz in params.pop("frequencies_hz", [])]
        settings = " ".join([*places, *(f"{key} {setting}" for key, setting in params.items())])
        return f"{jammers}.\nAction: {value['action']} {settings}".strip()
    except (ValueError, KeyError, TypeError, RecursionError):
        return text


def _mark(text: str) -> tuple[str, list[re.Match[str]]]:
    """The text with a numbered mark for each name, and those names. An order such as "retune" keeps a verb."""
    names: list[re.Match[str]] = []

    def mark(match: re.Match[str]) -> str:
        names.append(match)
        if match.re is JAMMER_WORDS:
            return f"#{len(names) - 1}#"
        return f"{'use ' if _IMPERATIVE.match(match.string, match.start()) else ''}@{len(names) - 1}@"

    text = _AVOIDS_BY.sub("counter", _NO_CHANNEL.sub("nowhere", text))
    return ACTION_WORDS.sub(mark, JAMMER_WORDS.sub(mark, text)), names


def _advised(mentions: list[_Mention]) -> list[_Mention]:
    """The mentions that make up the advice: the firmest, if they are one action that the text does not take back."""
    standing = [each for each in mentions if not each.denied]
    firmest = max((each.clause.stance for each in standing), default=Stance.SET_ASIDE)
    chosen = [each for each in standing if each.clause.stance == firmest]
    if firmest is Stance.DECLARED:  # "Action: blanking. Then add coding."
        continued = [each for each in standing if each.clause.stance >= Stance.ADVISED]
        chosen = continued if _is_one_action(continued) else chosen
    if firmest <= Stance.NEUTRAL and not (firmest and all(_BARE.fullmatch(each.clause.text) for each in chosen)):
        return []
    if not _is_one_action(chosen):
        return []
    names = {each.name for each in chosen}
    if len(names) > 1 and any(re.search(r"@[^@]*\bor\b[^@]*@\d", each.clause.text) for each in chosen):
        return []
    last = max(index for index, each in enumerate(mentions) if each is chosen[-1])
    retracted = (each for each in mentions[last + 1 :] if each.denied and each.name in names)
    return [] if any(not _is_qualified(each) for each in retracted) else chosen


def _is_one_action(mentions: list[_Mention]) -> bool:
    names = {each.name for each in mentions}
    return len(names) == 1 or (len(names) == 2 and "none" not in names and len(names & set(FILTERS)) == 1)


def _may_hold_settings(clause: Clause) -> bool:
    about = re.search(r"\b(?:rate|factor)\b", clause.text)
    return bool(about and clause.stance and not _MARK.search(clause.text) and not clause.denies(about))


def _is_qualified(mention: _Mention) -> bool:
    """Whether a denial is of one variant only, as in "blanking alone is not enough" or "rate 3/4 coding would fail"."""
    text = mention.clause.text
    only = re.search(r"\b(?:alone|itself|without|more|stronger|weaker|wider|second|does not|doesn't|not too)\b", text)
    return bool(only or parameters(mention.name, text))


def _interference(mentions: dict[str, list[_Mention]]) -> list[str]:
    """The jammers that are said to be there, and not those that a rejected action would have been good for."""
    rejecting = {id(each.clause) for each in mentions["@"] if each.denied}
    found: list[str] = []
    for each in mentions["#"]:
        doubted = each.denied or each.clause.stance is Stance.SET_ASIDE or id(each.clause) in rejecting
        if not doubted and each.name not in found and not (found and each.definite):
            found.append(each.name)
    return found
