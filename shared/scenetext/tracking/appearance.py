"""Finding a piece of text again in another frame, and telling whether it still reads the same."""

import math
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scenetext.core.geometry import extent_of, text_axes
from scenetext.core.picture import Picture

_ROWS = 24
"""Text is compared at this height in pixels, or at its own if that is less."""
_LETTER = 0.6
"""Width, in heights, of the stretches that are compared one by one."""
_REACH = 16
"""How far from the expected place to search, in pixels of the template."""
_BORDER = 3
_INSIDE = np.s_[_BORDER:-_BORDER, _BORDER:-_BORDER]
_ALLOWANCE = 0.4
"""The most disagreement that is forgiven, as at a cut behind a subtitle."""
_SMEAR = 0.15
"""And this much more once the text has moved, since resampling blurs it."""
_BLUR = 0.4
"""And this much for each letter's height that it moves in a frame, up to one."""
_LEAST_CORRELATION = 0.6
"""Of moving text as a whole. With all the allowances, leaves could otherwise pass for it."""
STILL = 0.4
"""Pixels. A smaller shift is noise."""
_MOST_PIXELS = 2_500_000
_THUMBNAIL = (160, 96)


class Frame:
    """A frame in grey, and halved if it is large, since some are kept while tracks are decided."""

    def __init__(self, picture: Picture) -> None:
        width, height = picture.width, picture.height
        scale = 0.5 ** max(math.ceil(math.log(width * height / _MOST_PIXELS, 4)), 0)
        self._grey = cv2.cvtColor(picture.view(scale).pixels, cv2.COLOR_RGB2GRAY)
        grey = self._grey
        self.picture = Picture(lambda: grey, width, height)
        self.size = np.array([width, height])

    def camera_shift(self, before: "Frame") -> np.ndarray:
        """How far the whole scene has moved since `before`."""
        shift, _ = cv2.phaseCorrelate(before._thumbnail, self._thumbnail)
        return np.asarray(np.nan_to_num(shift) * self.size / _THUMBNAIL)

    @cached_property
    def _thumbnail(self) -> np.ndarray:
        small = cv2.resize(self._grey, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)
        return (small - small.mean()) * cv2.createHanningWindow(_THUMBNAIL, cv2.CV_32F)


class Sighting(NamedTuple):
    shift: np.ndarray
    """From where the template was cut."""
    similarity: float


class Template:
    """How the text inside a polygon looked in one frame."""

    def __init__(self, frame: Frame, polygon: np.ndarray, angle: float) -> None:
        extent = extent_of(polygon, angle)
        self.letter_height = letters = max(min(extent.height, 2 * extent.length), 1)
        step = max(letters / _ROWS, 1)
        self._axes = text_axes(angle).T * step
        self._origin = extent.corners()[0]
        self._size = (max(round(extent.length / step), 3), max(round(extent.height / step), 3))
        self._letter = max(round(_LETTER * letters / step), 1)
        self._bordered = self._cut(frame, np.zeros(2), _BORDER)
        self._pixels = self._bordered[_INSIDE]
        self._edges = _edges(self._pixels)

    def find(self, frame: Frame, guess: np.ndarray) -> Sighting:
        """The best fit near the shift `guess`."""
        fit = cv2.matchTemplate(self._cut(frame, guess, _REACH), self._pixels, cv2.TM_CCOEFF_NORMED)
        _, correlation, _, (x, y) = cv2.minMaxLoc(fit)
        offset = np.array([_summit(fit[y], x), _summit(fit[:, x], y)]) - _REACH
        shift = guess + self._axes @ offset
        bordered = self._cut(frame, shift, _BORDER)
        change = cv2.absdiff(bordered, self._bordered)
        around = (int(change.sum()) - int(change[_INSIDE].sum())) / (
            change.size - self._pixels.size
        )
        # Squared, so that a picture that only drifts behind a subtitle excuses no changed digit.
        allowance = min((around / (float(self._pixels.std()) + 1)) ** 2, _ALLOWANCE)
        if (distance := math.hypot(*shift)) > STILL:
            if correlation < _LEAST_CORRELATION:
                return Sighting(shift, 0.0)
            allowance += _SMEAR + _BLUR * min(distance / self.letter_height, 1)
        return Sighting(shift, self._agreement(frame, shift, bordered[_INSIDE]) + allowance)

    def _agreement(self, frame: Frame, shift: np.ndarray, pixels: np.ndarray) -> float:
        """Of the edges in the letter that agrees least, so that one changed digit shows."""
        ours, theirs = self._edges, _edges(pixels)
        products = np.stack([ours * theirs, ours * ours, theirs * theirs]).sum(axis=1)
        corners = self._points(shift, [0, self._size[0]], [0, self._size[1]])
        if (corners < 0).any() or (corners > frame.size).any():
            points = self._points(shift, *(np.arange(side) for side in self._size))
            visible = ((points > 1) & (points < frame.size - 2)).all(axis=2)
            if visible.mean() < 0.5:
                return -math.inf
            products *= visible
        profiles = products.sum(axis=1 if self._size[0] >= self._size[1] else 2)
        window = np.ones(min(self._letter, profiles.shape[1]))
        shared, first, second = (np.convolve(row, window, "valid") for row in profiles)
        if not (first.any() and second.any()):
            return float(first.any() == second.any())
        shared /= math.sqrt(first.mean() * second.mean())  # A fade changes only the contrast.
        first, second = first / first.mean(), second / second.mean()
        # The constant lets the spaces between words pass, whatever moves behind them.
        return float(((2 * shared + 0.5) / (first + second + 0.5)).min())

    def _cut(self, frame: Frame, shift: np.ndarray, border: int) -> np.ndarray:
        origin = self._origin + shift - self._axes @ (border, border)
        size = (self._size[0] + 2 * border, self._size[1] + 2 * border)
        return frame.picture.sample(np.column_stack([self._axes, origin]), size)

    def _points(self, shift: np.ndarray, columns: ArrayLike, rows: ArrayLike) -> np.ndarray:
        return np.asarray(
            np.dstack(np.meshgrid(columns, rows)) @ self._axes.T + self._origin + shift
        )


def _edges(grey: np.ndarray) -> np.ndarray:
    """(2, rows, columns) gradients, weighted so that text outweighs a fainter background."""
    gradients = np.stack(cv2.spatialGradient(grey)).astype(np.float32)
    return np.asarray(gradients * np.sqrt(np.hypot(*gradients)))


def _summit(values: np.ndarray, peak: int) -> float:
    """The top of the parabola through a peak and its neighbours."""
    if not 0 < peak < len(values) - 1:
        return peak
    before, top, after = values[peak - 1 : peak + 2].tolist()
    return peak + (after - before) / max(2 * (2 * top - before - after), 1e-9)
