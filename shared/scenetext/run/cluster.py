"""A Dask cluster as workers. They must see the inputs at the same paths."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from PIL import Image

from scenetext.core.errors import UsageError
from scenetext.run.workers import Item, Result, Workers, WorkersLost

_PATIENCE = 20
"""Seconds without a scheduler or a worker before giving up."""


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise UsageError("--scheduler needs Dask: install scenetext[dask]") from error
    try:
        client = Client(address, timeout=_PATIENCE / 2, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"--scheduler {address}: cannot connect: {error}") from error

    def check(error: Exception | None) -> None:
        if error is None:
            _await_workers(client, address)
        elif isinstance(error, KilledWorker | CancelledError) or client.status != "running":
            raise WorkersLost(f"{address}: the cluster failed") from error

    yield Workers(client.get_executor(pure=False), _await_workers(client, address), check)
    client.close()


def on_worker(function: Callable[[Item], Result], item: Item) -> Result:
    """A worker must take the same images as the command, which has a higher limit of its own."""
    Image.MAX_IMAGE_PIXELS = None
    return function(item)


def _await_workers(client: Any, address: str) -> int:
    """The number of threads in the cluster, once it has any."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        try:
            if threads := sum(client.nthreads(callback_timeout=_PATIENCE).values()):
                return threads
        except Exception as error:
            raise WorkersLost(f"{address}: lost the scheduler") from error
        time.sleep(0.2)
    raise WorkersLost(f"{address}: the cluster has had no workers for {_PATIENCE} s")
