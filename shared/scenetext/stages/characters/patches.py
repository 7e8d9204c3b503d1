"""From a map of ink round a word to its characters. Boxes are (start, top, end, bottom)."""

import numpy as np

from scenetext.core.geometry import STACK_ASPECT
from scenetext.core.kernels import kernel
from scenetext.stages.characters.contrast import dilated
from scenetext.stages.grouping.spacing import capital_height, excess_gaps

OUTSIDE, RIM, CORE = 0, 1, 2
"""The zones of a view: beyond the word's outline, just within it, and along its middle."""
_RIM_DEPTH = 0.22
"""In thicknesses of the word."""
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


@kernel
def zones_of(inside: np.ndarray, thickness: float, is_cropped_tight: bool) -> np.ndarray:
    """The zones of a view, from a uint8 map that is 1 inside the word's outline."""
    radius = round(_RIM_DEPTH * thickness)
    if is_cropped_tight:  # Or its stems would pass for rules.
        inside = dilated(inside, radius // 2)
    outside, flat = np.empty_like(inside), inside.reshape(-1)
    zones = outside.reshape(-1)
    for at in range(len(flat)):
        zones[at] = 1 - flat[at]
    near_outside = dilated(outside, radius).reshape(-1)
    for at in range(len(flat)):
        zones[at] = flat[at] + 1 - near_outside[at]
    return outside


@kernel
def separate_characters(
    ink: np.ndarray, zones: np.ndarray, frames: np.ndarray, with_marks: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The points and spans of a word's characters, in order along it.

    `frames` has a row for the word and then for each neighbour: the cosine and sine of the
    direction in which it runs, and its box in that frame, in the pixels of the bool map `ink`.

    1. A patch of ink is the word's if most of it is inside. One that only crosses the word's
       core, such as a letter that touches a frame, is cut off at the outline.
    2. Patches above one another, such as an i and its dot, are one character.
    3. `with_marks`, the word runs on up to a space, over what its outline cut or just missed.
    """
    height = frames[0, 5] - frames[0, 3]
    size = min(height, frames[0, 4] - frames[0, 2])
    least_area = max(_SPECK * size * size, 2.0)
    points, spans, boxes, inside = _patches(
        _unruled(ink, zones), zones, frames[0], least_area, with_marks, with_marks and size < _THIN
    )
    is_stack = height > STACK_ASPECT * size
    for at in range(len(boxes)):
        is_stack &= inside[at] <= 0.5 or boxes[at, 3] - boxes[at, 1] < _LONE_LETTER * height
    if is_stack:
        frames = frames.copy()
        for frame in frames:
            frame[0], frame[1] = frame[1], -frame[0]
            _turn_down(frame[2:])
        for box in boxes:
            _turn_down(box)
    points, spans, boxes, kinds = _stacked(points, spans, boxes, _kinds(boxes, inside, frames))
    first, end = _up_to_spaces(boxes, kinds, size)
    return points, spans[first:end]


@kernel
def _turn_down(box: np.ndarray) -> None:
    """Put a box in the frame that is a quarter turn on, and so looks down a stack."""
    box[0], box[1], box[2], box[3] = box[1], -box[2], box[3], -box[0]


@kernel
def _up_to_spaces(boxes: np.ndarray, kinds: np.ndarray, size: float) -> tuple[int, int]:
    """The range of the word's own characters, and of those beside them up to a space."""
    first, end = 0, len(boxes)
    while end > 0 and kinds[end - 1] != _OWN:
        end -= 1
    while first < end and kinds[first] != _OWN:
        first += 1
    if 0 < end - first < len(boxes):
        height = max(capital_height(boxes), 0.6 * size)
        excess = excess_gaps(boxes, height)
        while first > 0 and excess[first - 1] < _allowed_gap(boxes[first - 1], height):
            first -= 1
        while end < len(boxes) and excess[end - 1] < _allowed_gap(boxes[end], height):
            end += 1
    return first, end


@kernel
def _allowed_gap(box: np.ndarray, height: float) -> float:
    return _MARK_GAP if min(box[2] - box[0], box[3] - box[1]) < 0.45 * height else _LETTER_GAP


@kernel
def _unruled(ink: np.ndarray, zones: np.ndarray) -> np.ndarray:
    """uint8 with a blank border of one pixel: `_INK`, or `_RULE` where it crosses the view."""
    rows, columns = ink.shape
    kept = np.zeros((rows + 2, columns + 2), np.uint8)
    for y in range(rows):
        x = 0
        while x < columns and ink[y, x]:
            x += 1
        is_rule, line = x == columns and not (zones[y, 0] or zones[y, -1]), kept[y + 1, 1:]
        for column in range(columns):
            line[column] = _RULE if is_rule else ink[y, column]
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
    points, room = np.empty((zones.size + 1, 2), np.int32), int(zones.size / least_area) + 1
    spans, boxes, shares = np.empty((room, 2), np.int64), np.empty((room, 4)), np.empty(room)
    used = count = 0
    for row in range(rows):
        column = 0
        while column < columns:
            if ink[row + 1, np.uint64(column + 1)] != _INK:
                column += 1
                continue
            ink[row + 1, column + 1], points[used, 0], points[used, 1] = 0, column, row
            head, end, inside, core, escapes = used, used + 1, 0, 0, False
            is_ruled = False
            while head < end:
                x, y = np.uint32(points[np.uint64(head), 0]), np.uint32(points[np.uint64(head), 1])
                head += 1
                inside += zones[y, x] != OUTSIDE
                core += zones[y, x] == CORE
                escapes |= not zones[y, x] and not (0 < x < columns - 1 and 0 < y < rows - 1)
                for side in range(8 if diagonally else 4):
                    dx, dy = _NEIGHBOURS[side, 0], _NEIGHBOURS[side, 1]
                    # Without a branch, which the processor could not predict.
                    met, slot = ink[y + dy, x + dx], np.uint64(end)
                    ink[y + dy, x + dx] = met & _RULE
                    points[slot, 0], points[slot, 1] = x + dx - 1, y + dy - 1
                    end += met & _INK
                    is_ruled |= met == _RULE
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
    """Points, spans and boxes of characters in order, and the best kind of patch in each."""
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
    return ordered, joined_spans[:count], joined[:count], best[:count]


@kernel
def _shared(one: np.ndarray, other: np.ndarray, axis: int) -> float:
    """The overlap of two boxes on an axis, as a share of the smaller."""
    overlap = min(one[axis + 2], other[axis + 2]) - max(one[axis], other[axis])
    return float(overlap / min(one[axis + 2] - one[axis], other[axis + 2] - other[axis]))
