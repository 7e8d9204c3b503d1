"""All the ink of one word, as separate characters, from the colours of a few of them."""

import numpy as np

from scenetext.core.kernels import kernel
from scenetext.stages.stroke.growth import BACKGROUND, COLOR
from scenetext.stages.stroke.regions import Regions

OUTSIDE, RIM, CORE = 0, 1, 2
"""The zones of a view: beyond the word's outline, just within it, and along its middle."""
_MIN_INSIDE = 0.7
_MIN_CORE = 0.25
_SPECK = 0.003
"""Of the squared height."""


def separate_characters(
    pixels: np.ndarray,
    zones: np.ndarray,
    axes: np.ndarray,
    height: float,
    places: np.ndarray,
    inks: np.ndarray,
    tolerance: float,
) -> Regions:
    """The characters in a view of a word, in order along it.

    1. A pixel is ink if it is less than `tolerance` of the way from ink to background, going by
       the nearest of the `inks`, which lie at the sorted `places` along `axes[0]`.
    2. A patch of ink belongs to the word if most of it is inside. One that only crosses the
       word's core, such as a letter that touches a frame, is cut off at the outline.
    3. Patches above one another, such as an i and its dot, are one character.
    """
    ink = _ink_map(pixels, axes[0, 0], axes[0, 1], places, inks, tolerance)
    points, spans, extents = _patches(ink, zones, axes, max(_SPECK * height * height, 2.0))
    groups = _stacked(extents.tolist())
    pieces = [points[spans[patch, 0] : spans[patch, 1]] for group in groups for patch in group]
    sizes = (spans[:, 1] - spans[:, 0]).tolist()
    bounds = np.cumsum([0] + [sum(sizes[patch] for patch in group) for group in groups])
    return Regions(
        np.concatenate([points[:0], *pieces]), np.column_stack([bounds[:-1], bounds[1:]])
    )


def _stacked(extents: list[list[float]]) -> list[list[int]]:
    groups: list[list[int]] = []
    last = [0.0] * 4
    for patch in sorted(range(len(extents)), key=lambda i: extents[i][0] + extents[i][2]):
        start, top, end, bottom = extents[patch]
        along = (min(end, last[2]) - max(start, last[0])) / min(end - start, last[2] - last[0] or 1)
        across = (min(bottom, last[3]) - max(top, last[1])) / min(
            bottom - top, last[3] - last[1] or 1
        )
        if groups and along > 0.4 and across < 0.3:
            groups[-1].append(patch)
            last = [min(start, last[0]), min(top, last[1]), max(end, last[2]), max(bottom, last[3])]
        else:
            groups.append([patch])
            last = extents[patch]
    return groups


@kernel
def _ink_map(
    image: np.ndarray,
    cosine: float,
    sine: float,
    places: np.ndarray,
    inks: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """uint8 with a blank border of one pixel: 1 for ink."""
    rows, columns = image.shape[:2]
    weights = np.empty((len(inks), 4), np.float32)
    for i in range(len(inks)):
        weights[i, 3] = 0
        for c in range(3):
            weights[i, c] = inks[i, BACKGROUND + c] - inks[i, COLOR + c]
            weights[i, 3] += weights[i, c] * (inks[i, COLOR + c] + tolerance * weights[i, c])
    ink = np.zeros((rows + 2, columns + 2), np.uint8)
    for y in range(rows):
        x = i = 0
        while x < columns:
            along = x * cosine + y * sine
            while i + 1 < len(places) and 2 * along > places[i] + places[i + 1]:
                i += 1
            while i > 0 and 2 * along < places[i - 1] + places[i]:
                i -= 1
            r, g, b, limit = weights[i, 0], weights[i, 1], weights[i, 2], weights[i, 3]
            for u in range(np.uint32(x), np.uint32(min(x + 4, columns))):
                shade = r * image[y, u, 0] + g * image[y, u, 1] + b * image[y, u, 2]
                ink[y + 1, u + 1] = shade < limit
            x += 4
    return ink


@kernel
def _patches(
    ink: np.ndarray, zones: np.ndarray, axes: np.ndarray, min_area: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points, spans, and each patch's start, top, end and bottom in the word's frame."""
    rows, columns = zones.shape
    points = np.empty((zones.size, 2), np.int32)
    room = int(zones.size / min_area) + 1
    spans, extents = np.empty((room, 2), np.int64), np.empty((room, 4))
    used = count = 0
    for row in range(rows):
        column = 0
        while column < columns:
            if not (ink[row + 1, column + 1] and zones[row, column]):
                column += 1
                continue
            ink[row + 1, column + 1], points[used, 0], points[used, 1] = 0, column, row
            head, end, inside, core, escapes = used, used + 1, 0, 0, False
            while head < end:
                x, y = np.uint32(points[head, 0]), np.uint32(points[head, 1])
                head, inside, core = (
                    head + 1,
                    inside + (zones[y, x] > 0),
                    core + (zones[y, x] == CORE),
                )
                escapes |= not zones[y, x] and not (0 < x < columns - 1 and 0 < y < rows - 1)
                for dx, dy in ((0, 1), (2, 1), (1, 0), (1, 2)):
                    if ink[y + dy, x + dx]:
                        ink[y + dy, x + dx], points[end, 0], points[end, 1] = (
                            0,
                            x + dx - 1,
                            y + dy - 1,
                        )
                        end += 1
            if escapes or inside < _MIN_INSIDE * (end - used):
                if (
                    core >= _MIN_CORE * inside
                ):  # Put back what is inside, for the scan to meet again.
                    for at in range(used, end):
                        x, y = np.uint32(points[at, 0]), np.uint32(points[at, 1])
                        ink[y + 1, x + 1] = zones[y, x]
            elif end - used >= min_area:
                for axis in range(2):
                    low, high = np.inf, -np.inf
                    for at in range(used, end):
                        place = points[at, 0] * axes[axis, 0] + points[at, 1] * axes[axis, 1]
                        low, high = min(low, place), max(high, place)
                    extents[count, axis], extents[count, 2 + axis] = low, high + 1
                spans[count, 0], spans[count, 1] = used, end
                used, count = end, count + 1
    return points[:used], spans[:count], extents[:count]
