"""Lets one picture's work use the threads that other pictures leave idle."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_pool = ContextVar[Executor | None]("pool", default=None)


def thread_pool(size: int) -> Executor:
    """Work that runs on it can `spread` over it."""
    pool: Executor = ThreadPoolExecutor(size, initializer=lambda: _pool.set(pool))
    return pool


@contextmanager
def helper_threads(count: int) -> Iterator[None]:
    """Within it, this thread can `spread` over `count` others. They start only if it does."""
    pool = ThreadPoolExecutor(count) if count else None
    token = _pool.set(pool)
    try:
        yield
    finally:
        _pool.reset(token)
        if pool:
            pool.shutdown(cancel_futures=True)


def spread(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map`, for work that releases the GIL. This thread takes whatever no other has begun."""
    offered: dict[int, Future[Result]] = {}
    if pool := _pool.get():
        with suppress(RuntimeError):  # The pool is closed, or Python's main thread has ended.
            for place in range(len(items) - 1, 0, -1):
                offered[place] = pool.submit(function, items[place])
    try:
        return [
            function(item)
            if place not in offered or offered[place].cancel()
            else offered[place].result()
            for place, item in enumerate(items)
        ]
    finally:
        for future in offered.values():
            future.cancel()
