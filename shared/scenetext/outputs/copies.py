"""Changed copies of inputs, made from pixels alone: a still, a PDF, an animation or a clip."""

import itertools
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal, cast

import numpy as np

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Record
from scenetext.core.settings import Reading
from scenetext.io.output import require_good_record
from scenetext.io.sources import content_of, file_of
from scenetext.outputs.pdf_pages import Page, write_pdf
from scenetext.outputs.saving import JPEG_SUFFIXES, Destination, Encoded, Output, encode
from scenetext.run.inputs import Task, tasks_from, tasks_from_bytes
from scenetext.run.runner import run_tasks, with_progress

Kind = Literal["still", "PDF", "animation", "video"]
SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "still": (".png", *JPEG_SUFFIXES),
    "PDF": (".pdf",),
    "animation": (".png", ".gif"),
    "video": (".mp4", ".mov", ".mkv"),
}
"""What each kind can be written as. It keeps its own suffix if that is here, or takes the first."""
_CRF = 18
log = logging.getLogger(__name__)

Parts = Iterator[tuple[Record, Encoded | np.ndarray | None]]
Frames = Iterator[tuple[Record, np.ndarray]]


class Gap(Task):
    """A page or frame that was not asked for, but that the copy must not lack."""


def kind_of_record(record: Record) -> Kind:
    if record.frame is not None:
        return "animation" if record.source.get("animation") else "video"
    return "PDF" if "dpi" in record.source else "still"


def save_copies(
    change: Callable[[Task], np.ndarray], tasks: Iterable[Task], destination: Destination, jobs: int
) -> None:
    """`change` gives a task's new pixels. A file with an error in any part gets no copy."""
    work = partial(_changed, change, destination.suffix)
    results = with_progress(run_tasks(work, _with_gaps(tasks), jobs))
    destination.save(_outputs(require_good_record(results, destination.single), destination))


def _suffix(record: Record, asked: str | None) -> str:
    kind = kind_of_record(record)
    suffixes = SUFFIXES[kind]
    if kind == "PDF" and record.page is None:
        suffixes += SUFFIXES["still"] if asked else ()
    if asked and asked not in suffixes:
        endings = " or ".join(suffixes)
        raise UsageError(f"{record.image}: for this {kind}, -o names a folder or ends in {endings}")
    own = Path(record.image).suffix
    return asked or (own if own.lower() in suffixes else suffixes[0])


def _changed(
    change: Callable[[Task], np.ndarray], asked: str | None, task: Task
) -> Encoded | np.ndarray:
    suffix = _suffix(task.record, asked)
    pixels = change(task)
    if task.record.frame is not None:
        return pixels
    return encode(pixels, ".jpg" if suffix.lower() == ".pdf" else suffix)


def _with_gaps(tasks: Iterable[Task]) -> Iterator[Task]:
    """The tasks, and among them each page or frame of their files that they leave out."""
    for _, run in itertools.groupby(tasks, lambda task: task.record.image):
        for task in run:
            if kind_of_record(task.record) == "still":
                yield task
            else:
                yield from _whole_file(task, run)  # noqa: B031


def _whole_file(first: Task, others: Iterator[Task]) -> Iterator[Task]:
    """Up to the first error, after which there will be no copy."""
    task: Task | None = first
    gaps = 0
    for part in _all_parts(first):
        part.record.image = first.record.image
        if task is not None and task.record.error is not None:
            break
        if part.record.error is not None:
            task = part
            break
        if task is not None and _number(task.record) == _number(part.record):
            yield task
            task = next(others, None)
        else:
            gaps += 1
            yield Gap(part.record, part.root, frame=part.frame)
    if task is not None:
        if task.record.error is None:
            task.record.fail(f"{task.record.label}: a file's records must come once, and in order")
            task.origin = None  # So that the error is reported as a new one.
        yield task
        deque(others, 0)
    elif gaps and first.origin is not None:
        log.warning("%s: %d of its pages or frames came without a record", first.record.image, gaps)


def _all_parts(task: Task) -> Iterator[Task]:
    record, region = task.record, task.record.source.get("region")
    reading = Reading(
        root=task.root,
        ignore_exif=record.source.get("ignore_exif", False),
        region=region and ",".join(map(str, region)),
    )
    content = content_of(record, task.root)
    if isinstance(content, bytes):
        return tasks_from_bytes(content, record.recipe, reading)
    return tasks_from([content], record.recipe, reading)


def _number(record: Record) -> int:
    return record.frame or record.page or 0


def _outputs(results: Parts, destination: Destination) -> Iterator[Output]:
    for _, parts in itertools.groupby(results, lambda result: result[0].image):
        for record, result in parts:
            if kind_of_record(record) == "still":
                yield from [Output.of(record, result)] if isinstance(result, Encoded) else []
                continue
            if result is not None:
                suffix = _suffix(record, destination.suffix)
                whole = _without_error(itertools.chain([(record, result)], parts))  # noqa: B031
                write = partial(_write, record, destination.root, suffix.lower(), whole)
                yield Output(record, suffix, write, is_part=False)
            break


def _without_error(parts: Parts) -> Parts:
    for record, result in parts:
        if result is None:
            raise InputError(f"{record.image}: no copy was written, since part of it failed")
        yield record, result


def _write(first: Record, root: Path, suffix: str, parts: Parts, file: BinaryIO) -> None:
    if first.frame is not None:
        write = _write_video if kind_of_record(first) == "video" else _write_animation
        write(first, root, suffix, cast(Frames, parts), file)
        return
    pages = cast(Iterator[tuple[Record, Encoded]], parts)
    if suffix == ".pdf":
        write_pdf((Page(e.content, r.width, r.height, r.source["dpi"]) for r, e in pages), file)
    else:
        file.writelines(encoded.content for _, encoded in pages)  # Of a PDF with one page.


def _write_animation(first: Record, root: Path, suffix: str, parts: Frames, file: BinaryIO) -> None:
    from scenetext.io.stills import animation_frames
    from scenetext.outputs.animations import write_apng, write_gif

    frames = ((pixels, round(1000 * record.source["duration"])) for record, pixels in parts)
    if suffix == ".gif":
        write_gif(frames, file)
    else:
        ((_, last_duration),) = deque(animation_frames(content_of(first, root), first.image), 1)
        write_apng(frames, file, last_duration)


def _write_video(first: Record, root: Path, suffix: str, parts: Frames, file: BinaryIO) -> None:
    import av

    from scenetext.io.video import open_clip
    from scenetext.outputs.clips import write_clip

    container, source = open_clip(file_of(first, root), first.image)
    with container:
        try:
            write_clip(((r.time or 0, pixels) for r, pixels in parts), file, _CRF, suffix, source)
        except av.FFmpegError as error:
            if isinstance(error, OSError):  # The output's, such as a full disk.
                raise
            raise InputError(f"{first.image}: cannot be copied: {error.strerror}") from error
