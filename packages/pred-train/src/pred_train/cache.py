"""Examples that were prepared once, on all cores, and lie on disk in shards that survive a kill."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from pred_model.processor import Prepared
from pred_signals.atomic import atomic

SHARD = 2_000  # examples

Record: TypeAlias = tuple[Prepared, Any]
"""An example's arrays, and anything else about it as a JSON value."""


class Cache(Dataset):
    """`make(keys)` gives a record for each key. The arrays are memory-mapped."""

    def __init__(
        self, folder: Path, keys: Sequence[Any], make: Callable[[Sequence[Any]], list[Record]], workers: int
    ) -> None:
        shards = {folder / f"{start // SHARD:05d}": keys[start : start + SHARD] for start in range(0, len(keys), SHARD)}
        missing = [(path, some) for path, some in shards.items() if not path.exists()]
        # Each worker writes the shards that it makes, so nothing large passes between processes.
        writers = DataLoader(
            _Writing(missing, make),
            batch_size=None,
            num_workers=min(workers, len(missing)) if len(missing) > 1 else 0,
            in_order=False,
        )
        done = len(keys) - sum(len(some) for _, some in missing)
        with tqdm(desc=f"{folder.parent.name}: examples", total=len(keys), initial=done, mininterval=1) as progress:
            for count in writers:
                progress.update(count)
        self.arrays = [
            {tuple(file.stem.rsplit(".", 1)): np.asarray(np.load(file, mmap_mode="r")) for file in path.glob("*.npy")}
            for path in shards
        ]
        indexes = [json.loads((path / "index.json").read_bytes()) for path in shards]
        self.places = [(shard, places) for shard, index in enumerate(indexes) for places, _ in index]
        self.notes = [note for index in indexes for _, note in index]

    def keep(self, indexes: Sequence[int]) -> None:
        """Serve just these records."""
        self.places, self.notes = [self.places[each] for each in indexes], [self.notes[each] for each in indexes]

    def __len__(self) -> int:
        return len(self.notes)

    def __getitem__(self, index: int) -> Record:
        shard, places = self.places[index]
        prepared: Prepared = {encoder: {} for encoder in places}
        for (encoder, key), array in self.arrays[shard].items():
            if encoder in places:
                prepared[encoder][key] = array[slice(*places[encoder])]
        return prepared, self.notes[index]


class _Writing(Dataset):
    def __init__(self, shards: list[tuple[Path, Sequence[Any]]], make: Callable[[Sequence[Any]], list[Record]]) -> None:
        self.shards, self.make = shards, make

    def __len__(self) -> int:
        return len(self.shards)

    def __getitem__(self, number: int) -> int:
        path, keys = self.shards[number]
        parts: dict[str, list[np.ndarray]] = {}
        filled: dict[str, int] = {}
        index = []
        for prepared, note in self.make(keys):
            places = {}
            for encoder, arrays in prepared.items():
                start = filled.get(encoder, 0)
                filled[encoder] = start + len(arrays["view"])
                places[encoder] = start, filled[encoder]
                for key, array in arrays.items():
                    parts.setdefault(f"{encoder}.{key}", []).append(array)
            index.append((places, note))
        with atomic(path) as draft:
            draft.mkdir()
            (draft / "index.json").write_text(json.dumps(index))
            for name, some in parts.items():
                np.save(draft / f"{name}.npy", np.concatenate(some))
        return len(keys)
