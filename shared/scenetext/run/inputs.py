"""Turns a command's arguments into tasks: one for each image, page, frame or line of records."""

import base64
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from scenetext.core.errors import InputError, UsageError
from scenetext.core.picture import Picture
from scenetext.core.records import Record
from scenetext.core.settings import Reading
from scenetext.io.filetypes import Kind, kind_of, kind_of_picture, media_in
from scenetext.io.jsonl import checksum, parse_record, record_lines
from scenetext.io.sources import (
    bounds_of,
    content_of,
    fingerprint,
    first_picture,
    frame_pixels,
    new_record,
    picture_of,
    recorded_path,
)

if TYPE_CHECKING:
    import numpy as np

    from scenetext.io.video import Cursor


@dataclass
class Task:
    """Made in order by one thread, and cheaply: the costly part is left to a worker."""

    record: Record
    root: Path
    origin: str | None = None
    """The file and line of a record that was read. None for a new one."""
    frame: "Callable[[], np.ndarray] | None" = None
    checksum: str = ""
    """Of the line that was read."""
    more: bool | None = None
    """For a line from a pipe, whether another has begun: to look further might mean waiting."""

    def picture(self) -> Picture:
        record = self.record
        if self.frame is not None:
            return Picture(self.frame, record.width, record.height, bounds_of(record))
        return (first_picture if self.origin is None else picture_of)(record, self.root)

    def portable(self) -> "Task":
        """A copy for another process, which shares neither our decoder nor our directory."""
        try:
            frame = None if self.frame is None else self.frame().copy
        except InputError as error:  # It is this record's failure, if a stage needs the pixels.
            frame = partial(_raise, error)
        return replace(self, root=self.root.absolute(), frame=frame)


def _raise(error: InputError) -> "np.ndarray":
    raise error


def tasks_from(paths: Iterable[str | Path], recipe: str, reading: Reading) -> Iterator[Task]:
    """`recipe` is for new records. What cannot be read becomes a task with an error record."""
    names = [str(path) for path in paths]
    if "" in names:  # Path takes it for the working directory.
        raise UsageError("an input's name is empty")
    if not reading.root.is_dir():
        raise UsageError(f"--root {reading.root}: no such folder")
    if reading.image_stdin:
        if set(names) - {"-"}:
            raise UsageError("--image-stdin takes no file arguments")
        yield from tasks_from_bytes(sys.stdin.buffer.read(), recipe, reading)
        return
    for name in names or ["-"]:
        if name == "-" or not Path(name).is_dir():
            yield from _file(name, recipe, reading)
            continue
        empty = True
        for inside in media_in(name):
            empty = False
            yield from _file(inside, recipe, reading)
        if empty:
            yield _failure(name, recipe, f"{name}: no images, PDFs or videos in this folder")


def started_afresh(tasks: Iterable[Task], recipe: str) -> Iterator[Task]:
    """Clear the results of an earlier run. Items made elsewhere, with no `stages`, stay."""
    for task in tasks:
        record = task.record
        if record.error is None:
            if record.stages:
                record.clear()
            record.recipe, record.stages = recipe, []
        yield task


def tasks_from_bytes(content: bytes, recipe: str, reading: Reading) -> Iterator[Task]:
    """An encoded image or PDF, which each of its records carries with it."""
    carried = {"data": base64.b64encode(content).decode()}
    try:
        for task in _parts(content, "-", kind_of_picture(content) or "image", recipe, reading):
            task.record.source |= carried
            yield task
    except InputError as error:
        yield _failure("-", recipe, str(error))


def _file(name: str, recipe: str, reading: Reading) -> Iterator[Task]:
    kind = kind_of(name)
    if kind != "records":
        name = recorded_path(name, reading.root)
    try:
        if kind == "records":
            yield from _records(name, recipe, reading)
        else:
            yield from _parts(reading.root / name, name, kind, recipe, reading)
    except InputError as error:
        yield _failure(name, recipe, str(error))


def _failure(name: str, recipe: str, message: str) -> Task:
    record = new_record(name, recipe, Reading())
    record.fail(message)
    return Task(record, Path())


def _parts(
    file: Path | bytes, name: str, kind: Kind, recipe: str, reading: Reading
) -> Iterator[Task]:
    """A task for each of its pages or frames."""
    if kind in ("video", "animation"):
        yield from _frames(file, name, kind, recipe, reading)
        return
    pages: dict[int, dict[str, int]] = {0: {}}
    if kind == "pdf":
        from scenetext.io.pdf import default_resolutions

        resolutions = default_resolutions(file, name)
        pages = {page: {"dpi": reading.dpi or dpi} for page, dpi in enumerate(resolutions)}
    elif kind == "pages":
        from scenetext.io.stills import pages_of

        pages = {page: {} for page in pages_of(file)}
    for page, source in pages.items():
        record = new_record(name, recipe, reading)
        record.page = page if page or len(pages) > 1 else None
        record.source |= source
        yield Task(record, reading.root)


def _frames(
    file: Path | bytes, name: str, kind: Kind, recipe: str, reading: Reading
) -> Iterator[Task]:
    from scenetext.io.video import chosen_frames

    source = {"fingerprint": fingerprint(file, name)} if isinstance(file, Path) else {}
    for frame in chosen_frames(file, name, reading):
        record = new_record(name, recipe, reading)
        record.source |= source
        if kind == "animation":
            record.source |= {"animation": True, "duration": frame.duration}
        record.width, record.height = frame.size(reading.ignore_exif)
        record.frame, record.pts, record.time = frame.number, frame.decoded.pts, frame.time
        bounds_of(record)  # A region that misses one frame misses all: say so once.
        yield Task(record, reading.root, frame=partial(frame.pixels, reading.ignore_exif))


def _records(name: str, recipe: str, reading: Reading) -> Iterator[Task]:
    if replace(reading, root=Path()) != Reading():
        raise UsageError(
            "records already say how they were decoded: give --region, --ignore-exif, --dpi,"
            " --every, --fps, --start and --end to the command that reads the images or video"
        )
    root, cursor = reading.root, None
    for origin, line, more in record_lines(name):
        try:
            task = Task(parse_record(line, origin, root), root, origin)
            record = task.record
            if record.frame is not None and record.error is None:
                cursor = _cursor_for(record, root, cursor)
                ticket = cursor.ticket(record.frame, record.time or 0)
                task.frame = partial(frame_pixels, record, root, ticket)
        except InputError as error:
            task = _failure(name, recipe, str(error))
        task.checksum, task.more = checksum(line), more
        yield task


def _cursor_for(record: Record, root: Path, current: "Cursor | None") -> "Cursor":
    from scenetext.io.video import Cursor

    file = content_of(record, root)
    return current if current and current.file == file else Cursor(file, record.image)
