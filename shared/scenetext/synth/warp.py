"""Bending and viewing flat text: arcs, turns and perspective."""

import math
from dataclasses import replace
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from scenetext.synth.typeset import Block

Matrix = NDArray[np.float64]
ARC_POINTS = 7


def transform(points: NDArray[np.float64], matrix: Matrix) -> NDArray[np.float64]:
    return np.asarray(cv2.perspectiveTransform(points[None], matrix)[0], np.float64)


def shift(x: float, y: float) -> Matrix:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def zoom(x: float, y: float) -> Matrix:
    return np.diag([x, y, 1.0])


def corners(width: float, height: float) -> NDArray[np.float64]:
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float64)


def random_angle(rng: Random) -> float:
    """In degrees. Most text is nearly upright, but any angle occurs."""
    tilts = (rng.gauss(0, 2), rng.gauss(0, 14), rng.uniform(-180, 180))
    quarter = rng.choice((90, -90, 90, -90, 180)) + rng.gauss(0, 3)
    return rng.choices((*tilts, quarter), (58, 24, 11, 7))[0]


def view(rng: Random, width: int, height: int, degrees: float, obliqueness: float) -> Matrix:
    """A camera's view of a flat rectangle, with the rectangle's centre at the origin."""
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    turn = np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])
    shear_x, shear_y, far_x, far_y = (obliqueness * rng.uniform(-1, 1) for _ in range(4))
    reach = max(width, height)
    slant = np.array([[1, 0.5 * shear_x, 0], [0.4 * shear_y, 1, 0], [far_x, far_y, reach]])
    slant[2] /= reach
    return turn @ slant @ shift(-width / 2, -height / 2)


def bend(block: Block, radians: float) -> Block:
    """Set a block on an arc that spans `radians`: an arch if positive, a bowl if negative."""
    height, width = block.ink.shape
    radius = math.copysign(max(width / abs(radians), 1.2 * height), radians)

    def onto_arc(quad: NDArray[np.float64], count: int) -> NDArray[np.float64]:
        flat = np.vstack([np.linspace(quad[side], quad[side + 1], count) for side in (0, 2)])
        angle, distance = (flat[:, 0] - width / 2) / radius, radius + height / 2 - flat[:, 1]
        return np.column_stack([distance * np.sin(angle), -distance * np.cos(angle)])

    rim = onto_arc(corners(width, height), 33)
    low, high = rim.min(axis=0), rim.max(axis=0)
    x = np.arange(low[0] + 0.5, high[0], dtype=np.float32)[None]
    y = np.arange(low[1] + 0.5, high[1], dtype=np.float32)[:, None]
    side = math.copysign(1, radius)
    from_x = np.arctan2(side * x, -side * y) * radius + (width - 1) / 2
    from_y = radius + (height - 1) / 2 - side * np.hypot(x, y)
    return Block(
        np.asarray(cv2.remap(block.ink, from_x, from_y, cv2.INTER_LINEAR), np.uint8),
        np.asarray(cv2.remap(block.labels, from_x, from_y, cv2.INTER_NEAREST), np.uint16),
        [replace(word, outline=onto_arc(word.outline, ARC_POINTS) - low) for word in block.words],
    )
