"""Runs tasks on a Dask cluster through joblib. Workers must see the inputs at the same paths."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from typing import Any

from joblib import Parallel, delayed, parallel_config

from scenetext.core.errors import RunError, UsageError
from scenetext.run.inputs import Task
from scenetext.run.remote import Result, attempt, result_of

_PATIENCE = 20
"""Seconds without a scheduler or a worker before giving up."""


@contextmanager
def on_cluster(
    work: Callable[[Task], Result], address: str
) -> Iterator[tuple[Callable[[Task], Result], int]]:
    """Yields `work` as a call that runs remotely, and how many such calls keep the cluster busy."""
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError("--scheduler needs Dask: install scenetext[dask]") from error
    try:
        client = Client(address, timeout=_PATIENCE / 2, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"--scheduler {address}: cannot connect: {error}") from error
    slots = 2 * _await_workers(client, address)
    senders = ThreadPoolExecutor(slots)

    def remote(task: Task) -> Result:
        sent = senders.submit(_send, client, partial(attempt, work, task.portable()))
        while not wait([sent], timeout=2).done:  # Dask itself would wait for ever.
            _await_workers(client, address)
        try:
            outcome = sent.result()
        except Exception as error:
            raise RunError(f"{task.record.label}: the cluster failed: {error!r}") from error
        return result_of(outcome, task)

    try:
        yield remote, slots
        client.close()
    finally:
        senders.shutdown(wait=False, cancel_futures=True)


def _send(client: Any, call: Callable[[], Result]) -> Result:
    # One call at a time: given a whole batch, joblib reads all of it ahead of a slow consumer.
    with parallel_config(backend="dask", client=client) as config:
        # Or joblib would take a cluster of one thread as a request to run here.
        config["backend"].effective_n_jobs = lambda n_jobs: 2
        return Parallel(batch_size=1)([delayed(call)()])[0]


def _await_workers(client: Any, address: str) -> int:
    """The number of threads in the cluster, once it has any."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        try:
            if threads := sum(client.nthreads(callback_timeout=_PATIENCE).values()):
                return threads
        except Exception as error:
            raise RunError(f"{address}: lost the scheduler; go on with --resume") from error
        time.sleep(0.2)
    raise RunError(f"{address}: the cluster has had no workers for {_PATIENCE} s")
