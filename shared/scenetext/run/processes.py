"""Forked processes as workers, since threads lose time to the GIL. Linux only."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import wait
from multiprocessing.synchronize import Lock

from scenetext.run.workers import Workers, WorkersLost


@contextmanager
def forked_workers(jobs: int) -> Iterator[Workers]:
    """Enter it before any thread starts or any output is opened: a fork would inherit those."""
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (context.Lock(),))
    # They are all forked at the first task, and keep this mask: Ctrl-C is the parent's to act on.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        pool.submit(os.getpid)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    children = multiprocessing.active_children()

    def check(error: Exception | None) -> None:
        # The pool itself misses a worker that dies halfway through sending a result.
        has_died = error is None and wait([child.sentinel for child in children], 0)
        if has_died or isinstance(error, BrokenExecutor):
            raise WorkersLost("a worker was killed, perhaps for memory (use fewer --jobs)")

    try:
        yield Workers(pool, jobs, check)
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()


def _start_worker(voice: Lock) -> None:
    """It ends with its parent, however that ends."""
    if not voice.acquire(block=False):  # One is enough to say that kernels are being compiled.
        logging.disable(logging.INFO)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
