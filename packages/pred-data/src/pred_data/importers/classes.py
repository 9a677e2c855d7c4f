"""The names of classes, and the task that they belong to."""

import re
import unicodedata
from collections.abc import Collection

from pred_signals import PredError
from pred_signals.protocols import PROTOCOLS
from pred_signals.waveforms import MODULATIONS

from ..formats import is_unable
from ..hooks import tasks

_CATALOGUES = {"mr": MODULATIONS, "pr": PROTOCOLS}
_LONGEST = 80


def _letters_and_digits(name: str) -> tuple[str, str]:
    return re.sub(r"[-_ ./\d]", "", name.lower()), re.sub(r"\D", "", name)


_OURS = {task: {_letters_and_digits(name): name for name in names} for task, names in _CATALOGUES.items()}


class Classes:
    """One spelling for each class of a set: ours where it is one of ours (16-qam is QAM16), else the first seen."""

    def __init__(self, task: str, known: Collection[str] = ()) -> None:
        self.task = task
        self._spellings = {name.lower(): name for name in known}

    def __call__(self, name: str) -> str:
        name = " ".join(unicodedata.normalize("NFC", name).split())
        if not re.fullmatch(f"[^<>,]{{1,{_LONGEST}}}", name) or not name.isprintable() or is_unable(name):
            raise PredError(f"{name[:_LONGEST]!r} cannot name a class; use 1 to {_LONGEST} characters, but no < > or ,")
        ours = _OURS.get(self.task, {}).get(_letters_and_digits(name))
        return ours or self._spellings.setdefault(name.lower(), name)


def label_field(task: str) -> str:
    """The key of the class in a task's truth."""
    if not (field := getattr(tasks[task], "field", None)):
        raise PredError(f"the task {task} has no classes; choose mr, pr or ei, or spe with an index")
    return field


def task_of(names: Collection[str]) -> str:
    """The task that knows all of these classes."""
    for task, ours in _OURS.items():
        if all(_letters_and_digits(name) in ours for name in names):
            return task
    raise PredError(
        f"its classes ({', '.join(sorted(names)[:8])}) do not tell the task; "
        "give --task: mr for modulations, pr for protocols or ei for devices"
    )
