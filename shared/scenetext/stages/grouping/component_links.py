"""Which components may follow each other in a line, in which direction, and how well."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenetext.core.boxes import overlapping_pairs
from scenetext.core.records import Component
from scenetext.stages.grouping.component_options import ComponentLinkOptions
from scenetext.stages.grouping.component_shapes import QUARTER, STEP, TURN, Shapes

VERTICAL = -QUARTER
"""Lines run in the directions from this one, straight down, to just short of straight up."""
_MAX_STROKE_RATIO = 3.5
_MAX_MISALIGNMENT = 0.4  # "ph" shares neither top nor bottom.
_PAIRS_AT_ONCE = 20_000


class Links(NamedTuple):
    first: np.ndarray
    second: np.ndarray
    direction: np.ndarray
    quality: np.ndarray
    """1 for twins that touch, falling towards 0."""


class _Pairs(NamedTuple):
    """Pairs of components in the frame of a line. Sizes are (2, m), and the rest (m,)."""

    widths: np.ndarray
    heights: np.ndarray
    advance: np.ndarray
    """From centre to centre, along the line."""
    drop: np.ndarray
    """From centre to centre, across it."""
    direction: np.ndarray

    @property
    def gap(self) -> np.ndarray:
        return self.advance - self.widths.mean(axis=0)

    @property
    def misalignment(self) -> np.ndarray:
        """Of the tops or of the bottoms, whichever agree better, in heights."""
        slack = np.abs(self.heights[0] - self.heights[1]) / 2
        return np.minimum(np.abs(self.drop - slack), self.drop) / self.heights.max(axis=0)


def find_links(
    components: Sequence[Component],
    shapes: Shapes,
    among: np.ndarray,
    options: ComponentLinkOptions,
) -> Links:
    """The links between the components at the positions `among`."""
    boxes = shapes.boxes()[among]
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    if options.link == "stroke-paper":
        reach = np.column_stack([8 * width, 0 * height])
    else:
        gap = options.link_gap if options.link == "similar" else 2
        reach = 0.6 * gap * np.maximum(width, height)[:, None]
    pairs = among[overlapping_pairs(np.hstack([boxes[:, :2] - reach, boxes[:, 2:] + reach]))].T
    likeness = _likeness(components, pairs, options)
    pairs, likeness = pairs[:, likeness > 0], likeness[likeness > 0]
    parts = [
        _test(shapes, pairs[:, i : i + _PAIRS_AT_ONCE], likeness[i : i + _PAIRS_AT_ONCE], options)
        for i in range(0, max(len(likeness), 1), _PAIRS_AT_ONCE)
    ]
    return Links(*map(np.concatenate, zip(*parts, strict=True)))


def _likeness(
    components: Sequence[Component], pairs: np.ndarray, options: ComponentLinkOptions
) -> np.ndarray:
    """How alike the ink of each pair is, in 0..1. What a component does not state is no bar."""
    sign = {"dark": -1, "light": 1, None: 0}
    polarity = np.array([sign.get(each.polarity, 0) for each in components])[pairs]
    alike = polarity[0] * polarity[1] >= 0
    if options.link != "similar":
        return alike.astype(float)
    colors = np.array([each.color or (np.nan,) * 3 for each in components]).reshape(-1, 3)[pairs]
    strokes = np.array([each.stroke_width or np.nan for each in components])[pairs]
    distance = np.nan_to_num(np.linalg.norm(colors[0] - colors[1], axis=1))
    stroke_ratio = np.nan_to_num(_ratio(strokes), nan=1)
    alike &= (distance <= options.link_color) & (stroke_ratio <= _MAX_STROKE_RATIO)
    return alike * np.exp(-distance / 200) / np.sqrt(stroke_ratio)


def _test(
    shapes: Shapes, pairs: np.ndarray, likeness: np.ndarray, options: ComponentLinkOptions
) -> Links:
    """Try each pair in the five line directions nearest to the one between its centres."""
    x, y = (np.diff(np.add(*shapes.span(pairs, k)), axis=0)[0] for k in (0, QUARTER))
    nearest = np.rint(np.degrees(np.arctan2(y, x)) / STEP).astype(int)
    direction = (nearest[:, None] + np.arange(-2, 3) - VERTICAL) % (TURN // 2) + VERTICAL
    pair, column = np.nonzero(np.abs(direction) * STEP <= options.max_tilt)
    pairs, direction = pairs[:, pair], direction[pair, column]
    (start, end), (top, bottom) = (shapes.span(pairs, direction - k) for k in (0, QUARTER))
    advance, drop = np.diff(start + end, axis=0)[0] / 2, np.diff(top + bottom, axis=0)[0] / 2
    framed = _Pairs(end - start, bottom - top, np.abs(advance), np.abs(drop), direction)
    if options.link == "similar":
        linked = _similar(framed, options)
    elif options.link == "stroke-paper":
        linked = _stroke_paper_rule(framed)
    else:
        linked = _equation_2(framed)
    spacing = np.maximum(framed.gap, 0) / framed.heights.max(axis=0)
    quality = np.exp(-spacing - 3 * framed.misalignment) / np.sqrt(_size_ratio(framed))
    first, second = np.where(advance >= 0, pairs, pairs[::-1])
    chosen = linked & (framed.advance > 0)
    return Links(*(each[chosen] for each in (first, second, direction, quality * likeness[pair])))


def _ratio(values: np.ndarray) -> np.ndarray:
    return values.max(axis=0) / values.min(axis=0)


def _size_ratio(pairs: _Pairs) -> np.ndarray:
    """Stacked letters are alike along their line, where others are alike across it."""
    ratio = _ratio(pairs.heights)
    return np.where(pairs.direction == VERTICAL, np.minimum(ratio, _ratio(pairs.widths)), ratio)


def _similar(pairs: _Pairs, options: ComponentLinkOptions) -> np.ndarray:
    gap, height = pairs.gap, pairs.heights.max(axis=0)
    return (
        (_size_ratio(pairs) <= options.link_height)
        & (pairs.misalignment <= _MAX_MISALIGNMENT)
        & (pairs.drop <= 0.5 * height)
        & (gap <= options.link_gap * height)
        & (gap >= -0.7 * pairs.widths.min(axis=0))
    )


def _stroke_paper_rule(pairs: _Pairs) -> np.ndarray:
    """Zheng et al., section 3.3 (1)."""
    return (
        (pairs.direction == 0)
        & (_ratio(pairs.widths) <= 5)
        & (_ratio(pairs.heights) <= 1.5)
        & (pairs.gap <= 8 * pairs.widths.max(axis=0))
        & (pairs.drop <= 0.6 * pairs.heights.max(axis=0))
    )


def _equation_2(pairs: _Pairs) -> np.ndarray:
    """The COLD paper's Eq. 2. Its orientations are read as those of the link and of the line."""
    turn = np.arctan2(pairs.drop, pairs.advance)
    distance = np.hypot(pairs.advance, pairs.drop)
    return (
        (_ratio(pairs.heights) <= 1.5)
        & (turn <= np.pi / 8)
        & (np.abs(distance - pairs.widths.mean(axis=0)) <= pairs.heights.sum(axis=0))
    )
