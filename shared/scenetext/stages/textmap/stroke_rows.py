"""Rows of like strokes on a plain ground: evidence of small print that owes nothing to training.

Along a row of print, strong edges follow each other closely, and just above and below it there are
none. Foliage and gravel have edges everywhere, so they make no thin, isolated rows.
"""

from itertools import product

import cv2
import numpy as np

from scenetext.core.patches import patches_of
from scenetext.core.picture import Picture

_WEAK_EDGE, _STRONG_EDGE = 24, 56
"""Grey levels over two pixels. Weak edges make a row's shape, and strong ones must fill it."""
_CELL = np.array([4, 2])
"""Pixels along and across a row."""
_BRIDGE, _LEAST_RUN = np.ones((1, 3), np.uint8), np.ones((1, 5), np.uint8)
"""In cells: the gaps between letters close, and ascenders and rules, which join rows, fall away."""
_THINNEST, _THICKEST = 4, 32
_LEAST_ASPECT = 3
_LEAST_FILL = 0.55
_LEAST_STRONG_SHARE = 0.27
_TILE = 2048


def _level_rows(grey: np.ndarray) -> np.ndarray:
    """The boxes of rows that run along the second axis."""
    rows, columns = grey.shape[0] // _CELL[1], (grey.shape[1] - 2) // _CELL[0]
    if not rows or columns < _LEAST_RUN.size:
        return np.zeros((0, 4))
    scanned = grey[:: _CELL[1], : columns * _CELL[0] + 2][:rows]
    steps = cv2.absdiff(scanned[:, 2:], scanned[:, :-2])
    # A cell's four pixels are the bytes of one integer.
    edged = ((steps > _WEAK_EDGE).view(np.uint32) != 0).view(np.uint8)
    bands = cv2.morphologyEx(edged, cv2.MORPH_CLOSE, _BRIDGE)
    bands = cv2.morphologyEx(bands, cv2.MORPH_OPEN, _LEAST_RUN)
    _, boxes, areas = patches_of(bands)
    length, thickness = ((boxes[:, 2:] - boxes[:, :2]) * _CELL).T
    is_row = (
        (thickness >= _THINNEST)
        & (thickness <= _THICKEST)
        & (length >= _LEAST_ASPECT * thickness)
        & (areas * _CELL.prod() >= _LEAST_FILL * length * thickness)
    )
    boxes, areas = boxes[is_row], areas[is_row]
    left, top, right, bottom = boxes.T
    strong_in_cell = np.bitwise_count((steps > _STRONG_EDGE).view(np.uint32))
    sums = cv2.integral(strong_in_cell)
    strong = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
    return boxes[strong >= _LEAST_STRONG_SHARE * _CELL[0] * areas] * np.tile(_CELL, 2)


def stroke_rows(picture: Picture) -> np.ndarray:
    """(n, 4) boxes of level or upright rows of print up to 32 pixels thick.

    A box spans its row's small letters, without their ascenders. Bar codes pass for rows too.
    """
    left, top, right, bottom = picture.bounds
    found = []
    for x, y in product(range(left, right, _TILE), range(top, bottom, _TILE)):
        pixels = picture.view(1.0, (x, y, x + _TILE, y + _TILE)).pixels
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        level, upright = _level_rows(grey), _level_rows(cv2.transpose(grey))[:, [1, 0, 3, 2]]
        found.append(np.vstack([level, upright]) + np.array([x, y, x, y]))
    return np.vstack(found)
