"""Fit proposed words to the characters found inside them, and split those that ran together."""

from collections import defaultdict

import numpy as np

from scenetext.geometry import Extent, extent_of, outline, text_axes
from scenetext.grouping.component_shapes import Shapes
from scenetext.mask_batch import load_batch
from scenetext.records import Component, Record, Word

_LEVEL = 4.0
"""Degrees of tilt that may be the network's error and not the text's."""
_SHORTFALL = (0.35, 0.25)
"""Ink that ends within this many heights of a side, along and across, shows where that side is.
A longer shortfall more likely means that a character was not found."""
_MARGIN = (0.08, 0.05)
_GAP_FACTOR = 2.0
_GAP_MARGIN = 0.2
_MISSING_LETTER = 0.9


def _boxes(rims: np.ndarray, angle: float) -> np.ndarray:
    """Each character's start, top, end and bottom in the frame of text at `angle`."""
    local = rims @ text_axes(angle).T
    return np.hstack([local.min(axis=1), local.max(axis=1)])


def _ink_angle(rims: np.ndarray, angle: float) -> float:
    if 0 < abs(angle) < _LEVEL and extent_of(rims, 0).height < 1.04 * extent_of(rims, angle).height:
        return 0.0
    return angle


def _fitted(proposed: Extent, boxes: np.ndarray) -> Extent:
    ink = Extent(
        proposed.angle, *boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()
    )
    size = min(proposed.height, 2 * proposed.length)
    padded = ink.padded(_MARGIN[0] * size, _MARGIN[1] * size)
    sides = (
        padded[side] if abs(ink[side] - proposed[side]) < shortfall * size else proposed[side]
        for side, shortfall in enumerate(2 * _SHORTFALL, start=1)
    )
    return Extent(proposed.angle, *sides)


def _breaks(boxes: np.ndarray, height: float) -> list[int]:
    """Where words begin: at gaps clearly wider than the rest, yet too narrow for a lost letter."""
    if len(boxes) < 4:
        return []
    gaps = (boxes[1:, 0] - np.maximum.accumulate(boxes[:-1, 2])).tolist()
    usual = max(sorted(gaps)[len(gaps) // 2], 0)
    least, most = _GAP_FACTOR * usual + _GAP_MARGIN * height, usual + _MISSING_LETTER * height
    tall = (boxes[:, 3] - boxes[:, 1] > 0.4 * height).tolist()
    return [i + 1 for i, gap in enumerate(gaps) if least < gap < most and tall[i] and tall[i + 1]]


def _pieces(record: Record, word: Word, members: list[Component], rims: np.ndarray) -> list[Word]:
    angle = _ink_angle(rims, word.angle)
    proposed, boxes = extent_of(word.polygon, angle), _boxes(rims, angle)
    is_stack = proposed.height > 1.5 * proposed.length
    order = np.argsort(boxes[:, int(is_stack)] + boxes[:, 2 + is_stack], kind="stable")
    boxes, members = boxes[order], [members[index] for index in order.tolist()]
    word.components = [member.id for member in members]
    if len(word.polygon) > 4:
        return [word]
    breaks = [] if is_stack else _breaks(boxes, proposed.height)
    pieces = []
    for first, last in zip([0, *breaks], [*breaks, len(boxes)], strict=True):
        part = proposed._replace(
            start=boxes[first, 0] if first else proposed.start,
            end=boxes[:last, 2].max() if last < len(boxes) else proposed.end,
        )
        shape = outline(
            _fitted(part, boxes[first:last]).corners(), angle, record.width, record.height
        )
        if not breaks:
            word.box, word.polygon, word.angle = shape["box"], shape["polygon"], shape["angle"]
            return [word]
        piece = Word(
            id=record.new_id(), score=word.score, parents=[word.id], extra=word.extra, **shape
        )
        for member in members[first:last]:
            member.word = piece.id
            piece.components.append(member.id)
        pieces.append(piece)
    return pieces


def fit_words(record: Record) -> None:
    """Give each word its characters in order. One without any stays as it was proposed."""
    inside = defaultdict(list)
    for position, component in enumerate(record.components):
        inside[component.word].append(position)
    rims, words = Shapes.of(load_batch(record)).rims, []
    for word in record.words:
        members = [record.components[position] for position in inside[word.id]]
        words += _pieces(record, word, members, rims[inside[word.id]]) if members else [word]
    record.words = words
