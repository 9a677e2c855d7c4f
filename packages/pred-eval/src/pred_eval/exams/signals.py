"""One split of one of a corpus's tasks."""

from collections.abc import Sequence
from typing import Any

from pred_data import Answer, Corpus

from ..journal import item_id
from .exam import Exam, Item, NamedRequest


class TaskExam(Exam):
    def __init__(self, corpus: Corpus, name: str, split: str, views: Sequence[str] | None = None) -> None:
        self.corpus, self.name, self.split, self.views = corpus, name, split, views
        self.task, self.size = corpus.task(name), corpus.sizes[name][split]

    def items(self, index: int) -> list[Item]:
        example = self.corpus.example(self.name, self.split, index)
        shared: dict[str, Any] = {"task": self.name, "classes": self.task.labels, "views": self.views}
        return [
            Item(
                NamedRequest(
                    example.signal,
                    question.text,
                    choices=question.choices,
                    id=item_id(self.name, self.split, index, number),
                    **shared,
                ),
                question,
                example.truth,
            )
            for number, question in enumerate(example.questions)
        ]

    def judge(self, item: Item, answer: Answer) -> tuple[str, Any, Any, float]:
        """Where the reference declines, only declining is right. An answer to another question counts as none."""
        assert item.request.signal is not None
        status, expected = self.task.read(item.question.answer, item.question.choices, item.request.signal.span)
        if status == "unable":
            return answer.status, answer.value, None, float(answer.status == "unable")
        is_beside = None not in (answer.value, expected) and not self.task.addresses(answer.value, expected)
        return answer.status, answer.value, expected, self.task.score(None if is_beside else answer.value, item.truth)

    def prompt(self, item: Item) -> str:
        return self.task.prompt(item.question.text, item.question.choices)
