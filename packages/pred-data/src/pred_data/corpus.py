"""A corpus is a manifest: each example is a pure function of (task, split, seed, index)."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from pred_signals import PredError
from pred_signals.atomic import atomic

from .hooks import tasks
from .task import Example, Task

FORMAT = 1
MANIFEST = "corpus.json"
SPLITS = ("train", "test")


@cache
def get_task(name: str) -> Task:
    return tasks[name]()


def seeded(*keys: str | int) -> np.random.Generator:
    """A generator that depends on the keys alone."""
    return np.random.default_rng([zlib.crc32(key.encode()) if isinstance(key, str) else key for key in keys])


@dataclass(frozen=True)
class Corpus:
    sizes: Mapping[str, Mapping[str, int]]  # signals, by task and then by split
    seed: int = 0

    @property
    def versions(self) -> dict[str, int]:
        return {name: get_task(name).version for name in self.sizes}

    def example(self, task: str, split: str, index: int) -> Example:
        """With the first question of each format."""
        example = get_task(task).example(seeded(task, split, self.seed, index), split)
        firsts = {bool(question.choices): question for question in reversed(example.questions)}
        return replace(example, questions=[firsts[has_choices] for has_choices in sorted(firsts)])

    def save(self, folder: str | Path) -> None:
        manifest = {"format": FORMAT, **asdict(self), "versions": self.versions}
        with atomic(Path(folder, MANIFEST)) as draft:
            draft.write_text(json.dumps(manifest, indent=2) + "\n")

    @classmethod
    def load(cls, folder: str | Path) -> "Corpus":
        path = Path(folder, MANIFEST)
        if not path.is_file():
            raise PredError(f"{folder} holds no {MANIFEST}; make a corpus with `pred data build`")
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format"] != FORMAT:
                raise PredError(f"{path} has format {manifest['format']}, and this release reads {FORMAT}; upgrade")
            sizes = {task: {split: int(size[split]) for split in SPLITS} for task, size in manifest["sizes"].items()}
            corpus, versions = cls(sizes, int(manifest["seed"])), {task: manifest["versions"][task] for task in sizes}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise PredError(f"{path} is damaged ({error!r}); build the corpus again") from error
        for task, installed in corpus.versions.items():
            if versions[task] != installed:
                raise PredError(
                    f"{path} was built with version {versions[task]} of the task {task}, and version {installed} "
                    "gives other examples; build it again, or install the release that built it"
                )
        return corpus


PRESETS = {
    "nano": Corpus({"mr": {"train": 360_000, "test": 2_000}, "ssd": {"train": 90_000, "test": 1_000}}),
    "tiny": Corpus({"mr": {"train": 32, "test": 8}, "ssd": {"train": 32, "test": 8}}),
}
