"""Ask a model a corpus's test questions, and score its answers."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from pred_data import Corpus, Model, Request, load_model
from pred_data.corpus import get_task
from pred_signals import PredError
from pred_signals.atomic import atomic
from tqdm import tqdm

from .journal import FORMAT, Journal
from .scoring import judge, summarise

BATCH = 16  # signals


def evaluate(
    model: str, corpus: Corpus, out: str | PathLike[str], tasks: Sequence[str] = (), limit: int | None = None
) -> dict[str, Any]:
    """Score the named model on the first `limit` test signals of each task. The same call resumes a killed run."""
    for task in tasks:
        if task not in corpus.sizes:
            raise PredError(f"the corpus has no task {task!r}; it has {', '.join(corpus.sizes)}")
    counts = {task: min(corpus.sizes[task]["test"], limit or 2**63) for task in tasks or corpus.sizes}
    answerer = load_model(model)
    run = {"model": model, "fingerprint": getattr(answerer, "fingerprint", None), "seed": corpus.seed}
    journal = Journal(Path(out), run | {"versions": corpus.versions})
    for task, count in counts.items():
        missing = [index for index in range(count) if (task, index) not in journal.outcomes]
        with tqdm(desc=task, total=count, initial=count - len(missing), mininterval=1) as progress:
            for start in range(0, len(missing), BATCH):
                _ask(answerer, corpus, task, missing[start : start + BATCH], journal)
                progress.update(len(missing[start : start + BATCH]))
    figures = {
        task: summarise(get_task(task), [each for index in range(count) for each in journal.outcomes[task, index]])
        for task, count in counts.items()
    }
    results = {"format": FORMAT, "model": model, "tasks": figures}
    with atomic(Path(out, "results.json")) as draft:
        draft.write_text(json.dumps(results, indent=2) + "\n")
    return results


def _ask(model: Model, corpus: Corpus, task: str, indices: Sequence[int], journal: Journal) -> None:
    examples = [corpus.example(task, "test", index) for index in indices]
    requests = [Request(each.signal, asked.text, task, asked.choices) for each in examples for asked in each.questions]
    answers = iter(model.answer(requests))
    for index, example in zip(indices, examples, strict=True):
        journal.add(task, index, [judge(get_task(task), example, asked, next(answers)) for asked in example.questions])
