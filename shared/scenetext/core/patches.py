"""The connected patches of a mask."""

from typing import NamedTuple

import cv2
import numpy as np


class Patches(NamedTuple):
    labels: np.ndarray
    """0 off the mask, and i + 1 on patch i."""
    boxes: np.ndarray
    """(n, 4) left, top, right and bottom edges."""
    areas: np.ndarray


def patches_of(mask: np.ndarray) -> Patches:
    """Four-connected. They are measured by runs: OpenCV's own statistics visit every pixel."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    framed = cv2.copyMakeBorder(mask.view(np.uint8), 0, 0, 1, 1, cv2.BORDER_CONSTANT).ravel()
    rows, columns = np.divmod(np.flatnonzero(framed[1:] != framed[:-1]), mask.shape[1] + 2)
    rows, starts, ends = rows[::2], columns[::2], columns[1::2]
    owner = labels[rows, starts].astype(int) - 1
    sides = np.zeros((4, count - 1), int)
    sides[:2] = max(mask.shape)
    np.minimum.at(sides[0], owner, starts)
    np.minimum.at(sides[1], owner, rows)
    np.maximum.at(sides[2], owner, ends)
    np.maximum.at(sides[3], owner, rows + 1)
    return Patches(labels, sides.T, np.bincount(owner, ends - starts, count - 1))
