"""Join words into lines at any angle: along their baselines, or down a stack."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scenetext.core.boxes import overlapping_pairs
from scenetext.core.geometry import STACK_ASPECT, Extent, angle_of, extent_of, text_axes
from scenetext.core.records import Word

_HEIGHT_RATIO = 2.0
_TURN = 25.0
_STEEP = 50.0
_BENT = 14.0
"""A line whose words turn by more degrees than this gets an outline that follows them."""
_STACK_GAP = 0.8
_PAIRS_AT_ONCE = 50_000
_ENTRY, _EXIT = 0, 1


class _Port(NamedTuple):
    """The middle of the side by which a line enters or leaves a word."""

    x: float
    y: float
    angle: float
    size: float


def _turn(one: float, other: float) -> float:
    return (other - one + 180) % 360 - 180


def _port(one: Sequence[float], other: Sequence[float], angle: float) -> _Port:
    return _Port((one[0] + other[0]) / 2, (one[1] + other[1]) / 2, angle, math.dist(one, other))


def _is_curved(word: Word) -> bool:
    return len(word.polygon) > 4 and len(word.polygon) % 2 == 0


def _ends(word: Word, extent: Extent, stacked: bool) -> tuple[_Port, _Port]:
    if _is_curved(word) and not stacked:
        points, half = word.polygon, len(word.polygon) // 2
        first = angle_of(*np.subtract(points[1], points[0]))
        last = angle_of(*np.subtract(points[half - 1], points[half - 2]))
        return _port(points[0], points[-1], first), _port(points[half - 1], points[half], last)
    a, b, c, d = extent.corners().tolist()
    if stacked:
        return _port(a, b, word.angle - 90), _port(d, c, word.angle - 90)
    return _port(a, d, word.angle), _port(b, c, word.angle)


def _links(ends: np.ndarray, pairs: np.ndarray, max_gap: float) -> Iterator[tuple[float, int, int]]:
    """Of each pair, either way round, where one word can follow the other: how poorly, and they."""
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = pairs[start : start + _PAIRS_AT_ONCE]
        first, second = np.concatenate([some, some[:, ::-1]]).T
        leave, enter = _Port(*ends[first, _EXIT].T), _Port(*ends[second, _ENTRY].T)
        small, large = np.sort(np.maximum([leave.size, enter.size], 1), axis=0)
        turn = _turn(leave.angle, enter.angle)
        heading = np.radians(leave.angle + turn / 2)
        x, y, cosine, sine = enter.x - leave.x, enter.y - leave.y, np.cos(heading), np.sin(heading)
        gap, offset = x * cosine - y * sine, abs(x * sine + y * cosine)
        alike = (large <= _HEIGHT_RATIO * small) & (abs(turn) <= _TURN)
        near = (-0.6 * small < gap) & (gap < max_gap * (small + large) / 2)
        fits = alike & near & (offset <= 0.4 * large)
        cost = (abs(gap) + 2 * offset) / large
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
    """Which way up steep text stands is a guess, so a word follows a longer one beside it."""
    is_steep = np.array([_STEEP < abs(word.angle) < 180 - _STEEP for word in words])
    steep = pairs[is_steep[pairs].all(axis=1)].tolist()
    for pair in sorted(steep, key=lambda pair: -max(extents[i].length for i in pair)):
        shorter, longer = sorted(pair, key=lambda i: extents[i].length)
        word = words[shorter]
        if abs(_turn(word.angle, words[longer].angle)) > 180 - _TURN:
            half = len(word.polygon) // 2
            word.polygon = word.polygon[half:] + word.polygon[:half]
            word.angle = round(_turn(180, word.angle), 1)
            extents[shorter] = extent_of(word.polygon, word.angle)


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
        ends = np.fromiter(ports, np.dtype((float, (2, 4)))) if len(pairs) else np.zeros(0)
        return _chains(len(among), _links(ends, pairs, gap))

    tallness = np.array(
        [
            0 if _is_curved(word) else extent.height / max(extent.length, 1)
            for word, extent in zip(words, extents, strict=True)
        ]
    )
    beside = pairs[tallness[pairs].min(axis=1) < STACK_ASPECT]
    chains = chained(range(len(words)), beside, max_gap, stacked=False)

    narrow = [chain[0] for chain in chains if len(chain) == 1 and tallness[chain[0]] > 0.75]
    place = np.full(len(words), -1)
    place[narrow] = range(len(narrow))
    above = place[pairs]
    stacks = chained(narrow, above[above.min(axis=1) >= 0], _STACK_GAP, stacked=True)
    return [[words[index] for index in chain] for chain in chains if place[chain[0]] < 0] + [
        [words[narrow[position]] for position in stack] for stack in stacks
    ]


def line_outline(words: Sequence[Word]) -> tuple[np.ndarray, float]:
    """The polygon and angle of the line that holds these words, given in reading order."""
    polygons = [np.array(word.polygon, float) for word in words]
    if len(words) == 1:
        return polygons[0], words[0].angle
    chord = angle_of(*(polygons[-1].mean(axis=0) - polygons[0].mean(axis=0)))
    mean = angle_of(*np.sum([text_axes(word.angle)[0] for word in words], axis=0))
    turns = [_turn(mean, word.angle) for word in words]
    is_stack = abs(_turn(mean, chord)) > 45
    bent = max(turns) - min(turns) > _BENT * 2 or any(map(_is_curved, words))
    if bent and not is_stack:
        tops = [polygon[: len(polygon) // 2] for polygon in polygons]
        bottoms = [polygon[len(polygon) // 2 :] for polygon in reversed(polygons)]
        return np.vstack(tops + bottoms), mean
    points = np.vstack(polygons)
    angles = (mean, chord + 90 * is_stack)
    best = min((extent_of(points, angle) for angle in angles), key=lambda e: e.length * e.height)
    return best.corners(), best.angle
