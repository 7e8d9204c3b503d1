"""Features of a word's pixels, taken from a straightened strip. None is the paper's."""

import cv2
import numpy as np

from scenetext.core.kernels import kernel
from scenetext.core.picture import Picture
from scenetext.core.records import Polygon
from scenetext.core.straighten import straighten

ROWS, MARGIN, ENDS = 30, 6, 12
"""The strip's height, and how much of it lies above and below the word, and before and after."""
BANDS = ("above", "top", "middle", "bottom", "below")
TEXTURE_NAMES = [
    *(f"{band}_{edge}" for band in BANDS for edge in ("upright", "rising", "level", "falling")),
    *(f"{band}_{measure}" for band in BANDS for measure in ("grey", "variation", "likeness")),
    *("busy_before", "busy_after", "deviation", "edges", "crossings", "period"),
]


def word_texture(picture: Picture, polygon: Polygon, *, dark: bool) -> np.ndarray:
    """A value for each of `TEXTURE_NAMES`."""
    height = ROWS - 2 * MARGIN
    strip = straighten(picture, polygon, ROWS, ENDS / height, MARGIN / height)
    grey = cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY)
    return _measure(cv2.bitwise_not(grey) if dark else grey)


@kernel
def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Of two centred profiles."""
    both = first = second = 1e-3
    for index in range(len(one)):
        both += one[index] * other[index]
        first, second = first + one[index] ** 2, second + other[index] ** 2
    return both / (first * second) ** 0.5


@kernel
def _measure(strip: np.ndarray) -> np.ndarray:
    band_rows = ROWS // len(BANDS)
    length = max(strip.shape[1] - 2 * ENDS, 1)
    features = np.zeros(7 * len(BANDS) + 6)
    edges, bands, whole = features[: 4 * len(BANDS)], features[4 * len(BANDS) :], features[-6:]
    profiles, means = np.zeros((len(BANDS), length)), np.zeros(len(BANDS))
    squares = energy = 0.0
    for y in range(ROWS):
        band, inside = y // band_rows, MARGIN <= y < ROWS - MARGIN
        for x in range(1, strip.shape[1] - 1):
            dx = float(strip[y, x + 1]) - float(strip[y, x - 1])
            dy = float(strip[min(y + 1, ROWS - 1), x]) - float(strip[max(y - 1, 0), x])
            strength = (dx * dx + dy * dy) ** 0.5
            if x < ENDS or x >= ENDS + length:
                whole[int(x >= ENDS)] += inside * strength / ENDS
                continue
            slanted = 1 if dx * dy > 0 else 3
            axis = 0 if 5 * abs(dy) <= 2 * abs(dx) else 2 if 5 * abs(dx) <= 2 * abs(dy) else slanted
            edges[4 * band + axis] += strength
            profiles[band, x - ENDS] += strip[y, x] / band_rows
            means[band] += strip[y, x] / (band_rows * length)
            squares, energy = squares + inside * float(strip[y, x]) ** 2, energy + inside * strength
    area, mean = (ROWS - 2 * MARGIN) * length, (means[1] + means[2] + means[3]) / 3
    deviation, energy = max(squares / area - mean * mean, 1) ** 0.5, energy + 1
    for band in range(len(BANDS)):
        for axis in range(4):
            edges[4 * band + axis] /= energy
        for x in range(length):
            profiles[band, x] -= means[band]
            bands[3 * band + 1] += abs(profiles[band, x]) / (length * deviation)
        bands[3 * band] = (means[band] - mean) / deviation
    middle = profiles[2]
    for band in range(len(BANDS)):
        # Fences and windows look the same in every band. The middle compares top with bottom.
        one, other = (profiles[1], profiles[3]) if band == 2 else (profiles[band], middle)
        bands[3 * band + 2] = _correlation(one, other)
    whole[0], whole[1] = whole[0] * length / energy, whole[1] * length / energy
    whole[2], whole[3] = deviation, energy / (area * deviation)
    for x in range(1, length):
        whole[4] += (middle[x] * middle[x - 1] < 0) * ROWS / length
    for shift in range(5, min(length // 2, ROWS)):
        whole[5] = max(whole[5], _correlation(middle[shift:], middle[:-shift]))
    return features
