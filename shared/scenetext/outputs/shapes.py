"""Painting records' outlines and masks on a pixel grid."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scenetext.core import geometry
from scenetext.core.geometry import box_corners
from scenetext.core.masks import Mask
from scenetext.core.records import Box, Component, Item, Outlined

_SHIFT = 4  # bits of sub-pixel precision for OpenCV's drawing


def polygon_of(item: Item) -> np.ndarray:
    """(n, 2) points: a word's or line's outline, or a component's box."""
    points = item.polygon if isinstance(item, Outlined) else box_corners(item.box)
    return np.asarray(points, float)


def text_height(item: Item) -> float:
    """The letters' height, which for a curve or a stack is less than the outline's."""
    return geometry.text_height(polygon_of(item))


def window_around(points: ArrayLike, reach: float, width: int, height: int) -> Box:
    """The pixels within `reach` of the points' box, cut to the image. May be empty."""
    corners = np.asarray(points, float).reshape(-1, 2)
    left, top = (corners.min(axis=0) - reach).clip(0, (width, height)).tolist()
    right, bottom = (corners.max(axis=0) + reach).clip(0, (width, height)).tolist()
    return math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)


def part(array: np.ndarray, box: Sequence[int]) -> np.ndarray:
    """A view of the pixels in `box`."""
    return array[box[1] : box[3], box[0] : box[2]]


def fill(canvas: np.ndarray, points: np.ndarray, color: Sequence[int] = (1,)) -> None:
    cv2.fillPoly(canvas, [_centres(points)], color, shift=_SHIFT)


def trace(
    canvas: np.ndarray, points: np.ndarray, color: Sequence[int], pen: int, *, closed: bool = True
) -> None:
    # Smoothing would spread the thinnest line over three pixels.
    kind = cv2.LINE_AA if pen > 1 else cv2.LINE_8
    cv2.polylines(canvas, [_centres(points)], closed, color, pen, kind, _SHIFT)


def component_pixels(component: Component, mask: Mask | None, window: Box) -> np.ndarray:
    """Its ink within `window`, as bool. Without a mask, all of its box."""
    left, top, right, bottom = component.box
    ink = np.zeros((window[3] - window[1], window[2] - window[0]), bool)
    shared = np.r_[np.maximum((left, top), window[:2]), np.minimum((right, bottom), window[2:])]
    if (shared[2:] > shared[:2]).all():
        own = part(mask.filling(component.box), shared - (left, top) * 2) if mask else True
        part(ink, shared - window[:2] * 2)[:] = own
    return ink


def _centres(points: np.ndarray) -> np.ndarray:
    """Pixel-edge coordinates as OpenCV's fixed-point pixel centres."""
    return np.round((points - 0.5) * 2**_SHIFT).astype(np.int32)
