"""What every importer owes its user: one line for a bad file, and a count of all that it leaves out."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from pred_signals import PredError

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


@contextmanager
def naming(path: Path, expected: str) -> Iterator[None]:
    """Any error becomes one line that opens with the path, or with that of the file in it that is at fault."""
    try:
        yield
    except Exception as error:
        if isinstance(error, PredError):
            cause = str(error)
        elif isinstance(error, OSError) and error.strerror and error.filename:
            cause = f"{error.filename}: {error.strerror}; give {expected}"
        else:
            cause = f"it is damaged, or not {expected} ({type(error).__name__}: {str(error)[:200]})"
        is_named = cause.startswith((f"{path}:", f"{path / '_'}"[:-1]))
        raise PredError(" ".join((cause if is_named else f"{path}: {cause}").splitlines())) from error


def check_choice(option: str, value: str | None, *choices: str) -> None:
    if value is not None and value not in choices:
        raise PredError(f"{option} is {' or '.join(choices)} here, not {value!r}")
