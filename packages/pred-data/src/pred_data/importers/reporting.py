"""What every importer owes its user: one line for a bad file, and a count of all that it leaves out."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from pred_signals import PredError
from pred_signals.files.loading import naming as naming

from .labelled import Labelled

log = logging.getLogger(__package__)


class LeftOut(NamedTuple):
    what: str
    number: int = 1


Findings: TypeAlias = Iterator[Labelled | LeftOut]


def importer(expected: str) -> Callable[[Callable[..., Findings]], Callable[..., Iterator[Labelled]]]:
    """Make an importer of a reader that also yields what it leaves out. `expected` describes the right input."""

    def decorate(read: Callable[..., Findings]) -> Callable[..., Iterator[Labelled]]:
        @wraps(read)
        def examples(path: Path, **options: Any) -> Iterator[Labelled]:
            path, left_out, is_empty = Path(path), Counter[str](), True
            findings = read(path, **options)
            with naming(path, expected):
                if path.stat().st_size == 0 and not path.is_dir():
                    raise PredError("the file is empty")
                for found in findings:
                    if isinstance(found, LeftOut):
                        left_out[found.what] += found.number
                    else:
                        is_empty = False
                        yield found
                counts = [f"{what}: {number:,}" for what, number in left_out.items() if number]
                if is_empty:
                    raise PredError("; left out ".join(["it holds nothing to import", *counts]))
            for count in counts:
                log.warning("%s: left out %s", path, count)

        return examples

    return decorate


def check_choice(option: str, value: str | None, *choices: str) -> None:
    if value is not None and value not in choices:
        raise PredError(f"{option} is {' or '.join(choices)} here, not {value!r}")
