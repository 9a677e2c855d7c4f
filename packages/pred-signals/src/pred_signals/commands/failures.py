"""For commands that go through several files, where one bad file must not stop the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ..errors import PredError


@contextmanager
def noting_error(result: dict[str, Any]) -> Iterator[None]:
    """A failure becomes a line on stderr, and the `error` of this result, whose `file` it names."""
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, PredError | OSError) else f"PReD failed on it ({error!r})"
        named = f"{Path(result['file'])}: "
        result["error"] = printable(named + cause.removeprefix(named))
        click.echo(f"Error: {result['error']}", err=True)


def printable(text: str) -> str:
    """A file's name may hold a terminal's control codes, or bytes that are not text."""
    return "".join(each if each.isprintable() else "?" for each in text)
