"""Reading order: down each column of prose, and otherwise by rows, in the page's own frame."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from scenetext.core.boxes import overlapping_pairs
from scenetext.core.geometry import length_and_height, thickness, turn_between
from scenetext.core.records import Word
from scenetext.stages.grouping.columns import blocks_of
from scenetext.stages.grouping.page_frame import boxes_in_frame, page_angle

_RIGHT_TO_LEFT = 0.35
"""The share of a line or page, by length, that settles its direction. Numbers count against."""
_PAGE_VOTE = 8
"""In a line's vote, the page counts as a word of this many heights."""
_FOREIGN_RUN = 5
"""In heights. A shorter run of words that seem to read from the left is taken for a mistake."""
_VERTICAL = 2.5
_COLUMN_GAP, _COLUMN_RATIO = 1.5, 1.6
"""Neighbouring columns of vertical text: the widest gap in their widths, and their ratio."""


class _Unit(NamedTuple):
    """Lines that are read together, and their box in the page's frame."""

    start: float
    top: float
    end: float
    bottom: float
    lines: list[list[Word]]


def in_reading_order(lines: Sequence[Sequence[Word]]) -> list[list[Word]]:
    """The lines as they are read, given with their words from the text's own left.

    A line that ran across a gutter is cut there, and each row of a column becomes one line.
    """
    words = [word for line in lines for word in line]
    if not words:
        return []
    leftward = _share_from_the_right(words)
    boxes = boxes_in_frame(words, page_angle(lines))
    if is_mirrored := leftward > _RIGHT_TO_LEFT:
        boxes = boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1)
    size = float(np.median([thickness(word.polygon) for word in words]))
    line_of = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    ordered = []
    for members, is_column in blocks_of(boxes):
        members = np.sort(members)
        runs = np.split(members, np.flatnonzero(np.diff(line_of[members])) + 1)
        units = [_unit([words[at] for at in run.tolist()], boxes[run].tolist()) for run in runs]
        for row in _rows(_with_vertical_blocks(units, size, is_mirrored), size):
            found = [line for unit in row for line in unit.lines]
            if is_column:
                found = [[word for line in found[:: -1 if is_mirrored else 1] for word in line]]
            ordered += found
    return [_as_read(line, leftward) for line in ordered] if leftward else ordered


def _unit(line: list[Word], boxes: list[list[float]]) -> _Unit:
    starts, tops, ends, bottoms = zip(*boxes, strict=True)
    turns = [turn_between(line[0].angle, word.angle) for word in line]
    if max(turns) - min(turns) > 45:  # An arch comes before what it holds, and a bowl after.
        middle = slice((len(line) - 1) // 2, len(line) // 2 + 1)
        tops, bottoms = tops[middle], bottoms[middle]
    return _Unit(min(starts), min(tops), max(ends), max(bottoms), [line])


def _rows(units: list[_Unit], size: float) -> Iterator[list[_Unit]]:
    """From the top, each in order. `size` is the page's usual text height."""
    rows: list[list[_Unit]] = []
    for unit in sorted(units, key=lambda unit: unit.top + unit.bottom):
        if not rows or not _share_a_row(rows[-1][0], unit, size):
            rows.append([])
        # A row is judged by its first unit, unless that is only a mark.
        is_better = rows[-1] and rows[-1][0].bottom - rows[-1][0].top < 0.6 * size
        rows[-1].insert(0 if is_better else len(rows[-1]), unit)
    return (sorted(row, key=lambda unit: unit.start) for row in rows)


def _share_a_row(one: _Unit, other: _Unit, size: float) -> bool:
    shared = min(one.bottom, other.bottom) - max(one.top, other.top)
    small, large = sorted((one.bottom - one.top, other.bottom - other.top))
    along = min(one.end, other.end) - max(one.start, other.start)
    if along > 0.5 * min(one.end - one.start, other.end - other.start):
        return False  # One is above the other, however a slight tilt makes their boxes overlap.
    return shared > 0.5 * small and (shared > 0.3 * large or large < 2 * size)


def _with_vertical_blocks(units: list[_Unit], size: float, is_mirrored: bool) -> list[_Unit]:
    """Gather close-set vertical lines, as Chinese and Japanese have, to be read from the right."""
    is_vertical = [_runs_down(unit, size) for unit in units]
    if not any(is_vertical):
        return units
    boxes = np.array([unit[:4] for unit in units])
    widths = boxes[:, 2] - boxes[:, 0]
    reach = _COLUMN_GAP * np.outer(widths * is_vertical, (-1, 0, 1, 0))
    neighbours = defaultdict(list)
    for one, other in overlapping_pairs(boxes + reach).tolist():
        narrow, wide = sorted(widths[[one, other]].tolist())
        gap = max(units[one].start, units[other].start) - min(units[one].end, units[other].end)
        is_near = gap < _COLUMN_GAP * narrow and wide < _COLUMN_RATIO * narrow
        if is_near and (is_vertical[one] or is_vertical[other]):
            neighbours[one].append(other)
            neighbours[other].append(one)
    gathered, seen = [], set()
    for first in range(len(units)):
        if first in seen:
            continue
        block = [first]
        seen.add(first)
        for member in block:
            block += (new := [other for other in neighbours[member] if other not in seen])
            seen.update(new)
        # Turned a quarter, columns from the right are rows from the top.
        turned = [
            _Unit(top, start, bottom, end, lines)
            if is_mirrored
            else _Unit(top, -end, bottom, -start, lines)
            for start, top, end, bottom, lines in (units[member] for member in block)
        ]
        lines = [line for row in _rows(turned, size) for unit in row for line in unit.lines]
        (start, top), (end, bottom) = boxes[block, :2].min(axis=0), boxes[block, 2:].max(axis=0)
        gathered.append(_Unit(start, top, end, bottom, lines))
    if 2 * sum(is_vertical) > len(units) and any(len(unit.lines) > 1 for unit in gathered):
        # Where most text is vertical, so that blocks too go from the right.
        side = 1 if is_mirrored else -1
        return [unit._replace(start=side * unit.start) for unit in gathered]
    return gathered


def _runs_down(unit: _Unit, size: float) -> bool:
    """Not text that is turned to run upward, nor stacked Latin letters: those go from the left."""
    if unit.bottom - unit.top < _VERTICAL * max(unit.end - unit.start, size):
        return False
    first = unit.lines[0][0]
    return abs(first.angle + 90) < 30 or (
        abs(first.angle) < 30 and not (first.text or "字").isascii()
    )


def _reads_from_the_right(word: Word) -> bool:
    kinds = set(map(unicodedata.bidirectional, word.text or ""))
    return word.right_to_left or not kinds.isdisjoint(("R", "AL"))


def _length(words: Sequence[Word]) -> float:
    """In their own heights."""
    return sum(length / height for length, height in (length_and_height(w.polygon) for w in words))


def _share_from_the_right(words: Sequence[Word]) -> float:
    marked = _length([word for word in words if _reads_from_the_right(word)])
    return marked and marked / _length(words)


def _as_read(line: list[Word], page_share: float) -> list[Word]:
    """From the right if the line and its page vote so, but for runs of numbers or Latin words."""
    length = _length(line)
    votes = _share_from_the_right(line) * length + page_share * _PAGE_VOTE
    is_leftward = votes > _RIGHT_TO_LEFT * (length + _PAGE_VOTE)
    runs = []
    for is_marked, members in groupby(line, _reads_from_the_right):
        run = list(members)
        is_foreign = is_marked != is_leftward and _length(run) > _FOREIGN_RUN
        runs.append(run[::-1] if is_leftward != is_foreign else run)
    return [word for run in (runs[::-1] if is_leftward else runs) for word in run]
