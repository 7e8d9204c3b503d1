"""A word's or line's pixels as a level strip, whatever its angle or curve."""

import numpy as np
from numpy.typing import ArrayLike

from scenetext.core.geometry import length_and_height, spine
from scenetext.core.picture import Picture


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
