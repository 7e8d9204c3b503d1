"""Street scenes: signs, lettering straight on the background, and subtitles."""

import math
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from scenetext.synth import camera, paint, tokens
from scenetext.synth.backdrops import add_distractor
from scenetext.synth.canvas import Canvas
from scenetext.synth.fonts import Fonts
from scenetext.synth.scripts import LATIN, Script
from scenetext.synth.symbols import arrow, pictogram
from scenetext.synth.typeset import Block, Galley, Style, display_style, plain_style
from scenetext.synth.warp import Matrix, bend, corners, random_angle, shift, transform, view, zoom

SMALLEST_EM, LARGEST_EM = 13, 320
SET_EM = 26, 110  # Text is set within these sizes, and then scaled: smooth, and not too slow.


def street(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    """Fill a picture with signs, the largest first, mostly in one script."""
    local_script = fonts.pick_script(rng)
    largest = min(rng.choices((40, 90, LARGEST_EM), (2, 5, 3))[0], canvas.height / 2)
    count = max(1, round(rng.randint(6, 13) * canvas.width * canvas.height / 640**2))
    sizes = [SMALLEST_EM * (largest / SMALLEST_EM) ** rng.random() for _ in range(count)]
    roll = random_angle(rng) if rng.random() < 0.4 else None
    for size in sorted(sizes, reverse=True):
        script = local_script if rng.random() < 0.6 else fonts.pick_script(rng)
        angle = random_angle(rng) if roll is None else roll + rng.gauss(0, 2)
        _add_sign(rng, canvas, fonts, script, size, angle)
        if rng.random() < 0.25:
            add_distractor(rng, canvas, fonts)
    if fonts.seven_segment and rng.random() < 0.15:
        _add_display(rng, canvas, fonts)
    if rng.random() < 0.85:
        canvas.pixels = camera.photograph(rng, canvas.pixels)


def signposts(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    """Distant lists of places, each with its arrow, as soft as video shows them."""
    for _ in range(round(12 * canvas.width * canvas.height / 640**2) + 1):
        script = rng.choice((LATIN, LATIN, fonts.pick_script(rng)))
        size = SMALLEST_EM * rng.uniform(1, 1.7) ** 2
        _add_sign(rng, canvas, fonts, script, size, rng.gauss(0, 4), points_ways=True)
    softness = rng.uniform(0.3, 1.3)
    canvas.pixels = camera.photograph(rng, cv2.GaussianBlur(canvas.pixels, (7, 7), softness))


def _add_display(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    """A meter's or a clock's figures, with the ghosts of the segments that are off."""
    face, size = rng.choice(fonts.seven_segment), rng.randint(20, 90)
    style = Style(LATIN, face, size, tracking=rng.choice((0, 0.05, 0.15)))
    figures = "".join(rng.choices("01112345679", k=rng.randint(2, 5)))
    point = rng.randrange(1, len(figures))
    text = rng.choice(("", "", "-")) + figures[:point] + rng.choice("..:1") + figures[point:]
    lit, unlit = Galley(), Galley()
    lit.add_line(style, style.spell_text(text), size / 2, 1.4 * size)
    ghosts = "".join(mark if mark in ".:" else "8" for mark in text)
    unlit.add_line(style, style.spell_text(ghosts), size / 2, 1.4 * size)
    width, height = round(style.width(style.spell_text(text))) + size, round(1.8 * size)
    matrix = view(rng, width, height, rng.gauss(0, 3), rng.choice((0, 0.2)))
    room = canvas.find_room(rng, transform(corners(width, height), matrix))
    block, behind = lit.page(width, height), unlit.page(width, height)
    if room is None or block is None or behind is None:
        return
    ground = rng.choice(((10, 5, 5), (160, 175, 150), paint.random_colour(rng)))
    colour = paint.contrasting(rng, ground, 70)
    ghost = paint.tinted(behind.ink, paint.mix(ground, colour, rng.uniform(0, 0.15)))
    canvas.stamp(paint.over(paint.panel(rng, block.ink.shape, ground, 6), ghost), room @ matrix)
    canvas.stamp(paint.tinted(block.ink, colour), room @ matrix, block)


def _add_sign(
    rng: Random,
    canvas: Canvas,
    fonts: Fonts,
    script: Script,
    size: float,
    angle: float,
    *,
    points_ways: bool = False,
) -> None:
    style = display_style(rng, fonts, script, round(min(max(size * 1.25, SET_EM[0]), SET_EM[1])))
    scale = size / style.size
    measure = min(canvas.width * rng.uniform(0.55, 0.95) / scale, style.size * rng.uniform(5, 16))
    stacking = 0 if script.joined else 20 if script.square else 4
    layout = rng.choices(("lines", "arc", "stack", "lone"), (70, 9, stacking, 22))[0]
    galley = Galley()
    if points_ways:
        style = plain_style(rng, fonts, script, style.size) if rng.random() < 0.7 else style
        layout, measure = "lines", min(measure, 9 * style.size)
        _set_lines(rng, galley, fonts, style, measure, rng.randint(2, 6), points_ways=True)
    elif layout == "lines":
        most = int(min(6, max(1, canvas.height / size / 3)))
        count = rng.choice((1, rng.randint(1, most), most))
        _set_lines(rng, galley, fonts, style, measure, count, points_ways=rng.random() < 0.25)
    elif layout == "arc":
        galley.add_line(style, style.line(rng, 1.2 * measure, 3), 0, 0)
    elif layout == "stack":
        _set_columns(rng, galley, replace(style, case="upper"), int(measure / style.size))
        angle = rng.gauss(0, 4)
    elif run := replace(style, case="upper", numbers=0.4).word(rng):
        pieces = [piece for piece in run if piece[0][0].isalnum()] or run
        galley.add_line(style, [pieces[: rng.choice((1, 1, 2))]], 0, 0)
        angle = rng.gauss(0, 6)
    margin = round(style.size * rng.uniform(0.16, 0.6))
    if (block := galley.block(round(margin * rng.uniform(1, 2)), margin)) is None:
        return
    if layout == "arc":
        block = bend(block, rng.choice((1, 1, -1)) * rng.uniform(0.5, math.pi))
    height, width = block.ink.shape
    stretch = rng.choice((1, 1, rng.uniform(0.55, 1), rng.uniform(0.8, 1.35)))
    matrix = view(rng, width, height, angle, rng.choice((0, 0.1, 0.25, 0.6)))
    matrix = matrix @ shift(width / 2, 0) @ zoom(stretch, 1) @ shift(-width / 2, 0)
    while True:
        outline = transform(corners(width, height), zoom(scale, scale) @ matrix)
        if (room := canvas.find_room(rng, outline)) is not None:
            break
        scale *= 0.7
        if scale * style.size < SMALLEST_EM:
            return
    matrix = room @ zoom(scale, scale) @ matrix
    ground, clutter = canvas.ground(transform(outline, room))
    if rng.random() < (0.7 if clutter > 35 else 0.3):
        ground, clutter = paint.random_colour(rng), 0
        canvas.stamp(paint.panel(rng, block.ink.shape, ground, margin), matrix)
    letters = paint.lettering(rng, block.ink, style.size, ground, busy=clutter > 25)
    canvas.stamp(letters, matrix, block)


def _set_lines(
    rng: Random,
    galley: Galley,
    fonts: Fonts,
    style: Style,
    measure: float,
    count: int,
    *,
    points_ways: bool,
) -> None:
    align = rng.choice((0, 0, 0.5, 0.5, 0.5, 1))
    gap = rng.choice((0.06, 0.12, 0.2, 0.3, 0.45, 0.8))
    first_size, bottom = style.size, 0.0
    before = rng.random() < 0.4
    for _ in range(count):
        if runs := style.line(rng, measure, rng.choice((1, 2, 3, 6))):
            shapes = [shape for run in runs for _, shape in run]
            baseline = bottom + gap * style.size - min(shape.top for shape in shapes)
            left, width = -align * style.width(runs), style.width(runs)
            galley.add_line(style, runs, left, baseline)
            if points_ways:
                side = round(style.size * rng.uniform(0.7, 1.35))
                mask = arrow(rng, side) if rng.random() < 0.75 else pictogram(rng, fonts, side)
                space = style.size * rng.choice((rng.uniform(0.1, 0.45), rng.uniform(0.3, 1.6)))
                x = left - space - mask.shape[1] if before else left + width + space
                galley.add_symbol(mask, x, baseline - 0.35 * style.size - len(mask) / 2)
            bottom = baseline + max(shape.top + shape.ink.shape[0] for shape in shapes)
        if rng.random() < 0.3:  # A subheading, or a translation.
            size = max(SET_EM[0] - 4, round(first_size * rng.uniform(0.45, 1.1)))
            style = display_style(rng, fonts, rng.choice((style.script, LATIN)), size)


def _set_columns(rng: Random, galley: Galley, style: Style, most_letters: int) -> None:
    gap, pitch = round(style.size * rng.uniform(0.08, 0.3)), style.size * rng.uniform(1.5, 2)
    for column in range(rng.choice((1, 1, 2, 3)) if style.script.square else 1):
        if run := style.word(rng)[: max(2, most_letters)]:
            galley.add_column(run, -column * pitch, 0, gap)


def subtitles(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    """Outlined captions at the foot of a video frame; above them, brief ones or a few signs."""
    script = rng.choice((LATIN, fonts.pick_script(rng)))
    style = plain_style(rng, fonts, script, rng.randint(18, 40))
    galley = Galley()
    for row in range(rng.choice((1, 1, 2, 2, 3))):
        runs = style.line(rng, canvas.width * rng.uniform(0.3, 0.6), rng.choice((0, 1, 3, 99)))
        for _ in range(rng.randint(0 if runs else 1, 2)):
            at = rng.randint(0, len(runs))
            runs[at:at] = style.spell_text(tokens.spoken(rng))
        runs = style.spell_text(rng.choice(("", "", "", "-", "-", "–"))) + runs
        galley.add_line(style, runs, -style.width(runs) / 2, row * style.size * 1.35)
    if block := galley.block(8, 6):
        height, width = block.ink.shape
        foot = shift((canvas.width - width) // 2, int(canvas.height * 0.96) - height)
        _stamp_caption(rng, canvas, block, foot)
    if rng.random() < 0.5:
        for _ in range(rng.randint(0, 4)):
            _add_sign(rng, canvas, fonts, style.script, rng.uniform(14, 60), random_angle(rng))
        canvas.pixels = camera.photograph(rng, canvas.pixels)
        return
    for _ in range(8):  # A cue of one short word is too rare to learn from one in a picture.
        style, galley = plain_style(rng, fonts, LATIN, rng.randint(18, 40)), Galley()
        galley.add_line(style, style.spell_text(tokens.spoken(rng)), 0, 0)
        block = galley.block(8, 6)
        if block and (room := canvas.find_room(rng, corners(*block.ink.shape[::-1]))) is not None:
            _stamp_caption(rng, canvas, block, room.round())


def _stamp_caption(rng: Random, canvas: Canvas, block: Block, at: Matrix) -> None:
    edge = paint.grown(block.ink, rng.randint(1, 3))
    if rng.random() < 0.2:
        edge = np.full_like(edge, rng.randint(130, 255))
    canvas.stamp(paint.tinted(edge, (0, 0, 0)), at)
    colour = rng.choice(((255, 255, 255), (255, 255, 255), (250, 235, 60)))
    canvas.stamp(paint.tinted(block.ink, colour), at, block)
