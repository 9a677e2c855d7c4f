"""What each action delivers in each numbered case, as the link found it. Labels come from here; scores do not.

`python -m pred_data.tasks.ajsd.table` computes it again, and resumes if it was stopped.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from pred_signals.atomic import atomic
from pred_signals.link.actions import GRID, Action
from pred_signals.link.trial import Trial, ceiling

from ...corpus import seeded
from .cases import Case, draw_case

PATH = Path(__file__).with_name("delivered.npz")
ROWS = {"test": range(2000), "train": range(2000, 14_000)}
_FRAMES = 4
_CHUNK = 200  # rows between saves
_CEILINGS = np.array([ceiling(action) for action in GRID])
_RETUNE = GRID.index(Action("retune"))


def case_of(row: int) -> Case:
    return draw_case(seeded("ajsd case", row))


def measure(rows: Sequence[int]) -> np.ndarray:
    """The packets delivered, out of 255, by row and by action of the grid, if a spare channel is free."""
    shares = []
    for row in rows:
        case = case_of(row)
        trial = Trial(seeded("ajsd table", row), replace(case.link, spare_channel=True), case.scenario, _FRAMES)
        shares.append([trial.delivered(action) for action in GRID])
    return np.rint(255 * np.array(shares)).astype(np.uint8)


def is_current(table: np.ndarray, rows: Sequence[int]) -> bool:
    """Whether the link still gives these rows, but for the odd packet that another processor rounds differently."""
    return table.shape[1] == len(GRID) and bool(np.mean(measure(rows) != table[rows]) < 0.005)


@cache
def stored(path: Path = PATH) -> np.ndarray:
    with np.load(path) as archive:
        return archive["delivered"]


def goodputs(row: int, spare_channel: bool) -> np.ndarray:
    """The goodput of each action of the grid."""
    delivered = stored()[row] / 255
    if not spare_channel:
        delivered[_RETUNE] = delivered[0]
    return delivered * _CEILINGS


def compute(path: Path = PATH, count: int = ROWS["train"].stop) -> None:
    """Write the table. Unfinished work waits beside it, and is kept if the link has not changed since."""
    unfinished = path.with_suffix(".unfinished.npz")
    table = stored.__wrapped__(unfinished) if unfinished.exists() else None
    if table is None or not is_current(table, range(min(len(table), 50))):
        table = np.empty((0, len(GRID)), np.uint8)
    for start in tqdm(range(len(table), count, _CHUNK), "ajsd table", unit_scale=_CHUNK, unit="case"):
        table = np.concatenate([table, measure(range(start, min(start + _CHUNK, count)))])
        with atomic(unfinished) as draft:
            np.savez_compressed(draft, delivered=table)
    unfinished.replace(path)


if __name__ == "__main__":
    compute()
