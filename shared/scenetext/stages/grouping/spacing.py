"""The gaps between characters. Boxes are (start, top, end, bottom), in order along a line."""

import numpy as np

from scenetext.core.kernels import kernel

_USUAL_GAP = 0.15
"""In heights: the most that is taken as usual, where there are too few gaps to tell."""
_CAPITAL = 1.4
"""In x-heights."""
_COLON = 0.85
"""In heights: the tallest point."""
_POINT, _POINT_ROOM = 0.5, 0.5
"""In pitches: the widest point, and the most room that it has within a word."""
_EVEN_PITCH, _MOSTLY = 0.1, 0.7
"""The pitch is fixed if this share of the steps between characters are within a tenth of it."""
_NARROW, _NEXT_PLACE = 0.86, 1.15
"""In pitches: a shorter step shows proportional type, and a longer one may hold a space."""


@kernel
def _lower_median(values: np.ndarray) -> float:
    return float(np.sort(values)[(len(values) - 1) // 2]) if len(values) else 0.0


@kernel
def gaps_between(boxes: np.ndarray) -> tuple[np.ndarray, float]:
    """The room between each box with all before it and all the rest, and the usual such gap."""
    gaps, start, end = np.empty(max(len(boxes) - 1, 0)), np.inf, -np.inf
    for at in range(len(gaps), 0, -1):
        gaps[at - 1] = start = min(start, boxes[at, 0])
    for at in range(len(gaps)):
        end = max(end, boxes[at, 2])
        gaps[at] -= end
    return gaps, _lower_median(gaps)


@kernel
def capital_height(boxes: np.ndarray) -> float:
    """That of the tallest, unless it is a j or a bracket, which would make the gaps seem narrow."""
    heights = np.empty(len(boxes))
    for at in range(len(boxes)):
        heights[at] = boxes[at, 3] - boxes[at, 1]
    heights.sort()
    return float(min(heights[-1], _CAPITAL * heights[len(boxes) * 2 // 3]))


@kernel
def excess_gaps(boxes: np.ndarray, height: float) -> np.ndarray:
    """By how many heights each gap is wider than one within a word would be there.

    That is the usual gap, with two exceptions. Fixed-pitch type, and the digits of most fonts,
    leave wide gaps round a 1, so any gap will do where the pitch is kept. And a point may have as
    much room on one side as it has on the other.
    """
    gaps, usual = gaps_between(boxes)
    steps, excess = np.empty(len(gaps)), np.empty(len(gaps))
    for at in range(len(gaps)):
        steps[at] = (boxes[at + 1, 0] + boxes[at + 1, 2] - boxes[at, 0] - boxes[at, 2]) / 2
    if len(gaps) < 3:
        usual = min(usual, _USUAL_GAP * height)
    pitch, even = max(_lower_median(steps), 1.0), 0
    for at in range(len(gaps)):
        widest = max(boxes[at, 2] - boxes[at, 0], boxes[at + 1, 2] - boxes[at + 1, 0])
        even += abs(steps[at] / pitch - 1) < _EVEN_PITCH and widest < pitch + 0.5
    is_fixed = even >= max(3, _MOSTLY * len(gaps))
    for at in range(len(gaps)):
        expected = usual
        for point, beyond in ((at, at - 1), (at + 1, at + 1)):
            is_point = boxes[point, 2] - boxes[point, 0] < _POINT * pitch
            is_point &= boxes[point, 3] - boxes[point, 1] < _COLON * height
            if is_point and 0 <= beyond < len(gaps) and gaps[beyond] < _POINT_ROOM * pitch:
                expected = max(expected, gaps[beyond])
        keeps_pitch = is_fixed and steps[at] < _NEXT_PLACE * pitch
        for near in range(max(at - 2, 0), min(at + 3, len(gaps))):
            keeps_pitch &= steps[near] > _NARROW * pitch
        excess[at] = -np.inf if keeps_pitch else (gaps[at] - expected) / height
    return excess
