"""The simulated corpora that go by a name."""

import math
from collections.abc import Mapping

from .corpus import FORMATS, Corpus


def _training_pairs(counts: Mapping[str, tuple[int, int, int]]) -> Corpus:
    """From each task's open pairs, five-option pairs, and pairs to a signal."""
    return Corpus(
        {task: {"train": math.ceil(sum(pair) / each), "test": 0} for task, (*pair, each) in counts.items()},
        pairs={task: {"train": dict(zip(FORMATS, pair, strict=True))} for task, (*pair, _) in counts.items()},
    )


_NANO = {"ssd": 90_000, "spe": 18_000, "mr": 340_000, "pr": 90_000, "ei": 15_000, "ajsd": 30_000}

PRESETS = {
    # The paper gives four tasks' counts. Its 9.7% of five-option pairs divides ssd's, and its total leaves ajsd's.
    "paper": _training_pairs(
        {
            "ssd": (168_000, 30_000, 3),
            "spe": (239_000, 30_000, 3),
            "mr": (176_000, 22_000, 3),
            "pr": (234_000, 29_000, 3),
            "ei": (143_000, 18_000, 3),
            "ajsd": (243_759, 0, 3),
        }
    ),
    "nano": Corpus({task: {"train": size, "test": 1_000} for task, size in _NANO.items()}),
    "tiny": Corpus({"mr": {"train": 32, "test": 8}, "ssd": {"train": 32, "test": 8}}),
}
