"""What a corpus holds."""

from collections import Counter
from typing import Any

from .corpus import FORMATS, SPLITS, Corpus

SIMULATED = "simulated"


def statistics(corpus: Corpus) -> dict[str, Any]:
    """`counts` has the pairs of the train and test splits together. `splits` has each split apart, extra ones too."""
    splits: dict[str, dict[str, dict[str, int]]] = {}
    for task, sizes in corpus.sizes.items():
        for split in filter(sizes.__getitem__, sizes):
            splits.setdefault(split, {})[task] = corpus.counts(task, split)
    main = [splits.get(split, {}) for split in SPLITS]
    counts = {
        task: {name: sum(split[task][name] for split in main if task in split) for name in FORMATS}
        for task in corpus.sizes
    }
    return {
        "counts": counts,
        "total": sum(sum(count.values()) for count in counts.values()),
        "splits": splits,
        "signals": corpus.sizes,
        "sources": {task: _sources(corpus, task) for task in corpus.sizes},
        "classes": {task: list(corpus.task(task).labels) for task in corpus.sizes},
        "versions": corpus.versions | {each.task: each.version for each in corpus.stores if corpus.benchmark},
        "seed": corpus.seed,
        "benchmark": corpus.benchmark,
        "fingerprint": corpus.fingerprint,
    }


def _sources(corpus: Corpus, task: str) -> dict[str, int]:
    """The signals of the train and test splits, by where they are from."""
    sources = Counter({SIMULATED: sum(corpus.simulated(task, split) for split in SPLITS)})
    for store in corpus.stores_of(task):
        sources[store.source] += sum(store.sizes.get(split, 0) for split in SPLITS)
    return dict(+sources)


def table(stats: dict[str, Any]) -> str:
    lines = [f"{'split':<10}{'task':<8}{'signals':>12}{'open':>12}{'mcqa':>12}  version"]
    for split, tasks in sorted(stats["splits"].items(), key=lambda item: item[0] not in SPLITS):
        for task, counts in tasks.items():
            numbers = "".join(f"{number:>12,}" for number in (stats["signals"][task][split], *counts.values()))
            lines.append(f"{split:<10}{task:<8}{numbers}{stats['versions'][task]:>9}")
    apart = ", extra splits apart" if set(stats["splits"]) - set(SPLITS) else ""
    lines.append(f"{stats['total']:,} pairs{apart}")
    for task, sources in stats["sources"].items():
        if set(sources) - {SIMULATED}:
            classes = f"; {len(stats['classes'][task])} classes" if stats["classes"][task] else ""
            lines.append(f"{task}: " + ", ".join(f"{count:,} {name}" for name, count in sources.items()) + classes)
    name = f"Benchmark version {stats['benchmark']}, fingerprint" if stats["benchmark"] else "Fingerprint"
    return "\n".join([*lines, f"{name} {stats['fingerprint']}"])
