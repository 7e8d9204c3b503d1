"""One entry for each track: when it was seen, what it says, and its best frame."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TextIO

import msgspec

from scenetext.core.geometry import length_and_height
from scenetext.core.records import Line, Record, Word
from scenetext.core.text import csv_cell, path_cell
from scenetext.io.output import write_csv_row
from scenetext.tracking.follower import SLACK
from scenetext.tracking.votes import consensus

SPAN = ("first_frame", "last_frame", "first_time", "last_time")
COLUMNS = ("image", "track", *SPAN, "best_frame", "best_time", "left", "top", "right", "bottom")
_USUAL_FRAME = 0.04
"""Seconds for which the only frame of a clip is taken to be shown."""


class Span:
    """One track from its first frame to its last."""

    def __init__(self, record: Record, item: Word | Line) -> None:
        self.first_frame = self.last_frame = record.frame
        self.start = self.last_time = self.end = record.time or 0.0
        """`end` is when the frame after its last begins."""
        self.record, self.best = record, item
        self.moving = False
        self._readings = Counter[str]()

    @property
    def text(self) -> str | None:
        return consensus(self._readings)

    def add(self, record: Record, item: Word | Line, shown_for: float) -> None:
        self.last_frame, self.last_time = record.frame, record.time or 0.0
        self.end = self.last_time + shown_for
        self.moving |= bool(item.extra.get("moving"))
        if _score(item) > _score(self.best):
            self.record, self.best = record, item
        if item.text and not (item.extra.get("bridged") and self._readings):  # That is a copy.
            self._readings[item.text] += 1


def spans_of(
    records: Iterable[Record], level: Literal["words", "lines"], gap: float
) -> Iterator[Span | Record]:
    """Each track as it ends, and error records as they come."""
    spans: dict[int, Span] = {}
    image, before = None, 0.0
    for record in records:
        if record.error:
            yield record
            continue
        now = record.time or 0.0
        goes_on = record.image == image and now > before
        for key, span in list(spans.items()):
            if goes_on and span.last_time == before:
                span.end = now
            if not goes_on or before - span.last_time > gap + SLACK:
                yield spans.pop(key)
        shown_for = record.source.get("duration") or (now - before if goes_on else _USUAL_FRAME)
        for item in record.lines if level == "lines" else record.words:
            if item.track is not None:
                spans.setdefault(item.track, Span(record, item)).add(record, item, shown_for)
        image, before = record.image, now
    yield from spans.values()


def summarise(
    records: Iterable[Record], level: Literal["words", "lines"], gap: float
) -> Iterator[Record]:
    """For each track, as it ends, its best frame's record with that word or line alone.

    The word or line gains the fields in `SPAN`, and its text is the voted one. Error records pass.
    """
    for span in spans_of(records, level, gap):
        yield span if isinstance(span, Record) else _alone(span)


def write_csv(summaries: Iterable[Record], file: TextIO) -> None:
    write_csv_row(file, (*COLUMNS, "score", "text"))
    for record in summaries:
        for item in record.lines or record.words:
            span = (item.extra[name] for name in SPAN)
            best = (record.frame, record.time, *item.box, item.score, csv_cell(item.text or ""))
            write_csv_row(file, (path_cell(record.image), item.track, *span, *best))
            file.flush()


def _score(item: Word | Line) -> tuple[bool, float]:
    """The best view is a real detection that is both sure and long, so whole and near."""
    return not item.extra.get("bridged"), (item.score or 1) * length_and_height(item.polygon)[0]


def _alone(span: Span) -> Record:
    times: list[Any] = [span.first_frame, span.last_frame, span.start, span.last_time]
    extra = span.best.extra | dict(zip(SPAN, times, strict=True))
    best, record = msgspec.structs.replace(span.best, extra=extra, text=span.text), span.record
    if best.text != span.best.text:
        best.text_score = None
    if isinstance(best, Line):
        lines, words = [best], [word for word in record.words if word.id in best.words]
    else:
        lines, words = [], [best]
    members = {key for word in words for key in word.components}
    components = [component for component in record.components if component.id in members]
    return msgspec.structs.replace(record, lines=lines, words=words, components=components)
