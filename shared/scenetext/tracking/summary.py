"""One entry for each track: when it was seen, and its best frame."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TextIO

import msgspec

from scenetext.core.geometry import length_and_height
from scenetext.core.records import Line, Record, Word
from scenetext.core.text import path_cell
from scenetext.io.output import write_csv_row
from scenetext.tracking.follower import SLACK

SPAN = ("first_frame", "last_frame", "first_time", "last_time")
COLUMNS = ("image", "track", *SPAN, "best_frame", "best_time", "left", "top", "right", "bottom")


@dataclass
class _Span:
    first: tuple[int | None, float]
    last: tuple[int | None, float]
    record: Record
    best: Word | Line


def summarise(
    records: Iterable[Record], level: Literal["words", "lines"], gap: float
) -> Iterator[Record]:
    """For each track, as it ends, its best frame's record with that word or line alone.

    The word or line gains the fields in `SPAN`. Error records pass.
    """
    spans: dict[int, _Span] = {}
    previous = None
    for record in records:
        goes_on = previous and previous.image == record.image and not record.error
        now = record.time or 0.0
        before = (previous.time or 0.0) if previous else now
        for key, span in list(spans.items()):
            if not goes_on or now <= before or before - span.last[1] > gap + SLACK:
                yield _alone(spans.pop(key))
        if record.error:
            yield record
        for item in record.lines if level == "lines" else record.words:
            if item.track is not None:
                moment = (record.frame, now)
                span = spans.setdefault(item.track, _Span(moment, moment, record, item))
                span.last = moment
                if _merit(item) > _merit(span.best):
                    span.record, span.best = record, item
        previous = record
    yield from map(_alone, spans.values())


def write_csv(summaries: Iterable[Record], file: TextIO) -> None:
    write_csv_row(file, (*COLUMNS, "score"))
    for record in summaries:
        for item in record.lines or record.words:
            span = (item.extra[name] for name in SPAN)
            best = (record.frame, record.time, *item.box, item.score)
            write_csv_row(file, (path_cell(record.image), item.track, *span, *best))
            file.flush()


def _merit(item: Word | Line) -> tuple[bool, float]:
    """The best view is a real detection that is both sure and long, so whole and near."""
    return not item.extra.get("bridged"), (item.score or 1) * length_and_height(item.polygon)[0]


def _alone(span: _Span) -> Record:
    times: list[Any] = [span.first[0], span.last[0], span.first[1], span.last[1]]
    extra = span.best.extra | dict(zip(SPAN, times, strict=True))
    best, record = msgspec.structs.replace(span.best, extra=extra), span.record
    if isinstance(best, Line):
        lines, words = [best], [word for word in record.words if word.id in best.words]
    else:
        lines, words = [], [best]
    members = {key for word in words for key in word.components}
    components = [component for component in record.components if component.id in members]
    return msgspec.structs.replace(record, lines=lines, words=words, components=components)
