"""An image's pixels as stages ask for them: any part, at any scale."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.records import Box


class View(NamedTuple):
    """Part of the image resized by `scale`: pixel (x, y) here is (left + x, top + y) there."""

    pixels: np.ndarray
    """uint8 RGB, (rows, columns, 3)."""
    left: int
    top: int
    scale: float


class Picture:
    """Decodes on first use, so a stage that needs no pixels does not pay for them."""

    def __init__(
        self, decode: Callable[[], np.ndarray], width: int, height: int, bounds: Box | None = None
    ) -> None:
        """`decode` gives uint8 RGB. It may be reduced by a power of two, as `track` does."""
        self.width, self.height = width, height
        self.bounds = bounds or (0, 0, width, height)
        """Where to look for text: the whole image, or the user's region."""
        self._decode = decode
        self._halvings: list[np.ndarray] = []
        self._halving = threading.Lock()

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Picture":
        return cls(lambda: pixels, pixels.shape[1], pixels.shape[0])

    def whole(self) -> np.ndarray:
        """All the pixels at full size, whatever `bounds` is. Read only."""
        pixels, size = self._halved(0), (self.width, self.height)
        return pixels if pixels.shape[1::-1] == size else cv2.resize(pixels, size)

    def _halved(self, times: int) -> np.ndarray:
        if times >= len(self._halvings):
            with self._halving:  # Several threads may be sampling tiles.
                if not self._halvings:
                    self._halvings.append(self._decode())
                while times >= len(self._halvings):
                    larger = self._halvings[-1]
                    even = larger[: larger.shape[0] & ~1, : larger.shape[1] & ~1]
                    half = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
                    self._halvings.append(half)
        return self._halvings[times]

    def _level(self, scale: float) -> tuple[np.ndarray, float]:
        """The smallest halving with at least `scale`: bilinear sampling from it barely aliases."""
        times, level = 0, self._halved(0)
        level_scale = 2.0 ** round(math.log2(max(level.shape[:2]) / max(self.width, self.height)))
        while level_scale / 2 >= scale and min(level.shape[:2]) >= 2:
            times, level_scale = times + 1, level_scale / 2
            level = self._halved(times)
        return level, level_scale

    def view(self, scale: float = 1.0, box: Sequence[float] | None = None) -> View:
        """The pixels of `box` (full-size coordinates, cut to `bounds`; default all). Read only."""
        box = self.bounds if box is None else box
        left, top = (math.floor(max(box[i], self.bounds[i]) * scale) for i in (0, 1))
        right, bottom = (round(min(box[i], self.bounds[i]) * scale) for i in (2, 3))
        size = (max(right - left, 1), max(bottom - top, 1))
        level, level_scale = self._level(scale)
        if level_scale == scale:
            pixels = level[top : top + size[1], left : left + size[0]]
            if pixels.shape[1::-1] == size:
                return View(np.ascontiguousarray(pixels), left, top, scale)
        matrix = np.array([[1, 0, left], [0, 1, top]]) / scale
        return View(self.sample(matrix, size), left, top, scale)

    def sample(self, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """A (width, height) patch. The 2x3 `matrix` maps its pixel edges into the full image."""
        (a, b, x), (c, d, y) = matrix.tolist()
        level, scale = self._level(0.999 / math.sqrt(abs(a * d - b * c)))
        a, b, x, c, d, y = (value * scale for value in (a, b, x, c, d, y))
        # OpenCV addresses pixel centres, and no source of 32,768 pixels a side or more.
        x, y = x + (a + b - 1) / 2, y + (c + d - 1) / 2
        left, right = _span(x, a * size[0], b * size[1], level.shape[1])
        top, bottom = _span(y, c * size[0], d * size[1], level.shape[0])
        return cv2.warpAffine(
            level[top:bottom, left:right],
            np.array([[a, b, x - left], [c, d, y - top]]),
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def _span(origin: float, across: float, down: float, length: int) -> tuple[int, int]:
    """The range of source pixels that a patch reads along one axis; never empty."""
    low = math.floor(origin + min(across, 0) + min(down, 0)) - 1
    high = math.ceil(origin + max(across, 0) + max(down, 0)) + 2
    low = min(max(low, 0), length - 1)
    return low, min(max(high, low + 1), length)
