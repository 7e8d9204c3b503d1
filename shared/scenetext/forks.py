"""Runs new stills in forked processes, as threads lose time to the GIL. Linux only."""

import ctypes
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager

from scenetext.errors import RunError
from scenetext.inputs import Task
from scenetext.remote import Result, attempt, result_of
from scenetext.workers import share_huge_turns

_SET_PARENT_DEATH_SIGNAL = 1


@contextmanager
def in_forks(work: Callable[[Task], Result], jobs: int) -> Iterator[Callable[[Task], Result]]:
    """Yields `work` as a call that runs in a fork. Enter it before any thread or output starts."""
    context = multiprocessing.get_context("fork")
    try:
        share_huge_turns(context.RLock())
        pool = ProcessPoolExecutor(jobs, context, _follow, (os.getpid(),))
    except OSError:  # No /dev/shm for the locks, as in some containers. Threads need none.
        yield work
        return
    pool.submit(int)  # The first call forks them all.

    def forked(task: Task) -> Result:
        if task.origin is not None or task.frame is not None:  # Too dear to send.
            return work(task)
        try:
            outcome = pool.submit(attempt, work, task).result()
        except BrokenExecutor as error:
            raise RunError(
                f"{task.record.label}: a worker was killed, perhaps for memory;"
                " go on with --resume and fewer --jobs"
            ) from error
        return result_of(outcome, task)

    try:
        yield forked
    except BaseException:
        for child in multiprocessing.active_children():
            child.kill()
        pool.shutdown(wait=False)  # It could wait for ever on half a result.
        raise
    pool.shutdown()


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and die with it however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)
