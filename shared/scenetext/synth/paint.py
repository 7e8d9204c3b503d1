"""Giving typeset text a look: colours, panels, outlines, shadows, wear and dots.

A sprite is an RGBA array with premultiplied alpha, so that it can be warped without fringes.
"""

from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Colour = tuple[int, int, int]
Pixels = NDArray[Any]  # uint8, but OpenCV's annotations do not say so.


def brightness(colour: Colour) -> float:
    return 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2]


def random_colour(rng: Random) -> Colour:
    """Near white, near black, muted or vivid, in the proportions of signs and packaging."""
    low, high, tint = rng.choices(
        ((205, 255, 12), (0, 55, 12), (60, 200, 30), (90, 160, 170)), (28, 24, 16, 32)
    )[0]
    grey = rng.randint(low, high)
    red, green, blue = (min(255, max(0, grey + rng.randint(-tint, tint))) for _ in range(3))
    return red, green, blue


def contrasting(rng: Random, ground: Colour, least: float) -> Colour:
    """A colour whose brightness differs from `ground` by `least`, which must be under 120."""
    while abs(brightness(colour := random_colour(rng)) - brightness(ground)) < least:
        pass
    return colour


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (round(a + share * (b - a)) for a, b in zip(first, second, strict=True))
    return red, green, blue


def clouds(rng: Random, shape: tuple[int, ...], cells: int) -> Pixels:
    """Smooth noise in 0..255, with `cells` random values along each side."""
    grid = np.frombuffer(rng.randbytes(cells * cells), np.uint8).reshape(cells, cells)
    return cv2.resize(grid, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def gradient(shape: tuple[int, ...], start: Colour, end: Colour, *, across: bool = False) -> Pixels:
    ramp = np.linspace((*start, 255), (*end, 255), 16).astype(np.uint8)
    return cv2.resize(ramp[None] if across else ramp[:, None], (shape[1], shape[0]))


def over(below: Pixels, sprite: Pixels) -> Pixels:
    """Lay a sprite over an RGB or RGBA array of the same size."""
    channels = below.shape[2]
    clear = cv2.merge([cv2.bitwise_not(cv2.extractChannel(sprite, 3))] * channels)
    top = sprite if channels == 4 else cv2.cvtColor(sprite, cv2.COLOR_RGBA2RGB)
    return cv2.add(cv2.multiply(below, clear, scale=1 / 255), top)


def tinted(mask: Pixels, colour: Colour, end: Colour | None = None) -> Pixels:
    """A sprite in the shape of `mask`, shading down to `end` if that is given."""
    fill = gradient(mask.shape, colour, end or colour)
    return cv2.multiply(fill, cv2.merge([mask] * 4), scale=1 / 255)


def grown(mask: Pixels, radius: int) -> Pixels:
    return cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2))


def panel(rng: Random, shape: tuple[int, ...], colour: Colour, margin: int) -> Pixels:
    """A signboard, perhaps with a border, bolts or stains, that leaves `margin` free for trim."""
    height, width = shape[:2]
    end = mix(colour, random_colour(rng), rng.uniform(0, 0.25))
    board = gradient(shape, colour, end, across=rng.random() < 0.5)
    trim = (*contrasting(rng, colour, 50), 255)
    if rng.random() < 0.3:
        stains = cv2.convertScaleAbs(clouds(rng, shape, rng.randint(4, 60)), alpha=0.17)
        board = over(board, tinted(stains, random_colour(rng)))
    if margin >= 4 and rng.random() < 0.5:
        inset, thickness = rng.randint(0, margin // 2), rng.randint(1, max(1, margin // 3))
        cv2.rectangle(board, (inset, inset), (width - inset, height - inset), trim, thickness)
    elif margin >= 8 and rng.random() < 0.3:
        for x in (margin // 2, width - margin // 2):
            for y in (margin // 2, height - margin // 2):
                cv2.circle(board, (x, y), margin // 5, trim, -1, cv2.LINE_AA)
    return board


def lettering(rng: Random, ink: Pixels, size: int, ground: Colour, *, busy: bool) -> Pixels:
    """A sprite of the ink that can be read on `ground`. `size` is the em, in pixels."""
    colour = contrasting(rng, ground, 100 if busy else rng.choice((55, 80, 100)))
    if not busy and rng.random() < 0.12:
        colour = mix(ground, colour, rng.uniform(0.4, 0.65))
    effect = rng.choices(
        ("none", "outline", "shadow", "relief", "glow", "hollow", "dots", "worn"),
        (25 if busy else 68, 14 if busy else 7, 7, 6, 3, 2, 3, 5),
    )[0]
    behind = None
    other = contrasting(rng, colour, 90)
    step = max(1, round(size * rng.uniform(0.025, 0.07)))
    if effect == "outline":
        behind = tinted(grown(ink, min(step, 5)), other)
    elif effect in ("shadow", "relief"):
        x, y = rng.choice((-1, 1, 1)), rng.choice((-1, 1, 1, 1))
        depths = range(1, step + 1) if effect == "relief" else (step,)
        cast = np.maximum.reduce([np.roll(ink, (y * d, x * d), (0, 1)) for d in depths])
        soft = 1 if effect == "relief" else rng.randint(1, 2 * step)
        dark = mix(ground, (0, 0, 0), 0.7) if brightness(colour) > 110 else other
        behind = tinted(cv2.blur(cast, (soft, soft)), dark)
    elif effect == "glow":
        behind = tinted(cv2.blur(ink, (4 * step + 1,) * 2), mix(colour, other, 0.3))
    elif effect == "hollow" and size >= 40:
        ink = cv2.subtract(grown(ink, 1 + size // 60), ~grown(~ink, 1))
    elif effect == "dots":
        ink = dotted(ink, max(3, size // rng.randint(9, 14)))
    elif effect == "worn":
        wear = cv2.convertScaleAbs(clouds(rng, ink.shape, rng.randint(15, 90)), None, 1.6, 70)
        ink = cv2.multiply(ink, wear, scale=1 / 255)
    end = mix(colour, random_colour(rng), 0.45) if rng.random() < 0.18 else None
    letters = tinted(ink, colour, end)
    if rng.random() < 0.1:
        _recolour_some(rng, letters, ink, ground)
    return letters if behind is None else over(behind, letters)


def _recolour_some(rng: Random, letters: Pixels, ink: Pixels, ground: Colour) -> None:
    """Change colour between letters, as logos do, so that a colour change is no word break."""
    inked = np.count_nonzero(ink, axis=0) > 0
    starts = np.flatnonzero(inked[1:] & ~inked[:-1]).tolist()
    for start in sorted(rng.sample(starts, min(len(starts), rng.choice((1, 1, 2, 12))))):
        letters[:, start:] = tinted(ink[:, start:].copy(), contrasting(rng, ground, 70))


def dotted(ink: Pixels, pitch: int) -> Pixels:
    """The ink as a dot-matrix display shows it."""
    height, width = ink.shape
    lit = cv2.blur(grown(ink, 1), (pitch, pitch))[pitch // 2 :: pitch, pitch // 2 :: pitch] > 120
    dots = np.zeros((height, width), np.uint8)
    dots[pitch // 2 :: pitch, pitch // 2 :: pitch] = lit * np.uint8(255)
    return cv2.dilate(dots, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (pitch - 1,) * 2))
