"""A result folder's record of every answer, from which a killed run resumes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from pred_data import Outcome, Question
from pred_data.corpus import get_task
from pred_data.hooks import tasks
from pred_signals import PredError, Span
from pred_signals.atomic import atomic

FORMAT = 2
GENERAL = "general"  # the split of benchmarks that are not about signals

Place: TypeAlias = tuple[str, str, int]  # task, split and index


@dataclass(frozen=True)
class Graded(Outcome):
    """An outcome as it is kept. Its status may also be "failed", and `error` then says why no answer came."""

    id: str = ""
    prompt: str | None = None
    expected: Any = None  # the reference's value; None where it declines
    span: Span | None = None
    error: str | None = None

    @property
    def cluster(self) -> str:
        """What it shares with the outcomes that are not independent of it: its signal, or its rows' group."""
        return str(self.truth.get("cluster") or self.id.rpartition("-")[0])


def item_id(task: str, split: str, index: int, number: int) -> str:
    """As `pred data export` names a signal's questions."""
    return f"{task}-{split}-{index:07d}-{number}"


class Journal:
    """`run.json` says what the run is. `answers.jsonl` has a line for each signal; of several, the last counts."""

    def __init__(self, folder: Path) -> None:
        """Read a folder of any format. A last line that was cut short is passed over."""
        self.path = folder / "answers.jsonl"
        self.outcomes: dict[Place, list[Graded]] = {}
        if not (folder / "run.json").is_file():
            raise PredError(f"{folder} holds no run.json; give a folder that `pred eval --out` wrote")
        try:
            self.run = json.loads((folder / "run.json").read_bytes())
            if (written := self.run.pop("format")) > FORMAT:
                raise PredError(f"{folder} has format {written}, and this release reads up to {FORMAT}; upgrade")
            *lines, _ = self.path.read_bytes().split(b"\n") if self.path.exists() else [b""]
            self._whole = sum(map(len, lines)) + len(lines)
            for line in lines:
                self._read(line)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise PredError(f"{folder} is damaged ({error!r}); choose another folder") from error

    @classmethod
    def resume(cls, folder: Path, run: dict[str, Any]) -> "Journal":
        """Open the folder for writing, if it is new, or holds no answer yet, or holds this very run."""
        names = {path.name for path in folder.iterdir()} if folder.exists() else set()
        journal = cls(folder) if "run.json" in names else None
        if journal is None or journal.run != run:
            is_unused = not names or (journal and not journal.outcomes and names <= {"run.json", "answers.jsonl"})
            if not is_unused:
                differing = (
                    [key for key in run | journal.run if run.get(key) != journal.run.get(key)] if journal else []
                )
                held = (
                    f"a run that differs in its {' and '.join(differing)}" if journal else "something other than a run"
                )
                raise PredError(f"{folder} holds {held}; choose another folder")
        with atomic(folder / "run.json") as draft:
            draft.write_text(json.dumps({"format": FORMAT, **run}, indent=2) + "\n")
        journal = journal or cls(folder)
        with journal.path.open("ab") as file:
            file.truncate(journal._whole)
        journal.run = run
        return journal

    def is_done(self, place: Place) -> bool:
        return place in self.outcomes and not any(outcome.error for outcome in self.outcomes[place])

    def add(self, place: Place, outcomes: Sequence[Graded]) -> None:
        """What is kept in memory is read back from its line, so that a resumed run has the very same."""
        record = dict(zip(("task", "split", "index"), place, strict=True)) | {"outcomes": outcomes}
        line = json.dumps(record, default=_plain)
        with self.path.open("a") as file:
            file.write(line + "\n")
        self._read(line)

    def _read(self, line: str | bytes) -> None:
        record = json.loads(line)
        place = record["task"], record["split"], record["index"]
        self.outcomes[place] = [_graded(place, *each) for each in enumerate(record["outcomes"])]


def _plain(thing: Any) -> Any:
    return thing.tolist() if hasattr(thing, "tolist") else vars(thing)


def _graded(place: Place, number: int, fields: dict[str, Any]) -> Graded:
    asked, span = fields["question"], fields.get("span")
    question = Question(asked["text"], asked["answer"], tuple(asked["choices"]))
    graded = replace(Graded(**fields), question=question, span=Span(**span) if span else None)
    return graded if graded.id else _from_format_1(graded, place, number)


def _from_format_1(graded: Graded, place: Place, number: int) -> Graded:
    """It kept no id and no reference value. The truth has the value's fields, or else the task reads its label."""
    expected, question, name = None, graded.question, place[0]
    if name in tasks:
        task = get_task(name)
        task = task.with_labels([*task.labels, *(each for each in graded.truth.values() if isinstance(each, str))])
        expected = task.read(question.answer, question.choices, Span(0.0, 1.0, 0.0, 1.0))[1]
    if isinstance(expected, dict):
        expected = {key: value and graded.truth.get(key) for key, value in expected.items()}
    return replace(graded, id=item_id(*place, number), expected=expected)
