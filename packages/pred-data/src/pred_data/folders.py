"""Large writes that appear whole or not at all, and whose remains after a kill are cleared by the next try."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pred_signals import PredError


def check_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PredError(f"{folder} already holds something; choose a new or empty folder")


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Like `atomic`, but the draft has a fixed place, so only one process may write `path` at a time."""
    scratch = path.with_name(f".draft-{path.name}")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch / "draft"
        (scratch / "draft").replace(path)
    finally:
        shutil.rmtree(scratch)
