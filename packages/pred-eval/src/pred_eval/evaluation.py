"""Ask a model the test questions, score its answers, and write the report."""

import json
from collections.abc import Sequence
from itertools import combinations
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tqdm import tqdm

from pred_data import Model, load_model
from pred_signals import PredError
from pred_signals.atomic import atomic

from .exams.exam import Exam
from .exams.signals import TaskExam
from .exams.syllabus import Data, Syllabus
from .journal import FORMAT, Journal, Place
from .measures import by_task
from .reporting.failures import save_views
from .reporting.publishing import compare, publish
from .runs import Run, nested
from .scoring import as_json

BATCH = 128  # signals that are asked about at once, unless the model has a `batch_size`
HOPELESS = 4  # a batch of so many new requests, which all fail, stops the run
WHOLE_INPUT = "whole-input"


def evaluate(
    model: str | PathLike[str],
    corpus: Data | Sequence[Data],
    out: str | PathLike[str],
    tasks: Sequence[str] = (),
    limit: int | None = None,
    splits: Sequence[str] = (),
    *,
    sample: int | None = None,
    views: Sequence[str] | None = None,
) -> dict[str, Any]:
    """Score the named model on a corpus or its folder, an `.npz` set, TSV files, or a list of these.

    `limit` takes the first signals of each task and split, and `sample` as many of each format, evenly over SNR.
    `views` shows the model only those. The same call resumes a killed run, and asks again what failed.
    """
    with TemporaryDirectory() as scratch:
        syllabus = Syllabus.of(corpus, Path(scratch))
        exams = syllabus.exams(tasks, splits, views)
        if unknown := [view for view in views or () if view not in _views(exams)]:
            raise PredError(
                f"{unknown[0]!r} is not a view of these tasks, which have {', '.join(_views(exams)) or 'none'}"
            )
        indices = [_indices(exam, limit, sample) for exam in exams]
        answerer = load_model(model)
        description = _describe(model, answerer, syllabus) | ({} if views is None else {"views": sorted(set(views))})
        run, results = _sit(answerer, exams, indices, Journal.resume(Path(out), description))
        save_views(run, exams)
    publish([run], run.folder)
    return results


def ablate_views(
    model: str | PathLike[str],
    corpus: Data | Sequence[Data],
    out: str | PathLike[str],
    tasks: Sequence[str],
    limit: int | None = None,
    splits: Sequence[str] = ("test",),
    *,
    sample: int | None = None,
) -> dict[str, Any]:
    """Tables 8 and 9: the model's whole input beside each combination of the tasks' views, a run in `out` each."""
    with TemporaryDirectory() as scratch:
        syllabus = Syllabus.of(corpus, Path(scratch))
        exams = syllabus.exams(tasks, splits)
        if not (views := _views(exams)) or any(set(_views([exam])) != set(views) for exam in exams):
            raise PredError("the tasks must have the same views; choose some with --task")
        indices, answerer = [_indices(exam, limit, sample) for exam in exams], load_model(model)
        description, runs = _describe(model, answerer, syllabus), []
        for shown in [None, *(some for size in range(len(views)) for some in combinations(views, size + 1))]:
            folder = Path(out, "+".join(shown or [WHOLE_INPUT]))
            journal = Journal.resume(folder, description | ({"views": sorted(shown)} if shown else {}))
            runs.append(_sit(answerer, syllabus.exams(tasks, splits, shown), indices, journal)[0])
    return compare(runs, out)


def _views(exams: Sequence[Exam]) -> list[str]:
    return list(dict.fromkeys(view for exam in exams if isinstance(exam, TaskExam) for view in exam.task.views))


def _indices(exam: Exam, limit: int | None, sample: int | None) -> Sequence[int]:
    if limit and sample:
        raise PredError("give a limit or a sample, not both")
    return exam.sample(sample) if sample else range(exam.size)[:limit]


def _describe(name: str | PathLike[str], model: Model, syllabus: Syllabus) -> dict[str, Any]:
    """A model's `identity` is its name without the settings that change no answer."""
    known = {"model": getattr(model, "identity", str(name)), "fingerprint": getattr(model, "fingerprint", None)}
    return known | syllabus.generators | syllabus.identity


def _sit(
    model: Model, exams: Sequence[Exam], indices: Sequence[Sequence[int]], journal: Journal
) -> tuple[Run, dict[str, Any]]:
    """Ask what the journal lacks, and write `results.json`."""
    batch, places = getattr(model, "batch_size", BATCH), list[Place]()
    for exam, wanted in zip(exams, indices, strict=True):
        places += [(exam.name, exam.split, index) for index in wanted]
        missing = [index for index in wanted if not journal.is_done((exam.name, exam.split, index))]
        title = ", ".join([exam.name, exam.split, *journal.run.get("views", ())])
        with tqdm(desc=title, total=len(wanted), initial=len(wanted) - len(missing), mininterval=1) as bar:
            for start in range(0, len(missing), batch):
                _ask(model, exam, missing[start : start + batch], journal)
                bar.update(len(missing[start : start + batch]))
    run = Run.of(journal, places)
    scores = {
        split: {
            measure.title: {key: getattr(measure.of(run.figures), key) for key in ("value", "low", "high")}
            for measure in by_task(run.figures, split)
        }
        for split in dict.fromkeys(section.split for section in run.figures)
    }
    about = {key: value for key, value in journal.run.items() if key not in ("fingerprint", "seed", "versions")}
    results = {"format": FORMAT, **about, "scores": as_json(scores), **nested(run.figures)}
    with atomic(run.folder / "results.json") as draft:
        draft.write_text(json.dumps(results, indent=2) + "\n")
    return run, results


def _ask(model: Model, exam: Exam, indices: Sequence[int], journal: Journal) -> None:
    """A signal's questions go together. Those with letters for answers come first, so as not to wait for prose."""
    groups = {index: exam.items(index) for index in indices}
    order = sorted(indices, key=lambda index: not all(item.question.choices for item in groups[index]))
    earlier = [each for index in indices for each in journal.outcomes.get((exam.name, exam.split, index), ())]
    graded = {each.id: each for each in earlier if not each.error}
    items = [item for index in order for item in groups[index] if item.request.id not in graded]
    answers = model.answer([item.request for item in items])
    if len(answers) != len(items):
        raise PredError(f"the model gave {len(answers)} answers to {len(items)} requests; repair its plugin")
    graded |= {item.request.id: exam.grade(item, answer) for item, answer in zip(items, answers, strict=True)}
    for index in indices:
        journal.add((exam.name, exam.split, index), [graded[item.request.id] for item in groups[index]])
    if not earlier and len(items) >= HOPELESS and all(each.error for each in graded.values()):
        cause = graded[items[0].request.id].error
        raise PredError(f"{len(items)} requests in a row failed ({cause}); the same command goes on from here")
