"""Marks on a plain ground: whatever could be print on a screen or page, found without a model."""

import math

import cv2
import numpy as np

from scenetext.core.picture import Picture

CONTRASTS = ((24, 6), (72, 24), (110, 48), (140, 72))
"""Steps between neighbouring pixels: the least on a mark's edge, and the most on the ground. The
later pairs are for strong print amid a scan's or a JPEG's noise."""
SHORTEST, THICKEST = 3, 48
"""A mark's longer and shorter side in pixels. Larger letters are easy for the network."""
PLAIN_SHARE = 0.9
"""Of the pixels around a mark, those that are flat."""
_SURROUNDINGS, _THICKEST_RULE = 8, 5
_MOST_PIXELS = 16e6


def marks_on_plain_ground(picture: Picture) -> np.ndarray:
    """(n, 4) boxes of letters, runs of letters and punctuation, but also of icons."""
    left, top, right, bottom = picture.bounds
    view = picture.view(min(1, math.sqrt(_MOST_PIXELS / ((right - left) * (bottom - top)))))
    red, green, blue = cv2.split(
        cv2.morphologyEx(view.pixels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    )
    steps = cv2.max(cv2.max(red, green), blue)
    boxes = np.unique(np.vstack([_marks(steps, *pair) for pair in CONTRASTS]), axis=0)
    return (boxes + (view.left, view.top) * 2) / view.scale


def _marks(steps: np.ndarray, sharp: int, gentle: int) -> np.ndarray:
    edges = (steps >= sharp).view(np.uint8)
    stats = cv2.connectedComponentsWithStats(edges)[2][1:]
    sides = np.sort(stats[:, 2:4], axis=1)
    # A rule is a few pixels thick, and the frame of a box or button is mostly empty.
    is_stretched = sides[:, 1] > THICKEST
    is_text_run = (sides[:, 0] > _THICKEST_RULE) & (stats[:, 4] > 0.3 * sides.prod(axis=1))
    stats = stats[
        (sides[:, 1] >= SHORTEST) & (sides[:, 0] <= THICKEST) & (~is_stretched | is_text_run)
    ]
    boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])

    clear = cv2.dilate(edges, np.ones((3, 3), np.uint8)) == 0
    around = (boxes + np.array([-1, -1, 1, 1]) * _SURROUNDINGS).clip(0, steps.shape[::-1] * 2)
    ground, flat = _sums(clear, around), _sums(clear & (steps < gentle), around)
    area = (around[:, 2:] - around[:, :2]).prod(axis=1)
    return boxes[(flat >= PLAIN_SHARE * ground) & (ground >= 0.1 * area)]


def _sums(mask: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    table, (left, top, right, bottom) = cv2.integral(mask.view(np.uint8)), boxes.T
    return table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]
