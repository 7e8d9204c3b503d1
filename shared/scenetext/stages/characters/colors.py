"""A word's ink on busy ground, from the colours of its likeliest characters."""

import math

import numpy as np

from scenetext.core.kernels import kernel
from scenetext.stages.characters.patches import RIM
from scenetext.stages.stroke.growth import BACKGROUND, COLOR, INK_FIELDS

BOX, SCORE, IS_LIGHT = INK_FIELDS, INK_FIELDS + 4, INK_FIELDS + 5
"""A *candidate* is a row with a component's ink, and then these. Its box is in the view."""
_FAINTEST, _LEAST_LIKELY = 0.35, 0.3
"""For a basic character, as shares of its word's usual contrast and best score."""


@kernel
def basic_characters(
    candidates: np.ndarray, pixels: np.ndarray, zones: np.ndarray, corners: np.ndarray, size: float
) -> np.ndarray:
    """The candidates to take colours from: likely characters, of the better supported polarity."""
    if not len(candidates):
        return candidates
    rim = _rim_color(pixels, zones)
    contrasts, votes, totals = np.empty(len(candidates)), np.zeros(len(candidates)), np.zeros(2)
    for at, each in enumerate(candidates):
        contrasts[at] = _distance(each[COLOR:], each[BACKGROUND:])
        width, height = each[BOX + 2] - each[BOX], each[BOX + 3] - each[BOX + 1]
        inside = _overlap(each[BOX:], corners, 0) * _overlap(each[BOX:], corners, 1)
        if inside >= 0.75 * width * height and max(width, height) > 0.3 * size:
            # The rim of a word is mostly background, whatever its holes and plate may score.
            apart, near = _distance(rim, each[COLOR:]), _distance(rim, each[BACKGROUND:])
            unlike_rim = (apart / (apart + near + 1e-6)) ** 2
            weight = min(math.sqrt(width * height), size) * contrasts[at] * unlike_rim
            votes[at] = (each[SCORE] + 0.02) * weight
            totals[int(each[IS_LIGHT])] += votes[at]
    is_light, contrast, score = int(totals[1] > totals[0]), 0.0, 0.0
    for at, each in enumerate(candidates):
        votes[at] *= each[IS_LIGHT] == is_light
        if votes[at]:
            contrast += contrasts[at] * votes[at] / totals[is_light]
            score = max(score, each[SCORE])
    basic, count = np.empty_like(candidates), 0
    for at, each in enumerate(candidates):
        for field in range(len(each)):
            basic[count, field] = each[field]
        # A faint or unlikely one would let the background through for its stretch of the word.
        is_likely = contrasts[at] >= _FAINTEST * contrast and each[SCORE] >= _LEAST_LIKELY * score
        count += votes[at] > 0 and is_likely
    return basic[:count]


@kernel
def _rim_color(pixels: np.ndarray, zones: np.ndarray) -> np.ndarray:
    red = green = blue = count = 0
    for y in range(0, len(zones), 2):
        for x in range(0, zones.shape[1], 2):
            if zones[y, x] == RIM:
                red, green = red + pixels[y, x, 0], green + pixels[y, x, 1]
                blue, count = blue + pixels[y, x, 2], count + 1
    return np.array((red / max(count, 1), green / max(count, 1), blue / max(count, 1)))


@kernel
def _distance(one: np.ndarray, other: np.ndarray) -> float:
    """Between the colours with which two rows begin."""
    return math.sqrt((one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2 + (one[2] - other[2]) ** 2)


@kernel
def _overlap(box: np.ndarray, corners: np.ndarray, axis: int) -> float:
    low = high = corners[0, axis]
    for corner in corners:
        low, high = min(low, corner[axis]), max(high, corner[axis])
    return float(max(min(box[axis + 2], high) - max(box[axis], low), 0))


@kernel
def ink_by_colors(
    image: np.ndarray, basic: np.ndarray, cosine: float, sine: float, tolerance: float
) -> np.ndarray:
    """bool: the pixels less than `tolerance` of the way from ink to background.

    Each goes by the basic character that is nearest in the direction (cosine, sine).
    """
    rows, columns = image.shape[:2]
    centres, places = np.empty(len(basic)), np.empty(len(basic))
    for i, each in enumerate(basic):
        centres[i] = (each[BOX] + each[BOX + 2]) * cosine + (each[BOX + 1] + each[BOX + 3]) * sine
    weights = np.zeros((len(basic), 4), np.float32)
    for i, at in enumerate(np.argsort(centres)):
        places[i] = centres[at] / 2
        for c in range(3):
            weights[i, c] = basic[at, BACKGROUND + c] - basic[at, COLOR + c]
            weights[i, 3] += weights[i, c] * (basic[at, COLOR + c] + tolerance * weights[i, c])
    ink = np.empty((rows, columns), np.bool_)
    for y in range(rows):
        x = 0
        for turn in range(len(basic)):
            i = turn if cosine >= 0 else len(basic) - 1 - turn
            end, following = columns, i + 1 if cosine >= 0 else i - 1
            if turn + 1 < len(basic):
                crossing = ((places[i] + places[following]) / 2 - y * sine) / (cosine or 1e-9)
                end = int(min(max(crossing, x), columns))
            r, g, b, limit = weights[i, 0], weights[i, 1], weights[i, 2], weights[i, 3]
            colors, line = image[y, x:].reshape(-1), ink[y, x:end]
            for u in range(len(line)):
                line[u] = r * colors[3 * u] + g * colors[3 * u + 1] + b * colors[3 * u + 2] < limit
            x = end
    return ink
