"""A check for a task's own tests. It raises an AssertionError that names the broken promise."""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from pkgutil import resolve_name

from pred_signals.conformance import require, require_json
from pred_signals.hooks import views

from .corpus import SPLITS, seeded
from .hooks import tasks
from .task import Example, Question, Task


def check_task(kind: type[Task], draws: int = 12) -> None:
    """Its examples come from `rng` alone, in any order and process, and its reference answers are read and scored."""
    task = kind()
    for name in tasks:
        require(tasks[name] is not kind or name == task.name, f"the task {task.name} is registered as {name}")
    for view in task.views:
        require(view in views, f"the view {view} is not installed")
    examples = _examples(task, range(draws))
    for example in examples.values():
        require_json(example.truth, "the truth")
        require(example.questions, "an example needs a question")
    digests = _digests(examples)
    again = _digests(_examples(kind(), reversed(range(draws))))
    require(again == digests, "a task must be deterministic; draw only from rng, and keep no state")
    require(len({each.signal.samples.tobytes() for each in examples.values()}) > 1, "the signals must depend on rng")
    gains = [_gain(task, example, question) for example in examples.values() for question in example.questions]
    require(sum(gains) > 0, "the reference answers must score more than no answer")
    for hash_seed in "12":
        elsewhere = _digests_elsewhere(kind, draws, hash_seed)
        require(elsewhere == digests, "a task must be deterministic across processes; avoid hash() and a set's order")


def _examples(task: Task, indices: Iterable[int]) -> dict[str, Example]:
    splits = *SPLITS, *task.extra_splits
    return {f"{split} {index}": task.example(seeded(split, index), split) for index in indices for split in splits}


def _digests(examples: dict[str, Example]) -> dict[str, str]:
    return {
        key: hashlib.sha256(
            each.signal.samples.tobytes()
            + json.dumps([each.signal.sample_rate, each.truth, repr(each.questions)], sort_keys=True).encode()
        ).hexdigest()
        for key, each in examples.items()
    }


def _digests_elsewhere(kind: type[Task], draws: int, hash_seed: str) -> dict[str, str]:
    """As a worker or a later run would find them."""
    command = [sys.executable, "-m", __name__, f"{kind.__module__}:{kind.__qualname__}", str(draws)]
    env = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    require(not result.returncode, f"another process must be able to import and run the task:\n{result.stderr}")
    return json.loads(result.stdout.splitlines()[-1])


def _gain(task: Task, example: Example, question: Question) -> float:
    """What the reference answer scores above no answer."""
    status, value = task.read(question.answer, question.choices, example.signal.span)
    require(status != "unparsed", f"the task cannot parse its reference answer {question.answer!r}")
    score = task.score(value, example.truth)
    if "accuracy" in task.metrics:
        require(status == "unable" or score == 1, f"the reference answer {question.answer!r} scores {score}, not 1")
        right = sum(task.score(task.value_of(choice), example.truth) == 1 for choice in question.choices)
        require(right <= (status == "answered"), f"only the reference may be right among {question.choices}")
    return score - task.score(None, example.truth)


if __name__ == "__main__":
    print(json.dumps(_digests(_examples(resolve_name(sys.argv[1])(), range(int(sys.argv[2]))))))
