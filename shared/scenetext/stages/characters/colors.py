"""A word's ink on busy ground, from the colours of its likeliest characters."""

import math
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from scenetext.core.geometry import is_stack, text_axes, thickness
from scenetext.core.kernels import kernel
from scenetext.core.picture import View
from scenetext.core.records import Component, Word
from scenetext.stages.stroke.growth import BACKGROUND, COLOR

_FAINTEST, _LEAST_LIKELY = 0.35, 0.3
"""For a basic character, as shares of its word's usual contrast and best score."""


def ink_by_colors(
    view: View,
    word: Word,
    rim: np.ndarray,
    components: Sequence[Component],
    inks: np.ndarray,
    tolerance: float,
) -> np.ndarray | None:
    """bool: the pixels less than `tolerance` of the way from ink to background.

    Each goes by the nearest of the word's `components` that is a likely character; None if none is.
    """
    basic = _basic_characters(components, inks, word, cv2.mean(view.pixels, rim.view(np.uint8))[:3])
    if not basic:
        return None
    boxes = np.array([components[position].box for position in basic])
    centres = (boxes[:, :2] + boxes[:, 2:]) * (view.scale / 2) - (view.left, view.top)
    along = text_axes(word.angle)[int(is_stack(word.polygon))]
    order = np.argsort(places := centres @ along)
    return _ink_map(view.pixels, along[0], along[1], places[order], inks[basic][order], tolerance)


def _basic_characters(
    components: Sequence[Component],
    inks: np.ndarray,
    word: Word,
    rim: Sequence[float],
) -> list[int]:
    """The components to take colours from: likely characters, of the better supported polarity."""
    (left, top, right, bottom), height = word.box, thickness(word.polygon)
    votes: dict[str | None, dict[int, float]] = defaultdict(dict)
    contrasts = {}
    for position, ink in enumerate(inks.tolist()):
        each = components[position]
        width, tall = each.box[2] - each.box[0], each.box[3] - each.box[1]
        across = min(each.box[2], right) - max(each.box[0], left)
        down = min(each.box[3], bottom) - max(each.box[1], top)
        if across > 0 and across * down >= 0.75 * width * tall and max(width, tall) > 0.3 * height:
            color, background = ink[COLOR : COLOR + 3], ink[BACKGROUND : BACKGROUND + 3]
            contrasts[position] = math.dist(color, background)
            # The rim of a word is mostly background, whatever its holes and plate may score.
            apart, near = math.dist(rim, color), math.dist(rim, background)
            score = 0.5 if each.score is None else each.score
            unlike_rim = (apart / (apart + near + 1e-6)) ** 2
            weight = min(math.sqrt(width * tall), height) * contrasts[position] * unlike_rim
            votes[each.polarity][position] = (score + 0.02) * weight
    best = max(votes.values(), key=lambda weights: sum(weights.values()), default={})
    if not best or not (total := sum(best.values())):
        return []
    contrast = sum(contrasts[position] * weight for position, weight in best.items()) / total
    score = max(components[position].score or 0 for position in best)
    # A faint or unlikely one would let the background through for its stretch of the word.
    return [
        position
        for position in best
        if contrasts[position] >= _FAINTEST * contrast
        and (components[position].score or 0) >= _LEAST_LIKELY * score
    ]


@kernel
def _ink_map(
    image: np.ndarray,
    cosine: float,
    sine: float,
    places: np.ndarray,
    inks: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    rows, columns = image.shape[:2]
    weights = np.empty((len(inks), 4), np.float32)
    for i in range(len(inks)):
        weights[i, 3] = 0
        for c in range(3):
            weights[i, c] = inks[i, BACKGROUND + c] - inks[i, COLOR + c]
            weights[i, 3] += weights[i, c] * (inks[i, COLOR + c] + tolerance * weights[i, c])
    ink = np.zeros((rows, columns), np.bool_)
    for y in range(rows):
        x = i = 0
        while x < columns:
            along = x * cosine + y * sine
            while i + 1 < len(places) and 2 * along > places[i] + places[i + 1]:
                i += 1
            while i > 0 and 2 * along < places[i - 1] + places[i]:
                i -= 1
            r, g, b, limit = weights[i, 0], weights[i, 1], weights[i, 2], weights[i, 3]
            for u in range(np.uint32(x), np.uint32(min(x + 4, columns))):
                shade = r * image[y, u, 0] + g * image[y, u, 1] + b * image[y, u, 2]
                ink[y, u] = shade < limit
            x += 4
    return ink
