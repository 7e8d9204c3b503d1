"""What lies behind and beside the text: photographs, generated walls, and things like text."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np

from scenetext.io.stills import decode_still
from scenetext.synth import paint
from scenetext.synth.canvas import Canvas
from scenetext.synth.fonts import Fonts
from scenetext.synth.paint import Pixels
from scenetext.synth.symbols import barcode, pictogram, square_code
from scenetext.synth.warp import corners, random_angle, transform, view


def backdrop(rng: Random, photographs: Sequence[Path], width: int, height: int) -> Pixels:
    if not photographs or rng.random() < 0.15:
        return _wall(rng, width, height)
    path = rng.choice(photographs)
    photograph = decode_still(path, str(path))
    rows, columns = photograph.shape[:2]
    scale = min(rows / height, columns / width) * rng.choice((1, 1, rng.uniform(0.35, 1)))
    tall, wide = max(1, int(height * scale)), max(1, int(width * scale))
    top, left = rng.randint(0, rows - tall), rng.randint(0, columns - wide)
    crop = photograph[top : top + tall, left : left + wide][:, :: rng.choice((1, -1))]
    method = cv2.INTER_AREA if scale > 1 else cv2.INTER_CUBIC
    return cv2.resize(crop, (width, height), interpolation=method)


def _wall(rng: Random, width: int, height: int) -> Pixels:
    """Shaded and mottled colour, with a few slabs and poles in front."""
    colour = paint.random_colour(rng)
    wall = paint.gradient((height, width), colour, paint.mix(colour, paint.random_colour(rng), 0.4))
    for _ in range(rng.randint(0, 8)):
        x, y = rng.randrange(width), rng.randrange(height)
        slab = ((x, y), (rng.uniform(3, width), rng.uniform(3, height / 3)), random_angle(rng))
        shade = paint.mix(colour, paint.random_colour(rng), rng.random())
        cv2.fillConvexPoly(wall, cv2.boxPoints(slab).astype(np.int32), shade, cv2.LINE_AA)
    wall = cv2.cvtColor(wall, cv2.COLOR_RGBA2RGB)
    for cells in (rng.randint(3, 12), rng.randint(60, 300)):
        depth = rng.uniform(0, 0.16)
        mottle = cv2.merge([paint.clouds(rng, wall.shape, cells)] * 3)
        wall = cv2.addWeighted(wall, 1, mottle, depth, -128 * depth)
    return wall


def _pattern(rng: Random, width: int, height: int) -> Pixels:
    """A mask of railings, windows, bricks or a row of rings: even strokes that are not text."""
    kind = rng.choice(("stripes", "windows", "windows", "bricks", "grid", "rings", "barcode"))
    if kind == "barcode":
        return barcode(rng, width, height)
    mask = np.zeros((height, width), np.uint8)
    across = rng.randint(7, 40)
    down = height if kind == "stripes" else round(across * rng.uniform(0.5, 1.8))
    line, filled = rng.randint(1, across // 4), rng.choice((True, False))
    for row, y in enumerate(range(0, height, down)):
        for x in range(-(row % 2) * across // 2 if kind == "bricks" else 0, width, across):
            if kind == "rings":
                radius = min(across, down) * 2 // 5
                centre = (x + across // 2, y + down // 2)
                cv2.circle(mask, centre, radius, (255,), -1 if filled else line, cv2.LINE_AA)
            elif kind in ("grid", "bricks"):
                cv2.rectangle(mask, (x, y), (x + across, y + down), (255,), line)
            else:
                far = (x + across * 3 // 5, y + down * 3 // 4)
                cv2.rectangle(mask, (x, y), far, (rng.randint(170, 255),), -1 if filled else 2)
    return mask


def add_distractor(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    if (kind := rng.random()) < 0.55:
        mask = np.pad(pictogram(rng, fonts, rng.randint(16, 110)), rng.randint(4, 14))
    elif kind < 0.65:
        mask = np.pad(square_code(rng, rng.randint(40, 160)), 8)
    else:
        mask = _pattern(rng, rng.randint(60, 300), rng.randint(20, 160))
    height, width = mask.shape
    matrix = view(rng, width, height, random_angle(rng), rng.uniform(0, 0.5))
    if (room := canvas.find_room(rng, transform(corners(width, height), matrix))) is None:
        return
    ground = paint.random_colour(rng)
    sprite = paint.tinted(mask, paint.contrasting(rng, ground, 60))
    if rng.random() < 0.55:
        sprite = paint.over(paint.panel(rng, mask.shape, ground, 6), sprite)
    canvas.stamp(sprite, room @ matrix)
