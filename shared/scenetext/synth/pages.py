"""Dense text: documents, receipts and screenshots."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np

from scenetext.synth import paint
from scenetext.synth.backdrops import barcode, pictogram
from scenetext.synth.canvas import Canvas
from scenetext.synth.fonts import Fonts
from scenetext.synth.paint import Colour
from scenetext.synth.typeset import Galley, Style, plain_style
from scenetext.synth.warp import random_angle, shift, view

Box = tuple[int, int, int, int]  # left, top, width, height


def document(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    """A page of prose or a receipt, scanned or photographed."""
    size = rng.choice((12, 14, 16, 18, 20, 24, 30))
    style = plain_style(rng, fonts, fonts.pick_script(rng), size)
    receipt = rng.random() < 0.35
    measure = canvas.width * (rng.uniform(0.5, 0.8) if receipt else rng.uniform(0.75, 0.95))
    columns = rng.choice((1, 2)) if size < 18 and not receipt else 1
    leading = rng.uniform(1.12, 1.7) + 0.25 * style.script.joined
    galley = Galley()
    for column in range(columns):
        left, width = column * measure / columns, measure / columns - 1.5 * size * (columns - 1)
        baseline = 0.0
        while baseline < canvas.height * 0.85:
            if rng.random() < 0.08:
                heading = plain_style(rng, fonts, style.script, round(size * rng.uniform(1.1, 2)))
                baseline += heading.size * 1.8
                galley.add_line(heading, heading.line(rng, width, 3), left, baseline)
                baseline += size * 0.6
            baseline += size * leading
            if receipt:
                figures = replace(style, numbers=1)
                price = figures.line(rng, width * 0.3, 1)
                galley.add_line(style, style.line(rng, width * 0.6, 3), left, baseline)
                galley.add_line(figures, price, left + width - figures.width(price), baseline)
            else:
                share = 1 if rng.random() < 0.85 else rng.random()
                galley.add_line(style, style.line(rng, width * share), left, baseline)
    if (block := galley.block(rng.randint(10, 50), 45)) is None:
        return
    height, width = block.ink.shape
    paper = paint.mix((255, 255, 250), paint.random_colour(rng), rng.uniform(0, 0.25))
    ink = paint.mix((0, 0, 0), paper, rng.uniform(0, 0.45))
    if rng.random() < 0.4:
        canvas.pixels[:] = paper
        matrix = view(rng, width, height, rng.choice((0, rng.gauss(0, 1.5))), 0)
    else:
        matrix = view(rng, width, height, random_angle(rng), rng.uniform(0, 0.3))
    matrix = shift(canvas.width // 2, canvas.height // 2) @ matrix
    sheet = paint.gradient(block.ink.shape, paper, paint.mix(paper, ink, rng.uniform(0, 0.2)))
    if receipt:
        sheet[-35:-8, width // 4 : width // 4 * 3][barcode(rng, width // 4 * 2, 27) > 0, :3] = ink
    sheet[30, np.arange(width) % 8 < rng.choice((0, 2, 5, 8)), :3] = ink
    canvas.stamp(sheet, matrix)
    canvas.stamp(paint.tinted(block.ink, ink), matrix, block)


def screenshot(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    """Bars and panes of labels, with icons, rules, buttons and pictures that are not text."""
    photograph = canvas.pixels.copy()
    theme = rng.choice(((255, 255, 255), (244, 245, 247), (30, 31, 36), paint.random_colour(rng)))
    style = plain_style(rng, fonts, fonts.pick_script(rng), rng.choice((12, 13, 14, 15, 17, 22)))
    bar, side = style.size * 3, int(canvas.width * rng.uniform(0.22, 0.5))
    panes = (
        (0, 0, canvas.width, bar),
        (0, bar, side, canvas.height - bar),
        (side, bar, canvas.width - side, canvas.height - bar),
    )
    for left, top, width, height in panes:
        ground = paint.mix(theme, paint.random_colour(rng), rng.choice((0, 0.08, 0.15, 1)))
        canvas.pixels[top : top + height, left : left + width] = ground
        pitch, y = round(style.size * rng.uniform(1.6, 2.8)), top + style.size // 2
        colour = paint.contrasting(rng, ground, 110)
        while y + pitch <= top + height:
            if rng.random() < 0.05:
                window = np.s_[y : min(y + 4 * pitch, top + height), left + 8 : left + width - 8]
                canvas.pixels[window] = photograph[window]
                y += 4 * pitch + 4
                continue
            _add_row(rng, canvas, fonts, style, (left + 8, y, width - 16, pitch), ground, colour)
            y += pitch
            if rng.random() < 0.25:
                canvas.pixels[y - 1, left : left + width] = paint.mix(ground, colour, 0.3)


def _add_row(
    rng: Random, canvas: Canvas, fonts: Fonts, style: Style, row: Box, ground: Colour, ink: Colour
) -> None:
    x, top, width, pitch = row
    right = x + width
    while right - x > 4 * style.size:
        kind = rng.choices(("label", "icon", "button", "field", "link"), (10, 6, 2, 1, 1))[0]
        if kind == "icon":
            icon = pictogram(rng, fonts, style.size + 3)
            sprite = paint.tinted(icon, rng.choice((ink, paint.contrasting(rng, ground, 50))))
            canvas.stamp(sprite, shift(x, top + (pitch - len(icon)) // 2))
            x += icon.shape[1] + style.size // 2
            continue
        galley = Galley()
        galley.add_line(style, style.line(rng, right - x - 12, rng.choice((1, 2, 3, 12))), 0, 0)
        if (block := galley.block(6, 3)) is None:
            return
        height, width = block.ink.shape
        y, colour = top + (pitch - height) // 2, ink
        if kind == "button":
            fill = paint.random_colour(rng)
            colour = paint.contrasting(rng, fill, 100)
            cv2.rectangle(canvas.pixels, (x, top + 1), (x + width, top + pitch - 2), fill, -1)
        elif kind == "field":
            cv2.rectangle(canvas.pixels, (x, top + 1), (x + width, top + pitch - 2), ink)
        elif kind == "link":
            colour = paint.contrasting(rng, ground, 80)
            cv2.line(
                canvas.pixels, (x + 6, y + height - 2), (x + width - 6, y + height - 2), colour
            )
        canvas.stamp(paint.tinted(block.ink, colour), shift(x, y), block)
        x += width + round(style.size * rng.uniform(0.6, 6))
