"""A word's ink on plain ground, from its contrast with that ground."""

import numpy as np

from scenetext.core.kernels import kernel

_FAINTEST = 0.45
"""The faintest letter, as a share of its word's contrast."""
_EDGE = 0.4


@kernel
def ink_against(pixels: np.ndarray, ground: np.ndarray, contrast: float, side: float) -> np.ndarray:
    """bool: the pixels nearly half as far from the ground as the strongest in a square of `side`.

    So letters may differ in colour, and a thin minus that is drawn paler than its digits counts.
    """
    distance, ink = np.empty(pixels.shape[:2], np.uint8), np.empty(pixels.shape[:2], np.bool_)
    colors, distances, inks = pixels.reshape(-1), distance.reshape(-1), ink.reshape(-1)
    red, green, blue = np.uint8(ground[0]), np.uint8(ground[1]), np.uint8(ground[2])
    for at in range(len(distances)):
        r, g, b = colors[3 * at], colors[3 * at + 1], colors[3 * at + 2]
        distances[at] = max(_apart(r, red), _apart(g, green), _apart(b, blue))
    peaks = dilated(distance, int(side) // 2).reshape(-1)
    faintest = np.uint8(max(_FAINTEST * contrast, 4))
    for at in range(len(distances)):
        peak = np.float32(max(peaks[at], faintest))
        inks[at] = np.float32(distances[at]) > np.float32(_EDGE) * peak + np.float32(0.5)
    return ink


@kernel
def _apart(one: np.uint8, other: np.uint8) -> np.uint8:
    return np.uint8(max(one, other) - min(one, other))


@kernel
def dilated(image: np.ndarray, radius: int) -> np.ndarray:
    """`cv2.dilate` by a square, for kernels to call."""
    rows, columns = image.shape
    side, wide = 2 * radius + 1, columns + radius
    # Flat and padded, so that each doubling of the reach is one long loop.
    source = np.zeros((rows + side) * wide, np.uint8)
    target, result = np.zeros_like(source), np.empty_like(image)
    for y in range(rows):
        line = source[(y + radius) * wide + radius :]
        for x in range(columns):
            line[x] = image[y, x]
    for stride in (1, wide):
        reach = 1
        while reach < side:
            step = min(reach, side - reach)
            ahead = source[step * stride :]
            for at in range(len(ahead)):
                target[at] = max(source[at], ahead[at])
            source, target, reach = target, source, reach + step
    for y in range(rows):
        line = source[y * wide :]
        for x in range(columns):
            result[y, x] = line[x]
    return result
