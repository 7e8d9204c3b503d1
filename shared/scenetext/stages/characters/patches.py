"""From a map of ink round a word to its characters. Boxes are (start, top, end, bottom)."""

import numpy as np

from scenetext.core.geometry import STACK_ASPECT
from scenetext.core.kernels import kernel
from scenetext.stages.grouping.spacing import capital_height, excess_gaps
from scenetext.stages.stroke.regions import Regions

OUTSIDE, RIM, CORE = 0, 1, 2
"""The zones of a view: beyond the word's outline, just within it, and along its middle."""
_MIN_INSIDE, _MIN_CUT = 0.7, 0.4
"""The share inside the outline that makes any patch the word's, and a letter in its row."""
_MIN_CORE = 0.25
_SPECK = 0.003
"""Of the squared height."""
_MARK_SIZE = 0.55
"""The tallest mark, in heights."""
_MARK_REACH, _MARK_APART = 0.5, 0.22
"""How far above or below the outline a mark may end, and begin."""
_MARK_GAP, _LETTER_GAP = 0.3, 0.15
"""By how much the gap before a mark or a 1, and before a letter, may be wider than usual."""
_LONE_LETTER = 0.6
"""A tall word with no patch of this share of its height is a stack, and is read downward."""
_THIN = 32
"""Pixels: in a thinner word, a slanting stroke may hold together only at corners."""
_NEIGHBOURS = np.array([(0, 1), (2, 1), (1, 0), (1, 2), (0, 0), (2, 0), (0, 2), (2, 2)], np.uint32)
_INK, _RULE = 1, 2
_STRAY, _ACCENT, _BESIDE, _OWN = 0, 1, 2, 3


def separate_characters(
    ink: np.ndarray, zones: np.ndarray, frames: np.ndarray, *, with_marks: bool
) -> Regions:
    """The characters of a word, in order along it.

    `frames` has a row for the word and then for each neighbour: the cosine and sine of the
    direction in which it runs, and its box in that frame, in the pixels of the bool map `ink`.

    1. A patch of ink is the word's if most of it is inside. One that only crosses the word's
       core, such as a letter that touches a frame, is cut off at the outline.
    2. Patches above one another, such as an i and its dot, are one character.
    3. `with_marks`, the word runs on up to a space, over what its outline cut or just missed.
    """
    start, top, end, bottom = frames[0, 2:].tolist()
    size = min(bottom - top, end - start)
    least_area = max(_SPECK * size * size, 2.0)
    points, spans, boxes, inside = _patches(
        _unruled(ink, zones), zones, frames[0], least_area, with_marks, with_marks and size < _THIN
    )
    if (
        bottom - top > STACK_ASPECT * size
        and ((boxes[:, 3] - boxes[:, 1])[inside > 0.5] < _LONE_LETTER * (bottom - top)).all()
    ):  # Turn every frame a quarter, to look down the stack.
        boxes = np.ascontiguousarray(boxes[:, [1, 2, 3, 0]] * (1, -1, 1, -1))
        frames = np.ascontiguousarray(frames[:, [1, 0, 3, 4, 5, 2]] * (1, -1, 1, -1, 1, -1))
    kinds = _kinds(boxes, inside, frames)
    points, spans, boxes, is_own = _stacked(points, spans, boxes, kinds)
    own = is_own.nonzero()[0].tolist()
    first, last = (own[0], own[-1]) if own else (0, -1)
    if 0 < last + 1 - first < len(boxes):
        height = max(capital_height(boxes), 0.6 * size)
        excess = excess_gaps(boxes, height).tolist()
        is_mark = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) < 0.45 * height
        allowed = np.where(is_mark, _MARK_GAP, _LETTER_GAP).tolist()
        while first > 0 and excess[first - 1] < allowed[first - 1]:
            first -= 1
        while last < len(excess) and excess[last] < allowed[last + 1]:
            last += 1
    return Regions(points, spans[first : last + 1])


@kernel
def _unruled(ink: np.ndarray, zones: np.ndarray) -> np.ndarray:
    """uint8 with a blank border of one pixel: `_INK`, or `_RULE` where it crosses the view."""
    rows, columns = ink.shape
    kept = np.zeros((rows + 2, columns + 2), np.uint8)
    for y in range(rows):
        x = 0
        while x < columns and ink[y, x]:
            x += 1
        is_rule = x == columns and not (zones[y, 0] or zones[y, -1])
        for x in range(columns):
            kept[y + 1, x + 1] = _RULE if is_rule else ink[y, x]
    for x in range(columns):
        y = 0
        while y < rows and ink[y, x]:
            y += 1
        if y == rows and not (zones[0, x] or zones[-1, x]):
            kept[:, x + 1] = _RULE
    return kept


@kernel
def _patches(
    ink: np.ndarray,
    zones: np.ndarray,
    frame: np.ndarray,
    least_area: float,
    is_clean: bool,
    diagonally: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Points, spans, boxes in the word's frame, and the share of each that is inside the word.

    Joining `diagonally` keeps the thin strokes of small print whole, but leaks on busy ground.
    """
    rows, columns = zones.shape
    points, room = np.empty((zones.size, 2), np.int32), int(zones.size / least_area) + 1
    spans, boxes, shares = np.empty((room, 2), np.int64), np.empty((room, 4)), np.empty(room)
    used = count = 0
    for row in range(rows):
        column = 0
        while column < columns:
            if ink[row + 1, column + 1] != _INK:
                column += 1
                continue
            ink[row + 1, column + 1], points[used, 0], points[used, 1] = 0, column, row
            head, end, inside, core, escapes = used, used + 1, 0, 0, False
            is_ruled = False
            while head < end:
                x, y = np.uint32(points[head, 0]), np.uint32(points[head, 1])
                head += 1
                inside += zones[y, x] != OUTSIDE
                core += zones[y, x] == CORE
                escapes |= not zones[y, x] and not (0 < x < columns - 1 and 0 < y < rows - 1)
                for side in range(8 if diagonally else 4):
                    dx, dy = _NEIGHBOURS[side, 0], _NEIGHBOURS[side, 1]
                    is_ruled |= ink[y + dy, x + dx] == _RULE
                    if ink[y + dy, x + dx] == _INK:
                        ink[y + dy, x + dx] = 0
                        points[end, 0], points[end, 1] = x + dx - 1, y + dy - 1
                        end += 1
            escapes |= (is_ruled or not is_clean) and inside < _MIN_INSIDE * (end - used)
            if escapes and core >= _MIN_CORE * inside:
                for at in range(used, end):  # Put back what is inside, for the scan to meet again.
                    x, y = np.uint32(points[at, 0]), np.uint32(points[at, 1])
                    ink[y + 1, x + 1] = _INK * (zones[y, x] != OUTSIDE)
            elif not escapes and end - used >= least_area:
                _frame_points(points[used:end], frame[0], frame[1], boxes[count])
                spans[count, 0], spans[count, 1], shares[count] = used, end, inside / (end - used)
                used, count = end, count + 1
    return points[:used], spans[:count], boxes[:count], shares[:count]


@kernel
def _frame_points(points: np.ndarray, cosine: float, sine: float, box: np.ndarray) -> None:
    start = top = np.inf
    end = bottom = -np.inf
    for at in range(len(points)):
        x, y = points[at, 0] + 0.5, points[at, 1] + 0.5
        along, down = x * cosine - y * sine, x * sine + y * cosine
        start, top, end, bottom = (
            min(start, along),
            min(top, down),
            max(end, along),
            max(bottom, down),
        )
    box[0], box[1], box[2], box[3] = start - 0.5, top - 0.5, end + 0.5, bottom + 0.5


@kernel
def _depth(frame: np.ndarray, x: float, y: float) -> float:
    """How far a point is inside a word's box. Negative outside it."""
    along, down = x * frame[0] - y * frame[1], x * frame[1] + y * frame[0]
    return float(min(along - frame[2], down - frame[3], frame[4] - along, frame[5] - down))


@kernel
def _kinds(boxes: np.ndarray, inside: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Whether each patch is the word's own, or lies where a missed letter or mark would."""
    kinds, frame = np.zeros(len(boxes), np.int64), frames[0]
    height = frame[5] - frame[3]
    for at in range(len(boxes)):
        start, top, end, bottom = boxes[at, 0], boxes[at, 1], boxes[at, 2], boxes[at, 3]
        along, down = (start + end) / 2, (top + bottom) / 2
        x, y = along * frame[0] + down * frame[1], down * frame[0] - along * frame[1]
        rival = -np.inf
        for neighbour in range(1, len(frames)):
            rival = max(rival, _depth(frames[neighbour], x, y))
        is_mark, is_in_row = bottom - top < _MARK_SIZE * height, frame[3] < down < frame[5]
        overhang = max(frame[3] - top, bottom - frame[5])
        apart = overhang - (bottom - top)
        is_taken = rival > _depth(frame, x, y) and (rival > 0 or not is_in_row)
        if inside[at] >= _MIN_INSIDE:
            kinds[at] = _STRAY if is_taken and is_mark else _OWN
        elif is_taken or overhang > _MARK_REACH * height:
            continue
        elif is_in_row and inside[at] >= _MIN_CUT:
            kinds[at] = _OWN
        elif is_in_row:
            kinds[at] = _BESIDE
        elif is_mark and end - start < height and apart < _MARK_APART * height:
            is_underscore = down > frame[5] and end - start > 2.5 * (bottom - top)
            kinds[at] = _BESIDE if apart < 0 or is_underscore else _ACCENT
    return kinds


@kernel
def _stacked(
    points: np.ndarray, spans: np.ndarray, boxes: np.ndarray, kinds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Points, spans and boxes of characters in order, and whether each has a patch of the word."""
    ordered, joined_spans = np.empty_like(points), np.empty_like(spans)
    joined, best = np.empty_like(boxes), np.zeros(len(boxes), np.int64)
    used, last = 0, -1
    for patch in np.argsort(boxes[:, 0] + boxes[:, 2]):
        if kinds[patch] == _STRAY:
            continue
        box = boxes[patch]
        if last < 0 or _shared(box, joined[last], 0) <= 0.4 or _shared(box, joined[last], 1) >= 0.3:
            last += last < 0 or best[last] != _ACCENT  # An accent without a letter is a speck.
            joined_spans[last, 0] = used
            for side in range(4):
                joined[last, side] = box[side]
        for axis in range(2):
            joined[last, axis] = min(joined[last, axis], box[axis])
            joined[last, axis + 2] = max(joined[last, axis + 2], box[axis + 2])
        for at in range(spans[patch, 0], spans[patch, 1]):
            ordered[used, 0], ordered[used, 1] = points[at, 0], points[at, 1]
            used += 1
        joined_spans[last, 1], best[last] = used, max(best[last], kinds[patch])
    count = last + (last < 0 or best[last] != _ACCENT)
    return ordered, joined_spans[:count], joined[:count], best[:count] == _OWN


@kernel
def _shared(one: np.ndarray, other: np.ndarray, axis: int) -> float:
    """The overlap of two boxes on an axis, as a share of the smaller."""
    overlap = min(one[axis + 2], other[axis + 2]) - max(one[axis], other[axis])
    return float(overlap / min(one[axis + 2] - one[axis], other[axis + 2] - other[axis]))
