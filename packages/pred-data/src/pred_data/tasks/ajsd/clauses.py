"""English prose as clauses, each with its stance towards what it mentions. `@` and `#` open the marks of names."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum


class Stance(IntEnum):
    SET_ASIDE = 0  # hedged, or listed as one option among others
    NEUTRAL = 1
    FAVOURED = 2  # "a notch would remove it"
    ADVISED = 3  # "use a notch"
    DECLARED = 4  # "Action: notch"


_LABEL = (
    r"(?:(?:my|our|the|final|best|recommended|chosen|suggested|proposed|anti-jamming) ){0,3}"
    r"(?:action|recommendation|advice|answer|decision|strategy|countermeasure|mitigation|solution|verdict|recommended|"
    r"primary)"
)
_DECLARES = re.compile(rf"(?:^|, ){_LABEL} ?[:=]")
_OTHER_OPTIONS = re.compile(
    r"\b(?:options|alternatives?|candidates|rejected|considered|not|avoid|possible|allowed|secondary)\b"
)
_OPENING = (
    r"^(?:[a-z\d ]{1,24}: )?"  # "Step 2:"
    r"(?:(?:just|simply|then|first|next|second|finally|also|instead|please|now|therefore|thus|and|so),? )*"
)
_DO = (
    r"(?:use|apply|employ|enable|add|deploy|insert|place|put|switch|go|choose|pick|adopt|try|run|turn|set|implement|"
    r"combine|pair|follow|start|move|change|shift|lower|reduce|drop|increase|strengthen|take|leave|keep|stay|remove|"
    r"suppress|cut|filter|null|mitigate|counter|protect|resort|opt|activate|engage|perform|rely)"
)
_ORDERS = re.compile(
    rf"{_OPENING}{_DO}\b|\bis to {_DO}\b|\b(?:i|we)(?: would| will|'d|'ll) {_DO}\b"
    r"|\b(?:recommend(?:ed)?|suggest|advise|advisable|propose|should|must|ought to|needs? to|best|way to go|"
    r"most (?:effective|suitable|appropriate|sensible|efficient|sense)|optimal|prefer(?:red)?|"
    r"(?:right|correct|natural|obvious|standard|simplest|clear) "
    r"(?:choice|move|action|answer|approach|tool|countermeasure|remedy|fix|solution|winner)|"
    r"(?:i|we|you) (?:use|apply|add|enable|choose|pick|go|opt|take)|(?:you|we)(?:'ll| will)? (?:want|need)|"
    r"(?:answer|solution|remedy|fix|action|strategy|countermeasure|advice|recommendation|only (?:\w+ )?\w+) "
    r"(?:here )?(?:is|would be))\b"
)
_FAVOURS = re.compile(
    r"\b(?:(?:can|could) (?:be )?(?:use|appl|place|remove|suppress|mitigate|counter|get rid)\w*|"
    r"(?:will|would) (?:\w+ly )?reject|consider|repairs?|recovers?|eliminates?|escapes?|good|well[- ]suited|"
    r"works?|helps?|removes?|suppress(?:es)?|fix(?:es)?|solves?|handles?|restores?|"
    r"suffices?|sufficient|enough|better|effective|ideal|appropriate|suitable|preferable|needed|required|necessary|"
    r"warranted|calls? for|called for)\b"
)
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|does|costs?|shows?|fails?|wastes?|seems?|looks?|makes?|"
    r"would|will|can|could|may)\b"
)
_DENIES = r"not|never|cannot|\w+n't|neither|nor|hardly"
_DENIES_WHAT_FOLLOWS = re.compile(
    rf"\b(?:{_DENIES}|no|none of|without|avoid\w*|skip|forget|reject\w*|rul\w+ out|than|instead of|unlike|except|"
    r"stop|disable|turn off|refrain|(?:recommend|advise|decided?) against|in place of|as opposed to|beats|"
    r"outperforms|(?:preferable|superior) to|away from|waste|bad|mistake|worst|pointless|useless|unwise|wrong)\b"
    r"|\b(?:drop the idea|leave (?:out )?$)|@[^@]*\bover (?:an? |the )?(?:\w+ )?$"
)
_DENIES_WHAT_PRECEDES = re.compile(
    rf"\b(?:{_DENIES})\b(?! (?:a |an |the )?[@#])|\b(?:useless|pointless|unnecessary|needless|ineffective|unsuitable|"
    r"inappropriate|insufficient|inadequate|unavailable|impossible|infeasible|impractical|futile|overkill|fails?|"
    r"failed|waste\w*|worse|worst|wrong|bad|poor|mistake|rejected|ruled out|avoided|barred|forbidden|disallowed|"
    r"prohibited|hurts?|harm\w*|nothing|too \w+|unlikely|absent|is out|off the table|(?:costs?|loses?) more|"
    r"(?:do|does|helps?|gains?|achieves?|offers?|of) (?:very )?little|little (?:help|use|good|benefit|gain|effect)|"
    r"less (?:effective|useful|suitable)|least|(?:left|stay|kept|turned) off|disabled|helps the jammer|"
    r"only (?:cost|add|help|work)s?|"
    r"no (?:help|use|good|benefit|gain|effect|difference|better|sense|longer))\b|^[^a-z]*(?:no|false)\W*$"
)
_HEDGE = re.compile(
    r"\b(?:normally|usually|typically|ordinarily|ideally|in general|tempting|tempted|might|maybe|perhaps|either|"
    r"whether|some (?:would|people|engineers|suggest|recommend|say)|"
    r"(?:they|others|someone) \w+|(?:could|can|may|would) also|also (?:possible|works?)|"
    r"(?:another|other|second|next)[- ](?:option|choice|best)s?|fallback|backup|last (?:resort|thing)|in reserve|"
    r"optional(?:ly)?|considered)\b"
)
_CONDITION = re.compile(r"\b(?:(?<!even )if|unless|in case|otherwise|alternatively|failing that|^should)\b")
_JOINT = re.compile(r"(,| and )")
_BREAK = re.compile(
    r"(?:,? |^)(but|however|yet|so(?! that)|because|since|as(?! well| opposed| an? )|although|though|even if|while|"
    r"whereas|which|(?<=[@#] )that|(?<=filter )that|so that|(?:after|before|when|once)(?= (?:we|i|you)\b)|"
    r"therefore|thus|hence)\b,?"
)
_MAIN = ("", "but", "however", "yet", "so", "therefore", "thus", "hence")  # any other break opens a reason
_SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!e\.g\.)(?<!i\.e\.)\s+| - ")
_ITEM = re.compile(r"^(?:[-+•] |\d{1,2}[.)] )")


@dataclass(frozen=True)
class Clause:
    text: str
    stance: Stance

    def denies(self, mention: re.Match[str]) -> bool:
        """Whether the clause negates or rejects this part of itself."""
        before, after = self.text[: mention.start()], self.text[mention.end() :]
        later = _DENIES_WHAT_PRECEDES.search(after)
        if later and _ORDERS.match(before) and len(after[: later.start()].split()) > 1:
            later = None  # the rest of an order describes its purpose
        return bool(later or _DENIES_WHAT_FOLLOWS.search(before))


def plain(text: str) -> str:
    """Lower case, without a model's private reasoning, Markdown, JSON's punctuation or typographic characters."""
    text = unicodedata.normalize("NFKC", text).lower().rpartition("</think>")[2].partition("<think>")[0]
    text = re.sub(r"<(?:answer|action)>\s*", "\naction: ", text)
    text = re.sub(r"(?m)^ *\* ", "- ", re.sub(r"(?m)^ *#+ *([^\n:]*):? *\r?$", r"\1:", text))
    text = re.sub(r"</?\w+>|\\(?:boxed|text\w*)|[*`\"{}\[\]@#\u201c\u201d\ufeff\u200b]", "", text)
    text = text.translate(str.maketrans("_\u2010\u2013\u2212\u2019\u2044", " ---'/")).replace("\u2014", " - ")
    return "\n".join(" ".join(line.split()) for line in text.splitlines())


def clauses(text: str) -> Iterator[Clause]:
    """The clauses of plain text. A heading such as "Rejected:" or "Action:" gives its stance to what it heads."""
    heading, lines_under = None, 0
    for line in filter(None, text.splitlines()):
        item = _ITEM.match(line)
        line = line[item.end() :] if item else line
        if line.endswith(":") and len(line) < 60 and not re.search("[@#]", line):
            heading, lines_under = _stance_of_heading(line), 0
            continue
        heading = heading if item or lines_under == 0 else None
        lines_under += 1
        for index, sentence in enumerate(_SENTENCE_END.split(line)):
            yield from _sentence(sentence, heading if index == 0 or heading is Stance.SET_ASIDE else None)


def _stance_of_heading(heading: str) -> Stance | None:
    if _OTHER_OPTIONS.search(heading):
        return Stance.SET_ASIDE
    return Stance.DECLARED if _DECLARES.search(heading) else Stance.ADVISED if _ORDERS.search(heading) else None


def _sentence(sentence: str, given: Stance | None) -> Iterator[Clause]:
    if sentence.endswith("?"):
        return
    if condition := _CONDITION.search(sentence):  # drop it, with the part that it governs
        sentence = "".join(_JOINT.split(sentence[: condition.start()])[:-2])
    label, colon, rest = sentence.partition(":")
    if colon and _OTHER_OPTIONS.search(label) and len(label.split()) <= 3 and not re.search("[@#]", label):
        sentence, given = rest, Stance.SET_ASIDE
    parts = ["", *_BREAK.split(sentence.rstrip(".!;"))]
    for index in range(0, len(parts), 2):
        objected = parts[index + 2 : index + 3] in (["but"], ["however"], ["yet"])
        leads = parts[index] not in _MAIN and not parts[index - 1].strip()  # "Since A, B": B is the main clause
        for place, text in enumerate(_statements(parts[index + 1], leads)):
            stance = _stance(text)
            if given is Stance.SET_ASIDE or (objected and (stance is Stance.FAVOURED or "would" in text)):
                stance = Stance.SET_ASIDE
            elif parts[index] not in _MAIN and (place == 0 or not leads):
                stance = min(stance, Stance.NEUTRAL)
            elif given is not None and stance is not Stance.SET_ASIDE and index == place == 0:
                stance = given
            yield Clause(text, stance)


def _statements(text: str, leads: bool) -> Iterator[str]:
    """Split at a comma or an "and" only where both sides have a verb of their own, so that lists stay whole."""
    first, *rest = _JOINT.split(text)
    current = first.strip()
    complete = leads or _is_statement(current)
    for joint, piece in zip(rest[::2], map(str.strip, rest[1::2]), strict=True):
        begins = _ORDERS.match(piece) or _DECLARES.match(piece)  # even after an opening phrase
        if (begins or (complete and _has_verb(piece))) and not _denial_carries(current, joint, piece, text):
            yield current
            current, complete = piece, True
        else:
            current, complete = f"{current}{joint.rstrip()} {piece}", complete or _is_statement(piece)
    yield current


def _denial_carries(current: str, joint: str, piece: str, text: str) -> bool:
    """As in "do not A, B or C", "do not A and B" and "do not, ever, A"."""
    if re.search(r"\bn?or\b", piece):
        return True
    if not _ORDERS.match(piece) or not _DENIES_WHAT_FOLLOWS.search(current):
        return False
    listed = re.search(r"\bn?or (?:use|apply|add|@)", text) or re.search(rf"\b(?:{_DENIES}),", f"{current},")
    return bool(listed or (joint != "," and re.search(r"\b(?:do not|don't|never)\b", current)))


def _is_statement(text: str) -> bool:
    return _has_verb(text) or bool(_DENIES_WHAT_FOLLOWS.search(text))


def _has_verb(text: str) -> bool:
    return any(each.search(text) for each in (_ORDERS, _FAVOURS, _VERB, _DECLARES, _DENIES_WHAT_PRECEDES))


def _stance(text: str) -> Stance:
    for cue, stance in (
        (_HEDGE, Stance.SET_ASIDE),
        (_DECLARES, Stance.DECLARED),
        (_ORDERS, Stance.ADVISED),
        (_FAVOURS, Stance.FAVOURED),
    ):
        if cue.search(text):
            return stance
    return Stance.NEUTRAL
