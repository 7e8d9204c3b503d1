"""Which boxes overlap, without comparing every pair."""

import numpy as np
from numpy.typing import ArrayLike

_FEW = 700
"""Up to this many boxes, comparing every pair beats loading and building a spatial index."""


def overlapping_pairs(boxes: ArrayLike) -> np.ndarray:
    """(m, 2) sorted index pairs, the lower first, of the (n, 4) boxes that overlap or touch."""
    boxes = np.asarray(boxes, float).reshape(-1, 4)
    if len(boxes) <= _FEW:
        left, top, right, bottom = boxes.T.copy()
        reaches = (left[:, None] <= right) & (top[:, None] <= bottom)
        reaches &= (right[:, None] >= left) & (bottom[:, None] >= top)
        lower, higher = np.divmod(np.flatnonzero(reaches), max(len(boxes), 1))
        return np.array([lower, higher]).T[lower < higher]
    import shapely

    shapes = shapely.box(*boxes.T)
    pairs = shapely.STRtree(shapes).query(shapes)
    pairs = pairs[:, pairs[0] < pairs[1]]
    ordered: np.ndarray = pairs[:, np.lexsort(pairs[::-1])].T
    return ordered


def pairs_with_iou(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(2, m) pairs of boxes that meet, and their intersection over union."""
    pairs = overlapping_pairs(boxes).T
    paired = boxes[pairs].astype(float)
    shared = (paired[..., 2:].min(axis=0) - paired[..., :2].max(axis=0)).prod(axis=1)
    return pairs, shared / ((paired[..., 2:] - paired[..., :2]).prod(axis=2).sum(axis=0) - shared)


def nms(rivals: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """Non-maximum suppression: the positions that remain when each, from rank 0 on, removes its
    rivals in the (2, m) pairs."""
    better, worse = np.where(rank[rivals[0]] < rank[rivals[1]], rivals, rivals[::-1])
    order = np.argsort(rank[better], kind="stable")
    alive = [True] * len(rank)
    for winner, loser in zip(better[order].tolist(), worse[order].tolist(), strict=True):
        if alive[winner]:
            alive[loser] = False
    return np.flatnonzero(alive)
