"""Painting text out with what surrounds it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from scenetext.outputs.copies import Gap
from scenetext.outputs.ink import text_mask
from scenetext.outputs.replay import restore_masks
from scenetext.outputs.shapes import part, window_around
from scenetext.run.inputs import Task
from scenetext.run.pipeline import Call
from scenetext.run.runner import detected

_RADIUS = 3
_EVEN = 0.5
"""Ground that varies by no more levels than this, as on screens and paper, needs no inpainting."""
_MOST_PIXELS = 20_000
"""A larger hole is filled at a reduced size: the fill is smooth, and would take seconds."""


def erased(calls: Sequence[Call], grow: float, task: Task) -> np.ndarray:
    """The task's pixels without its text. Nothing outside its region changes."""
    if isinstance(task, Gap):
        return task.picture().whole()
    picture = detected(task, calls)
    restore_masks(task.record, picture)
    region, picture.bounds = picture.bounds, (0, 0, picture.width, picture.height)
    mask = part(text_mask(task.record, picture, grow), region)
    pixels = np.require(picture.whole(), requirements=["C", "W"])
    inpaint(part(pixels, region), mask)
    return pixels


def inpaint(pixels: np.ndarray, mask: np.ndarray) -> None:
    """Fill each hole of `mask` from its rim, in place."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for contour in contours:
        own = cv2.countNonZero(part(mask, window_around(contour, 1, *mask.shape[::-1])))
        step = math.ceil(math.sqrt(own / _MOST_PIXELS))
        box = window_around(contour, (_RADIUS + 2) * step, *mask.shape[::-1])
        window, hole = part(pixels, box), part(mask, box)
        inside = cv2.fillPoly(np.zeros_like(hole), [contour], (255,), offset=(-box[0], -box[1]))
        np.copyto(window, _filled(window, hole, step), where=(inside & hole)[..., None] > 0)


def _filled(window: np.ndarray, hole: np.ndarray, step: int) -> np.ndarray:
    around = (hole == 0).view(np.uint8)
    color, deviation = cv2.meanStdDev(window, mask=around)
    if around.any() and deviation.max() <= _EVEN:
        return np.full_like(window, color.ravel().round())
    size = [math.ceil(side / step) for side in hole.shape[::-1]]
    small, gone = [cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (window, hole)]
    return cv2.resize(cv2.inpaint(small, gone, _RADIUS, cv2.INPAINT_NS), hole.shape[::-1])
