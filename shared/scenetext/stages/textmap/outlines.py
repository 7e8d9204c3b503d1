"""Grow the contour of a word's core back into the outline of the word."""

import math

import cv2
import numpy as np

from scenetext.core.geometry import angle_of, extent_of

_LEVEL = 4.0
"""Degrees of tilt that may be the network's error and not the text's."""
_SURE_HEADING = 0.7
_STEEPEST = 100.0
_SLACK = 1.16
_STRAIGHT_FILL = 0.62
"""A core that fills less of its rectangle is curved."""
_CONTOUR_POINTS = 56
_RIBBON_POINTS = 7


def _spine(contour: np.ndarray) -> np.ndarray:
    """Points along the middle of a ribbon: fold its contour where the two halves lie closest."""
    closed = np.vstack([contour, contour[:1]])
    travelled = np.append(0, np.hypot(*np.diff(closed, axis=0).T).cumsum())
    stops = np.linspace(0, travelled[-1], _CONTOUR_POINTS, endpoint=False)
    even = np.column_stack([np.interp(stops, travelled, axis) for axis in closed.T])
    folds = np.arange(_CONTOUR_POINTS // 2)[:, None]
    steps = np.linspace(0, _CONTOUR_POINTS // 2, _RIBBON_POINTS).round().astype(int)
    one, other = even[(folds + steps) % _CONTOUR_POINTS], even[folds - steps]
    best = np.square(one - other).sum(axis=(1, 2)).argmin()
    spine: np.ndarray = (one[best] + other[best]) / 2
    return spine


def _ribbon(contour: np.ndarray, margin: float, direction: float) -> tuple[np.ndarray, float]:
    spine = _spine(contour)
    chord = spine[-1] - spine[0]
    if math.cos(math.radians(angle_of(*chord) - direction)) < 0:
        spine, chord = spine[::-1].copy(), -chord
    along = np.gradient(spine, axis=0)
    along /= np.maximum(np.hypot(*along.T), 1e-6)[:, None]
    half = cv2.contourArea(contour) / max(np.hypot(*np.diff(spine, axis=0).T).sum(), 4) / 2
    spine[0] -= margin * along[0]
    spine[-1] += margin * along[-1]
    down = along[:, ::-1] * (-1, 1) * (half + margin)
    return np.vstack([spine - down, (spine + down)[::-1]]), angle_of(*chord)


def _direction(heading: tuple[float, float], width: float, height: float, turn: float) -> float:
    """The network's idea of the angle or, where it has none, that of the rectangle's long side."""
    if math.hypot(*heading) > _SURE_HEADING or max(width, height) < 1.5 * min(width, height):
        return angle_of(*heading)
    # Steep text is taken to read downward, as a stack does, so that a line's words all agree.
    return (90 * (height > width) - turn + _STEEPEST) % 180 - _STEEPEST


def grow_outline(
    contour: np.ndarray, margin: float, heading: tuple[float, float]
) -> tuple[np.ndarray, float]:
    """A word's polygon and angle, from its core's contour, as OpenCV gives it.

    `heading` is the network's direction vector, short where it is unsure. It settles which of a
    rectangle's four sides is the top, and is all that there is to go on for a lone character.
    """
    _, (width, height), turn = cv2.minAreaRect(contour)
    direction = _direction(heading, width, height, turn)
    can_bend = max(width, height) > 3.5 * margin and min(width, height) > 2.5 * margin
    if can_bend and cv2.contourArea(contour) < _STRAIGHT_FILL * width * height:
        return _ribbon(contour[:, 0].astype(np.float32), margin, direction)
    # Ascenders and descenders tilt the tightest rectangle, so it must be clearly the tightest.
    angles = [0.0] if abs(direction) < _LEVEL else []
    angles += [direction, direction + (45 - turn - direction) % 90 - 45]
    loosest = _SLACK * (width + margin) * (height + margin)
    for angle in angles:
        extent = extent_of(contour, angle)
        if (extent.length + margin) * (extent.height + margin) <= loosest:
            break
    return extent.padded(margin, margin).corners(), extent.angle
