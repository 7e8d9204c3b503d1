"""Runs new stills in forked processes, as threads lose time to the GIL. Linux only.

Each worker has a pipe of its own, and the one lock is the kernel's. So a worker that is killed,
unlike one of a standard pool, holds nothing for which the others could wait.
"""

import ctypes
import fcntl
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from queue import SimpleQueue

from scenetext.core.errors import RunError
from scenetext.run.inputs import Task
from scenetext.run.remote import Result, attempt, result_of
from scenetext.run.workers import share_huge_turns

_SET_PARENT_DEATH_SIGNAL = 1


@contextmanager
def in_forks(work: Callable[[Task], Result], jobs: int) -> Iterator[Callable[[Task], Result]]:
    """Yields `work` as a call that runs in a fork. Enter it before any thread or output starts."""
    idle: SimpleQueue[Connection] = SimpleQueue()

    def forked(task: Task) -> Result:
        if task.origin is not None or task.frame is not None:  # Too dear to send.
            return work(task)
        worker = idle.get()
        try:
            worker.send(task)
            outcome = worker.recv()
        except (EOFError, OSError) as error:
            raise RunError(
                f"{task.record.label}: a worker was killed, perhaps for memory;"
                " go on with --resume and fewer --jobs"
            ) from error
        finally:
            idle.put(worker)
        return result_of(outcome, task)

    share_huge_turns(_SharedLock())
    context = multiprocessing.get_context("fork")
    with ExitStack() as children:
        with _ctrl_c_held():  # The forks never let it through: it is the parent's to act on.
            for number in range(jobs):
                near, far = context.Pipe()
                with far:
                    child = context.Process(target=_serve, args=(work, far, os.getpid(), number))
                    child.start()
                children.callback(child.join)
                children.callback(child.kill)
                idle.put(near)
        yield forked


def _serve(work: Callable[[Task], Result], pipe: Connection, parent: int, number: int) -> None:
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    if number:  # One of them is enough to say that kernels are being compiled.
        logging.disable(logging.INFO)
    while os.getppid() == parent:
        pipe.send(attempt(work, pipe.recv()))


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _SharedLock:
    """Re-entrant, between threads and forks alike, and freed when its holder dies."""

    def __init__(self) -> None:
        self._file = os.memfd_create("scenetext-lock")
        self._threads, self._depth = threading.RLock(), 0

    def __enter__(self) -> None:
        self._threads.acquire()
        fcntl.lockf(self._file, fcntl.LOCK_EX)
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            fcntl.lockf(self._file, fcntl.LOCK_UN)
        self._threads.release()
