"""Which boxes overlap, without comparing every pair."""

import numpy as np
from numpy.typing import ArrayLike

_FEW = 150
"""Up to this many boxes, comparing every pair beats loading and building a spatial index."""


def overlapping_pairs(boxes: ArrayLike) -> np.ndarray:
    """(m, 2) sorted index pairs, the lower first, of the (n, 4) boxes that overlap or touch."""
    boxes = np.asarray(boxes, float).reshape(-1, 4)
    if len(boxes) <= _FEW:
        left, top, right, bottom = boxes.T
        reaches = (left[:, None] <= right) & (top[:, None] <= bottom)
        lower, higher = (reaches & reaches.T).nonzero()
        return np.array([lower, higher]).T[lower < higher]
    import shapely

    shapes = shapely.box(*boxes.T)
    pairs = shapely.STRtree(shapes).query(shapes)
    pairs = pairs[:, pairs[0] < pairs[1]]
    ordered: np.ndarray = pairs[:, np.lexsort(pairs[::-1])].T
    return ordered
