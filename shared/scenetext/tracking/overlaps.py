"""Overlaps between outlines, quick enough to take several times a frame."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.boxes import nms, overlapping_pairs

SAME_PLACE = 0.4
"""Two outlines claim the same text when this share of the smaller lies in the other."""


class Overlap(NamedTuple):
    first: int
    second: int
    iou: float
    share: float
    """Of the smaller polygon."""


def overlaps(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> Iterator[Overlap]:
    """The overlaps between two lists of polygons, each taken as its convex hull."""
    if not first or not second:
        return
    hulls = [cv2.convexHull(polygon.astype(np.float32)) for polygon in (*first, *second)]
    boxes = [(*hull.min(axis=(0, 1)), *hull.max(axis=(0, 1))) for hull in hulls]
    for one, other in overlapping_pairs(boxes).tolist():
        if one < len(first) <= other:
            smaller, larger = sorted(cv2.contourArea(hulls[index]) for index in (one, other))
            if smaller and (shared := cv2.intersectConvexConvex(hulls[one], hulls[other])[0]) > 0:
                iou = shared / (smaller + larger - shared)
                yield Overlap(one, other - len(first), iou, shared / smaller)


def suppress_overlaps(polygons: Sequence[np.ndarray], keep: int = 0) -> np.ndarray:
    """The positions of those whose place no earlier one claims. The first `keep` always stay."""
    pairs = [
        (pair.first, pair.second + keep)
        for pair in overlaps(polygons, polygons[keep:])
        if pair.share > SAME_PLACE and pair.first < pair.second + keep
    ]
    return nms(np.array(pairs, int).reshape(-1, 2).T, np.arange(len(polygons)))
