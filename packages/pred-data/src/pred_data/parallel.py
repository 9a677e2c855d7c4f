"""Work on all cores, with the results in order and in bounded memory."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")

CHUNK = 8  # jobs that a worker takes at a time


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(function: Callable[..., T], jobs: Iterable[tuple], workers: int | None = None) -> Generator[T]:
    """`function(*job)` for each job. The jobs may be endless: only a few chunks are ever ahead of the reader."""
    workers, left = workers or cores(), iter(jobs)
    chunks = iter(lambda: list(islice(left, CHUNK)), [])
    if workers == 1:
        with threadpool_limits(1):
            yield from (function(*job) for job in left)
        return
    with ProcessPoolExecutor(workers, initializer=_start_worker) as pool:
        ahead: deque[Future[list[T]]] = deque()
        for chunk in chunks:
            ahead.append(pool.submit(_run, function, chunk))
            if len(ahead) > 4 * workers:
                yield from ahead.popleft().result()
        while ahead:
            yield from ahead.popleft().result()


def _run(function: Callable[..., T], chunk: list[tuple]) -> list[T]:
    return [function(*job) for job in chunk]


def _start_worker() -> None:
    """One thread for the numbers, Ctrl-C left to the parent, and no life after the parent's."""
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_after, args=[multiprocessing.parent_process()], daemon=True).start()


def _exit_after(parent: Any) -> None:
    parent.join()
    os._exit(1)
