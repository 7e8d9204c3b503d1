"""A flat page or screen that text, rules and symbols are laid out on."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import cv2

from scenetext.synth import paint
from scenetext.synth.canvas import Canvas
from scenetext.synth.fonts import Fonts
from scenetext.synth.paint import Colour, Pixels
from scenetext.synth.typeset import Galley, Run, Style
from scenetext.synth.warp import Matrix


class Area(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top


class Sheet:
    def __init__(self, fonts: Fonts, width: int, height: int, ground: Colour, ink: Colour) -> None:
        self.fonts, self.ground, self.ink = fonts, ground, ink
        self.area = Area(0, 0, width, height)
        self.galley = Galley()
        self.pixels = paint.gradient((height, width), ground, ground)
        self._letter_colours = paint.gradient((height, width), ink, ink)

    def write(
        self,
        style: Style,
        runs: Sequence[Run],
        span: tuple[float, float],
        baseline: float,
        *,
        align: float = 0,
        colour: Colour | None = None,
    ) -> float:
        """Set as much as fits between two x, and return the x where it ends.

        `align` is 0 for the left of the span, 0.5 for its centre and 1 for its right.
        """
        left, right = span
        if not (fitting := style.fitted(runs, right - left)):
            return left
        width = style.width(fitting)
        left += align * (right - left - width)
        self.galley.add_line(style, fitting, left, baseline)
        if colour is not None:
            corner = round(left) - 1, round(baseline - 0.9 * style.size)
            far = round(left + width), round(baseline + 0.25 * style.size)
            cv2.rectangle(self._letter_colours, corner, far, (*colour, 255), -1)
        return left + width

    def tint(self, share: float) -> Colour:
        """A colour this far from the ground towards the ink."""
        return paint.mix(self.ground, self.ink, share)

    def box(self, area: Sequence[float], colour: Colour, *, filled: bool = False) -> None:
        """A rectangle or, if it is flat, a rule."""
        left, top, right, bottom = map(round, area)
        cv2.rectangle(
            self.pixels, (left, top), (right, bottom), (*colour, 255), -1 if filled else 1
        )

    def symbol(self, mask: Pixels, x: float, y: float, colour: Colour) -> None:
        """Draw a mask with its top left at (x, y), if it fits on the sheet."""
        left, top = round(x), round(y)
        window = self.pixels[top : top + mask.shape[0], left : left + mask.shape[1]]
        if window.shape[:2] == mask.shape:
            window[:] = paint.over(window, paint.tinted(mask, colour))

    def show(self, rng: Random, canvas: Canvas, matrix: Matrix, *, worn: bool = False) -> None:
        """Put it on the canvas. `worn` print has the blots and gaps of a poor copy."""
        canvas.stamp(self.pixels, matrix)
        if (block := self.galley.page(self.area.width, self.area.height)) is None:
            return
        ink: Pixels = block.ink
        if worn:
            grain = paint.clouds(rng, ink.shape, rng.randint(len(ink) // 4, len(ink) // 2))
            soft = cv2.GaussianBlur(ink, (3, 3), rng.uniform(0.4, 0.9))
            rough = cv2.multiply(soft, cv2.convertScaleAbs(grain, None, 0.5, 130), scale=1 / 190)
            ink = cv2.addWeighted(rough, rng.uniform(2, 4), rough, 0, -rng.uniform(30, 130))
        letters = cv2.multiply(self._letter_colours, cv2.merge([ink] * 4), scale=1 / 255)
        canvas.stamp(letters, matrix, block)
