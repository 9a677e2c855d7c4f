"""The baseline as a `Model`."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

from pred_data import Answer, Request, Task
from pred_data.formats import UNABLE
from pred_data.hooks import tasks

TASKS = ("ssd", "spe", "mr", "pr", "ei", "ajsd")


class Classical:
    """It answers a request that names one of `TASKS`, and declines any other."""

    def __init__(self) -> None:
        self._tasks = {name: tasks[name]() for name in TASKS}

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        return [self._answer(request) for request in requests]

    def _answer(self, request: Request) -> Answer:
        span = None if request.signal is None else request.signal.span
        if span is None or request.task not in self._tasks:
            return Answer(UNABLE, None, request.task, "unable", 0.0, span)
        task = self._task(request)
        request = replace(request, choices=task.known_choices(request.choices))
        text, confidence = import_module(f"{__package__}.{request.task}").answer(request, task)
        status, value = task.read(text, request.choices, span)
        return Answer(text, value, request.task, status, float(confidence) if status == "answered" else 0.0, span)

    def _task(self, request: Request) -> Task:
        """The task, over the classes of the request's data set if it has its own."""
        task = self._tasks[str(request.task)]
        return task.with_labels(request.classes) if request.classes else task
