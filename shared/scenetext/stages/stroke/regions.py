"""Patches of ink as lists of pixels, the form in which kernels grow and measure them."""

from typing import NamedTuple

import numpy as np

from scenetext.core.kernels import kernel
from scenetext.core.mask_batch import MaskBatch
from scenetext.core.picture import View


class Regions(NamedTuple):
    points: np.ndarray
    """int32 (m, 2): x and y in a view."""
    spans: np.ndarray
    """int64 (n, 2): where each region starts and ends in `points`."""

    @classmethod
    def of(cls, masks: MaskBatch, view: View) -> "Regions":
        """The parts of some masks that lie in a view of their scale."""
        rows, columns = view.pixels.shape[:2]
        frame = (view.left, view.top, columns, rows)
        return cls(*_list_pixels(masks.windows, masks.starts, masks.pixels, frame))

    def masks(self, view: View) -> MaskBatch:
        windows, starts, pixels = paint(self.points, self.spans, view.left, view.top)
        return MaskBatch(windows, np.full(len(starts), float(view.scale)), starts, pixels)


@kernel
def _list_pixels(
    windows: np.ndarray, starts: np.ndarray, pixels: np.ndarray, frame: tuple[int, int, int, int]
) -> tuple[np.ndarray, np.ndarray]:
    room = 1
    for index in range(len(windows)):
        room += windows[index, 2] * windows[index, 3]
    points, spans, used = np.empty((room, 2), np.int32), np.empty((len(windows), 2), np.int64), 0
    for index in range(len(windows)):
        left, top = windows[index, 0] - frame[0], windows[index, 1] - frame[1]
        columns, rows = windows[index, 2], windows[index, 3]
        spans[index, 0] = used
        for y in range(max(top, 0), min(top + rows, frame[3])):
            start = starts[index] + (y - top) * columns - left
            for x in range(max(left, 0), min(left + columns, frame[2])):
                points[used, 0], points[used, 1] = x, y
                used += pixels[start + x]
        spans[index, 1] = used
    return points, spans


@kernel
def paint(
    points: np.ndarray, spans: np.ndarray, view_left: int, view_top: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The windows, starts and pixels of a `MaskBatch`."""
    windows, starts, used = np.empty((len(spans), 4), np.int32), np.empty(len(spans), np.int64), 0
    for index in range(len(spans)):
        left = right = points[spans[index, 0], 0]
        top = bottom = points[spans[index, 0], 1]
        for at in range(spans[index, 0], spans[index, 1]):
            left, right = min(left, points[at, 0]), max(right, points[at, 0])
            top, bottom = min(top, points[at, 1]), max(bottom, points[at, 1])
        windows[index, 0], windows[index, 1] = left + view_left, top + view_top
        windows[index, 2], windows[index, 3] = right - left + 1, bottom - top + 1
        starts[index] = used
        used += (right - left + 1) * (bottom - top + 1)
    pixels = np.zeros(used, np.bool_)
    for index in range(len(spans)):
        columns = windows[index, 2]
        origin = (windows[index, 1] - view_top) * columns + windows[index, 0] - view_left
        for at in range(spans[index, 0], spans[index, 1]):
            pixels[starts[index] - origin + points[at, 1] * columns + points[at, 0]] = True
    return windows, starts, pixels
