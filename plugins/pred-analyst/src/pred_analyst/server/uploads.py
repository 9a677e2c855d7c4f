"""A recording that came with a request. Its files live in a folder of their own, for as long as it is read."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from pred_signals import PredError, Signal, load
from pred_signals.files.quantities import parse_quantity

from .packing import check_unpacked_size


@contextmanager
def uploaded(files: Sequence[tuple[str, IO[bytes]]], options: Mapping[str, Any], limit_mb: int) -> Iterator[Signal]:
    """One file, or a SigMF pair, by name and content. The options are `rate`, `freq` and `format`, as typed."""
    names = [_plain(name) for name, _ in files]
    metas = [name for name in names if name.lower().endswith(".sigmf-meta")]
    if len(names) != 1 and (len(names), len(metas)) != (2, 1):
        raise PredError("give one recording: one file, or a .sigmf-meta file with its data")
    given = {key: str(options.get(key) or "").strip() for key in ("rate", "freq", "format")}
    rate, frequency = (parse_quantity(given[key], "Hz") if given[key] else None for key in ("rate", "freq"))
    with TemporaryDirectory(prefix="pred-", ignore_cleanup_errors=True) as folder:
        for name, (_, content) in zip(names, files, strict=True):
            with Path(folder, name).open("wb") as file:
                shutil.copyfileobj(content, file)
        try:
            check_unpacked_size(path := Path(folder, (metas or names)[0]), given["format"], limit_mb)
            yield load(path, rate, frequency, given["format"] or None)
        except PredError as error:
            raise PredError(re.sub(r"--(rate|freq|format)\b", r"\1", str(error).replace(folder + os.sep, ""))) from None


def _plain(name: str) -> str:
    """A name states a format, and often a rate; it must not lead anywhere."""
    last = re.split(r"[/\\]", name)[-1].encode(errors="replace")[-200:].decode(errors="ignore")
    return re.sub(r"^\.|^$|[^\w .,+=-]", "_", last)
