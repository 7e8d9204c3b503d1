"""Painting records' outlines and masks on a pixel grid."""

import math
from collections.abc import Sequence
from operator import sub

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
    return geometry.text_height(item.polygon if isinstance(item, Outlined) else polygon_of(item))


def window_around(points: ArrayLike, reach: float, width: int, height: int) -> Box:
    """The pixels within `reach` of the points' box, cut to the image. May be empty."""
    xs, ys = np.asarray(points).reshape(-1, 2).T.tolist()  # For so few, lists are quicker.
    left, right = (min(max(x, 0), width) for x in (min(xs) - reach, max(xs) + reach))
    top, bottom = (min(max(y, 0), height) for y in (min(ys) - reach, max(ys) + reach))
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
    ink = np.zeros((window[3] - window[1], window[2] - window[0]), bool)
    paint_component(ink, window, component, mask)
    return ink


def paint_component(ink: np.ndarray, window: Box, component: Component, mask: Mask | None) -> None:
    """Add it to `ink`, a bool array of the `window`."""
    box = component.box
    shared = [*map(max, box[:2], window[:2]), *map(min, box[2:], window[2:])]
    if shared[0] < shared[2] and shared[1] < shared[3]:
        own = part(mask.filling(box), [*map(sub, shared, box[:2] * 2)]) if mask else True
        part(ink, [*map(sub, shared, window[:2] * 2)])[:] |= own


def _centres(points: np.ndarray) -> np.ndarray:
    """Pixel-edge coordinates as OpenCV's fixed-point pixel centres."""
    return np.round((points - 0.5) * 2**_SHIFT).astype(np.int32)
