"""Run the network over part of a picture, in tiles so that memory stays bounded."""

import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.picture import Picture
from scenetext.core.threads import spread
from scenetext.stages.textmap.channels import STRIDE, Channel

Network = Callable[[np.ndarray], np.ndarray]
"""uint8 RGB (h, w, 3), with sides that 32 divides, to (len(Channel), h/4, w/4)."""
Window = tuple[float, float, float, float]
"""Left, top, right, bottom in the full-size image."""

ALIGNMENT = 32
_TILE_PIXELS = 1024 * 1024
_HALO = 64
"""Context that a tile shares with its neighbours. Tiles join as maps, so a seam cuts no word."""


class Maps(NamedTuple):
    """Cell (x, y) starts at pixel (left + 4x, top + 4y) of the image resized by `scale`."""

    cells: np.ndarray
    left: int
    top: int
    scale: float

    def to_image(self, points: np.ndarray) -> np.ndarray:
        """(n, 2) points, from cell edges to full-size pixel edges."""
        return (points * STRIDE + (self.left, self.top)) / self.scale

    def to_cells(self, points: np.ndarray) -> np.ndarray:
        return (points * self.scale - (self.left, self.top)) / STRIDE


class _Span(NamedTuple):
    """Along one axis, the range that a tile answers for, and the range that it sees."""

    start: int
    end: int
    seen_start: int
    seen_end: int


def _spans(length: int, count: int) -> list[_Span]:
    step = math.ceil(length / count / ALIGNMENT) * ALIGNMENT
    return [
        _Span(
            start,
            min(start + step, length),
            max(start - _HALO, 0),
            min(start + step + _HALO, length),
        )
        for start in range(0, length, step)
    ]


def _tiles(width: int, height: int) -> list[tuple[_Span, _Span]]:
    """The grid of small enough tiles that has the shortest seams, since those are seen twice."""
    fewest = math.ceil(width * height / _TILE_PIXELS)
    grids = ((columns, math.ceil(fewest / columns)) for columns in range(1, fewest + 1))
    columns, rows = min(grids, key=lambda grid: grid[0] * height + grid[1] * width)
    return list(product(_spans(width, columns), _spans(height, rows)))


def _run_padded(network: Network, pixels: np.ndarray) -> np.ndarray:
    below, right = (-side % ALIGNMENT for side in pixels.shape[:2])
    if below or right:
        fill = cv2.mean(pixels[-1:] if below >= right else pixels[:, -1:])
        pixels = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=fill)
    return network(pixels)


def compute_maps(network: Network, picture: Picture, scale: float, window: Window) -> Maps:
    left, top = math.floor(window[0] * scale), math.floor(window[1] * scale)
    width, height = max(round(window[2] * scale) - left, 1), max(round(window[3] * scale) - top, 1)
    cells = np.empty((len(Channel), -(-height // STRIDE), -(-width // STRIDE)), np.float32)

    def fill(tile: tuple[_Span, _Span]) -> None:
        x, y = tile
        matrix = np.array([[1, 0, left + x.seen_start], [0, 1, top + y.seen_start]]) / scale
        pixels = picture.sample(matrix, (x.seen_end - x.seen_start, y.seen_end - y.seen_start))
        seen = _run_padded(network, pixels)[
            :, (y.start - y.seen_start) // STRIDE :, (x.start - x.seen_start) // STRIDE :
        ]
        part = cells[
            :, y.start // STRIDE : -(-y.end // STRIDE), x.start // STRIDE : -(-x.end // STRIDE)
        ]
        part[:] = seen[:, : part.shape[1], : part.shape[2]]

    spread(fill, _tiles(width, height))
    return Maps(cells, left, top, scale)


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)
