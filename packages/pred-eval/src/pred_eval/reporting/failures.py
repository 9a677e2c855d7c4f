"""Where a run went wrong: its confusions, and its worst answers with what the model was shown."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pred_data.outsiders import present
from pred_signals import PredError
from pred_signals.atomic import atomic

from ..exams.exam import Exam
from ..journal import Graded
from ..runs import Run, Section

WORST = 3  # of each section
MAX_CLASSES = 40
THUMBNAIL = 384  # pixels


@dataclass(frozen=True)
class Confusion:
    said: list[str]
    rows: dict[str, list[int]]  # by true label


def confusion(outcomes: Sequence[Graded]) -> Confusion | None:
    """Between labels, which are values or their first field of text. The other statuses have columns of their own."""
    pairs = Counter(
        ("(unable)" if each.expected is None else _label(each.expected), _label(each.value) or f"({each.status})")
        for each in outcomes
    )
    true = {label for label, _ in pairs}
    labels = sorted(
        {label for pair in pairs for label in pair if label},
        key=lambda label: (label[0] == "(", label not in true, _natural(label)),
    )
    if None in true or true == {"(unable)"} or len(labels) > MAX_CLASSES:
        return None
    return Confusion(labels, {label: [pairs[label, said] for said in labels] for label in labels if label in true})


def worst(run: Run, section: Section) -> list[Graded]:
    """The lowest scores, and among those the surest answers and then the strongest signals."""
    is_graded = "accuracy" in run.figures[section]["metrics"]  # otherwise a score of 0 may be the best there is
    wrong = [
        each
        for each in run.outcomes[section]
        if not each.error and (each.score < is_graded or each.status == "unparsed")
    ]
    return sorted(wrong, key=lambda each: (each.score, -each.confidence, -(each.truth.get("snr_db") or 0)))[:WORST]


def saved_views(run: Run, outcome: Graded) -> list[Path]:
    return sorted((run.folder / "views").glob(f"{_stem(outcome)}-*.png"))


def save_views(run: Run, exams: Sequence[Exam]) -> None:
    """Keep the pictures of the worst answers in the run's folder, so that a later report needs no data."""
    for exam in exams:
        sections = [section for section in run.outcomes if section[:2] == (exam.split, exam.name)]
        for outcome in (each for section in sections for each in worst(run, section) if not saved_views(run, each)):
            items = exam.items(run.indices[outcome.id]) if run.indices[outcome.id] < exam.size else []
            item = next((item for item in items if item.request.id == outcome.id), None)
            if item is None or item.question != outcome.question:
                raise PredError(f"{run.folder} was run on other data; give the data that holds its item {outcome.id}")
            for number, image in enumerate(present(item.request).images):
                image.thumbnail((THUMBNAIL, THUMBNAIL))
                with atomic(run.folder / "views" / f"{_stem(outcome)}-{number:02d}.png") as draft:
                    image.quantize(method=2).save(draft, compress_level=3)


def _stem(outcome: Graded) -> str:
    """An id may come from a user's file, and so is no file name."""
    return hashlib.sha256(ascii(outcome.id).encode()).hexdigest()[:12]


def _natural(label: str) -> str:
    """A key by which 2 comes before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), label)


def _label(value: Any) -> str | None:
    fields = value.values() if isinstance(value, dict) else [value]
    return next((field for field in fields if isinstance(field, str)), None)
