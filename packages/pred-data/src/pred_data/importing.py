"""From someone's labelled signals to a corpus, split by recording; and from that into other corpora."""

import hashlib
import logging
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np
from tqdm import tqdm

from pred_signals import PredError
from pred_signals.atomic import atomic, check_free
from pred_signals.focusing import check_visible

from .classification import Classification
from .corpus import FORMATS, SPLITS, Corpus, get_task, of_format, seeded
from .importers.classes import Classes
from .importers.labelled import Labelled
from .store import Store, StoreWriter
from .task import Example

MAX_CLASSES = 10_000

_log = logging.getLogger(__name__)


def import_signals(
    signals: Iterable[Labelled], out: str | PathLike[str], source: str, test_share: float = 0.2, seed: int = 0
) -> Corpus:
    """Store the signals in the new folder `out`. `source` names them in reports."""
    out = Path(out).resolve()
    check_free(out)
    left_out: Counter[str] = Counter()
    with atomic(out, alone=True) as draft, ExitStack() as stack:
        intakes: dict[str, _Intake] = {}
        for each in tqdm(signals, desc=source, unit=" signals", delay=1, mininterval=1):
            try:
                check_visible(each.signal)
            except PredError as error:
                left_out[str(error).partition(";")[0]] += 1
                continue
            if each.task not in intakes:
                intakes[each.task] = _Intake(each.task, stack.enter_context(StoreWriter(draft / each.task)))
            intakes[each.task].add(each)
        causes = "; ".join(f"{count:,} because {cause}" for cause, count in left_out.most_common(3))
        if not intakes:
            raise PredError(f"{source} has no signal to import" + (f" (left out {causes})" if causes else ""))
        if left_out:
            _log.warning(f"Left out {left_out.total():,} signals: {causes}")
        tested = _split_recordings(list(intakes.values()), test_share, seed)
        stores = tuple(intake.finish(tested, source, seed) for intake in intakes.values())
        Corpus({store.task: store.sizes for store in stores}, seed, stores=stores).save(draft)
    return Corpus.load(out)


def with_imports(corpus: Corpus, instead: Sequence[Corpus] = (), beside: Sequence[Corpus] = ()) -> Corpus:
    """The corpus, with imported sets instead of their tasks' simulated signals, or beside them."""
    imports = [*instead, *beside]
    for each in imports:
        if each.benchmark or any(each.simulated(task, split) for task in each.sizes for split in SPLITS):
            raise PredError("only a folder that `pred data import` wrote can join a corpus")
    stores = (*corpus.stores, *(store for each in imports for store in each.stores))
    if len({store.fingerprint for store in stores}) < len(stores):
        raise PredError("the same imported set is given twice; give it once")
    sizes = {task: dict(size) for task, size in corpus.sizes.items()}
    for task in (task for each in instead for task in each.sizes if task in sizes):
        sizes[task] = {split: count - corpus.simulated(task, split) for split, count in corpus.sizes[task].items()}
    for store in stores[len(corpus.stores) :]:
        for split, count in store.sizes.items():
            sizes.setdefault(store.task, dict.fromkeys(SPLITS, 0))[split] += count
    pairs = {  # as many to a signal as before
        task: {
            split: {name: count * sizes[task][split] // corpus.sizes[task][split] for name, count in counts.items()}
            for split, counts in splits.items()
        }
        for task, splits in corpus.pairs.items()
    }
    return replace(corpus, sizes=sizes, pairs=pairs, stores=stores)


class _Intake:
    """One task's signals on their way into a store."""

    def __init__(self, task: str, writer: StoreWriter) -> None:
        self.task, self.writer = get_task(task), writer
        self.field = self.task.field if isinstance(self.task, Classification) else None
        self.spelt = cache(Classes(task, self.task.labels).__call__)
        self.labels: dict[str, int] = {}  # each class's number
        self.classes, self.recordings = array("q"), array("q")  # a number for each signal

    def add(self, each: Labelled) -> None:
        number, truth = -1, dict(each.truth)
        if self.field and truth.get(self.field) is not None:
            truth[self.field] = self.spelt(str(truth[self.field]))
            if (number := self.labels.setdefault(truth[self.field], len(self.labels))) == MAX_CLASSES:
                raise PredError(f"there are over {MAX_CLASSES:,} classes; check that the labels name classes")
        if not self.classes:  # a task that cannot use the set says so at once
            self.task.example_of(seeded(0), "train", each.signal, truth)
        self.classes.append(number)
        digest = hashlib.blake2b(each.recording.encode(errors="surrogateescape"), digest_size=8).digest()
        self.recordings.append(int.from_bytes(digest, signed=True))
        self.writer.add(Example(each.signal, truth, []), each.recording)

    def finish(self, tested: np.ndarray, source: str, seed: int) -> Store:
        """Each split is shuffled, so that any stretch of it is a fair sample. The test's text is fixed here."""
        name, in_test = self.task.name, np.isin(self.recordings, tested)
        order = seeded("import", name, seed).permutation(len(in_test))
        splits = {"train": order[~in_test[order]], "test": order[in_test[order]]}
        labels = sorted(self.labels)
        for split, numbers in splits.items():
            present = set(np.unique(np.asarray(self.classes)[numbers]).tolist())
            absent = [label for label in labels if self.labels[label] not in present]
            if (absent or not len(numbers)) and not (split == "train" and in_test.all()):  # a set for testing only
                what = ", ".join(absent[:10]) + ", ..." * (len(absent) > 10) if len(numbers) else "any kind"
                _log.warning(f"The {split} split of {name} has no signal of {what}: a recording is never divided")
        if len(labels) == 1:  # a choice needs something to choose from
            labels = list(dict.fromkeys([*labels, *self.task.labels]))
        task = self.task.for_set(labels, (self.writer.example(number).truth for number in order.tolist()))
        for number in tqdm(np.sort(splits["test"]).tolist(), desc="questions", delay=1, mininterval=1):
            added = self.writer.example(number)
            asked = task.example_of(seeded("import", name, seed, number), "test", added.signal, added.truth).questions
            self.writer.add_questions(number, [each for form in FORMATS for each in of_format(asked, form)[:1]])
        return self.writer.finish(splits, name, task.version, source, labels)


def _split_recordings(intakes: Sequence[_Intake], share: float, seed: int) -> np.ndarray:
    """The recordings for testing: about `share` of each class, and never the last one that a class has to train on."""
    if share in (0, 1):
        return np.concatenate([intake.recordings for intake in intakes]) if share else np.array([], np.int64)
    classes = np.concatenate([np.asarray(each.classes) + 1 + n * (MAX_CLASSES + 1) for n, each in enumerate(intakes)])
    keys, recordings = np.unique(np.concatenate([each.recordings for each in intakes]), return_inverse=True)
    order = seeded("split", seed).permutation(len(keys))  # each recording's turn
    width = classes.max() + 1
    cells, counts = np.unique(order[recordings] * width + classes, return_counts=True)
    bounds = np.searchsorted(cells, np.arange(len(keys) + 1) * width)
    totals = np.bincount(classes).tolist()
    taken, chosen = [0] * len(totals), np.zeros(len(keys), bool)
    for turn in range(len(keys)):
        rows = slice(bounds[turn], bounds[turn + 1])
        held = list(zip((cells[rows] % width).tolist(), counts[rows].tolist(), strict=True))
        is_wanted = any(not taken[each] or taken[each] + count / 2 <= share * totals[each] for each, count in held)
        if is_wanted and all(taken[each] + count < totals[each] for each, count in held):
            chosen[turn] = True
            for each, count in held:
                taken[each] += count
    return keys[chosen[order]]
