"""What was read, as plain text."""

import itertools
import logging
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from scenetext.core.geometry import extent_of
from scenetext.core.picture import Picture
from scenetext.core.records import Outlined, Record
from scenetext.core.settings import Reading
from scenetext.core.text import terminal_safe
from scenetext.recipes import DEFAULT_RECIPE, steps_of
from scenetext.run.inputs import Task, tasks_from
from scenetext.run.pipeline import Call, Overrides, recipe_calls, stage_call
from scenetext.run.runner import check_detection_applies, detected, run_tasks

if TYPE_CHECKING:
    import regex

REPEAT_AFTER = 1.0
"""Seconds for which a line must have been out of a video before it counts as new."""
_SAME_ANGLE = 10
log = logging.getLogger(__name__)


class TextLine(NamedTuple):
    outline: Outlined
    words: Sequence[Outlined]
    """In reading order. A line that has none stands for them itself."""

    @property
    def text(self) -> str:
        """The words', so that a correction to one counts; else the line's own."""
        return " ".join(word.text for word in self.words if word.text) or self.outline.text or ""


def lines_of(record: Record) -> list[TextLine]:
    """In reading order. A word that belongs to no line comes last, as a line of its own."""
    words = {word.id: word for word in record.words}
    lines = []
    for line in record.lines:
        members: list[Outlined] = [words.pop(key) for key in line.words if key in words]
        is_read_whole = line.text and not any(word.text for word in members)
        lines.append(TextLine(line, [line] if is_read_whole or not members else members))
    return lines + [TextLine(word, [word]) for word in words.values()]


def read(task: Task, calls: Sequence[Call]) -> Picture:
    """The task's pixels. An image goes through `calls`; a record is read only if it was not."""
    picture, record = detected(task, calls), task.record
    if not record.has_been_read():
        record.require("words")
        if record.has_run("textmap") and not record.has_run("group-lines"):
            stage_call("group-lines", {}, DEFAULT_RECIPE).run(record, picture)
        reader = next(call for call in calls if call.stage.name == "read-words")
        reader.run(record, picture, was_read=True)
    return picture


def read_inputs(
    paths: Sequence[str], reading: Reading, recipe: str | None, overrides: Overrides, jobs: int
) -> Iterator[Record]:
    """A record with its text, or with an error, for each image, page, frame or record given."""
    detection = {key: value for key, value in overrides.items() if "read-words" not in key}
    sets_reader = recipe and any(step.stage.name == "read-words" for step in steps_of(recipe))
    check_detection_applies(None if sets_reader else recipe, detection, paths, reading)
    recipe = recipe or DEFAULT_RECIPE
    work = partial(_read_record, recipe_calls(recipe, overrides, read=True))
    results = run_tasks(work, tasks_from(paths, recipe, reading), jobs)
    return (record for record, _ in results)


def _read_record(calls: Sequence[Call], task: Task) -> None:
    read(task, calls)


def rows_of(lines: Iterable[TextLine]) -> Iterator[str]:
    """Lines that follow each other side by side, as a table's cells do, are joined by tabs."""
    row: list[TextLine] = []
    for line in (line for line in lines if line.text):
        if row and not _are_level(row[-1].outline, line.outline):
            yield _joined(row)
            row = []
        row.append(line)
    if row:
        yield _joined(row)


def new_rows(records: Iterable[Record]) -> Iterator[tuple[Record, list[str]]]:
    """Each record's rows of text. In video, a row counts only when it appears."""
    for image, parts in itertools.groupby(records, lambda record: record.image):
        last_seen: dict[str, float] = {}
        unread, before = 0, 0.0
        for record in parts:
            lines = lines_of(record)
            unread += sum(not word.text for line in lines for word in line.words)
            rows = list(rows_of(lines))
            if record.time is not None:
                # Counted from the frame before, since frames may have been taken far apart.
                recent = {r: t for r, t in last_seen.items() if 0 <= before - t <= REPEAT_AFTER}
                last_seen, before = recent | dict.fromkeys(rows, record.time), record.time
                rows = [row for row in rows if row not in recent]
            yield record, rows
        if unread:
            words = "1 word" if unread == 1 else f"{unread} words"
            log.warning("%s: left out %s that could not be read", image, words)


def _place_of(record: Record) -> str | None:
    """Its page as a viewer numbers it, from 1, or its time."""
    if record.time is not None:
        return f"{record.time:.3f}s"
    return None if record.page is None else f"page {record.page + 1}"


def plain_text(records: Iterable[Record], *, is_one_file: bool) -> Iterator[str]:
    """Output lines. A blank one parts pages and frames, and several files get headings."""
    blocks: Iterator[tuple[str, list[str]]] = ((r.image, rows) for r, rows in new_rows(records))
    if not is_one_file:  # Records may all be of one file, which shows only at their end.
        blocks, ahead = itertools.tee(blocks)
        first = next(ahead, ("", []))[0]
        is_one_file = all(image == first for image, _ in ahead)
        del ahead  # Or `tee` would keep everything for it.
    current, has_begun = None, False
    for image, rows in blocks:
        if image != current and not is_one_file:
            rows = [f"==> {terminal_safe(image)} <==", *rows]
        yield from [""] * bool(rows and has_begun) + rows
        current, has_begun = image, has_begun or bool(rows)


def matching_rows(
    records: Iterable[Record], pattern: "regex.Pattern[str]", *, names_only: bool
) -> Iterator[str]:
    """Output lines as grep's: the file, then any page or time, then the row, parted by colons."""
    named = set()
    for record, rows in new_rows(records):
        name = terminal_safe(record.image)
        # A tab is only our guess at a wide space, so a phrase may run across one.
        found = [row for row in (row.replace("\t", " ") for row in rows) if pattern.search(row)]
        if not names_only:
            yield from (":".join(filter(None, (name, _place_of(record), row))) for row in found)
        elif found and name not in named:
            named.add(name)
            yield name


def _joined(row: Sequence[TextLine]) -> str:
    return "\t".join(terminal_safe(unicodedata.normalize("NFC", line.text)) for line in row)


def _are_level(first: Outlined, second: Outlined) -> bool:
    a, b = (extent_of(item.polygon, first.angle) for item in (first, second))
    shared = min(a.bottom, b.bottom) - max(a.top, b.top)
    is_parallel = abs((first.angle - second.angle + 180) % 360 - 180) < _SAME_ANGLE
    # Columns of vertical writing lie side by side too, but each is a line of the text.
    is_flat = all(extent.height < 3 * extent.length for extent in (a, b))
    return is_parallel and is_flat and shared > 0.5 * max(a.height, b.height)
