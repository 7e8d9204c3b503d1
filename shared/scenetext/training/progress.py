"""Progress as log lines, which also reach a file or a CI log."""

import logging
import math
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

_SHORTEST_WAIT, _LONGEST_WAIT = 5, 60
Item = TypeVar("Item")
log = logging.getLogger(__name__)


def reporting(items: Iterable[Item], task: str, total: int) -> Iterator[Item]:
    """Pass on the items, with a line after the first one and then at growing intervals."""
    began, due = time.monotonic(), -math.inf
    for done, item in enumerate(items, start=1):
        if (seconds := time.monotonic() - began) >= due:
            log.info("%s: %d of %d", task, done, total)
            due = seconds + min(max(seconds, _SHORTEST_WAIT), _LONGEST_WAIT)
        yield item
