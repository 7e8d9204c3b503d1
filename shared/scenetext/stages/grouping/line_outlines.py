"""The outline of a line, from its words."""

import cmath
import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from scenetext.core.geometry import Extent, angle_of, extent_of, is_curved, turn_between
from scenetext.core.records import Word

_BENT = 28.0
"""A line whose words' angles differ by more degrees than this gets an outline that follows them."""
_IN_LINE = 30.0


def line_outline(words: Sequence[Word]) -> tuple[np.ndarray, float]:
    """The polygon and angle of the line that holds these words, given in reading order."""
    if len(words) == 1:
        return np.array(words[0].polygon, float), words[0].angle
    steps = [_heading(one, other) for one, other in pairwise(words)]
    chord = _heading(words[0], words[-1])
    upright = max(word.angle for word in words)  # Parts of a stack may come as running downward.
    if all(abs(turn_between(upright - 90, step)) < _IN_LINE for step in steps):
        return _tightest(words, (upright, chord + 90))
    mean = math.degrees(cmath.phase(sum(cmath.rect(1, math.radians(w.angle)) for w in words)))
    turns = [turn_between(mean, word.angle) for word in words]
    if max(turns) - min(turns) <= _BENT and not any(is_curved(word.polygon) for word in words):
        return _tightest(words, (mean, mean + (chord - mean + 45) % 90 - 45))
    if abs(turn_between(words[0].angle, steps[0])) > 90:
        words = words[::-1]  # They read from the right.
    tops = [point for word in words for point in word.polygon[: len(word.polygon) // 2]]
    bottoms = [point for word in words[::-1] for point in word.polygon[len(word.polygon) // 2 :]]
    return np.array(tops + bottoms, float), mean


def _heading(one: Word, other: Word) -> float:
    x, y = (sum(other.box[axis::2]) - sum(one.box[axis::2]) for axis in (0, 1))
    return angle_of(x, y)


def _extent(words: Sequence[Word], own: Sequence[Extent], angle: float) -> Extent:
    """A word that is tilted a little off the line counts by its height, not by its corners."""
    starts, tops, ends, bottoms = [], [], [], []
    for word, extent in zip(words, own, strict=True):
        seen = extent if extent.angle == angle else extent_of(word.polygon, angle)
        is_in_line = abs(turn_between(extent.angle, angle)) < _IN_LINE
        excess = max(seen.height - extent.height, 0) / 2 if is_in_line else 0
        starts.append(seen.start)
        tops.append(seen.top + excess)
        ends.append(seen.end)
        bottoms.append(seen.bottom - excess)
    return Extent(angle, min(starts), min(tops), max(ends), max(bottoms))


def _tightest(words: Sequence[Word], angles: Sequence[float]) -> tuple[np.ndarray, float]:
    own = [extent_of(word.polygon, word.angle) for word in words]
    best = min((_extent(words, own, angle) for angle in angles), key=lambda e: e.length * e.height)
    return best.corners(), best.angle
