"""Answers that were given elsewhere, or earlier. They are parsed and scored afresh, with no model."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pred_data import Answer, Question, Request
from pred_data.outsiders import Reply, looked_at, read_reply, task_of
from pred_signals import PredError, Span

from ..journal import Journal


class _Prediction(NamedTuple):
    text: str
    confidence: float
    question: Question | None = None  # these are known of a run
    span: Span | None = None
    prompt: str | None = None


class Predictions:
    """A result folder, or a file with a line `{"id": ..., "text": ..., "confidence": ...}` for each item."""

    def __init__(self, place: str) -> None:
        self.path = Path(place).expanduser()
        self._known = _of_run(self.path) if self.path.is_dir() else _of_file(self.path)
        said = sorted((name, each.text, each.confidence) for name, each in self._known.items())
        self.fingerprint = hashlib.sha256(json.dumps(said).encode()).hexdigest()[:16]

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        return [self._answer(request, getattr(request, "id", "")) for request in requests]

    def _answer(self, request: Request, name: str) -> Answer:
        if name not in self._known:
            return Reply("", None, request.task, "unparsed", 0.0, None, error=f"{self.path} has no answer to {name}")
        text, confidence, question, span, prompt = self._known[name]
        if question and (question.text != request.question or (request.signal and question.choices != request.choices)):
            raise PredError(f"{self.path} answers another question as {name}; give the data that it was run on")
        if request.signal and not span:
            is_relative = task_of(request).focused and not task_of(request).exact and not request.choices
            span = looked_at(request).span if is_relative else request.signal.span
        return read_reply(request, text, span, confidence, prompt)


def _of_run(folder: Path) -> dict[str, _Prediction]:
    outcomes = (each for some in Journal(folder).outcomes.values() for each in some if not each.error)
    return {
        each.id: _Prediction(each.text, each.confidence, each.question, each.span, each.prompt) for each in outcomes
    }


def _of_file(path: Path) -> dict[str, _Prediction]:
    known = {}
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            name, text, confidence = record["id"], record["text"], float(record.get("confidence") or 0)
            if not (isinstance(name, str) and isinstance(text, str) and 0 <= confidence <= 1):
                raise ValueError("an id and a text are strings, and a confidence is from 0 to 1")
        except (ValueError, KeyError, TypeError) as error:
            raise PredError(f'{path}, line {number}, is not like {{"id": "...", "text": "..."}}: {error!r}') from error
        if name in known:
            raise PredError(f"{path}, line {number}, answers {name} again; keep one answer for each item")
        known[name] = _Prediction(text, confidence)
    return known
