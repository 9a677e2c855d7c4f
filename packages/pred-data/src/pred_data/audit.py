"""Whether a corpus's tests can be passed without looking: shared signals, favoured letters and blind guesses."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np
from scipy import ndimage
from tqdm import tqdm

from pred_signals.dsp import power

from .corpus import SPLITS, Corpus, seeded
from .guessing import Item, guess_choices, guess_open
from .task import Example

CHOICES = 4  # beside the option to decline
MARGIN = 0.03  # by which a letter or a blind guesser may pass a quarter
LEAST_FITTED = 20
_RUN, _REACH = 32, 64  # samples in a mark, and on each side of the peak at which it starts


def audit(corpus: Corpus, names: Sequence[str] = (), draws: int = 10_000, signals: int = 2_000) -> dict[str, Any]:
    """A report in JSON values, on the named tasks or on all. Its `faults` are empty if the corpus passes.

    Overlap and letters are counted over at most `signals` of each split, evenly spread. The guessers are fitted on
    `draws` of the test's distribution, and scored on as many others.
    """
    tasks: dict[str, Any] = {}
    marks: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
    for name in names or corpus.sizes:
        splits = {}
        for split, (size, indices) in _samples(corpus, name, signals).items():
            items = []
            for index in _watched(indices, f"{name} {split}"):
                example = corpus.example(name, split, index)
                marks[name, split].append(content_marks(example.signal.samples))
                items += Item.all_of(example)
            splits[split] = {"signals": size, "read": len(indices), "letters": _letters(items)}
        tasks[name] = {"splits": splits, "blind": _blind(corpus, name, draws)}
    for (name, split), count in _shared(marks).items():
        tasks[name]["splits"][split]["shared"] = count
    return {"tasks": tasks, "faults": [fault for name in tasks for fault in _faults(name, **tasks[name])]}


def content_marks(samples: np.ndarray) -> np.ndarray:
    """Hashes of the whole, and of short runs that start at local peaks, which two cuts of one recording share."""
    level = power(samples)
    peaks = np.flatnonzero(level == ndimage.maximum_filter1d(level, 2 * _REACH + 1))
    peaks = peaks[(np.diff(peaks, prepend=-_RUN) >= _RUN) & (peaks <= len(samples) - _RUN)]
    runs = samples[peaks[:, None] + np.arange(_RUN)]
    varied = np.count_nonzero(np.diff(np.sort(runs)), axis=1) >= _RUN // 4  # silence and clipping are common to all
    return np.frombuffer(
        b"".join(hashlib.blake2b(run.tobytes(), digest_size=8).digest() for run in (samples, *runs[varied])), "i8"
    )


def _samples(corpus: Corpus, name: str, most: int) -> dict[str, tuple[int, list[int]]]:
    """Each split's size, and the places to read. The simulator stands in for an empty "train" or "test"."""
    samples = {}
    for split in dict.fromkeys([*SPLITS, *corpus.sizes[name]]):
        if size := corpus.sizes[name].get(split, 0):
            samples[split] = size, [step * size // min(size, most) for step in range(min(size, most))]
        elif split in SPLITS and not _is_imported(corpus, name):
            samples[split] = 0, list(range(most))
    return samples


def _is_imported(corpus: Corpus, name: str) -> bool:
    return bool(corpus.stores_of(name)) and not corpus.benchmark


def _shared(marks: dict[tuple[str, str], list[np.ndarray]]) -> dict[tuple[str, str], int]:
    """How many signals of each task and split have content that is in another split, of any task."""
    counts = {}
    for (name, split), signals in marks.items():
        others = [each for (_, other), some in marks.items() if other != split for each in some]
        found = np.isin(np.concatenate(signals), np.concatenate([np.empty(0, "i8"), *others]))
        owners = np.repeat(np.arange(len(signals)), [len(each) for each in signals])
        counts[name, split] = len(np.unique(owners[found]))
    return counts


def _five_option(items: Iterable[Item]) -> list[Item]:
    return [item for item in items if len(item.question.choices) == CHOICES]


def _letters(items: Iterable[Item]) -> dict[str, int]:
    counts = Counter(item.right for item in _five_option(items))
    return {ascii_uppercase[place]: counts[place] for place in range(CHOICES + 1)} if counts else {}


def _blind(corpus: Corpus, name: str, draws: int) -> dict[str, Any]:
    """Open answers are guessed where the task counts them right or wrong. An imported test is cut in two halves."""
    task, imported = corpus.task(name), _is_imported(corpus, name)
    size = corpus.sizes[name].get("test", 0)
    places = seeded("audit").permutation(size)[: 2 * draws].tolist() if imported else list(range(2 * draws))

    def draw(place: int) -> Example:
        if imported:
            return corpus.example(name, "test", place)
        return task.example(seeded("audit", name, corpus.seed, place), "test")

    opens = "accuracy" in task.metrics
    if len(places) < 2 * LEAST_FITTED or not (opens or _five_option(Item.all_of(draw(places[0])))):
        return {}
    drawn = [Item.all_of(draw(place)) for place in _watched(places, f"{name} draws")]
    halves = drawn[: len(drawn) // 2], drawn[len(drawn) // 2 :]
    report: dict[str, Any] = {"draws": len(halves[1])}
    fitted, scored = ([item for items in half for item in _five_option(items)] for half in halves)
    if min(len(fitted), len(scored)) >= LEAST_FITTED:
        report |= {"letters": _letters(scored), "mcqa": guess_choices(fitted, scored)}
    if opens:
        report["open"] = guess_open(task, *([item for items in half for item in _open(items)] for half in halves))
    return report


def _open(items: list[Item]) -> Iterable[Item]:
    """One signal's open questions, without those that only reword another."""
    return {item.question.answer: item for item in items if not item.question.choices}.values()


def _faults(name: str, splits: dict[str, Any], blind: dict[str, Any]) -> Iterator[str]:
    for split, found in splits.items():
        if found["shared"]:
            yield f"{found['shared']:,} signals of {name} {split} share samples with another split"
    for where, letters in [
        *((split, found["letters"]) for split, found in splits.items()),
        ("draws", blind.get("letters")),
    ]:
        counts = list((letters or {}).values())[:CHOICES]
        if sum(counts) and _too_often(max(counts) / sum(counts), sum(counts)):
            yield f"one letter is right in {max(counts) / sum(counts):.1%} of {name} {where}"
    if "mcqa" in blind and _too_often(blind["mcqa"], sum(blind["letters"].values())):
        yield f"a blind guesser scores {blind['mcqa']:.1%} on {name}"


def _too_often(share: float, count: int) -> bool:
    """Past the margin, and past four standard errors where the count is small."""
    chance = 1 / CHOICES
    return share - chance > max(MARGIN, 4 * math.sqrt(chance * (1 - chance) / count))


def _watched(places: list[int], job: str) -> Iterable[int]:
    return tqdm(places, desc=job, unit=" signals", delay=1, leave=False, disable=None)
