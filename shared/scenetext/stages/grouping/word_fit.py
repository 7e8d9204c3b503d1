"""Fit proposed words to the characters found inside them, and mend their breaks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from scenetext.core.geometry import Extent, Outline, extent_of, is_stack, outline
from scenetext.core.mask_batch import load_batch
from scenetext.core.records import Record, Word
from scenetext.stages.grouping.component_lines import extent_around
from scenetext.stages.grouping.component_shapes import Shapes
from scenetext.stages.grouping.word_lines import line_outline
from scenetext.stages.grouping.word_spaces import are_one_word, spaces_in

_TRIAL_TURNS = np.arange(-9, 9.5, 0.5)
_ALIGNED = 0.05
"""Letters' tops or bottoms line up when they are within this many heights of each other."""
_SHORTFALL = (0.55, 0.4)
"""Ink that ends within this many heights of a side, along and across, shows where that side is.
A longer shortfall more likely means that a character was not found."""
_MARGIN = (0.1, 0.06)
_LEGIBLE = 0.55
"""The mean score of characters that are trusted."""


def _baseline_angle(rims: np.ndarray, angle: float) -> float:
    """The nearby angle at which most letters line up. Unlike a tight box, it ignores descenders."""
    if len(rims) < 3:
        return angle
    angles = round(angle) + _TRIAL_TURNS
    depths = rims @ np.array([np.sin(np.radians(angles)), np.cos(np.radians(angles))])
    sides = np.sort([depths.min(axis=1), depths.max(axis=1)], axis=1)
    height = (sides[1, -1] - sides[0, 0]).min()
    aligned = np.maximum(1 - np.diff(sides, axis=1) / (_ALIGNED * height), 0).sum(axis=(0, 1))
    best = np.argmax(aligned - 0.05 * abs(_TRIAL_TURNS) + 0.3 * (angles == 0))
    return float(angles[best]) if aligned[best] > 0.8 * (len(rims) - 1) else angle


def _fitted(proposed: Extent, boxes: np.ndarray) -> Extent:
    """Each side moves out to the ink, or in to a margin round it."""
    ink = extent_around(boxes, proposed.angle)
    size, sides = min(proposed.height, 2 * proposed.length), []
    for index, (side, edge) in enumerate(zip(proposed[1:], ink[1:], strict=True)):
        outward = 1 if index > 1 else -1
        room = outward * (side - edge) / size
        if abs(room) < _SHORTFALL[index % 2]:
            side = edge + outward * size * min(max(room, 0), _MARGIN[index % 2])
        sides.append(side)
    return Extent(proposed.angle, *sides)


class _Ink:
    """The characters of a record's proposed words."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._shapes = Shapes.of(load_batch(record))
        self._inside: dict[int | None, list[int]] = defaultdict(list)
        for position, component in enumerate(record.components):
            self._inside[component.word].append(position)

    def in_order(self, word: Word, angle: float) -> tuple[list[int], np.ndarray]:
        """The positions of a word's characters, and their boxes in the frame at `angle`."""
        positions = self._inside[word.id]
        boxes = self._shapes.framed(positions, angle)
        axis = int(is_stack(word.polygon))
        order = np.argsort(boxes[:, axis] + boxes[:, 2 + axis], kind="stable")
        return [positions[index] for index in order.tolist()], boxes[order]

    def is_legible(self, word: Word) -> bool:
        """Whether it is a straight row of likely characters, which may overrule its outline."""
        scores = [self._record.components[at].score or 0 for at in self._inside[word.id]]
        is_row = len(word.polygon) == 4 and not is_stack(word.polygon)
        return is_row and sum(scores) > _LEGIBLE * len(scores)

    def baseline_angle(self, word: Word) -> float:
        return _baseline_angle(self._shapes.rims[self._inside[word.id]], word.angle)

    def give(self, word: Word, positions: list[int]) -> None:
        self._inside[word.id] = positions
        word.components = [self._record.components[position].id for position in positions]
        for position in positions:
            self._record.components[position].word = word.id


def _are_stacked(boxes: np.ndarray, angle: float) -> bool:
    """Down a stack, letters lie along the line by their long side; in a turned word, across it."""
    if abs(angle + 90) > 12 or len(boxes) < 3:
        return False
    shapes = np.sort((boxes[:, 2] - boxes[:, 0]) / (boxes[:, 3] - boxes[:, 1]))
    return bool(0.85 < shapes[len(shapes) // 4] < 2)


def _offspring(record: Record, parents: Sequence[Word], shape: Outline) -> Word:
    scores = [parent.score for parent in parents if parent.score is not None]
    return Word(
        id=record.new_id(),
        score=max(scores, default=None),
        parents=[parent.id for parent in parents],
        extra={key: value for parent in parents for key, value in parent.extra.items()},
        **shape,
    )


def _joined(record: Record, ink: _Ink, line: list[Word]) -> Iterator[Word]:
    """A line's words, with those that the network broke in mid-word made whole."""
    runs = [line[:1]]
    for word, following in pairwise(line):
        pair = (word, following)
        letters = (ink.in_order(each, word.angle)[1] for each in pair)
        if all(map(ink.is_legible, pair)) and are_one_word(*letters):
            runs[-1].append(following)
        else:
            runs.append([following])
    for run in runs:
        whole = run[0]
        if len(run) > 1:
            whole = _offspring(
                record, run, outline(*line_outline(run), record.width, record.height)
            )
            ink.give(whole, [at for word in run for at in ink.in_order(word, word.angle)[0]])
        yield whole


def _pieces(record: Record, ink: _Ink, word: Word) -> Iterator[Word]:
    """The word fitted to its ink, or the several words that it turns out to be."""
    if not ink.is_legible(word):
        ink.give(word, ink.in_order(word, word.angle)[0])
        yield word
        return
    proposed = extent_of(word.polygon, ink.baseline_angle(word))
    positions, boxes = ink.in_order(word, proposed.angle)
    if _are_stacked(boxes, proposed.angle):
        upright = extent_of(word.polygon, proposed.angle + 90)
        word = replace(
            word, **outline(upright.corners(), upright.angle, record.width, record.height)
        )
        ink.give(word, positions)
        yield word
        return
    spaces, margin = spaces_in(boxes), _MARGIN[0] * proposed.height
    for first, last in pairwise([0, *spaces, len(boxes)]):
        part = proposed._replace(
            start=boxes[first, 0] - margin if first else proposed.start,
            end=boxes[:last, 2].max() + margin if last < len(boxes) else proposed.end,
        )
        corners = _fitted(part, boxes[first:last]).corners()
        shape = outline(corners, proposed.angle, record.width, record.height)
        piece = _offspring(record, [word], shape) if spaces else replace(word, **shape)
        ink.give(piece, positions[first:last])
        yield piece


def fit_words(record: Record, lines: list[list[Word]]) -> list[list[Word]]:
    """Each line's words anew, with their characters. One without any stays as it was proposed."""
    ink = _Ink(record)
    return [
        [piece for word in _joined(record, ink, line) for piece in _pieces(record, ink, word)]
        for line in lines
    ]
