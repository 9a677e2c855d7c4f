"""Writes that a kill cannot leave half done."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import PredError


def check_free(folder: Path) -> None:
    """Refuse, before the work is done, a folder whose place a draft could not take."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PredError(f"{folder} already holds something; choose a new or empty folder")
    if os.path.ismount(folder):
        raise PredError(f"{folder} is a mount point, which cannot be replaced; choose a new folder inside it")


@contextmanager
def atomic(path: str | os.PathLike[str], *, alone: bool = False) -> Iterator[Path]:
    """Yield a draft path for a file or a new folder, which takes the place of `path` when the block ends well.

    `alone` promises that no other process is writing `path`, and clears the draft that a killed one left.
    """
    target = Path(path)
    scratch = target.parent / f".draft-{target.name if alone else uuid.uuid4().hex}"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield (draft := scratch / target.name)
        if draft.is_dir() and target.is_dir():
            target.rmdir()  # Windows replaces no folder, not even an empty one
        draft.replace(target)
    finally:
        shutil.rmtree(scratch)
