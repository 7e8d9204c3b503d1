"""The Canny and Sobel images of one channel, and the ink that Canny's edges enclose."""

from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.kernels import kernel

DARK, LIGHT = 1, 2
CELL = 4
"""The edges' grey level is averaged on a grid of this many pixels."""
SHARPEN = 2.0
"""Unsharp masking, which parts blurred letters."""
FAR_WEIGHT = 0.02
"""Distant edges decide only where there are no near ones, as inside a thick stroke."""
MARGIN = 0.05
"""Ink differs from the edges' grey level by this share of their strength."""


class Edges(NamedTuple):
    """Images of one shape."""

    channel: np.ndarray
    dx: np.ndarray
    dy: np.ndarray
    sobel: np.ndarray
    """uint8 gradient magnitude: a sharp step of one grey level gives about 1."""
    canny: np.ndarray


def find_edges(channel: np.ndarray, threshold: float) -> Edges:
    """`threshold` is Canny's upper one, on the 3×3 Sobel response; the lower is half of it."""
    dx, dy = cv2.spatialGradient(cv2.GaussianBlur(channel, (3, 3), 0.7))
    sobel = cv2.add(cv2.convertScaleAbs(dx, alpha=0.25), cv2.convertScaleAbs(dy, alpha=0.25))
    return Edges(channel, dx, dy, sobel, cv2.Canny(dx, dy, threshold / 2, threshold))


def enclosed_ink(edges: Edges) -> np.ndarray:
    """DARK or LIGHT for pixels on either side of the nearby Canny edges, otherwise 0.

    Canny's outlines have gaps and run from one letter into the next. Following the grey level of
    the edges instead closes each outline, and tells which side of it is which.
    """
    smooth = cv2.GaussianBlur(edges.channel, (5, 5), 1.5)
    sharp = cv2.addWeighted(edges.channel, 1 + SHARPEN, smooth, -SHARPEN, 0)
    sums = _sum_edges(edges.canny, edges.sobel, edges.channel)
    far = cv2.blur(cv2.blur(sums, (7, 7)), (7, 7))
    weight, level, strength = cv2.split(
        cv2.scaleAdd(far, FAR_WEIGHT, cv2.GaussianBlur(sums, (5, 5), 1.0))
    )
    # Far from every edge the bounds leave the range of grey, and nothing is ink.
    weight += 1e-3
    margin = MARGIN * strength + 1
    rows, columns = sharp.shape
    low, high = (
        cv2.resize(np.clip(bound / weight, 0, 255).astype(np.uint8), None, fx=CELL, fy=CELL)
        for bound in (level - margin, level + margin)
    )
    dark, light = sharp < low[:rows, :columns], sharp > high[:rows, :columns]
    return dark.view(np.uint8) + light.view(np.uint8) * np.uint8(LIGHT)


@kernel
def _sum_edges(canny: np.ndarray, sobel: np.ndarray, channel: np.ndarray) -> np.ndarray:
    """Per cell: the edges' weight, weighted grey level and weighted strength."""
    rows, columns = canny.shape
    sums = np.zeros((-(-rows // CELL), -(-columns // CELL), 3), np.float32)
    found = np.empty(columns, np.int64)
    for y in range(rows):
        count = 0
        for x in range(columns):  # No branch: where edges fall cannot be predicted.
            found[count] = x
            count += canny[y, x] != 0
        for index in range(count):
            x = found[index]
            strength = np.float32(sobel[y, x])
            weight = strength * strength
            sums[y // CELL, x // CELL, 0] += weight
            sums[y // CELL, x // CELL, 1] += weight * channel[y, x]
            sums[y // CELL, x // CELL, 2] += weight * strength
    return sums
