"""Join words into lines at any angle: along their baselines, or down a stack."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scenetext.core.boxes import overlapping_pairs
from scenetext.core.geometry import (
    STACK_ASPECT,
    Extent,
    angle_of,
    extent_of,
    is_curved,
    turn_between,
)
from scenetext.core.records import Word
from scenetext.stages.grouping.page_frame import boxes_in_frame, page_angle

_HEIGHT_RATIO = 2.0
_MARK_RATIO = 8.0
_TURN, _ARC_TURN = 25.0, 75.0
_STEEP = 50.0
_STACK_GAP = 0.8
_SQUARE = 1.2
"""Height over length: Chinese and Japanese characters are under it, and digits over."""
_ROW_HEIGHT = 2.5
"""In the page's usual thickness. Anything taller is a piece of a column, not a cell of a row."""
_PAIRS_AT_ONCE = 50_000
_ENTRY, _EXIT = 0, 1


class _Port(NamedTuple):
    """The middle of the side by which a line enters or leaves a word."""

    x: float
    y: float
    angle: float
    size: float
    length: float
    """Of the word."""


def _port(one: Sequence[float], other: Sequence[float], angle: float, length: float) -> _Port:
    x, y = (one[0] + other[0]) / 2, (one[1] + other[1]) / 2
    return _Port(x, y, angle, math.dist(one, other), length)


def _ends(word: Word, extent: Extent, stacked: bool) -> tuple[_Port, _Port]:
    if is_curved(word.polygon) and not stacked:
        points, half = word.polygon, len(word.polygon) // 2
        first = angle_of(*np.subtract(points[1], points[0]))
        last = angle_of(*np.subtract(points[half - 1], points[half - 2]))
        sides = (points[0], points[-1], first), (points[half - 1], points[half], last)
        return _port(*sides[0], extent.length), _port(*sides[1], extent.length)
    a, b, c, d = extent.corners().tolist()
    if stacked and abs(turn_between(word.angle, -90)) > _TURN:
        down = word.angle - 90
        return _port(a, b, down, extent.height), _port(d, c, down, extent.height)
    return _port(a, d, word.angle, extent.length), _port(b, c, word.angle, extent.length)


def _links(ends: np.ndarray, pairs: np.ndarray, max_gap: float) -> Iterator[tuple[float, int, int]]:
    """Of each pair, either way round, where one word can follow the other: how poorly, and they."""
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = pairs[start : start + _PAIRS_AT_ONCE]
        first, second = np.concatenate([some, some[:, ::-1]]).T
        leave, enter = _Port(*ends[first, _EXIT].T), _Port(*ends[second, _ENTRY].T)
        small, large = np.sort(np.maximum([leave.size, enter.size], 1), axis=0)
        turn = turn_between(leave.angle, enter.angle)
        heading = np.radians(leave.angle + turn / 2)
        x, y, cosine, sine = enter.x - leave.x, enter.y - leave.y, np.cos(heading), np.sin(heading)
        gap, offset = x * cosine - y * sine, abs(x * sine + y * cosine)
        # A dash or a lone small letter lies within its neighbour's height.
        lengths = np.array([leave.length, enter.length])
        of_small, of_large = np.where(leave.size < enter.size, lengths, lengths[::-1])
        is_mark = (of_small < large) & (large < of_large) & (offset + small / 2 <= 0.6 * large)
        # Long words round a stamp or an arch turn sharply, and meet at their corners.
        is_arc = (lengths.min(axis=0) > 2.5 * large) & (large < 1.5 * small)
        alike = (large <= _HEIGHT_RATIO * small) | (is_mark & (large <= _MARK_RATIO * small))
        alike &= abs(turn) <= np.where(is_arc & (gap < 1.2 * large), _ARC_TURN, _TURN)
        overlap = np.clip(0.7 * lengths.min(axis=0), 0.6 * small, 1.5 * small)
        near = (-overlap < gap) & (gap < max_gap * (small + large) / 2)
        fits = alike & near & (offset <= 0.4 * large)
        cost = (abs(gap) + 2 * offset) / large + np.maximum(abs(turn) / _TURN - 1, 0)
        yield from zip(*(each[fits].tolist() for each in (cost, first, second)), strict=True)


def _chains(count: int, links: Iterator[tuple[float, int, int]]) -> list[list[int]]:
    """Take the best links first, one into and one out of each word, and never close a ring."""
    following: dict[int, int] = {}
    followers: set[int] = set()
    far_end = list(range(count))
    for _, first, second in sorted(links):
        if first not in following and second not in followers and far_end[first] != second:
            following[first] = second
            followers.add(second)
            head, tail = far_end[first], far_end[second]
            far_end[head], far_end[tail] = tail, head
    chains = [[index] for index in range(count) if index not in followers]
    for chain in chains:
        while chain[-1] in following:
            chain.append(following[chain[-1]])
    return chains


def _face_the_same_way(words: Sequence[Word], extents: list[Extent], pairs: np.ndarray) -> None:
    """Which way up steep text stands is a guess, so a word follows a surer one beside it.

    That is a longer word that is steep too, or one less steep that it meets head to head.
    """
    is_steep = np.array([_STEEP < abs(word.angle) < 180 - _STEEP for word in words])

    def sureness(index: int) -> tuple[bool, float]:
        return not is_steep[index], extents[index].length

    doubtful = [sorted(pair, key=sureness) for pair in pairs[is_steep[pairs].any(axis=1)].tolist()]
    for index, guide in sorted(doubtful, key=lambda pair: sureness(pair[1]), reverse=True):
        word, other = words[index], words[guide]
        ends = zip(
            _ends(word, extents[index], False), _ends(other, extents[guide], False), strict=True
        )
        is_head_on = any(
            math.dist(own[:2], its[:2]) < 1.3 * its.size
            and abs(turn_between(own.angle, its.angle)) > 180 - _ARC_TURN
            for own, its in ends
        )
        if is_head_on or (
            is_steep[guide] and abs(turn_between(word.angle, other.angle)) > 180 - _TURN
        ):
            half = len(word.polygon) // 2
            word.polygon = word.polygon[half:] + word.polygon[:half]
            word.angle = round(turn_between(180, word.angle), 1)
            extents[index] = extent_of(word.polygon, word.angle)


def _stand_in_rows(words: Sequence[Word], stacks: list[list[int]]) -> list[bool]:
    """Whether each stack is really a column of a table or of line numbers.

    Then most of its members are level with other words. Square characters that are level only
    with those of other stacks are vertical Chinese or Japanese.
    """
    boxes = boxes_in_frame(words, page_angle([[word] for word in words]))
    middles, heights = (boxes[:, 1] + boxes[:, 3]) / 2, boxes[:, 3] - boxes[:, 1]
    aspects = heights / np.maximum(boxes[:, 2] - boxes[:, 0], 1)
    in_rows = np.ones(len(words), bool)
    for stack in stacks:
        in_rows[stack] = len(stack) == 1 or np.median(aspects[stack]) > _SQUARE
    is_low = heights < _ROW_HEIGHT * np.median(heights / np.maximum(aspects, 1))
    in_rows &= is_low
    levels = np.sort(middles[in_rows])
    low, high = levels.searchsorted(middles + np.outer((-0.3, 0.3), heights))
    has_company = (high - low > in_rows) & is_low
    return [len(stack) > 1 and has_company[stack].mean() > 0.5 for stack in stacks]


def chain_words(words: Sequence[Word], max_gap: float) -> list[list[Word]]:
    """Each line's words, as they are read. `max_gap` is in heights. It may turn words over."""
    if not words:
        return []
    extents = [extent_of(word.polygon, word.angle) for word in words]
    reach = np.array([min(e.height, 3 * e.length) for e in extents]) * max(max_gap, _STACK_GAP)
    boxes = np.array([word.box for word in words]) + reach[:, None] * (-1, -1, 1, 1) * 0.75
    pairs = overlapping_pairs(boxes)
    _face_the_same_way(words, extents, pairs)

    def chained(
        among: Sequence[int], pairs: np.ndarray, gap: float, *, stacked: bool
    ) -> list[list[int]]:
        """`pairs` and the chains are positions in `among`."""
        ports = (_ends(words[index], extents[index], stacked) for index in among)
        ends = np.fromiter(ports, np.dtype((float, (2, 5)))) if len(pairs) else np.zeros(0)
        return _chains(len(among), _links(ends, pairs, gap))

    tallness = np.array(
        [
            0 if is_curved(word.polygon) else extent.height / max(extent.length, 1)
            for word, extent in zip(words, extents, strict=True)
        ]
    )
    # A lone I follows a word, but two tall ones side by side are columns.
    lower, taller = np.sort(tallness[pairs], axis=1).T
    beside = pairs[(lower < _SQUARE) | (lower * taller < STACK_ASPECT**2)]
    chains = chained(range(len(words)), beside, max_gap, stacked=False)

    narrow = [
        first
        for first, *rest in chains
        if not rest
        and (tallness[first] > 0.75 or abs(turn_between(words[first].angle, -90)) <= _TURN)
    ]
    place = np.full(len(words), -1)
    place[narrow] = range(len(narrow))
    above = place[pairs]
    above = above[above.min(axis=1) >= 0]
    stacks = [
        [narrow[at] for at in each] for each in chained(narrow, above, _STACK_GAP, stacked=True)
    ]
    chains = [chain for chain in chains if place[chain[0]] < 0]
    in_rows = _stand_in_rows(words, stacks) if len(stacks) < len(narrow) else [False] * len(stacks)
    for stack, is_table in zip(stacks, in_rows, strict=True):
        chains += [[index] for index in stack] if is_table else [stack]
    return [[words[index] for index in chain] for chain in chains]
