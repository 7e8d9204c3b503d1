"""Reading order: rows from the top, each from the left, in the frame of the page's own skew."""

import numpy as np

from scenetext.core.geometry import Extent, extent_of
from scenetext.core.records import Line, Record


def _page_angle(lines: list[Line]) -> float:
    """The median angle, by length: one tilted sign or stray word does not turn the page."""
    extents = [extent_of(line.polygon, line.angle) for line in lines]
    lengths = np.array([max(extent.length, 1) for extent in extents])
    angles = np.array([line.angle for line in lines])
    centre = np.degrees(np.angle(lengths @ np.exp(1j * np.radians(angles))))
    turns = (angles - centre + 180) % 360 - 180
    order = turns.argsort()
    return float(centre + turns[order[lengths[order].cumsum().searchsorted(lengths.sum() / 2)]])


def _share_a_row(one: Extent, other: Extent) -> bool:
    shared = min(one.bottom, other.bottom) - max(one.top, other.top)
    small, large = sorted((one.height, other.height))
    return shared > max(0.5 * small, 0.3 * large)


def put_in_reading_order(record: Record) -> None:
    """Sort the lines, and the words by their lines."""
    if len(record.lines) > 1:
        angle = _page_angle(record.lines)
        placed = [(extent_of(line.polygon, angle), line) for line in record.lines]
        rows: list[list[tuple[Extent, Line]]] = []
        for extent, line in sorted(placed, key=lambda pair: pair[0].top + pair[0].bottom):
            if not rows or not _share_a_row(rows[-1][0][0], extent):
                rows.append([])
            rows[-1].append((extent, line))
        record.lines = [line for row in rows for _, line in sorted(row, key=lambda p: p[0].start)]
    rank = {key: i for i, key in enumerate(key for line in record.lines for key in line.words)}
    record.words.sort(key=lambda word: rank.get(word.id, len(rank)))
