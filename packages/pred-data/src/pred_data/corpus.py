"""A corpus is a manifest. A simulated example is a pure function of (task, split, seed, index); others are stored."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pred_signals import PredError
from pred_signals.atomic import atomic

from .hooks import tasks
from .store import Store
from .task import Example, Question, Task

FORMAT = 1
MANIFEST = "corpus.json"
SPLITS = ("train", "test")  # a corpus may have further ones, which stand apart from its counts
FORMATS = ("open", "mcqa")


@cache
def get_task(name: str) -> Task:
    return tasks[name]()


def seeded(*keys: str | int) -> np.random.Generator:
    """A generator that depends on the keys alone."""
    return np.random.default_rng([zlib.crc32(key.encode()) if isinstance(key, str) else key for key in keys])


def of_format(questions: list[Question], name: str) -> list[Question]:
    return [question for question in questions if bool(question.choices) == (name == "mcqa")]


def _share(index: int, count: int, size: int) -> range:
    """Those of `count` things that fall to place `index`, when they are spread evenly over `size` places."""
    return range(index * count // size, (index + 1) * count // size)


@dataclass(frozen=True)
class Corpus:
    sizes: Mapping[str, Mapping[str, int]]  # signals, stored ones included, by task and then by split
    seed: int = 0
    # By task, split and format. Where it is left out, a signal has one question of each format that its task has.
    pairs: Mapping[str, Mapping[str, Mapping[str, int]]] = field(default_factory=dict)
    stores: tuple[Store, ...] = ()
    benchmark: int | None = None  # its version, if this is the benchmark

    @property
    def versions(self) -> dict[str, int]:
        """Those of the installed tasks."""
        return {name: get_task(name).version for name in self.sizes}

    @property
    def description(self) -> dict[str, Any]:
        """What decides its examples, with the tasks' versions, as JSON values."""
        stores = [store.description for store in self.stores]
        further = {"pairs": self.pairs, "stores": stores, "benchmark": self.benchmark}
        return {"sizes": self.sizes, "seed": self.seed} | {key: value for key, value in further.items() if value}

    @property
    def fingerprint(self) -> str:
        """A hash of the description, and so of every stored sample and word."""
        return hashlib.sha256(json.dumps(self.description, sort_keys=True).encode()).hexdigest()[:16]

    def with_tasks(self, names: Sequence[str]) -> "Corpus":
        """Just these tasks, if any are named. A new one gets the size of the smallest."""
        smallest = min(self.sizes.values(), key=lambda size: size["train"])
        sizes = {name: self.sizes.get(name, smallest) for name in names or self.sizes}
        pairs = {name: counts for name, counts in self.pairs.items() if name in sizes}
        return replace(self, sizes=sizes, pairs=pairs, stores=tuple(each for each in self.stores if each.task in sizes))

    def select(self, tasks: Sequence[str] = (), splits: Sequence[str] = ()) -> list[tuple[str, str, int]]:
        """The (task, split, signals) that are not empty: all of them, or those of the named tasks and splits."""
        chosen = [(task, split, size) for task in self.sizes for split, size in self.sizes[task].items() if size]
        for place, (what, names) in enumerate({"task": tasks, "split": splits}.items()):
            there = list(dict.fromkeys(str(each[place]) for each in chosen))
            for name in names:
                if name not in there:
                    raise PredError(f"the corpus has no {what} {name!r} to choose; it has {', '.join(there)}")
            chosen = [each for each in chosen if not names or each[place] in names]
        return chosen

    def stores_of(self, task: str) -> list[Store]:
        return [store for store in self.stores if store.task == task]

    def simulated(self, task: str, split: str) -> int:
        """How many of the signals are made when they are asked for."""
        return self.sizes[task].get(split, 0) - sum(store.sizes.get(split, 0) for store in self.stores_of(task))

    def task(self, name: str) -> Task:
        """The task, over the classes that this corpus has."""
        task, stores = get_task(name), self.stores_of(name)
        own = task.labels if not stores or any(self.simulated(name, split) for split in self.sizes[name]) else ()
        return task.with_labels([*own, *(label for store in stores for label in store.labels)])

    def counts(self, task: str, split: str) -> dict[str, int]:
        """Pairs, by format."""
        if given := self.pairs.get(task, {}).get(split):
            return dict(given)
        size = self.sizes[task].get(split, 0)
        asked = self.example(task, split, 0).questions if size else []
        return {name: size * len(of_format(asked, name)) for name in FORMATS}

    def origin(self, task: str, split: str, index: int) -> tuple[Store | None, int]:
        """An example's store, or None for the simulator, and its index there. Any stretch has the same mixture."""
        size = self.sizes[task].get(split, 0)
        for store in self.stores_of(task):
            if count := store.sizes.get(split, 0):
                if (share := _share(index, count, size)) and index < size:
                    return store, share.start
                index, size = index - min(share.start, count), size - count
                if not size:
                    raise IndexError(f"the split {split} of {task} ends at {self.sizes[task][split]}")
        return None, index

    def example(self, task: str, split: str, index: int) -> Example:
        """With its share of the questions, the open ones first."""
        store, place = self.origin(task, split, index)
        rng = seeded(task, split, self.seed, place, *([store.fingerprint] if store else []))
        example = store.example(split, place) if store else get_task(task).example(rng, split)
        if store and self.benchmark:
            return example
        if store and not example.questions:
            example = _task_for(store).example_of(rng, split, example.signal, example.truth)
        return replace(example, questions=list(self._taken(example.questions, task, split, index)))

    def examples(self, task: str, split: str) -> Iterator[Example]:
        return (self.example(task, split, index) for index in range(self.sizes[task].get(split, 0)))

    def _taken(self, questions: list[Question], task: str, split: str, index: int) -> Iterator[Question]:
        counts = self.pairs.get(task, {}).get(split)
        for name in FORMATS:
            offered = of_format(questions, name)
            wanted = len(_share(index, counts[name], self.sizes[task][split])) if counts else 1
            if counts and wanted > len(offered):
                raise PredError(f"the corpus needs {wanted} {name} questions about a signal, and {task} gives fewer")
            yield from offered[:wanted]

    def save(self, folder: str | Path) -> None:
        """Write the manifest. Stores stay where they are, and it says where that is from `folder`."""
        places = [Path(os.path.relpath(store.folder.resolve(), Path(folder).resolve())) for store in self.stores]
        manifest = {"format": FORMAT, **self.description, "versions": self.versions}
        if self.stores:
            manifest |= {"folders": [place.as_posix() for place in places], "fingerprint": self.fingerprint}
        with atomic(Path(folder, MANIFEST)) as draft:
            draft.write_text(json.dumps(manifest, indent=2) + "\n")

    @classmethod
    def load(cls, folder: str | Path) -> "Corpus":
        """What is stored must match its fingerprint, and what is simulated must have the installed task's version."""
        path = Path(folder, MANIFEST)
        if not path.is_file():
            raise PredError(f"{folder} holds no {MANIFEST}; make a corpus with `pred data build` or `pred data import`")
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format"] != FORMAT:
                raise PredError(f"{path} has format {manifest['format']}, and this release reads {FORMAT}; upgrade")
            corpus = _from_manifest(manifest, Path(folder))
            versions = {task: manifest["versions"][task] for task in corpus.sizes}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise PredError(f"{path} is damaged ({error!r}); build the corpus again") from error
        if corpus.stores and manifest.get("fingerprint") != corpus.fingerprint:
            raise PredError(f"{path} does not match its fingerprint; copy it again, or build the corpus again")
        for store in corpus.stores:
            store.check(whole=bool(corpus.benchmark))
        for task, splits in corpus.sizes.items():
            installed = get_task(task).version
            if versions[task] != installed and any(corpus.simulated(task, split) for split in splits):
                raise PredError(
                    f"{path} was built with version {versions[task]} of the task {task}, and version {installed} "
                    "gives other examples; build it again, or install the release that built it"
                )
        return corpus


@cache
def _task_for(store: Store) -> Task:
    truths = (store.example("train", index).truth for index in range(store.sizes["train"]))
    return get_task(store.task).for_set(store.labels, truths)


def _from_manifest(manifest: dict[str, Any], folder: Path) -> Corpus:
    sizes = {task: _counted(size, {*SPLITS, *size}) for task, size in manifest["sizes"].items()}
    pairs = {
        task: {split: _counted(counts, set(FORMATS)) for split, counts in splits.items()}
        for task, splits in manifest.get("pairs", {}).items()
    }
    stores = tuple(
        Store((folder / place).resolve(), **(store | {"labels": tuple(store["labels"])}))
        for place, store in zip(manifest.get("folders", ()), manifest.get("stores", ()), strict=True)
    )
    return Corpus(
        sizes, _counted({"seed": manifest["seed"]}, {"seed"})["seed"], pairs, stores, manifest.get("benchmark")
    )


def _counted(counts: dict[str, Any], keys: set[str]) -> dict[str, int]:
    if set(counts) != keys or not all(isinstance(count, int) and count >= 0 for count in counts.values()):
        raise ValueError(f"{counts} should give a whole number for each of {sorted(keys)}")
    return counts
