"""Read back what a question states about the link."""

import re
from dataclasses import dataclass

from pred_signals.mitigations import MITIGATIONS

from .vocabulary import ACTION_WORDS, name_of

_NUMBER = r"([-+]?\d{1,3}(?:\.\d{1,6})?)"
_WIDTH = re.compile(rf"link (?:takes|occupies|uses) {_NUMBER} ?%")
_PLACE = re.compile(rf"cent(?:red|ered) at {_NUMBER} ?%")
_SNR = re.compile(rf"snr (?:of |is )?{_NUMBER} ?db")
_SPARE = re.compile(r"(?<!no )\b(?:a spare|another) channel is free")
_ALLOWED = re.compile(r"(?:allowed actions|we can use|the options are):([^.?]*)")


@dataclass(frozen=True)
class Stated:
    """Widths and places are shares of the sampled band. What the question leaves out is None, or the default."""

    width: float | None = None
    place: float | None = None
    snr_db: float | None = None
    spare_channel: bool = False
    allowed: tuple[str, ...] = MITIGATIONS


def stated(question: str) -> Stated:
    text = " ".join(question.lower().split())

    def number(pattern: re.Pattern[str], scale: float) -> float | None:
        return float(found[1]) / scale if (found := pattern.search(text)) else None

    listed = _ALLOWED.search(text)
    named = {"none", *map(name_of, ACTION_WORDS.finditer(listed[1]))} if listed else set(MITIGATIONS)
    allowed = tuple(name for name in MITIGATIONS if name in named)
    return Stated(number(_WIDTH, 100), number(_PLACE, 100), number(_SNR, 1), bool(_SPARE.search(text)), allowed)
