"""Lengthen words over the letters that no earlier stage found, going by the character CNN."""

from collections.abc import Sequence

import numpy as np

from scenetext.core.boxes import overlapping_pairs
from scenetext.core.geometry import Extent, extent_of, is_stack, outline
from scenetext.core.picture import Picture
from scenetext.core.records import Outlined, Record, Word
from scenetext.stages.grouping.line_outlines import line_outline
from scenetext.stages.verify.strips import BACKGROUND, band_of, classify, strip_of

_MOST_BACKGROUND = 0.2
"""The probability of background at which the text has ended."""
_OVERSHOOT, _LEAST_LETTER = 0.2, 0.3
"""In heights: how far past the text a window still sees it, and the least that is worth adding."""


def complete_words(record: Record, picture: Picture, model: str, reach: float) -> None:
    """Move each end out by up to `reach` heights, but only halfway to the next word."""
    words = [word for word in record.words if len(word.polygon) == 4 and not is_stack(word.polygon)]
    extents = [extent_of(word.polygon, word.angle) for word in words]
    stretches = [extent.padded(reach * extent.height, 0).corners() for extent in extents]
    neighbours: list[list[Word]] = [[] for _ in words]
    for one, other in overlapping_pairs([[*each.min(0), *each.max(0)] for each in stretches]):
        neighbours[one].append(words[other])
        neighbours[other].append(words[one])
    longer = {}
    for word, extent, stretch, near in zip(words, extents, stretches, neighbours, strict=True):
        strip, centres = strip_of(band_of(picture, stretch), 1)
        is_text = classify(model, strip)[:, BACKGROUND] < _MOST_BACKGROUND
        before, after = _room_beside(extent, near)
        past_start, past_end = reach - centres, centres - reach - extent.length / extent.height
        start = extent.start - extent.height * _run_on(past_start[::-1], is_text[::-1], before)
        end = extent.end + extent.height * _run_on(past_end, is_text, after)
        if (start, end) != (extent.start, extent.end):
            longer[word.id] = extent._replace(start=start, end=end).corners()
    _set_outlines(record, longer, picture)


def _room_beside(extent: Extent, neighbours: Sequence[Word]) -> tuple[float, float]:
    """Heights from its start back to another word in its row, and from its end on to one."""
    before = after = np.inf
    for other in (extent_of(word.polygon, extent.angle) for word in neighbours):
        shared = min(other.bottom, extent.bottom) - max(other.top, extent.top)
        if shared > 0.5 * min(extent.height, other.height):
            if other.start < extent.start:
                before = min(before, extent.start - other.end)
            if other.end > extent.end:
                after = min(after, other.start - extent.end)
    return before / extent.height, after / extent.height


def _run_on(distances: np.ndarray, is_text: np.ndarray, room: float) -> float:
    """How far text goes on past an end, from windows at rising `distances` from it."""
    ends = distances[(distances > -0.1) & ~is_text]
    length = float(ends[0] if len(ends) else distances[-1]) - _OVERSHOOT
    if min(length, room) < _LEAST_LETTER:
        return 0
    return room / 2 if length + _OVERSHOOT > room else length


def _set_outlines(record: Record, corners: dict[int, np.ndarray], picture: Picture) -> None:
    def fit(item: Outlined, points: np.ndarray, angle: float) -> None:
        inside = points.clip(picture.bounds[:2], picture.bounds[2:])
        shape = outline(inside, angle, record.width, record.height)
        item.box, item.polygon, item.angle = shape["box"], shape["polygon"], shape["angle"]

    words = {word.id: word for word in record.words}
    for key, points in corners.items():
        fit(words[key], points, words[key].angle)
    for line in record.lines:
        if not corners.keys().isdisjoint(line.words):
            fit(line, *line_outline([words[member] for member in line.words]))
