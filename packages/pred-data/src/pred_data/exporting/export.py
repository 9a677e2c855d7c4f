"""An export is written in parts, each whole or absent, so that it can resume and be shared out among machines."""

import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from pred_signals import PredError
from pred_signals.atomic import atomic

from ..corpus import Corpus
from ..parallel import ordered_map
from . import llava, parquet
from .rows import Row, make_row

FORMAT = 1
LAYOUTS = {"llava": llava, "parquet": parquet}
PART = 250  # signals
PROBE = 16  # signals of each task, from which the size is estimated


class Part(NamedTuple):
    task: str
    split: str
    indices: range
    place: Path  # inside the export's folder


class Export:
    """`shard=(i, n)` takes every n-th part from the i-th, counted from 0. The last to end lists the splits."""

    def __init__(
        self,
        corpus: Corpus,
        out: str | PathLike[str],
        layout: str = "llava",
        size: int = 384,
        tasks: Sequence[str] = (),
        splits: Sequence[str] = (),
        shard: tuple[int, int] = (0, 1),
    ) -> None:
        self.corpus, self.out, self.layout, self.size = corpus, Path(out), LAYOUTS[layout], size
        self.parts = [
            Part(task, split, range(count)[start : start + PART], self.layout.place(split, f"{task}-{number:05d}"))
            for task, split, count in corpus.select(tasks, splits)
            for number, start in enumerate(range(0, count, PART))
        ]
        self.own = self.parts[shard[0] :: shard[1]]
        chosen = list(dict.fromkeys(f"{part.task}/{part.split}" for part in self.parts))
        stamp = {"format": FORMAT, "layout": layout, "size": size, "part": PART, "splits": chosen}
        self.stamp = json.dumps(stamp | {"corpus": corpus.description, "versions": corpus.versions}, indent=2) + "\n"
        self._check_folder()

    @property
    def missing(self) -> list[Part]:
        """This shard's parts that are still to write."""
        return [part for part in self.own if not (self.out / part.place).exists()]

    def estimate(self) -> int:
        """The bytes still to write, judged by writing a few signals of each task."""
        left: Counter[tuple[str, str]] = Counter()
        for part in self.missing:
            left[part.task, part.split] += len(part.indices)
        size = 0.0
        for (task, split), count in left.items():
            indices = range(self.corpus.sizes[task][split])[:PROBE]
            with tempfile.TemporaryDirectory() as scratch:
                rows = (make_row(self.corpus, task, split, index, self.size) for index in indices)
                place = self.layout.place(split, task)
                with atomic(scratch / place) as draft:
                    self.layout.write(rows, draft, place)
                self.layout.finish(Path(scratch), {split: [place]})
                written = sum(file.stat().st_size for file in Path(scratch).rglob("*") if file.is_file())
            size += written / len(indices) * count
        return round(size)

    def free_space(self) -> int:
        out = self.out.resolve()
        return shutil.disk_usage(next(folder for folder in (out, *out.parents) if folder.exists())).free

    def run(self, workers: int | None = None) -> bool:
        """Write what is missing. True if the whole export is now there, other shards' parts included."""
        if not self._check_folder():
            with atomic(self.out / "export.json") as draft:
                draft.write_text(self.stamp)
        missing, total = self.missing, sum(len(part.indices) for part in self.own)
        jobs = ((self.corpus, part.task, part.split, index, self.size) for part in missing for index in part.indices)
        done = total - sum(len(part.indices) for part in missing)
        with (
            closing(ordered_map(make_row, jobs, workers)) as rows,
            tqdm(desc="export", unit=" signals", total=total, initial=done, mininterval=1) as progress,
        ):
            for part in missing:
                with atomic(self.out / part.place, alone=True) as draft:
                    self.layout.write(_counted(islice(rows, len(part.indices)), progress), draft, part.place)
        if not all((self.out / part.place).exists() for part in self.parts):
            return False
        places: dict[str, list[Path]] = {}
        for part in self.parts:
            places.setdefault(part.split, []).append(part.place)
        self.layout.finish(self.out, places)
        return True

    def _check_folder(self) -> bool:
        """Whether this export has begun there. Hidden drafts do not count: another shard may be starting too."""
        stamp, begun = self.out / "export.json", any(self.out.glob("[!.]*")) or self.out.is_file()
        if begun and not (stamp.is_file() and stamp.read_text() == self.stamp):
            raise PredError(f"{self.out} holds something other than this export; choose another folder")
        return begun


def _counted(rows: Iterator[Row], progress: tqdm) -> Iterator[Row]:
    for row in rows:
        yield row
        progress.update()
