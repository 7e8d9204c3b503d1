"""Find columns of prose among a page's words, and tell them from the columns of a table.

Boxes are (start, top, end, bottom) in the page's frame. Lengths are in the words' usual height.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

_GUTTER = 0.6
_CELLS, _MOST_CELLS = 5, 2000
"""Gutters are sought on a grid of so many cells to a height, and no more across the page."""
_FEWEST_ROWS = 4
_NARROWEST = 7
_WIDEST_PITCH = 2.4
_FULL = 0.72
"""The share of a column's width that most rows of prose fill, even with a ragged edge."""
_UNSPACED, _JUSTIFIED = 12, 0.93
"""Text without spaces counts as prose from this width, if most rows fill this share of it."""
_DEEPEST = 4


class Block(NamedTuple):
    words: np.ndarray
    """Positions among the boxes."""
    is_column: bool


def blocks_of(boxes: np.ndarray) -> list[Block]:
    """The page in reading order: columns of prose, and the parts that are read right across."""
    return list(_blocks(boxes, Block(np.arange(len(boxes)), False), _DEEPEST))


def _blocks(page: np.ndarray, block: Block, depth: int) -> Iterator[Block]:
    """A column is searched again, since a heading may span only some of a page's columns."""
    if len(block.words) < 2 * _FEWEST_ROWS or not depth:
        yield block
        return
    members = block.words[np.argsort(page[block.words, 1] + page[block.words, 3], kind="stable")]
    boxes = page[members]
    height = max(float(np.median(boxes[:, 3] - boxes[:, 1])), 1)
    middles = (boxes[:, 1] + boxes[:, 3]) / 2
    rows = np.append(0, np.diff(middles) > 0.3 * height).cumsum()
    row_starts = rows.searchsorted(np.arange(rows[-1] + 2))
    tried, sections = np.zeros(rows[-1] + 1, bool), []
    taken = tried.copy()
    for first, last in _gutter_runs(boxes, rows, height):
        start, end = row_starts[first], row_starts[last]
        is_tall = middles[end - 1] - middles[start] > (_FEWEST_ROWS - 1) * 0.9 * height
        if is_tall and not taken[first:last].any() and tried[first:last].mean() < 0.8:
            tried[first:last] = True
            if columns := _prose_columns(boxes[start:end], height):
                taken[first:last] = True
                sections.append((start, end, columns))
    done = 0
    for start, end, columns in sorted(sections, key=lambda section: section[0]):
        if done < start:
            yield Block(members[done:start], block.is_column)
        for column in columns:
            yield from _blocks(page, Block(members[start + column], True), depth - 1)
        done = end
    if done < len(members):
        yield Block(members[done:], block.is_column)


def _gutter_runs(boxes: np.ndarray, rows: np.ndarray, height: float) -> list[tuple[int, int]]:
    """The ranges of rows down which a blank strip runs between words, the longest first."""
    left = boxes[:, 0].min()
    cell = max(height / _CELLS, (boxes[:, 2].max() - left) / _MOST_CELLS)
    half = 0.4 * _GUTTER * height
    starts, ends = np.rint((boxes[:, ::2].T - left + [[0], [2 * half]]) / cell).astype(int)
    edges = np.zeros((rows[-1] + 3, ends.max() + 1), np.int16)
    np.add.at(edges, (rows + 1, starts), 1)
    np.add.at(edges, (rows + 1, ends), -1)
    is_blank = edges.cumsum(axis=1, dtype=np.int16) == 0
    is_blank[[0, -1]] = False
    cells, changes = np.nonzero(is_blank.T[:, 1:] != is_blank.T[:, :-1])
    cells, firsts, lasts = cells[::2], changes[::2], changes[1::2]
    # How many rows so far have words before, and after, each cell.
    inked = ~is_blank[1:-1]
    cell_numbers = np.arange(inked.shape[1])
    before = inked.argmax(axis=1)[:, None] < cell_numbers
    after = inked[:, ::-1].argmax(axis=1)[:, None] < cell_numbers[::-1]
    counts = np.pad(
        np.array([before, after]).cumsum(axis=1, dtype=np.int32), ((0, 0), (1, 0), (0, 0))
    )
    has_sides = (counts[:, lasts, cells] - counts[:, firsts, cells]).min(axis=0) > 0
    runs = set(zip(firsts[has_sides].tolist(), lasts[has_sides].tolist(), strict=True))
    return sorted(runs, key=lambda run: (run[0] - run[1], run))


def _prose_columns(boxes: np.ndarray, height: float) -> list[np.ndarray]:
    """The positions in each column from the left, or no columns if the boxes read across."""
    order = np.argsort(boxes[:, 0], kind="stable")
    gaps = boxes[order[1:], 0] - np.maximum.accumulate(boxes[order[:-1], 2])
    cuts = np.flatnonzero(gaps > _GUTTER * height)
    columns = [np.sort(column) for column in np.split(order, cuts + 1)]
    shapes = [_Column.of(boxes[column], height) for column in columns]
    most = max(shape.rows for shape in shapes)
    is_table = any(not shape.is_prose and 2 * shape.rows >= most for shape in shapes)
    # Spaces that happen to lie above one another are no wider than the rest, or are ragged.
    are_gutters = all(
        gap > 1.2 * min(one.space, other.space) and (one.ends_flush or other.starts_flush)
        for gap, (one, other) in zip(gaps[cuts], pairwise(shapes), strict=True)
        if one.is_prose and other.is_prose
    )
    is_enough = most >= _FEWEST_ROWS and sum(shape.is_prose for shape in shapes) >= 2
    return columns if is_enough and are_gutters and not is_table else []


class _Column(NamedTuple):
    rows: int
    is_prose: bool
    space: float
    starts_flush: bool
    ends_flush: bool

    @classmethod
    def of(cls, boxes: np.ndarray, height: float) -> "_Column":
        """From boxes in order from the top."""
        middles = (boxes[:, 1] + boxes[:, 3]) / 2
        firsts = np.append(0, np.flatnonzero(np.diff(middles) > 0.45 * height) + 1)
        starts = np.minimum.reduceat(boxes[:, 0], firsts) - boxes[:, 0].min()
        ends = np.maximum.reduceat(boxes[:, 2], firsts) - boxes[:, 0].min()
        width = ends.max()
        if len(firsts) < 2 or width < _NARROWEST * height:
            return cls(len(firsts), False, 0, False, False)
        counts = np.diff(firsts, append=len(boxes))
        inked = np.add.reduceat(boxes[:, 2] - boxes[:, 0], firsts)
        fill = np.median(ends - starts) / width
        is_spaced = np.median(counts) >= 3 and fill > _FULL
        is_unspaced = width > _UNSPACED * height and fill > _JUSTIFIED
        is_dense = np.median(inked) > 0.55 * width
        is_close = np.median(np.diff(middles[firsts])) < _WIDEST_PITCH * height
        return cls(
            len(firsts),
            bool((is_spaced or is_unspaced) and is_dense and is_close),
            float(np.percentile((ends - starts - inked) / np.maximum(counts - 1, 1), 25)),
            bool(np.percentile(starts, 65) < 0.5 * height),
            bool(np.percentile(width - ends, 65) < 0.5 * height),
        )
