"""What a word is written on: its colour, and whether it is as plain as paper or a screen."""

import math
from typing import NamedTuple

import numpy as np

from scenetext.core.kernels import kernel

_DEPTHS = np.array([-0.55, -0.12, 0.06, 0.25, 0.45])
"""The rings that are sampled, in thicknesses inward from the outline."""
_FAR, _NEAR, _RIM = range(3)
_SAMPLES = 96
_GROUND_SHARE, _RIM_SHARE = 0.38, 0.25
"""The least shares of the rings outside, and of the rim, that are ground. The rest may be ink."""
_CLEAN, _PLAIN, _OUTSIDE_LETTERS = 0.018, 0.06, 0.3
"""How far from the ground's colour those may be, as shares of the contrast."""


class Ground(NamedTuple):
    color: np.ndarray
    contrast: float
    """Of the word's stronger ink, in the channel that differs most."""
    is_plain: bool = False
    """Whether the word lies on one colour, so that whatever else is inside it is ink."""
    is_clean: bool = False
    """Whether that holds closely, and round it too, so that a speck beside it is likely a mark."""
    lighter_share: float = 0.5
    """How much of what differs from the ground inside the word is lighter than it."""


def ground_of(pixels: np.ndarray, corners: np.ndarray, thickness: float) -> Ground:
    """Of the word with these float (n, 2) clockwise corners."""
    return Ground(*_ground(pixels, corners, thickness))


@kernel
def _rings(pixels: np.ndarray, corners: np.ndarray, thickness: float) -> np.ndarray:
    """Colours at even steps round a clockwise polygon, at each depth inside it."""
    count, rows, columns = len(corners), pixels.shape[0], pixels.shape[1]
    colors, lengths = np.empty((3, len(_DEPTHS), _SAMPLES), np.int32), np.empty(count)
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
        for ring in range(len(_DEPTHS)):
            depth = _DEPTHS[ring] * thickness - (_DEPTHS[ring] < 0)
            u = np.uint32(min(max(int(x + along * dx - depth * dy), 0), columns - 1))
            v = np.uint32(min(max(int(y + along * dy + depth * dx), 0), rows - 1))
            for channel in range(3):
                colors[channel, ring, sample] = pixels[v, u, channel]
        along += step
    return colors


@kernel
def _quantile(values: np.ndarray, share: float) -> int:
    """Of values from 0 to 255."""
    level, flat = 0, values.reshape(-1)
    for bit in range(7, -1, -1):
        trial, below = np.int32(level + (1 << bit)), np.int32(0)
        for at in range(len(flat)):
            below = np.int32(below + (flat[at] < trial))
        level += (1 << bit) if below < share * len(flat) else 0
    return level


@kernel
def _ground(
    pixels: np.ndarray, corners: np.ndarray, thickness: float
) -> tuple[np.ndarray, float, bool, bool, float]:
    colors, ground = _rings(pixels, corners, thickness), np.empty(3)
    distances, lighter, darker = np.zeros((len(_DEPTHS), _SAMPLES), np.int32), 1, 1
    for channel in range(3):
        ground[channel] = level = _quantile(colors[channel, _NEAR:_RIM], 0.5)
        for ring in range(len(_DEPTHS)):
            for at in range(_SAMPLES):
                lift = colors[channel, ring, at] - level
                distances[ring, at] = max(distances[ring, at], abs(lift))
                lighter += (ring > _RIM) * max(lift, 0)
                darker += (ring > _RIM) * max(-lift, 0)
    contrast = float(_quantile(distances[_RIM:], 0.97))
    # The rim tells a plate that fits the outline. Letters fill much of it, and blur the rest.
    is_plain = (
        _quantile(distances[_NEAR:_RIM], _GROUND_SHARE) < _PLAIN * contrast
        and _quantile(distances[_RIM : _RIM + 1], _RIM_SHARE) < _OUTSIDE_LETTERS * contrast
    )
    is_clean = is_plain and _quantile(distances[:_RIM], _GROUND_SHARE) < _CLEAN * contrast
    return ground, contrast, is_plain, is_clean, lighter / (lighter + darker)
