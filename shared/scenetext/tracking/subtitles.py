"""Burnt-in subtitles as cues: which lines they are, and SubRip and WebVTT files."""

import html
import logging
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TextIO

import numpy as np
from msgspec.structs import replace

from scenetext.core.errors import UsageError
from scenetext.core.geometry import box_corners
from scenetext.core.records import Box, Line, Record
from scenetext.core.text import terminal_safe
from scenetext.tracking.follower import SLACK
from scenetext.tracking.overlaps import suppress_overlaps
from scenetext.tracking.summary import Span, spans_of
from scenetext.tracking.tracker import reads_from_right

_LEVEL = 10
"""Degrees. The outline of a very short line may lean this far."""
_BOTTOM, _TOP = 0.6, 0.25
"""Where subtitles lie, as shares of the frame's height."""
_LIKE_SIZE = 1.5
_LONGEST_CUE, _SHORTEST_CUE = 10, 0.2
"""Seconds."""
_SRT_MARKUP = re.compile(r"<(?=/?[A-Za-z>])|\{(?=\\|[A-Za-z]:)|\\(?=\w)|--(?=>)|&(?=#?\w+;)")
"""SubRip has no escapes, so an invisible word joiner goes after each of these."""
log = logging.getLogger(__name__)


class Cue(NamedTuple):
    start: float
    end: float
    lines: tuple[str, ...]


@dataclass(eq=False)
class _Line:
    """A line that keeps still, without the record that its span holds on to."""

    start: float
    end: float
    box: Box
    is_centred: bool
    level: float
    """Of its middle, as a share of the frame's height."""
    text: str | None

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]

    @property
    def y(self) -> float:
        return (self.box[1] + self.box[3]) / 2


def find_cues(records: Iterable[Record], gap: float) -> list[Cue]:
    """The subtitles in the tracked records of one clip."""
    lines, total, has_region = [], 0, False
    for span in spans_of(map(_with_whole_rows, _of_one_read_clip(records)), "lines", gap):
        if isinstance(span, Span):
            total, has_region = total + 1, "region" in span.record.source
            if not span.moving and abs(span.best.angle) <= _LEVEL:
                lines.append(_line_of(span))
    lines = _without_fixtures(lines if has_region else _placed_as_subtitles(lines))
    if others := total - len(lines):
        log.warning("left out as not subtitles: %d of %d lines (see --summary csv)", others, total)
    return _cues(lines)


def write_cues(cues: Iterable[Cue], file: TextIO, *, as_vtt: bool) -> None:
    file.write("WEBVTT\n\n" if as_vtt else "")
    for number, (start, end, lines) in enumerate(cues, 1):
        text = "\n".join(map(terminal_safe, lines))
        text = html.escape(text, quote=False) if as_vtt else _SRT_MARKUP.sub("\\g<0>\u2060", text)
        times = f"{_clock(start)} --> {_clock(end)}"
        file.write(f"{number}\n{times if as_vtt else times.replace('.', ',')}\n{text}\n\n")


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(max(round(seconds * 1000), 0), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _of_one_read_clip(records: Iterable[Record]) -> Iterator[Record]:
    clip, has_lines, is_read = None, False, False
    for record in records:
        if not record.error:
            clip = clip or record.image
            if record.image != clip or record.time is None:
                raise UsageError(f"{record.image}: a subtitle file is made from one video alone")
            has_lines |= bool(record.lines)
            is_read |= record.has_run("read-words") or any(line.text for line in record.lines)
        yield record
    if has_lines and not is_read:
        raise UsageError(f"{clip}: its words have not been read; give `detect` --read")


def _with_whole_rows(record: Record) -> Record:
    """A missed word cuts a line in two. Its pieces go to the track of the widest."""
    rows: list[list[Line]] = []
    for line in sorted(record.lines, key=lambda line: line.box):
        if row := next((row for row in rows if _follows(row[-1], line)), None):
            row.append(line)
        else:
            rows.append([line])
    lines = []
    for row in rows:
        words = [word for word in record.words if any(word.id in line.words for line in row)]
        in_order = row[::-1] if reads_from_right(words) else row
        text = " ".join(line.text for line in in_order if line.text)
        widest = max(row, key=lambda line: line.box[2] - line.box[0])
        box = (row[0].box[0], widest.box[1], row[-1].box[2], widest.box[3])
        lines.append(replace(widest, box=box, text=text or None))
    return replace(record, lines=lines)


def _follows(first: Line, second: Line) -> bool:
    (_, top, right, bottom), (left, other_top, _, other_bottom) = first.box, second.box
    height = max(bottom - top, other_bottom - other_top)
    is_level = abs(top + bottom - other_top - other_bottom) / 2 < height / 3
    are_still = not (first.extra.get("moving") or second.extra.get("moving"))
    return are_still and is_level and -height / 2 < left - right < 2 * height


def _line_of(span: Span) -> _Line:
    left, top, right, bottom = span.best.box
    slack, record = bottom - top, span.record
    is_centred = left - slack < record.width / 2 < right + slack
    level = (top + bottom) / 2 / record.height
    return _Line(span.start, span.end, span.best.box, is_centred, level, span.text)


def _placed_as_subtitles(lines: list[_Line]) -> list[_Line]:
    """Those centred at the bottom, or else centred at all, and others of their size in their rows.

    Subtitles sometimes move to the top, to leave something in view.
    """
    centred = [line for line in lines if line.is_centred]
    sure = {line for line in centred if line.level > _BOTTOM} or set(centred)
    if not sure:
        return []
    height, rows = np.median([line.height for line in sure]), np.unique([line.y for line in sure])

    def is_alike(line: _Line) -> bool:
        is_at_top = line.is_centred and line.level < _TOP
        is_placed = is_at_top or np.abs(rows - line.y).min() < height / 2
        return bool(is_placed and 1 / _LIKE_SIZE < line.height / height < _LIKE_SIZE)

    return [line for line in lines if line in sure or is_alike(line)]


def _without_fixtures(lines: list[_Line]) -> list[_Line]:
    """A logo or a sign stays longer than any cue, while others come and go."""
    starts = sorted(line.start for line in lines)

    def arrivals(line: _Line) -> int:
        return bisect_left(starts, line.end - SLACK) - bisect_left(starts, line.start + 1)

    return [line for line in lines if line.end - line.start <= _LONGEST_CUE or arrivals(line) < 2]


def _stretches(lines: list[_Line]) -> Iterator[tuple[float, float, list[_Line]]]:
    """Each time in which the same lines are shown, with those."""
    waiting, shown = sorted(lines, key=lambda line: -line.start), list[_Line]()
    for start, end in pairwise(sorted({time for ln in lines for time in (ln.start, ln.end)})):
        while waiting and waiting[-1].start <= start:
            shown.append(waiting.pop())
        if shown := [line for line in shown if line.end > start]:
            yield start, end, list(shown)


def _cues(lines: list[_Line]) -> list[Cue]:
    read = [line for line in lines if line.text]
    if unread := len(lines) - len(read):
        log.warning("left out as unread: %d lines (for other scripts, see read-words)", unread)
    cues: list[Cue] = []
    for start, end, shown in _stretches(read):
        # Two tracks may take turns at one line, which the detector cuts now so and now otherwise.
        shown.sort(key=lambda line: line.start - line.end)
        kept = [shown[index] for index in suppress_overlaps([box_corners(ln.box) for ln in shown])]
        cue = Cue(start, end, tuple(line.text or "" for line in sorted(kept, key=lambda ln: ln.y)))
        if cues and (joined := _as_one(cues[-1], cue)):
            cues[-1] = joined
        else:
            cues.append(cue)
    return cues


def _as_one(first: Cue, second: Cue) -> Cue | None:
    """Where a track broke, or the lines of one cue were found a frame or two apart."""
    shorter, longer = sorted((first, second), key=lambda cue: cue.end - cue.start)
    is_brief = shorter.end - shorter.start < _SHORTEST_CUE - SLACK
    is_same = first.lines == second.lines or (is_brief and set(first.lines) & set(second.lines))
    if is_same and second.start - first.end < SLACK:
        return Cue(first.start, second.end, longer.lines)
    return None
