"""Spreads work over an executor, keeping the order and a bounded number of items in flight."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from scenetext.core.errors import RunError
from scenetext.core.threads import thread_pool

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 3
"""Tasks in flight for each worker: enough that one slow image does not leave the others idle."""
_MOST_JOBS = 8
"""By default. Each takes memory, and threads past this would only wait for the GIL."""
_CHECK_EVERY = 2.0


class WorkersLost(RunError):
    """The run cannot go on, but what it has written is sound."""


class Workers(NamedTuple):
    """Threads, processes or a cluster."""

    executor: Executor
    size: int
    check: Callable[[Exception | None], None] = lambda error: None
    """Raises WorkersLost if they have broken down. It is called with any error from the executor,
    and with None while a result is awaited, as an executor may wait for the dead for ever."""


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_JOBS)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | Workers = 0
) -> Iterator[Result]:
    """`map` on workers, or on that many threads (0: one for each core, up to eight)."""
    if isinstance(jobs, Workers):
        yield from _windowed(function, items, jobs)
    elif (jobs := jobs or default_jobs()) == 1:
        yield from map(function, items)
    else:
        threads = thread_pool(jobs)
        try:
            yield from _windowed(function, items, Workers(threads, jobs))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def _windowed(
    function: Callable[[Item], Result], items: Iterable[Item], workers: Workers
) -> Iterator[Result]:
    """A thread of its own draws the items, so a slow producer holds no finished result back.

    It waits when the window is full, so a slow consumer makes nothing pile up.
    """
    window: queue.Queue[Future[Result] | BaseException | None] = queue.Queue(workers.size * _AHEAD)

    def feed() -> None:
        try:
            for item in items:
                # As an argument, Dask would take the item apart in search of its own objects.
                window.put(workers.executor.submit(partial(function, item)))
        except BaseException as error:  # Raised again by the consumer, in its place in the order.
            window.put(error)
        else:
            window.put(None)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while (head := window.get()) is not None:
            if isinstance(head, BaseException):
                raise head
            while not wait([head], _CHECK_EVERY).done and not head.done():
                workers.check(None)
            yield head.result()
    except Exception as error:
        workers.check(error)
        raise
    finally:
        with suppress(queue.Empty):  # Free the feeder, which then finds the executor closed.
            while True:
                window.get_nowait()
