"""Ask a model a corpus's test questions, and score its answers."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pred_data import Corpus, Model, Request, load_model
from pred_signals import PredError
from pred_signals.atomic import atomic

from .journal import FORMAT, Journal
from .scoring import judge, summarise

BATCH = 16  # signals


def evaluate(
    model: str | PathLike[str],
    corpus: Corpus,
    out: str | PathLike[str],
    tasks: Sequence[str] = (),
    limit: int | None = None,
    splits: Sequence[str] = (),
) -> dict[str, Any]:
    """Score the named model on the first `limit` signals of each task's tests. The same call resumes a killed run.

    `tasks` has the figures of the test split, and `extra_splits` those of each further one.
    """
    chosen = [each for each in corpus.select(tasks, splits) if each[1] != "train"]
    if not chosen:
        raise PredError("there are no test signals to score; `pred data build --preset bench` makes the benchmark")
    answerer, model = load_model(model), str(model)
    run = {"model": model, "fingerprint": getattr(answerer, "fingerprint", None), "seed": corpus.seed}
    identity = {"corpus": corpus.fingerprint, "benchmark": corpus.benchmark} if corpus.stores or corpus.pairs else {}
    journal = Journal(Path(out), run | {"versions": corpus.versions} | identity)
    figures: dict[str, dict[str, Any]] = {}
    for task, split, size in chosen:
        indices = range(size)[:limit]
        missing = [index for index in indices if (task, split, index) not in journal.outcomes]
        with tqdm(
            desc=f"{task}, {split}", total=len(indices), initial=len(indices) - len(missing), mininterval=1
        ) as bar:
            for start in range(0, len(missing), BATCH):
                _ask(answerer, corpus, task, split, missing[start : start + BATCH], journal)
                bar.update(len(missing[start : start + BATCH]))
        outcomes = [each for index in indices for each in journal.outcomes[task, split, index]]
        figures.setdefault(split, {})[task] = summarise(corpus.task(task), outcomes)
    results = {"format": FORMAT, "model": model, **identity, "tasks": figures.pop("test", {}), "extra_splits": figures}
    with atomic(Path(out, "results.json")) as draft:
        draft.write_text(json.dumps(results, indent=2) + "\n")
    return results


def _ask(model: Model, corpus: Corpus, name: str, split: str, indices: Sequence[int], journal: Journal) -> None:
    task, examples = corpus.task(name), [corpus.example(name, split, index) for index in indices]
    requests = [
        Request(each.signal, asked.text, name, asked.choices, classes=task.labels)
        for each in examples
        for asked in each.questions
    ]
    answers = iter(model.answer(requests))
    for index, example in zip(indices, examples, strict=True):
        journal.add(name, split, index, [judge(task, example, asked, next(answers)) for asked in example.questions])
