"""A result folder's record of every answer, from which a killed run resumes."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pred_data import Outcome, Question
from pred_signals import PredError
from pred_signals.atomic import atomic

FORMAT = 1


class Journal:
    """`run.json` says what the run is. `answers.jsonl` has a line for each signal."""

    def __init__(self, folder: Path, run: dict[str, Any]) -> None:
        stamp, description = folder / "run.json", json.dumps({"format": FORMAT, **run}, indent=2) + "\n"
        if not folder.exists() or not any(folder.iterdir()):
            with atomic(stamp) as draft:
                draft.write_text(description)
        if not stamp.is_file() or stamp.read_text() != description:
            raise PredError(
                f"{folder} holds something other than this model's run on this corpus; choose another folder"
            )
        self.path = folder / "answers.jsonl"
        self.outcomes: dict[tuple[str, str, int], list[Outcome]] = {}
        with self.path.open("a+b") as file:
            file.seek(0)
            *lines, cut_short = file.read().split(b"\n")
            file.truncate(file.tell() - len(cut_short))
        try:
            for record in map(json.loads, lines):
                key = record["task"], record["split"], record["index"]
                self.outcomes[key] = [_outcome(**each) for each in record["outcomes"]]
        except (ValueError, KeyError, TypeError) as error:
            raise PredError(f"{self.path} is damaged ({error!r}); choose another folder") from error

    def add(self, task: str, split: str, index: int, outcomes: Sequence[Outcome]) -> None:
        self.outcomes[task, split, index] = list(outcomes)
        record = {"task": task, "split": split, "index": index, "outcomes": [asdict(outcome) for outcome in outcomes]}
        with self.path.open("a") as file:
            file.write(json.dumps(record, default=lambda number: number.tolist()) + "\n")


def _outcome(question: dict[str, Any], **fields: Any) -> Outcome:
    return Outcome(Question(question["text"], question["answer"], tuple(question["choices"])), **fields)
