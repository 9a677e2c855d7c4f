"""An exam is one split of one task, or one general benchmark."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pred_data import Answer, Question, Request
from pred_signals.hooks import Truth

from ..journal import Graded


@dataclass(frozen=True)
class NamedRequest(Request):
    """What the evaluator sends. It holds nothing of the answer."""

    id: str = ""
    options: Sequence[str] = ()  # the letters, or yes and no, among which a general question's answer is


@dataclass(frozen=True)
class Item:
    request: NamedRequest
    question: Question
    truth: Truth


class Exam(ABC):
    name: str
    split: str
    size: int  # signals, or rows; any stretch of them is a fair sample

    @abstractmethod
    def items(self, index: int) -> list[Item]:
        """The questions about one signal, or one row's."""

    @abstractmethod
    def judge(self, item: Item, answer: Answer) -> tuple[str, Any, Any, float]:
        """The answer's status and value, the reference's value, and the score."""

    def grade(self, item: Item, answer: Answer) -> Graded:
        """A request that failed scores nothing."""
        status, value, expected, score = self.judge(item, answer)
        error = getattr(answer, "error", None)
        fields: dict[str, Any] = {"value": value, "status": status, "confidence": answer.confidence, "score": score}
        return Graded(
            question=item.question,
            truth=item.truth,
            text=answer.text,
            **(fields | {"value": None, "status": "failed", "score": 0.0} if error else fields),
            id=item.request.id,
            prompt=getattr(answer, "prompt", None) or self.prompt(item),
            expected=expected,
            span=answer.span,
            error=error,
        )

    def prompt(self, item: Item) -> str:
        return item.question.text

    def sample(self, count: int) -> list[int]:
        """`count` places for each format, evenly spread over their order by SNR."""
        strata = defaultdict(list)
        for index in range(self.size):
            first = self.items(index)[0]
            strata[bool(first.question.choices)].append((first.truth.get("snr_db") or 0, index))
        chosen = {
            ranked[(2 * step + 1) * len(ranked) // (2 * count)][1]
            for ranked in map(sorted, strata.values())
            for step in range(count)
        }
        return sorted(chosen)
