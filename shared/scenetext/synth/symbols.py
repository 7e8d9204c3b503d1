"""Masks of things that stand among text and are not text: icons, arrows and printed codes."""

from random import Random

import cv2
import numpy as np

from scenetext.synth.fonts import Fonts, glyph
from scenetext.synth.paint import Pixels


def pictogram(rng: Random, fonts: Fonts, size: int) -> Pixels:
    """An icon from a symbol font, or else an arrow."""
    if fonts.pictograms and rng.random() < 0.7:
        face, mark = rng.choice(fonts.pictograms)
        if drawn := glyph(face, size, mark):
            return drawn.ink
    return arrow(rng, size)


def arrow(rng: Random, size: int) -> Pixels:
    """Thin or bold, with a solid or an open head or a head alone, pointing one of eight ways."""
    mask = np.zeros((128, 128), np.uint8)
    tail, neck, barb = rng.randint(4, 40), rng.randint(56, 88), rng.randint(22, 52)
    head = np.array([[neck, 64 - barb], [116, 64], [neck, 64 + barb]])
    width = rng.choice((rng.randint(7, 14), rng.randint(10, 26)))
    if rng.random() < 0.4:
        cv2.fillPoly(mask, [head], (255,))
    else:
        cv2.polylines(mask, [head - (width // 2, 0)], False, (255,), width)
    if rng.random() < 0.92:
        cv2.rectangle(mask, (tail, 64 - width // 2), (104, 64 + width // 2), (255,), -1)
    turn = cv2.getRotationMatrix2D(
        (64, 64), rng.choice((0, 0, 180, 180, 90, 270, 45 * rng.randrange(8))), 1
    )
    turned = cv2.warpAffine(mask, turn, (128, 128))
    return cv2.resize(turned, (size, size), interpolation=cv2.INTER_AREA)


def barcode(rng: Random, width: int, height: int) -> Pixels:
    bars = np.array([rng.choices((0, 255), k=max(2, width // rng.randint(1, 4)))], np.uint8)
    return cv2.resize(bars, (width, height), interpolation=cv2.INTER_NEAREST)


def square_code(rng: Random, size: int) -> Pixels:
    """Random modules, most often with the three finder patterns of a QR code."""
    side = min(rng.choice((21, 25, 29, 33, 45)), max(size // 2, 16))
    modules = (np.frombuffer(rng.randbytes(side * side), np.uint8) > 127).reshape(side, side)
    if rng.random() < 0.8:
        ring = np.maximum.outer(*[abs(np.arange(8) - 3)] * 2)
        for corner in (modules, modules[::-1], modules[:, ::-1]):
            corner[:8, :8] = (ring != 2) & (ring != 4)
    else:
        modules[:, 0] = modules[-1] = True
    return cv2.resize(modules * np.uint8(255), (size, size), interpolation=cv2.INTER_NEAREST)
