"""Saving drawings: a video's frames as a clip, and the rest as stills."""

import itertools
import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO, cast

import numpy as np

from scenetext.core.errors import UsageError
from scenetext.core.records import Record
from scenetext.io.output import require_good_record
from scenetext.outputs.saving import Destination, Encoded, Output

Drawn = tuple[Record, np.ndarray | Encoded | None]
Frames = Iterator[tuple[Record, np.ndarray]]


def save_drawings(results: Iterable[Drawn], destination: Destination) -> None:
    """Frames that are to make a clip come as arrays."""
    checked = require_good_record(results, destination.single)
    destination.save(_outputs(drawn for drawn in checked if drawn[1] is not None))


def _outputs(drawings: Iterable[Drawn]) -> Iterator[Output]:
    for _, run in itertools.groupby(drawings, lambda drawn: (drawn[0].image, type(drawn[1]))):
        for record, result in run:
            if isinstance(result, Encoded):
                yield Output.of(record, result)
                continue
            frames = cast(Frames, itertools.chain([(record, result)], run))  # noqa: B031
            yield Output(record, ".mp4", partial(_write, frames), is_part=False)
            break


def _write(frames: Frames, file: BinaryIO) -> None:
    from scenetext.outputs.clips import write_clip  # PyAV is slow to load.

    write_clip(_timed(frames), file)


def _timed(frames: Frames) -> Iterator[tuple[float, np.ndarray]]:
    """Times from the first frame given."""
    start, last = None, -math.inf
    for record, pixels in frames:
        time = record.time or 0.0
        if time <= last:
            raise UsageError(f"{record.label}: is out of order for a clip; draw it with --stills")
        start, last = time if start is None else start, time
        yield time - start, pixels
