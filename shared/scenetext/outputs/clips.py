"""Writing H.264 clips."""

import itertools
import logging
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import BinaryIO, cast

import numpy as np

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Record
from scenetext.io.output import open_output
from scenetext.outputs.saving import Destination, Encoded

_TICK = Fraction(1, 90000)
log = logging.getLogger(__name__)


def write_clip(frames: Iterable[tuple[float, np.ndarray]], file: BinaryIO, crf: int = 20) -> None:
    """Write RGB frames as MP4, each at its own time in seconds. Times must rise."""
    import av  # Slow to load, and not needed for stills.

    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", options={"crf": str(crf), "preset": "veryfast"})
        codec = stream.codec_context
        codec.pix_fmt, codec.time_base = "yuv420p", _TICK
        codec.thread_count = 1  # More would change the bytes from run to run.
        for index, (time, pixels) in enumerate(frames):
            rows, columns = pixels.shape[:2]
            if rows % 2 or columns % 2:  # Players expect even sides.
                pixels = np.pad(pixels, ((0, rows % 2), (0, columns % 2), (0, 0)), "edge")
            if index == 0:
                codec.height, codec.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = round(time / _TICK), _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def save_drawings(
    results: Iterable[tuple[Record, np.ndarray | Encoded | None]], destination: Destination
) -> None:
    """Write each run of one video's frames, given as arrays, as a clip, and the rest as stills."""
    drawn = ((record, result) for record, result in results if result is not None)
    for video, run in itertools.groupby(drawn, _video_of):
        if video is None:
            destination.save(cast(Iterator[tuple[Record, Encoded]], run))
        else:
            _save_clip(cast(Iterator[tuple[Record, np.ndarray]], run), destination)


def _video_of(drawn: tuple[Record, object]) -> str | None:
    return drawn[0].image if isinstance(drawn[1], np.ndarray) else None


def _save_clip(frames: Iterator[tuple[Record, np.ndarray]], destination: Destination) -> None:
    first = next(frames)
    try:
        path = destination.file(first[0], ".mp4", parts=False)
    except InputError as error:
        log.error("%s", error)
        return
    with open_output(path) as file:
        write_clip(_timed(itertools.chain([first], frames)), file)


def _timed(frames: Iterable[tuple[Record, np.ndarray]]) -> Iterator[tuple[float, np.ndarray]]:
    """Times from the first frame given."""
    start, last = None, -math.inf
    for record, pixels in frames:
        time = record.time or 0.0
        if time <= last:
            raise UsageError(f"{record.label}: is out of order for a clip; draw it with --stills")
        start, last = time if start is None else start, time
        yield time - start, pixels
