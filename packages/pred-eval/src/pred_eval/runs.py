"""A model's outcomes and their figures, by split, task and format."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from pred_data.corpus import get_task
from pred_data.hooks import tasks
from pred_signals import PredError

from .exams.general import metrics_of
from .hooks import metrics
from .journal import GENERAL, Graded, Journal, Place
from .scoring import Figures, summarise


class Section(NamedTuple):
    split: str
    task: str
    format: str  # "mcqa" or "open"


@dataclass(frozen=True)
class Run:
    folder: Path
    name: str
    description: dict[str, Any]  # as in run.json
    outcomes: dict[Section, list[Graded]]
    figures: dict[Section, Figures]
    indices: dict[str, int]  # of each item's signal or row, by its id

    @classmethod
    def of(cls, journal: Journal, places: Iterable[Place]) -> "Run":
        """These places of a journal. Figures are taken from `results.json` where it has them for the same answers."""
        folder, stored = journal.path.parent, _stored(journal.path.parent)
        outcomes: dict[Section, list[Graded]] = {}
        indices = {}
        for task, split, index in places:
            for each in journal.outcomes[task, split, index]:
                indices[each.id] = index
                outcomes.setdefault(Section(split, task, "mcqa" if each.question.choices else "open"), []).append(each)
        order = list(dict.fromkeys(section[:2] for section in outcomes))
        outcomes = {key: outcomes[key] for key in sorted(outcomes, key=lambda key: (order.index(key[:2]), key.format))}
        figures = {}
        for section, some in (bar := tqdm(outcomes.items(), leave=False, disable=None)):
            bar.set_description(f"scoring {section.task}")  # a metric may take a minute, as ajsd's best actions do
            known = stored.get(section, {})
            names = _metrics(section, known)
            is_current = known.get("digest") == _digest(some) and set(names) <= set(known["metrics"])
            figures[section] = known if is_current else summarise(names, some) | {"digest": _digest(some)}
        return cls(folder, folder.resolve().name, journal.run, outcomes, figures, indices)

    @classmethod
    def open(cls, folder: str | Path) -> "Run":
        """All that a result folder of any format holds, whether or not its run has ended."""
        journal = Journal(Path(folder))
        if not journal.outcomes:
            raise PredError(f"{folder} holds no answer yet; run `pred eval` again")
        order = list(dict.fromkeys(place[:2] for place in journal.outcomes))
        return cls.of(journal, sorted(journal.outcomes, key=lambda place: (order.index(place[:2]), place[2])))

    def within(self, ids: Mapping[Section, set[str]]) -> "Run":
        """Only these items."""
        outcomes, figures = {}, {}
        for section, whole in self.outcomes.items():
            if some := [each for each in whole if each.id in ids[section]]:
                known = self.figures[section]
                names = [name for name in known["metrics"] if name in metrics]
                outcomes[section], figures[section] = some, known if len(some) == len(whole) else summarise(names, some)
        return replace(self, outcomes=outcomes, figures=figures)


def paired(runs: Sequence[Run]) -> list[Run]:
    """The runs, under distinct names, each section cut to the items that all runs with that section answered."""
    asked: dict[str, tuple[Run, Graded]] = {}
    shared: dict[Section, set[str]] = {}
    for run in runs:
        for section, outcomes in run.outcomes.items():
            ids = {each.id for each in outcomes}
            shared[section] = shared.get(section, ids) & ids
            for each in outcomes:
                first, other = asked.setdefault(each.id, (run, each))
                if (each.question, each.truth) != (other.question, other.truth):
                    raise PredError(
                        f"{first.folder} and {run.folder} differ in the item {each.id}; compare runs on the same data"
                    )
    if absent := [section for section, ids in shared.items() if not ids]:
        raise PredError(f"the runs share no item of {', '.join(absent[0])}; give them the same --limit or --sample")
    are_distinct = len({run.name for run in runs}) == len(runs)
    return [replace(run.within(shared), name=run.name if are_distinct else str(run.folder)) for run in runs]


def nested(figures: Mapping[Section, Figures]) -> dict[str, Any]:
    """As `results.json` has them: by task and format, under `tasks`, `extra_splits` and `general`."""
    splits: dict[str, dict[str, Any]] = {}
    for (split, task, name), each in figures.items():
        splits.setdefault(split, {}).setdefault(task, {})[name] = each
    tested, general = splits.pop("test", {}), splits.pop(GENERAL, {})
    return {"tasks": tested, "extra_splits": splits, GENERAL: general}


def flat(results: Mapping[str, Any]) -> dict[Section, Figures]:
    splits = {"test": results["tasks"], **results.get("extra_splits", {}), GENERAL: results.get(GENERAL, {})}
    return {
        Section(split, task, name): figures
        for split, some in splits.items()
        for task, formats in some.items()
        for name, figures in formats.items()
    }


def _stored(folder: Path) -> dict[Section, Figures]:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):  # the answers give it all again
        return flat(json.loads((folder / "results.json").read_bytes()))
    return {}


def _metrics(section: Section, known: Figures) -> Sequence[str]:
    """The task's; or, if its plugin is gone, those of its stored figures that are still installed."""
    if section.split == GENERAL:
        return metrics_of(section.task)
    if section.task in tasks:
        return get_task(section.task).metrics
    return [name for name in known.get("metrics", ["accuracy"]) if name in metrics]


def _digest(outcomes: Sequence[Graded]) -> str:
    written = json.dumps(
        [(each.id, each.text, each.status, each.confidence, each.score) for each in outcomes], default=float
    )
    return hashlib.sha256(written.encode()).hexdigest()[:16]
