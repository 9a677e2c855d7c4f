"""The benchmark: the paper's Table 1, drawn evenly over SNR and classes, and stored to outlast the simulator."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import cycle
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pred_signals import PredError
from pred_signals.atomic import atomic, check_free

from .corpus import FORMATS, SPLITS, Corpus, get_task, of_format, seeded
from .formats import chosen, letter_answer
from .parallel import ordered_map
from .stats import SIMULATED
from .store import Store, StoreWriter
from .task import Example

VERSION = 1  # raise it with the version of any task below
EXTRA_ITEMS = 250  # of each format, in an extra split that `SECTIONS` does not list


@dataclass(frozen=True)
class Section:
    """One split of one task. Each item has a signal of its own."""

    task: str
    open: int
    mcqa: int
    snr_db: range = range(0)  # the lower edges of the strata; each gets as many items of each format
    classes: str | None = None  # the truth's field whose values are equally frequent
    split: str = "test"


SECTIONS = (
    Section("ssd", 1700, 300, range(-10, 20, 2), "kind"),
    Section("spe", 2250, 750, range(-20, 22, 2)),
    Section("mr", 0, 500, range(-20, 20, 2), "modulation"),
    Section("pr", 0, 500, range(-20, 20, 2), "protocol"),
    Section("ei", 0, 458, range(10, 32, 2), "device"),
    Section("ajsd", 2000, 0, range(10, 21)),
    Section("mr", 0, 500, range(-20, 20, 2), "modulation", split="short"),
)


def build_benchmark(
    out: str | PathLike[str], sections: Sequence[Section] = SECTIONS, workers: int | None = None
) -> Corpus:
    """Write the sections, and their tasks' other extra splits, into the new folder `out`."""
    out = Path(out).resolve()
    check_free(out)
    by_task: dict[str, dict[str, Section]] = {}
    for section in sections:
        by_task.setdefault(section.task, {})[section.split] = section
    for task, splits in by_task.items():
        for split in get_task(task).extra_splits:
            splits.setdefault(split, Section(task, EXTRA_ITEMS, EXTRA_ITEMS, split=split))
    pairs = {
        task: {split: {name: getattr(section, name) for name in FORMATS} for split, section in splits.items()}
        for task, splits in by_task.items()
    }
    total = sum(section.open + section.mcqa for splits in by_task.values() for section in splits.values())
    with (
        atomic(out, alone=True) as draft,
        tqdm(desc="benchmark", unit=" items", total=total, mininterval=1) as progress,
    ):
        stores = tuple(_store(draft, list(splits.values()), workers, progress) for splits in by_task.values())
        sizes = {store.task: dict.fromkeys(SPLITS, 0) | dict(store.sizes) for store in stores}
        Corpus(sizes, pairs=pairs, stores=stores, benchmark=VERSION).save(draft)
    return Corpus.load(out)


def _store(folder: Path, sections: Sequence[Section], workers: int | None, progress: tqdm) -> Store:
    """Each split is shuffled, so that any stretch of it is a fair sample."""
    task, splits = get_task(sections[0].task), {}
    with StoreWriter(folder / task.name) as writer:
        for section in sections:
            first = len(writer)
            for name in FORMATS:
                for item in _lettered(_items(section, name, workers)) if getattr(section, name) else ():
                    writer.add(item)
                    progress.update()
            splits[section.split] = seeded("bench", task.name).permutation(range(first, len(writer)))
        return writer.finish(splits, task.name, task.version, SIMULATED, task.labels)


def _items(section: Section, name: str, workers: int | None) -> Iterator[Example]:
    """The first draws for which there is still room, both in their stratum of SNR and in their class.

    The classes of the split "unable" are to answer and to decline, so that neither habit scores over a half.
    """
    task, count, edges = get_task(section.task), getattr(section, name), section.snr_db
    strata, by_status = _Quota(count, len(edges) or 1), section.split == "unable"
    classes = _Quota(count, 2 if by_status else len(task.offered(section.split)) if section.classes else 1)
    jobs = ((section.task, section.split, name, index) for index in range(10 * count + 20_000))
    with closing(ordered_map(_draw, jobs, workers)) as draws:
        for item in draws:
            stratum = (item.truth["snr_db"] - edges.start) // edges.step if edges else 0
            label = item.truth[section.classes] if section.classes else None
            if by_status:
                label, _ = task.read(item.questions[0].answer, item.questions[0].choices, item.signal.span)
            if edges and not 0 <= stratum < len(edges):
                break
            if strata.has_room(stratum) and classes.has_room(label):
                strata.taken[stratum] += 1
                classes.taken[label] += 1
                yield item
                if strata.taken.total() == count:
                    return
    raise PredError(f"the task {section.task} does not give the benchmark's range of SNR and classes")


def _lettered(items: Iterable[Example]) -> Iterator[Example]:
    """The right option takes each of the four places in turn."""
    places = cycle(range(4))
    for item in items:
        [question] = item.questions
        if (right := chosen(question.choices, question.answer)) in question.choices:
            choices = [choice for choice in question.choices if choice != right]
            choices.insert(next(places), right)
            question = replace(question, answer=letter_answer(choices, right), choices=tuple(choices))
        yield replace(item, questions=[question])


def _draw(task: str, split: str, name: str, index: int) -> Example:
    """No corpus has these seeds, so neither its training nor its own test has these signals."""
    example = get_task(task).example(seeded("bench", task, split, name, index), split)
    if not (questions := of_format(example.questions, name)):
        raise PredError(f"the task {task} gives no {name} question in the split {split}")
    return replace(example, questions=questions[:1])


class _Quota:
    """Shares `count` places among `groups` groups, so that no group has two more than another."""

    def __init__(self, count: int, groups: int) -> None:
        self.each, self.spare = divmod(count, groups)
        self.taken: Counter[Any] = Counter()

    def has_room(self, group: Any) -> bool:
        spare = self.spare - sum(count > self.each for count in self.taken.values())
        return self.taken[group] < self.each + (spare > 0)
