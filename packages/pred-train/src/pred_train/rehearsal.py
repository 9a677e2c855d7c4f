"""A corpus of a user's own signals, in even shares, among simulated ones of all that the model knows already."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from pred_data import Corpus, Example, Task
from pred_data.classification import Classification
from pred_data.corpus import get_task, seeded
from pred_signals import Signal
from pred_signals.dsp import from_db, power, shift, white_noise

REHEARSED = 1_000  # simulated signals of each task that the model has
STRANGERS = 300  # signals of no class, so that a new class does not become the name of all that is unknown
EACH_CLASS, ALL_CLASSES = range(20, 601), 12_000  # the user's signals are repeated or thinned to so many
READ = 50_000  # of the user's signals, which an import has shuffled


@dataclass(frozen=True)
class Rehearsal(Corpus):
    """A task's signals are first those of `old`, then strangers, then those of `own`."""

    old: Corpus = Corpus({})  # noqa: RUF009 (it is frozen)
    own: Corpus = Corpus({})  # noqa: RUF009
    places: Mapping[str, range] = field(default_factory=dict)  # in `old`, over which the rehearsed ones are spread
    lessons: Mapping[str, Sequence[tuple[int, bool]]] = field(default_factory=dict)  # an index, and whether it repeats

    @classmethod
    def of(cls, old: Corpus, places: Mapping[str, range], own: Corpus) -> "Rehearsal":
        lessons = {task: _in_even_shares(own, task) for task in own.sizes}
        draft = cls({}, 1, old=old, own=own, places=places, lessons=lessons)
        sizes = {task: {"train": sum(draft._parts(task)), "test": 0} for task in [*old.sizes, *own.sizes]}
        return replace(draft, sizes=sizes)

    @property
    def description(self) -> dict[str, Any]:
        return super().description | {"own": self.own.description}

    def task(self, name: str) -> Task:
        labels = [label for each in (self.old, self.own) if name in each.sizes for label in each.task(name).labels]
        return get_task(name).with_labels(labels)

    def example(self, task: str, split: str, index: int) -> Example:
        rehearsed, strangers, _ = self._parts(task)
        if index < rehearsed:
            return self.old.example(task, split, self.places[task][index * len(self.places[task]) // rehearsed])
        rng = seeded("rehearsal", task, index)
        if index < rehearsed + strangers:
            return _stranger(rng, get_task(task))
        place, repeats = self.lessons[task][index - rehearsed - strangers]
        example = self.own.example(task, split, place)
        may_move = task != "ei"  # a device is known by its carrier
        return replace(example, signal=_changed(rng, example.signal, may_move)) if repeats else example

    def _parts(self, name: str) -> tuple[int, int, int]:
        task, own = get_task(name), len(self.lessons.get(name, ()))
        can_decline = isinstance(task, Classification) and "unable" in task.extra_splits
        return REHEARSED * (name in self.old.sizes), STRANGERS * bool(own and can_decline), own


def _in_even_shares(own: Corpus, task: str) -> list[tuple[int, bool]]:
    """Round the classes, then a class's recordings, then a recording's windows; a long file counts as a short one."""
    classes: dict[Any, dict[Any, list[int]]] = {}
    for index in range(min(READ, own.sizes[task]["train"])):
        store, place = own.origin(task, "train", index)
        label = own.example(task, "train", index).truth.get(getattr(get_task(task), "field", ""))
        classes.setdefault(label, {}).setdefault(store.recording("train", place) if store else index, []).append(index)
    lessons = []
    for recordings in (list(each.values()) for each in classes.values()):
        for turn in range(np.clip(ALL_CLASSES // len(classes), EACH_CLASS[0], EACH_CLASS[-1])):
            lap, windows = turn // len(recordings), recordings[turn % len(recordings)]
            lessons.append((windows[lap % len(windows)], lap >= len(windows)))
    return lessons


def _stranger(rng: np.random.Generator, task: Any) -> Example:
    draws = (task.draw(rng, "unable") for _ in count())
    return task.example_of(rng, "train", *next(drawn for drawn in draws if drawn[1][task.field] is None))


def _changed(rng: np.random.Generator, signal: Signal, may_move: bool) -> Signal:
    """At another phase, a little off frequency, and with more noise."""
    samples = shift(signal.samples, may_move * rng.normal(0, 0.02), rng.random())
    noise = white_noise(rng, len(samples)) * np.sqrt(power(samples).mean() / from_db(rng.uniform(5, 40)))
    return Signal(samples + noise, signal.sample_rate, signal.center_frequency)
