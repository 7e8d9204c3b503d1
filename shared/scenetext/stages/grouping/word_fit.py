"""Fit proposed words to the characters found inside them, and mend their breaks.

The network has already judged every gap, so the ink overrules it only where it is clear. Lengths
are in heights of the text, and were tuned on validation images.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from scenetext.core.geometry import (
    Extent,
    Outline,
    extent_of,
    is_stack,
    length_and_height,
    outline,
    text_height,
)
from scenetext.core.mask_batch import load_batch
from scenetext.core.records import Record, Word
from scenetext.stages.grouping.component_chains import Chain
from scenetext.stages.grouping.component_lines import extent_around, line_angle
from scenetext.stages.grouping.component_shapes import Shapes
from scenetext.stages.grouping.spacing import capital_height, excess_gaps

_SHORTFALL = (0.55, 0.4)
"""Ink that ends within this many heights of a side, along and across, shows where that side is.
A longer shortfall more likely means that a character was not found."""
_MARGIN = (0.1, 0.1)
_LEAST_MARGIN = (1.5, 1.0)
"""Pixels, along and across. Round small print, people draw boxes a pixel or two off the ink."""
_LOOSEST = 1.55
"""For its margin a word counts as at most so many times as high as its ink."""
_MOST_TURN = 9
_LEGIBLE, _CERTAIN = 0.55, 0.99
"""Mean scores of characters that are trusted; and of those on clean ground, which have 1."""
_POINT_GAP, _TOKEN_GAP, _LETTER_GAP = 0.17, 0.1, 0.06
"""The excess gap that is not yet a space: at a point, elsewhere in a token, and between letters."""
_FEWEST, _LONG_TOKEN = 4, 18
_MARK = 0.35
_LEAST_PIXELS, _WIDEST_LETTER = 28, 1.3
"""In lower text blur closes the spaces, and anything wider is letters that ran together."""


class _Inked(NamedTuple):
    """A word with its characters, in order along it."""

    word: Word
    positions: list[int]
    """In the record's components."""
    boxes: np.ndarray
    """(n, 4) start, top, end and bottom in the word's frame."""
    trust: float
    """Their mean score. Only a straight word's characters may overrule its outline."""


def fit_words(record: Record, lines: list[list[Word]]) -> list[list[Word]]:
    """Each line's words anew, with their characters. One without any stays as it was proposed."""
    shapes, inside = Shapes.of(load_batch(record)), defaultdict(list)
    for position, component in enumerate(record.components):
        inside[component.word].append(position)
    level_boxes = shapes.boxes().astype(float)

    def inked(word: Word, positions: list[int]) -> _Inked:
        boxes = shapes.framed(positions, word.angle) if word.angle else level_boxes[positions]
        axis = int(is_stack(word.polygon))
        order = (boxes[:, axis] + boxes[:, 2 + axis]).argsort(kind="stable")
        scores = [record.components[position].score or 0 for position in positions]
        trust = sum(scores) / len(scores) if scores and len(word.polygon) == 4 else 0
        return _Inked(word, [positions[at] for at in order.tolist()], boxes[order], trust)

    def fitted(run: list[_Inked]) -> Word:
        whole = run[0]
        if len(run) > 1:
            positions = [position for piece in run for position in piece.positions]
            whole = inked(_joined(record, [piece.word for piece in run]), positions)
        if whole.trust > _LEGIBLE and _are_stacked(whole.boxes, whole.word.angle):
            upright = extent_of(whole.word.polygon, whole.word.angle + 90)
            whole = inked(replace(whole.word, **_outline(record, upright)), whole.positions)
        elif whole.trust > _LEGIBLE and whole.word.angle and len(whole.positions) >= _FEWEST:
            angle = line_angle(shapes, Chain(whole.positions, round(whole.word.angle), []))
            if abs(angle - whole.word.angle) < _MOST_TURN and not is_stack(whole.word.polygon):
                turned = extent_of(whole.word.polygon, angle)
                whole = inked(replace(whole.word, **_outline(record, turned)), whole.positions)
        return _with_characters(record, whole)

    return [
        [fitted(run) for run in _runs([inked(word, inside[word.id]) for word in line], shapes)]
        for line in lines
    ]


def _outline(record: Record, extent: Extent) -> Outline:
    return outline(extent.corners(), extent.angle, record.width, record.height)


def _with_characters(record: Record, inked: _Inked) -> Word:
    word, characters = inked.word, [record.components[at] for at in inked.positions]
    for character in characters:
        character.word = word.id
    word.components = [each.id for each in characters[:: -1 if word.right_to_left else 1]]
    if inked.trust <= _LEGIBLE:
        return word
    proposed, ink = extent_of(word.polygon, word.angle), extent_around(inked.boxes, word.angle)
    extent = _fitted(proposed, ink, text_height(word.polygon))
    return word if extent == proposed else replace(word, **_outline(record, extent))


def _fitted(proposed: Extent, ink: Extent, size: float) -> Extent:
    """Each side moves out to the ink, or in to a margin round it."""
    sides, height = [], min(size, _LOOSEST * ink.height)
    for index, (side, edge) in enumerate(zip(proposed[1:], ink[1:], strict=True)):
        outward = 1 if index > 1 else -1
        room = outward * (side - edge)
        if room < 0:
            side = edge
        elif room < size * _SHORTFALL[index % 2]:
            margin = max(height * _MARGIN[index % 2], _LEAST_MARGIN[index % 2])
            side = edge + outward * min(room, margin)
        sides.append(side)
    return Extent(proposed.angle, *sides)


def _runs(line: list[_Inked], shapes: Shapes) -> list[list[_Inked]]:
    """A line's proposals, with those that are pieces of one word together."""
    runs = [line[:1]]
    for one, other in pairwise(line):
        trust, angle, following = min(one.trust, other.trust), one.word.angle, other.boxes
        if trust > _LEGIBLE and angle != other.word.angle:
            following = shapes.framed(other.positions, angle)
        if trust > _LEGIBLE and _are_one_word(one.boxes, following, are_certain=trust > _CERTAIN):
            runs[-1].append(other)
        else:
            runs.append([other])
    return runs


def _are_one_word(first: np.ndarray, second: np.ndarray, *, are_certain: bool) -> bool:
    """Whether the characters of two neighbouring proposals run on without a space."""
    boxes, at = np.concatenate([first, second]), len(first)
    height = capital_height(boxes)
    excess = excess_gaps(boxes, height)[at - 1]
    if excess > _POINT_GAP or len(boxes) < _FEWEST:
        return False
    starts, tops, ends, bottoms = boxes.T
    is_mark = bottoms - tops < _MARK * height
    is_point = is_mark & (tops > np.median(tops) + 0.2 * height)
    if are_certain and is_point[at - 1 : at + 1].any():
        return True
    # An f or a j leans over a space, and blur closes one. So between letters it takes more.
    if are_certain and (len(boxes) >= _LONG_TOKEN or is_mark[1:-1].any() or excess == -np.inf):
        return bool(excess < _TOKEN_GAP)
    is_sharp = height >= _LEAST_PIXELS and (ends - starts).max() < _WIDEST_LETTER * height
    return bool(is_sharp and starts[at] > ends[at - 1] and excess < _LETTER_GAP)


def _are_stacked(boxes: np.ndarray, angle: float) -> bool:
    """Down a stack, letters lie along the line by their long side; in a turned word, across it."""
    if abs(angle + 90) > 12 or len(boxes) < 3:
        return False
    shapes = np.sort((boxes[:, 2] - boxes[:, 0]) / (boxes[:, 3] - boxes[:, 1]))
    return bool(0.85 < shapes[len(shapes) // 4] < 2)


def _joined(record: Record, parents: Sequence[Word]) -> Word:
    longest = max(parents, key=lambda word: length_and_height(word.polygon))
    scores = [parent.score for parent in parents if parent.score is not None]
    return Word(
        id=record.new_id(),
        score=max(scores, default=None),
        parents=[parent.id for parent in parents],
        right_to_left=longest.right_to_left,
        extra={key: value for parent in parents for key, value in parent.extra.items()},
        **_outline(record, extent_of([parent.polygon for parent in parents], longest.angle)),
    )
