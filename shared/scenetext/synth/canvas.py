"""A picture in the making, with the truth about the text that has been put on it."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from scenetext.synth.paint import Colour, Pixels, over
from scenetext.synth.typeset import Block, Word
from scenetext.synth.warp import Matrix, corners, shift, transform, zoom

CELL = 4  # Pixels to a cell of the map of taken space.
LEAST_HEIGHT = 5  # Pixels. Lower words are illegible.
LEAST_SHOWN = 0.65  # Of a word's area. Words cut further by the frame are illegible.
LEAST_CONTRAST = 22  # Levels, between a word's ink and what it covers.


class Canvas:
    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]
        self.labels = np.zeros((self.height, self.width), np.int32)
        self.words: list[Word] = []
        self._next_label = 0
        self._taken = np.zeros((self.height // CELL + 1, self.width // CELL + 1), np.uint8)

    def find_room(self, rng: Random, outline: NDArray[np.float64]) -> Matrix | None:
        """A shift that puts a convex outline on free space, now and then partly out of frame."""
        low, high = outline.min(axis=0), outline.max(axis=0)
        overhang = (high - low) * (0.25 if rng.random() < 0.12 else 0)
        first, last = -low - overhang, (self.width, self.height) - high + overhang
        for _ in range(25):
            x, y = rng.uniform(first[0], last[0]), rng.uniform(first[1], last[1])
            if not (self._footprint(outline + np.array([x, y])) & self._taken).any():
                return shift(x, y)
        return None

    def _footprint(self, outline: NDArray[np.float64]) -> Pixels:
        cells = np.zeros_like(self._taken)
        return cv2.fillConvexPoly(cells, (outline / CELL).astype(np.int32), (1,))

    def ground(self, outline: NDArray[np.float64]) -> tuple[Colour, float]:
        """The mean colour under an outline, and how far the pixels there stray from it."""
        left, top, right, bottom = self._window(outline)
        mean, deviation = cv2.meanStdDev(self.pixels[top:bottom, left:right])
        red, green, blue = (int(level) for level in mean.ravel())
        return (red, green, blue), float(deviation.max())

    def _window(self, outline: NDArray[np.float64]) -> tuple[int, int, int, int]:
        limit = np.array([self.width, self.height])
        low = np.clip(np.floor(outline.min(axis=0)), 0, limit - 1).astype(int)
        high = np.clip(np.ceil(outline.max(axis=0)), low + 1, limit).astype(int)
        return int(low[0]), int(low[1]), int(high[0]), int(high[1])

    def stamp(self, sprite: Pixels, matrix: Matrix, block: Block | None = None) -> None:
        """Draw a sprite through `matrix`, and record the words of the block it was made from."""
        height, width = sprite.shape[:2]
        outline = transform(corners(width, height), matrix)
        self._taken |= self._footprint(outline)
        left, top, right, bottom = self._window(outline)
        window, extent = np.s_[top:bottom, left:right], (right - left, bottom - top)
        # Our coordinates are pixel edges, and OpenCV's are pixel centres.
        to_window, to_edges = shift(-left - 0.5, -top - 0.5) @ matrix, shift(0.5, 0.5)
        warp = to_window @ to_edges
        if cv2.contourArea(outline.astype(np.float32)) < 0.45 * width * height:
            half = (max(1, width // 2), max(1, height // 2))  # Warping alone would alias.
            sprite = cv2.resize(sprite, half, interpolation=cv2.INTER_AREA)
            warp = to_window @ zoom(width / half[0], height / half[1]) @ to_edges
        before = self.pixels[window].copy()
        self.pixels[window] = over(before, cv2.warpPerspective(sprite, warp, extent))
        if block is None:
            return
        labels = cv2.warpPerspective(
            block.labels, to_window @ to_edges, extent, flags=cv2.INTER_NEAREST
        )
        inked = labels > 0
        found = labels[inked].astype(np.int32)
        self.labels[window][inked] = found + self._next_label
        change = cv2.cvtColor(cv2.absdiff(before, self.pixels[window]), cv2.COLOR_RGB2GRAY)[inked]
        count = sum(len(word.clusters) for word in block.words)
        areas, changes = (np.bincount(found, weights, count + 1) for weights in (None, change))
        for word in block.words:
            own = slice(word.first_label, word.first_label + len(word.clusters))
            stands_out = changes[own].sum() > LEAST_CONTRAST * areas[own].sum()
            self._record(word, transform(word.outline, matrix), bool(stands_out))
        self._next_label += count

    def _record(self, word: Word, outline: NDArray[np.float64], stands_out: bool) -> None:
        clipped = outline.clip(0, (self.width, self.height))
        shown, whole = (cv2.contourArea(points.astype(np.float32)) for points in (clipped, outline))
        if shown < 4:
            return
        tall = np.hypot(*(clipped[0] - clipped[-1])) >= LEAST_HEIGHT
        legible = stands_out and bool(tall) and shown >= LEAST_SHOWN * whole
        label = word.first_label + self._next_label
        self.words.append(replace(word, outline=clipped, first_label=label, legible=legible))
