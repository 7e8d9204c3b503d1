"""A word's or line's pixels as a level strip, whatever its angle or curve."""

import numpy as np
from numpy.typing import ArrayLike

from scenetext.core.geometry import angle_of, extent_of
from scenetext.core.picture import Picture


def spine(polygon: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Points along the middle of the text, and the vector from its top to its bottom at each.

    The polygon has n points along the top and n back along the bottom. Any other is taken as the
    rectangle around it that lies along its first side.
    """
    points = np.asarray(polygon, float)
    if len(points) % 2 or len(points) < 4:
        points = extent_of(points, angle_of(*(points[1] - points[0]))).corners()
    top, bottom = points[: len(points) // 2], points[::-1][: len(points) // 2]
    return (top + bottom) / 2, bottom - top


def length_and_height(polygon: ArrayLike) -> tuple[float, float]:
    middle, down = spine(polygon)
    length = np.hypot(*np.diff(middle, axis=0).T).sum()
    return max(float(length), 1), max(float(np.hypot(*down.T).mean()), 1)


def straighten(
    picture: Picture, polygon: ArrayLike, rows: int, along: float = 0, across: float = 0
) -> np.ndarray:
    """An RGB strip `rows` high, with margins of `along` and `across` times the text's height."""
    middle, down = spine(polygon)
    height = length_and_height(polygon)[1]
    scale = rows / (height * (1 + 2 * across))
    last = len(middle) - 2
    pieces = []
    for index in range(last + 1):
        run, fall = middle[index + 1] - middle[index], (down[index] + down[index + 1]) / 2
        if abs(run[0] * fall[1] - run[1] * fall[0]) < 1:  # No area, so no direction either.
            run, fall = np.array([1.0, 0]), np.array([0, height])
        columns = max(round(np.hypot(*run) * scale), 1)
        before, after = (round(along * height * scale) * (index == end) for end in (0, last))
        right, below = run / columns, fall / (height * scale)
        origin = middle[index] - before * right - rows / 2 * below
        matrix = np.column_stack([right, below, origin])
        pieces.append(picture.sample(matrix, (before + columns + after, rows)))
    return np.hstack(pieces)
