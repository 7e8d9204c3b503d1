"""Run the network over part of a picture, in tiles so that memory stays bounded."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.picture import Picture
from scenetext.stages.textmap.channels import STRIDE, Channel

Network = Callable[[np.ndarray], np.ndarray]
"""uint8 RGB (h, w, 3), with sides that 32 divides, to (len(Channel), h/4, w/4)."""
Window = tuple[float, float, float, float]
"""Left, top, right, bottom in the full-size image."""

_ALIGNMENT = 32
_TILE_PIXELS = 640 * 640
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


def _spans(length: int, longest: float) -> Iterator[tuple[int, int, int, int]]:
    """Equal tiles along one axis: the range each one answers for, then the range that it sees."""
    count = 1 if length <= longest + 2 * _HALO else math.ceil(length / longest)
    step = math.ceil(length / count / _ALIGNMENT) * _ALIGNMENT
    for start in range(0, length, step):
        end = min(start + step, length)
        yield start, end, max(start - _HALO, 0), min(end + _HALO, length)


def _run_padded(network: Network, pixels: np.ndarray) -> np.ndarray:
    below, right = (-side % _ALIGNMENT for side in pixels.shape[:2])
    if below or right:
        fill = cv2.mean(pixels[-1:] if below >= right else pixels[:, -1:])
        pixels = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=fill)
    return network(pixels)


def compute_maps(network: Network, picture: Picture, scale: float, window: Window) -> Maps:
    left, top = math.floor(window[0] * scale), math.floor(window[1] * scale)
    width, height = max(round(window[2] * scale) - left, 1), max(round(window[3] * scale) - top, 1)
    cells = np.empty((len(Channel), -(-height // STRIDE), -(-width // STRIDE)), np.float32)
    square = math.sqrt(_TILE_PIXELS)
    tile_width = _TILE_PIXELS / min(height, square)
    for y, end_y, seen_y, seen_end_y in _spans(height, _TILE_PIXELS / min(width, tile_width)):
        for x, end_x, seen_x, seen_end_x in _spans(width, tile_width):
            matrix = np.array([[1, 0, left + seen_x], [0, 1, top + seen_y]]) / scale
            pixels = picture.sample(matrix, (seen_end_x - seen_x, seen_end_y - seen_y))
            tile = _run_padded(network, pixels)[
                :, (y - seen_y) // STRIDE :, (x - seen_x) // STRIDE :
            ]
            part = cells[:, y // STRIDE : -(-end_y // STRIDE), x // STRIDE : -(-end_x // STRIDE)]
            part[:] = tile[:, : part.shape[1], : part.shape[2]]
    return Maps(cells, left, top, scale)


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)
