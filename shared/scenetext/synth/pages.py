"""Dense text at its real size: papers, scanned or photographed, and screenshots."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from random import Random

import cv2
import numpy as np

from scenetext.synth import camera, layouts, paint
from scenetext.synth.canvas import Canvas
from scenetext.synth.fonts import Fonts
from scenetext.synth.layouts import Layout
from scenetext.synth.scripts import LATIN
from scenetext.synth.sheet import Area, Sheet
from scenetext.synth.typeset import plain_style
from scenetext.synth.warp import random_angle, shift, view

_ON_PAPER: dict[Layout, int] = {
    layouts.prose: 36,
    layouts.table: 20,
    layouts.form: 12,
    layouts.receipt: 12,
    layouts.vertical_prose: 9,
    layouts.scattered: 11,
    layouts.terminal: 3,
}
_ON_SCREEN: dict[Layout, int] = {
    layouts.table: 27,
    layouts.terminal: 18,
    layouts.code: 15,
    layouts.controls: 14,
    layouts.prose: 12,
    layouts.scattered: 12,
    layouts.chat: 5,
}
_EMS = (11, 12, 13, 13, 14, 14, 15, 16, 16, 18, 20, 22, 26, 32)


def _lay_out(rng: Random, sheet: Sheet, shares: Mapping[Layout, int]) -> None:
    """Fill one to three bands of the sheet, each in its own way."""
    script = LATIN if rng.random() < 0.45 else sheet.fonts.pick_script(rng)
    margin, (_, _, width, height) = rng.randint(4, 30), sheet.area
    bands = min(rng.choice((1, 2, 2, 3)), 1 + height // 200)
    cuts = [round(height * (band + rng.uniform(-0.2, 0.2)) / bands) for band in range(1, bands)]
    for top, bottom in pairwise([margin, *cuts, height - margin]):
        size = min(rng.choice(_EMS) + 2 * (script != LATIN), width // 10)
        style = replace(
            plain_style(rng, sheet.fonts, script, size), numbers=rng.choice((0.05, 0.2))
        )
        if rng.random() < 0.3:
            heading = plain_style(rng, sheet.fonts, script, round(size * rng.uniform(1.1, 2.2)))
            runs, span = heading.line(rng, width, 3), (margin, width - margin)
            sheet.write(heading, runs, span, top + heading.size, align=rng.choice((0, 0.5)))
            top += round(1.6 * heading.size)
        if bottom - top > 3 * size:
            layout = rng.choices(list(shares), list(shares.values()))[0]
            layout(rng, sheet, Area(margin, top, width - margin, bottom - size // 2), style)


def document(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    paper = paint.mix((255, 255, 255), paint.random_colour(rng), rng.choice((0, 0.08, 0.25)))
    ink = paint.mix((0, 0, 0), paper, rng.choice((0, 0.1, rng.uniform(0, 0.6))))
    sheet = Sheet(fonts, canvas.width, canvas.height, paper, ink)
    _lay_out(rng, sheet, _ON_PAPER)
    kind = rng.choices(("printed", "scanned", "photographed"), (35, 35, 30))[0]
    if kind == "photographed":
        angle, obliqueness = random_angle(rng), rng.uniform(0, 0.3)
    else:
        canvas.pixels[:] = paper
        angle, obliqueness = rng.gauss(0, 1.2) * (kind == "scanned"), 0
    matrix = view(rng, canvas.width, canvas.height, angle, obliqueness)
    matrix = shift(canvas.width / 2, canvas.height / 2) @ matrix
    sheet.show(rng, canvas, matrix, worn=kind == "scanned" and rng.random() < 0.6)
    if kind == "photographed":
        canvas.pixels = camera.photograph(rng, canvas.pixels)
    elif kind == "scanned":
        for _ in range(rng.choice((0, 30, 300))):  # Specks, which are not full stops.
            speck = rng.randrange(canvas.width), rng.randrange(canvas.height)
            cv2.circle(canvas.pixels, speck, rng.choice((0, 0, 1)), ink, -1)


def screenshot(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    light, dark = (255, 255, 255), (30, 31, 36)
    ground = rng.choice((light, light, light, (244, 245, 247), dark, dark, (0, 0, 0)))
    if rng.random() < 0.15:
        ground = paint.random_colour(rng)
    ink = (0, 0, 0) if paint.brightness(ground) > 128 else light
    ink = rng.choice(
        (paint.mix(ink, ground, rng.uniform(0, 0.3)), paint.contrasting(rng, ground, 110))
    )
    sheet = Sheet(fonts, canvas.width, canvas.height, ground, ink)
    _lay_out(rng, sheet, _ON_SCREEN)
    sheet.show(rng, canvas, shift(0, 0))
    effect = rng.random()
    if effect < 0.12:
        canvas.pixels = camera.photograph(rng, canvas.pixels)
    elif effect < 0.3:  # The colour fringes of sub-pixel smoothing.
        for channel, taps in ((0, (1 / 3, 2 / 3, 0)), (2, (0, 2 / 3, 1 / 3))):
            canvas.pixels[..., channel] = cv2.filter2D(
                canvas.pixels[..., channel], -1, np.array([taps])
            )
