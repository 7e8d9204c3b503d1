"""Spreads work over cores or a cluster, keeping the order and a bounded number in flight."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 3
"""Tasks in flight for each worker: enough that one slow image does not leave the others idle."""
_MOST_JOBS = 8
"""By default. Each takes memory, and threads past this would only wait for the GIL."""

_huge_turn: AbstractContextManager[object] = threading.RLock()
_job: ContextVar[ExitStack | None] = ContextVar("job", default=None)


@contextmanager
def as_job() -> Iterator[None]:
    """One image's work, to the end of which a turn from `huge_turn` lasts."""
    with ExitStack() as job:
        job.callback(_job.reset, _job.set(job))
        yield


@contextmanager
def huge_turn() -> Iterator[None]:
    """Wait until no other job has a huge image in hand."""
    with _huge_turn:
        if (job := _job.get()) is not None:
            job.enter_context(_huge_turn)
        yield


def share_huge_turns(lock: AbstractContextManager[object]) -> None:
    """Take turns by a re-entrant lock that other processes hold too."""
    global _huge_turn
    _huge_turn = lock


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def default_jobs() -> int:
    return min(usable_cores(), _MOST_JOBS)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int = 0
) -> Iterator[Result]:
    """`map` on `jobs` threads (0: one for each core, up to eight).

    A thread of its own draws the items, so a slow producer holds no finished result back. It
    waits when the window is full, so a slow consumer makes nothing pile up.
    """
    jobs = jobs or default_jobs()
    if jobs == 1:
        yield from map(function, items)
        return
    window: queue.Queue[Future[Result] | BaseException | None] = queue.Queue(jobs * _AHEAD)
    pool = ThreadPoolExecutor(jobs)

    def feed() -> None:
        try:
            for item in items:
                window.put(pool.submit(function, item))
        except BaseException as error:  # Raised again by the consumer, in its place in the order.
            window.put(error)
        else:
            window.put(None)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while (head := window.get()) is not None:
            if isinstance(head, BaseException):
                raise head
            yield head.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        with suppress(queue.Empty):  # Free the feeder, which then finds the pool closed.
            while True:
                window.get_nowait()
