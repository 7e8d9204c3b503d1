"""The areas that hide a record's items."""

from collections.abc import Iterator

import numpy as np
import shapely

from scenetext.core.geometry import box_corners, extent_of, text_height
from scenetext.core.records import Item, Record, Word
from scenetext.outputs.shapes import polygon_of

LEAST_MARGIN = 2
"""In pixels: blur and compression carry a letter this far past its edge."""


def covers(record: Record, margin: float) -> Iterator[np.ndarray]:
    """(n, 2) polygons over all that the record holds, `margin` text heights wider on every side."""
    for item in [*record.words, *record.components]:
        yield from covers_of(item, margin)
    heights = {word.id: text_height(word.polygon) for word in record.words}
    for line in record.lines:
        # A line that climbs or bends is much taller than its letters.
        tallest = max((heights[key] for key in line.words if key in heights), default=None)
        yield from covers_of(line, margin, tallest)


def covers_of(item: Item, margin: float, height: float | None = None) -> Iterator[np.ndarray]:
    points = polygon_of(item)
    reach = margin * (height or text_height(points))
    yield widened(points, reach)
    if (*points.min(axis=0), *points.max(axis=0)) != item.box:
        yield widened(box_corners(item.box), reach)  # The user changed one and not the other.


def lengthened(word: Word, margin: float) -> np.ndarray:
    """Its outline with twice the margin at each end, and none above or below."""
    points = polygon_of(word)
    if len(points) == 4:  # The rectangle around a curved word would be mostly not text.
        points = extent_of(points, word.angle).padded(2 * margin * text_height(points), 0).corners()
    return points


def widened(points: np.ndarray, reach: float) -> np.ndarray:
    ring = shapely.linestrings([*points, points[0]])
    wider = ring.buffer(
        max(reach, LEAST_MARGIN), cap_style="square", join_style="mitre", mitre_limit=2
    )
    return np.asarray(wider.exterior.coords)
