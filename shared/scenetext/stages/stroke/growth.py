"""Growing regions by colour: the paper's Eq. 1, its extension (3.1) and its search (3.3).

An *ink* is a row of `INK_FIELDS` numbers that describe a region. The kernels share a file because
they call each other.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from scenetext.core.kernels import kernel

COLOR, VARIANCE, BACKGROUND, STROKE_WIDTH, INK_FIELDS = 0, 3, 6, 9, 10
"""Where an ink's fields begin. The first three are RGB."""

_TAKEN, _FLOODED, _MEASURED, _CLAIMED = 1, 2, 4, 8
"""Bits of the map of marks. The bit above `_CLAIMED` serves light regions."""
_GLANCE, _STUDY = 384, 1024
"""The most pixels to sample for a region's colour alone, and for its stroke width as well."""
_MIN_AREA = 10
_MAX_OFF_COLOR = 0.5
_boolean: Any = np.bool_
_integer: Any = np.int64
"""In a kernel, `int` leaves unsigned values unsigned, and constants get code of their own."""

Test = tuple[float, float, float, float, float, float, float, float]


class ColorRule(NamedTuple):
    """Which pixels have a region's colour."""

    by_contrast: bool
    """Ours: those less than `tolerance` of the way from the ink to its background. Otherwise
    Eq. 1: two channels within `tolerance` variances, and the third within `slack` more."""
    tolerance: float
    slack: float


class SearchLimits(NamedTuple):
    """What a character found by colour may look like beside its basic character."""

    reach: float
    height_ratio: float
    offset: float


@kernel
def _test_for(ink: np.ndarray, rule: ColorRule) -> Test:
    red, green, blue = ink[COLOR], ink[COLOR + 1], ink[COLOR + 2]
    if not rule.by_contrast:
        k, at = rule.tolerance, VARIANCE
        return red, green, blue, k * ink[at], k * ink[at + 1], k * ink[at + 2], rule.slack, 0.0
    r, g, b = ink[BACKGROUND] - red, ink[BACKGROUND + 1] - green, ink[BACKGROUND + 2] - blue
    contrast = math.sqrt(r * r + g * g + b * b) + 1e-6
    limit = rule.tolerance * contrast
    return red, green, blue, r / contrast, g / contrast, b / contrast, limit, contrast


@kernel
def _passes(red: int, green: int, blue: int, test: Test) -> bool:
    r, g, b = red - test[0], green - test[1], blue - test[2]
    if test[7]:
        along = r * test[3] + g * test[4] + b * test[5]
        aside = r * r + g * g + b * b - along * along
        return along < test[6] and aside < (_MAX_OFF_COLOR * test[7]) ** 2
    r, g, b = abs(r) - test[3], abs(g) - test[4], abs(b) - test[5]  # Eq. 1
    return (r <= 0) + (g <= 0) + (b <= 0) >= 2 and max(r, g, b) <= test[6]


@kernel
def _step(side: int) -> tuple[int, int]:
    return int(side == 0) - int(side == 1), int(side == 2) - int(side == 3)


@kernel
def _set_marks(marks: np.ndarray, points: np.ndarray, keep: int, add: int) -> None:
    for at in range(len(points)):
        x, y = np.uint32(points[at, 0]), np.uint32(points[at, 1])
        marks[y, x] = marks[y, x] & keep | add


@kernel
def _is_deep(marks: np.ndarray, x: int, y: int) -> bool:
    """Whether the region being measured holds every pixel within two steps."""
    for side in range(4):
        dx, dy = _step(side)
        for u, v in ((x + 2 * dx, y + 2 * dy), (x + dx - dy, y + dy + dx)):
            if not (0 <= u < marks.shape[1] and 0 <= v < len(marks) and marks[v, u] & _MEASURED):
                return False
    return True


@kernel
def _describe(
    image: np.ndarray,
    marks: np.ndarray,
    points: np.ndarray,
    most: int,
    wide_edges: bool,
    ink: np.ndarray,
) -> None:
    """Fill `ink`. Colours come from the half of the pixels nearest the median (3.1, step 2).

    The paper leaves out "edge pixels". Eq. 1 needs `wide_edges`, which takes those to be two deep:
    the slope of a blurred edge inflates the variance until the range takes in the background.
    """
    rows, columns = marks.shape
    _set_marks(marks, points, 255, _MEASURED)
    tallies = np.zeros((4, 3, 256), np.uint16)  # Inside, rim, surroundings, and deep inside.
    deep = inner = outer = sides = corners = 0
    stride = 1 + len(points) // most * 2
    seen = (len(points) + stride - 1) // stride
    for sample in range(seen):
        x, y = points[np.uint64(sample * stride), 0], points[np.uint64(sample * stride), 1]
        open_sides = 0
        for side in range(4):
            dx, dy = _step(side)
            u, v = np.uint32(x + dx), np.uint32(y + dy)
            is_open = not (u < columns and v < rows and marks[v, u] & _MEASURED)
            open_sides, sides = open_sides | is_open << side, sides + is_open
            u, v = np.uint32(x + dx - dy), np.uint32(y + dy + dx)
            corners += not (u < columns and v < rows and marks[v, u] & _MEASURED)
        rim = int(open_sides != 0)
        for side in range(4 * rim):
            dx, dy = _step(side)
            u, v = np.uint32(x + 2 * dx), np.uint32(y + 2 * dy)
            if u < columns and v < rows:
                is_ground = (open_sides >> side) & (marks[v, u] & _MEASURED == 0)
                outer += is_ground
                for c in range(3):
                    tallies[2, c, image[v, u, c]] += is_ground
        inner += 1 - rim
        for c in range(3):
            tallies[np.uint32(rim), c, image[np.uint32(y), np.uint32(x), c]] += 1
        if wide_edges and not rim and _is_deep(marks, x, y):
            deep += 1
            for c in range(3):
                tallies[3, c, image[y, x, c]] += 1
    _set_marks(marks, points, 255 - _MEASURED, 0)
    kind, count = (0, inner) if inner >= 4 and inner * 12 >= seen else (1, seen - inner)
    if deep >= 4:
        kind, count = 3, deep
    for c in range(3):
        ink[COLOR + c], ink[VARIANCE + c] = _middle_half(tallies[kind, c], count)
        ink[BACKGROUND + c] = _middle_half(tallies[2, c], outer)[0] if outer else ink[COLOR + c]
    # Crofton's perimeter, and the width of a rectangle with that perimeter and this area.
    perimeter = stride * math.pi / 8 * (sides + corners / math.sqrt(2)) * 1.04
    ink[STROKE_WIDTH] = (perimeter - math.sqrt(max(perimeter**2 - 16 * len(points), 0))) / 4


@kernel
def _middle_half(tally: np.ndarray, count: int) -> tuple[float, float]:
    """The mean and variance of the values between the quartiles of a histogram."""
    low, high = count // 4, count - count // 4
    seen = total = squares = value = 0
    while value < 248:
        block = 0
        for offset in range(8):
            block += tally[np.uint32(value + offset)]
        if seen + block > low:
            break
        seen, value = seen + block, value + 8
    while seen < high:
        here = _integer(tally[np.uint32(value)])
        weight = max(min(seen + here, high) - max(seen, low), 0)
        total, squares = total + weight * value, squares + weight * value * value
        seen, value = seen + here, value + 1
    mean = total / max(high - low, 1)
    return mean, squares / max(high - low, 1) - mean * mean


@kernel
def _flood(
    image: np.ndarray,
    marks: np.ndarray,
    test: Test,
    points: np.ndarray,
    start: int,
    end: int,
    limit: int,
) -> tuple[int, bool]:
    """Grow `points[start:end]` in place. Gives its new end, and whether it stopped by itself.

    A region that reaches position `limit`, or runs into one that did, is marked as flooded.
    """
    rows, columns = marks.shape
    _set_marks(marks, points[start:end], 255, _TAKEN)
    head, seeds, contained = start, end, True
    while head < end and contained:
        x, y = _integer(points[np.uint64(head), 0]), _integer(points[np.uint64(head), 1])
        # Whole runs are added at once, so only the seed's own pixels need a look sideways.
        for side in range(0 if head < seeds else 2, 4):
            dx, dy = _step(side)
            u, v = np.uint32(x + dx), np.uint32(y + dy)
            if u >= columns or v >= rows or marks[v, u] & (_TAKEN | _FLOODED) == _TAKEN:
                continue
            for step in (1, -1):
                while u < columns and marks[v, u] & (_TAKEN | _FLOODED) != _TAKEN:
                    if not _passes(image[v, u, 0], image[v, u, 1], image[v, u, 2], test):
                        break
                    if end >= limit or marks[v, u] & _FLOODED:
                        contained = False
                        break
                    marks[v, u] |= _TAKEN
                    points[np.uint64(end), 0], points[np.uint64(end), 1] = u, v
                    end, u = end + 1, np.uint32(u + step)
                if u == x + dx:
                    break
                u = np.uint32(x + dx - 1)
        head += 1
    if not contained:
        _set_marks(marks, points[start:end], 255, _FLOODED)
    return end, contained


@kernel
def _with_room(rows: np.ndarray, needed: int) -> np.ndarray:
    if needed <= len(rows):
        return rows
    larger = np.empty((2 * needed, rows.shape[1]), np.int32)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            larger[row, column] = rows[row, column]
    return larger


@kernel
def describe(image: np.ndarray, points: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The ink of each region."""
    marks, inks = np.zeros(image.shape[:2], np.uint8), np.empty((len(spans), INK_FIELDS))
    for index in range(len(spans)):
        own = points[spans[index, 0] : spans[index, 1]]
        _describe(image, marks, own, _integer(_STUDY), _boolean(False), inks[index])
    return inks


@kernel
def extend(
    image: np.ndarray,
    seed_points: np.ndarray,
    seed_spans: np.ndarray,
    is_light: np.ndarray,
    rule: ColorRule,
    growth: float,
    min_contrast: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Stroke Color Extension. Gives points, and rows of start, end and the seed's position.

    Under Eq. 1 a seed keeps all its pixels. Under our rule it keeps those of its colour, so it may
    fall into several regions, and one that an earlier seed has grown over is passed over.
    """
    marks, ink = np.zeros(image.shape[:2], np.uint8), np.empty(INK_FIELDS)
    wide_edges = not rule.by_contrast
    points, found = np.empty((2 * marks.size, 2), np.int32), np.empty((64, 3), np.int32)
    used = count = _integer(0)
    for seed in range(len(seed_spans)):
        own = seed_points[seed_spans[seed, 0] : seed_spans[seed, 1]]
        claim, claimed = _CLAIMED << is_light[seed], 0
        for at in range(len(own)):
            claimed += marks[np.uint32(own[at, 1]), np.uint32(own[at, 0])] & claim != 0
        if not len(own) or (rule.by_contrast and 2 * claimed > len(own)):
            continue
        _describe(image, marks, own, _integer(_GLANCE), wide_edges, ink)
        test = _test_for(ink, rule)
        if rule.by_contrast and test[7] < min_contrast:
            continue
        allowance = int(min(growth * len(own), marks.size))
        points = _with_room(points, used + marks.size)  # No pixel is taken twice for one seed.
        start, before = used, count
        for at in range(len(own)):
            x, y = np.uint32(own[at, 0]), np.uint32(own[at, 1])
            if rule.by_contrast:
                if marks[y, x] & _TAKEN:
                    continue
                if not _passes(image[y, x, 0], image[y, x, 1], image[y, x, 2], test):
                    continue
            points[used, 0], points[used, 1] = x, y
            used += 1
            if not rule.by_contrast and at + 1 < len(own):
                continue
            first = used - 1 if rule.by_contrast else start
            used, contained = _flood(image, marks, test, points, first, used, first + allowance)
            if contained and used - first >= _MIN_AREA:
                found = _with_room(found, count + 1)
                found[count, 0], found[count, 1], found[count, 2] = first, used, seed
                count += 1
                _set_marks(marks, points[first:used], 255, claim)
        _set_marks(marks, points[start:used], 255 - _TAKEN - _FLOODED, 0)
        used = _integer(found[count - 1, 1]) if count > before else start
    return points[:used], found[:count]


@kernel
def _extent(points: np.ndarray, cosine: float, sine: float) -> tuple[float, float, float, float]:
    """Start, top, end and bottom of some pixels, looking along (cosine, sine)."""
    start = top = np.inf
    end = bottom = -np.inf
    for at in range(len(points)):
        x, y = points[at, 0] + 0.5, points[at, 1] + 0.5
        along, across = x * cosine + y * sine, y * cosine - x * sine
        start, end = min(start, along), max(end, along)
        top, bottom = min(top, across), max(bottom, across)
    return start - 0.5, top - 0.5, end + 0.5, bottom + 0.5


@kernel
def search(
    image: np.ndarray,
    base_points: np.ndarray,
    base_spans: np.ndarray,
    routes: np.ndarray,
    rule: ColorRule,
    limits: SearchLimits,
) -> tuple[np.ndarray, np.ndarray]:
    """Character Color Transform. Gives points, and rows of start, end and the base's position.

    Each basic character has a route: a unit vector, and how many pixels lie free in that direction.
    Every third column on the way is scanned for the character's colour. A region of a fitting
    size becomes the next basic character. Our rule scans every column, and keeps punctuation too.
    """
    marks, ink = np.zeros(image.shape[:2], np.uint8), np.empty(INK_FIELDS)
    wide_edges = not rule.by_contrast
    rows, columns = image.shape[:2]
    step = 1 if rule.by_contrast else 3
    points, found = np.empty((2 * marks.size, 2), np.int32), np.empty((64, 3), np.int32)
    used = count = _integer(0)
    for base in range(len(base_spans)):
        own = base_points[base_spans[base, 0] : base_spans[base, 1]]
        if not len(own):
            continue
        cosine, sine = routes[base, 0], routes[base, 1]
        start, top, end, bottom = _extent(own, cosine, sine)
        stop, first_height, along = end + routes[base, 2], bottom - top, end + 1.5
        _describe(image, marks, own, _integer(_GLANCE), wide_edges, ink)
        test = _test_for(ink, rule)
        _set_marks(marks, own, 255, _TAKEN)
        points, begun = _with_room(points, used + marks.size), used
        while along < min(stop, end + limits.reach * (bottom - top)):
            for across in np.arange(bottom - 0.5, top, -1.0):
                x = math.floor(along * cosine - across * sine)
                y = math.floor(along * sine + across * cosine)
                if not (0 <= x < columns and 0 <= y < rows) or marks[y, x] & _TAKEN:
                    continue
                if not _passes(image[y, x, 0], image[y, x, 1], image[y, x, 2], test):
                    continue
                first, points[used, 0], points[used, 1] = used, x, y
                limit = used + int(limits.height_ratio * (bottom - top) ** 2)
                used, contained = _flood(image, marks, test, points, first, used + 1, limit)
                new = _extent(points[first:used], cosine, sine)
                width, height = new[2] - new[0], new[3] - new[1]
                taller, wider = max(height, bottom - top), max(width, end - start)
                off_line = abs(new[1] + new[3] - top - bottom) / 2
                if not (contained and end < (new[0] + new[2]) / 2 < stop):
                    continue
                is_character = (
                    used - first > 15
                    and wider <= 8 * min(width, end - start)
                    and taller <= limits.height_ratio * min(height, bottom - top)
                    and first_height / 2.5 <= height <= first_height * 2.5
                    and off_line <= limits.offset * taller
                )
                is_mark = (
                    rule.by_contrast
                    and used - first >= max(0.5 * ink[STROKE_WIDTH] ** 2, 3)
                    and max(width, height) <= 1.2 * (bottom - top)
                    and off_line + height / 2 <= 0.75 * (bottom - top)
                )
                if is_character or is_mark:
                    found = _with_room(found, count + 1)
                    found[count, 0], found[count, 1], found[count, 2] = first, used, base
                    count += 1
                if is_character:
                    start, top, end, bottom = new
                    along = end + 1.5 - step
                    _describe(image, marks, points[first:used], _integer(_GLANCE), wide_edges, ink)
                    test = _test_for(ink, rule)
                    break
            along += step
        _set_marks(marks, own, 0, 0)
        _set_marks(marks, points[begun:used], 0, 0)
        used = _integer(found[count - 1, 1]) if count else _integer(0)
    return points[:used], found[:count]
