"""What a word is written on: its colour, and whether it is as plain as paper or a screen."""

import math
from typing import NamedTuple

import numpy as np

from scenetext.core.binarise import ground_of_crop
from scenetext.core.geometry import thickness
from scenetext.core.kernels import kernel
from scenetext.core.picture import View
from scenetext.core.records import Polygon

_DEPTHS = np.array([-0.55, -0.12, 0.06, 0.25, 0.45])
"""The rings that are sampled, in thicknesses inward from the outline."""
_FAR, _NEAR, _RIM = range(3)
_SAMPLES = 96
_GROUND_SHARE, _RIM_SHARE = 0.38, 0.25
"""The least shares of the rings outside, and of the rim, that are ground. The rest may be ink."""
_CLEAN, _PLAIN, _OUTSIDE_LETTERS = 0.018, 0.06, 0.3
"""How far from the ground's colour those may be, as shares of the contrast."""
_TIGHT = 1.2


class Ground(NamedTuple):
    color: np.ndarray
    contrast: float
    """Of the word's stronger ink, in the channel that differs most."""
    is_plain: bool
    """Whether the word lies on one colour, so that whatever else is inside it is ink."""
    is_clean: bool
    """Whether that holds closely, and round it too, so that a speck beside it is likely a mark."""


def corners_in(view: View, polygon: Polygon) -> np.ndarray:
    return np.array(polygon) * float(view.scale) - (view.left, view.top)


def is_cropped_tight(view: View, polygon: Polygon) -> bool:
    """Whether the picture ends just above and below the word, leaving no ground to sample."""
    return len(view.pixels) < _TIGHT * thickness(polygon) * view.scale


def ground_of(view: View, polygon: Polygon) -> Ground:
    size = thickness(polygon) * view.scale
    if is_cropped_tight(view, polygon):
        return Ground(*ground_of_crop(view.pixels), is_plain=False, is_clean=False)
    depths = _DEPTHS * size
    color, contrast, far, near, rim = _ground(view.pixels, corners_in(view, polygon), depths)
    # The rim tells a plate that fits the outline. Letters fill much of it, and blur the rest.
    is_plain = near < _PLAIN * contrast and rim < _OUTSIDE_LETTERS * contrast
    return Ground(color, float(contrast), is_plain, is_plain and far < _CLEAN * contrast)


@kernel
def _rings(pixels: np.ndarray, corners: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Colours at even steps round a clockwise polygon, at each depth inside it."""
    count, rows, columns = len(corners), pixels.shape[0], pixels.shape[1]
    colors, lengths = np.zeros((len(depths), _SAMPLES, 3), np.int64), np.empty(count)
    for side in range(count):
        one, other = corners[side - 1], corners[side]
        lengths[side] = max(math.hypot(other[0] - one[0], other[1] - one[1]), 1e-3)
    step, side = lengths.sum() / _SAMPLES, 0
    along = step / 2
    for sample in range(_SAMPLES):
        while along > lengths[side] and side + 1 < count:
            along, side = along - lengths[side], side + 1
        x, y = corners[side - 1, 0], corners[side - 1, 1]
        dx, dy = (corners[side, 0] - x) / lengths[side], (corners[side, 1] - y) / lengths[side]
        for ring in range(len(depths)):
            depth = depths[ring] - (depths[ring] < 0)
            u = min(max(int(x + along * dx - depth * dy), 0), columns - 1)
            v = min(max(int(y + along * dy + depth * dx), 0), rows - 1)
            for channel in range(3):
                colors[ring, sample, channel] = pixels[v, u, channel]
        along += step
    return colors


@kernel
def _quantile(values: np.ndarray, share: float) -> int:
    """Of values from 0 to 255."""
    tally = np.zeros(256, np.int32)
    for value in values.flat:
        tally[value] += 1
    level, seen = 0, tally[0]
    while seen < share * values.size:
        level += 1
        seen += tally[level]
    return level


@kernel
def _ground(
    pixels: np.ndarray, corners: np.ndarray, depths: np.ndarray
) -> tuple[np.ndarray, int, int, int, int]:
    colors, ground = _rings(pixels, corners, depths), np.empty(3)
    distances = np.zeros((len(depths), _SAMPLES), np.int64)
    for channel in range(3):
        ground[channel] = level = _quantile(colors[_NEAR, :, channel], 0.5)
        for ring in range(len(depths)):
            for at in range(_SAMPLES):
                apart = abs(colors[ring, at, channel] - level)
                distances[ring, at] = max(distances[ring, at], apart)
    contrast = _quantile(distances[_RIM:], 0.97)
    far, near = (
        _quantile(distances[:_RIM], _GROUND_SHARE),
        _quantile(distances[_NEAR], _GROUND_SHARE),
    )
    return ground, contrast, far, near, _quantile(distances[_RIM], _RIM_SHARE)
