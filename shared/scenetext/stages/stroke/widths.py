"""The Stroke Width Transform (Epshtein et al. 2010; section 3.1 of the paper), on arrays."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from scenetext.core.kernels import kernel
from scenetext.stages.stroke.regions import Regions

POLARITIES = ("dark", "light")
_ANGLES = 240
"""An edge map holds 0, or 1 + the gradient's direction in this many steps, or `_BORDER`."""
_BORDER = 255
_SHARES = np.linspace(0, 1, 2049)
_QUADRANT = np.rint(np.arctan2(_SHARES, 1 - _SHARES) * _ANGLES / (2 * np.pi)).astype(np.uint8)
_MAX_WIDTH_RATIO = 3  # Epshtein's rule for neighbouring pixels of one component.
_integer: Any = np.int64
"""In a kernel, `int` leaves unsigned values unsigned, and constants get code of their own."""


class Limits(NamedTuple):
    """The shapes of component that are kept."""

    shortest: float = 6.0
    longest: float = math.inf
    """Pixels, along the longer side of its box."""
    least_area: float = 16.0
    least_stroke: float = 0.5
    """The length of its strokes, in their widths. A lone ray or two has next to none."""
    most_widths: float = math.inf
    """The longer side, in stroke widths. Rules, wires and twigs have many."""


ANY_SHAPE = Limits()


class Strokes(NamedTuple):
    """The strokes of one polarity."""

    regions: Regions
    mean_widths: np.ndarray
    """float (n,), in pixels."""
    widths: np.ndarray
    """uint8 (rows, columns): the width of the stroke at each pixel, or 0."""


def stroke_width_transform(
    pixels: np.ndarray,
    polarities: Sequence[str] = POLARITIES,
    *,
    blur: float,
    edge: float,
    tolerance: float,
    max_width: int,
    limits: Limits = ANY_SHAPE,
) -> list[Strokes]:
    """The strokes of each polarity in a uint8 RGB or grey image.

    1. Find Canny edges, on whichever channel changes most, with thresholds 0.4 `edge` and `edge`.
    2. From each edge pixel cast a ray across the stroke. It counts if, within `max_width` pixels,
       it meets an edge that faces it to within `tolerance` degrees.
    3. Give each pixel the shortest ray through it, and cut each ray down to its median.
    4. Join neighbouring pixels of similar width into components, and keep those within `limits`.
    """
    side = 2 * math.ceil(2 * blur) + 1
    smooth = cv2.GaussianBlur(pixels, (side, side), blur) if blur else pixels.copy()
    edges = cv2.Canny(smooth, 0.4 * edge, edge, L2gradient=True)
    starts = _orient_edges(smooth.reshape(*edges.shape, -1), edges)
    steps, lengths = _rays(max_width)
    offsets = steps[0] + steps[1] * np.int32(edges.shape[1])
    slack = round(tolerance * _ANGLES / 360)
    found = []
    for polarity in polarities:
        widths, turn = np.zeros(edges.shape, np.uint8), _ANGLES // 2 * (polarity == "dark")
        rays = _cast_rays(edges.ravel(), starts, offsets, lengths, turn, slack, widths.ravel())
        points, spans, means = _join_pixels(widths, rays, limits)
        found.append(Strokes(Regions(points, spans), means, widths))
    return found


@cache
def _rays(max_width: int) -> tuple[np.ndarray, np.ndarray]:
    """A ray in each direction: int32 x and y (2, angles, steps), and its length after each step.

    Rays never move diagonally, which would let them slip through a diagonal edge. Past
    `max_width` the length is 0.
    """
    angles = np.arange(_ANGLES)[:, None] * (2 * np.pi / _ANGLES)
    cosine, sine = np.cos(angles), np.sin(angles)
    taken = np.arange(math.ceil(max_width * math.sqrt(2)) + 3)
    across = np.floor(taken * np.abs(cosine) / (np.abs(cosine) + np.abs(sine)) + 0.5)
    x, y = across * np.sign(cosine), (taken - across) * np.sign(sine)
    lengths = np.maximum(np.rint(x * cosine + y * sine), 1)
    return np.array([x, y], np.int32), np.where(lengths > max_width, 0, lengths).astype(np.uint8)


@kernel
def _direction(x: int, y: int) -> int:
    """`atan2` in steps, from a table."""
    share = np.float32(abs(y)) / np.float32(max(abs(x) + abs(y), 1))
    steps = _integer(_QUADRANT[np.uint64(share * (len(_QUADRANT) - 1) + 0.5)])
    steps = _ANGLES // 2 - steps if x < 0 else steps
    return int(_ANGLES - steps if y < 0 and steps else steps)


@kernel
def _orient_edges(smooth: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Write into `edges` the direction from dark to light, and list them by flat position."""
    rows, columns = edges.shape
    starts, count = np.empty(rows * columns + 1, np.int32), 0
    for y in range(1, rows - 1):
        first, line = count, edges[y]
        for x in range(1, columns - 1):
            starts[np.uint64(count)] = x
            count += line[np.uint64(x)] != 0
        above, level, below = smooth[y - 1], smooth[y], smooth[y + 1]
        for at in range(first, count):
            x = starts[np.uint64(at)]
            left, middle, right = np.uint64(x - 1), np.uint64(x), np.uint64(x + 1)
            best_x = best_y = sum_x = sum_y = 0
            for c in range(smooth.shape[2]):
                falling = _integer(below[right, c]) - _integer(above[left, c])
                rising = _integer(above[right, c]) - _integer(below[left, c])
                dx = 2 * (_integer(level[right, c]) - _integer(level[left, c]))
                dy = 2 * (_integer(below[middle, c]) - _integer(above[middle, c]))
                dx, dy = dx + falling + rising, dy + falling - rising
                sum_x, sum_y = sum_x + dx, sum_y + dy
                if dx * dx + dy * dy > best_x * best_x + best_y * best_y:
                    best_x, best_y = dx, dy
            if best_x * sum_x + best_y * sum_y < 0:
                best_x, best_y = -best_x, -best_y
            line[middle] = 1 + _direction(best_x, best_y)
            starts[np.uint64(at)] = y * columns + x
    # Rays stop here, so they need no test of their bounds.
    for y in range(rows):
        edges[y, 0] = edges[y, columns - 1] = _BORDER
    for x in range(columns):
        edges[0, x] = edges[rows - 1, x] = _BORDER
    return starts[:count]


@kernel
def _cast_rays(
    edges: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
    lengths: np.ndarray,
    turn: int,
    slack: int,
    widths: np.ndarray,
) -> np.ndarray:
    """Fill the flat `widths`. Gives each ray that counted: its start, direction and last step."""
    rays, count = np.empty((len(starts), 3), np.int32), 0
    for start in starts:
        facing = _integer(edges[np.uint64(start)]) - 1
        direction = np.uint64(facing + turn - _ANGLES * (facing + turn >= _ANGLES))
        for step in range(1, lengths.shape[1]):
            met = _integer(edges[np.uint64(start + offsets[direction, np.uint64(step)])])
            if met == _BORDER or not lengths[direction, np.uint64(step)]:
                break
            if met:
                askew = abs(abs(met - 1 - facing) - _ANGLES // 2)
                slot = np.uint64(count)
                rays[slot, 0], rays[slot, 1], rays[slot, 2] = start, direction, step
                count += askew <= slack
                # Otherwise it is the ray's own edge.
                if (askew <= slack) | (step > 1) | (askew < _ANGLES // 4):
                    break
    for ray in range(count):
        start, direction, last = rays[ray, 0], np.uint64(rays[ray, 1]), np.uint64(rays[ray, 2])
        # Stored less one, so that the 0 of an empty pixel wraps round to the top.
        shorter = np.uint8(lengths[direction, last] - 1)
        for step in range(rays[ray, 2] + 1):
            at = np.uint64(start + offsets[direction, step])
            widths[at] = min(np.uint8(widths[at] - 1), shorter) + 1
    tally = np.zeros(256, np.int32)
    for ray in range(count):
        start, direction, last = rays[ray, 0], np.uint64(rays[ray, 1]), rays[ray, 2]
        length, full = lengths[direction, np.uint64(last)], 0
        for step in range(last + 1):
            full += widths[np.uint64(start + offsets[direction, step])] == length
        if 2 * full >= last + 1:  # As most are, it is its own median.
            continue
        for step in range(last + 1):
            tally[widths[np.uint64(start + offsets[direction, step])]] += 1
        median, seen = 0, 0
        for width in range(length + 1):
            if 2 * seen <= last + 1:
                median = width
            seen += tally[width]
            tally[width] = 0
        for step in range(last + 1):
            at = np.uint64(start + offsets[direction, step])
            widths[at] = min(widths[at], median)
    return rays[:count]


@kernel
def _join_pixels(
    widths: np.ndarray, rays: np.ndarray, limits: Limits
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The components large enough to be part of a character: points, spans and mean widths."""
    columns = widths.shape[1]
    widths = widths.ravel()
    left = widths.copy()
    queue, points = np.empty(len(widths), np.int32), np.empty((len(widths), 2), np.int32)
    spans, means = np.empty((len(rays), 2), np.int64), np.empty(len(rays))
    count = used = 0
    for ray in range(len(rays)):
        if not left[rays[ray, 0]]:
            continue
        queue[0], left[rays[ray, 0]] = rays[ray, 0], 0
        head, tail, total = 0, 1, 0
        while head < tail:
            here = queue[np.uint64(head)]
            width = _integer(widths[np.uint64(here)])
            head, total = head + 1, total + width
            for offset in (-1, 1, -columns, columns):
                at = np.uint64(here + offset)
                other = _integer(left[at])
                joins = (other * _MAX_WIDTH_RATIO >= width) & (other <= width * _MAX_WIDTH_RATIO)
                queue[np.uint64(tail)], left[at] = at, 0 if joins else other
                tail += joins
        if tail < limits.least_area:
            continue
        low_x = low_y = len(widths)
        high_x = high_y = 0
        for index in range(tail):
            y = _integer(np.uint32(queue[index]) // np.uint32(columns))
            x = queue[index] - y * columns
            points[used + index, 0], points[used + index, 1] = x, y
            low_x, high_x, low_y, high_y = (
                min(low_x, x),
                max(high_x, x),
                min(low_y, y),
                max(high_y, y),
            )
        length, mean = max(high_x - low_x, high_y - low_y) + 1, total / tail
        if (
            limits.shortest <= length <= min(limits.longest, limits.most_widths * mean)
            and tail >= limits.least_stroke * mean**2
        ):
            spans[count, 0], spans[count, 1], means[count] = used, used + tail, mean
            count, used = count + 1, used + tail
    return points[:used], spans[:count], means[:count]
