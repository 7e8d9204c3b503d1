"""How far components reach in each direction, so that they can be compared at any angle."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenetext.core.geometry import text_axes
from scenetext.core.kernels import kernel
from scenetext.core.mask_batch import MaskBatch

STEP = 15
"""Degrees between the directions. Direction k lies k steps counter-clockwise from the right."""
TURN = 360 // STEP
QUARTER = TURN // 4
_UNITS = np.array([text_axes(k * STEP)[0] for k in range(TURN)]).round(12)


class Shapes(NamedTuple):
    rims: np.ndarray
    """(n, TURN, 2): each component's outermost point in each direction, in full-size pixels."""
    reach: np.ndarray
    """(n, TURN): how far along that direction the point lies."""

    @classmethod
    def of(cls, masks: MaskBatch) -> "Shapes":
        rims = _outermost(masks.windows, masks.starts, masks.pixels, _UNITS)
        rims /= masks.scales[:, None, None]
        return cls(rims, (rims * _UNITS).sum(axis=2).astype(np.float32))

    def span(self, which: np.ndarray, direction: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """Where some components begin and end along a direction."""
        opposite = (direction + TURN // 2) % TURN
        return -self.reach[which, opposite], self.reach[which, direction % TURN]

    def centres(self, which: np.ndarray | list[int], direction: int) -> np.ndarray:
        return np.add(*self.span(np.asarray(which), direction)) / 2

    def framed(self, which: Sequence[int], angle: float) -> np.ndarray:
        """Like `boxes`, for some of them and at any angle."""
        local = self.rims[which] @ text_axes(angle).T
        return np.hstack([local.min(axis=1), local.max(axis=1)])

    def boxes(self, direction: int = 0) -> np.ndarray:
        """(n, 4) start, top, end and bottom in the frame of text that runs in `direction`."""
        sides = (direction + QUARTER * np.array([2, 1, 0, 3])) % TURN
        return self.reach[:, sides] * np.array([-1, -1, 1, 1], np.float32)


@kernel
def _outermost(
    windows: np.ndarray, starts: np.ndarray, pixels: np.ndarray, units: np.ndarray
) -> np.ndarray:
    rims = np.zeros((len(windows), len(units), 2))
    farthest = np.empty(len(units))
    for index in range(len(windows)):
        left, top, columns, rows = windows[index]
        farthest[:] = -np.inf
        for row in range(rows):
            start = starts[index] + row * columns
            first, last = 0, columns - 1
            while first < columns and not pixels[start + first]:
                first += 1
            if first == columns:
                continue
            while not pixels[start + last]:
                last -= 1
            for k in range(len(units)):
                x = left + (last + 1 if units[k, 0] > 0 else first)
                y = top + (row + 1 if units[k, 1] > 0 else row)
                distance = x * units[k, 0] + y * units[k, 1]
                if distance > farthest[k]:
                    farthest[k], rims[index, k, 0], rims[index, k, 1] = distance, x, y
    return rims
