"""The 200 gradient-direction features (section 3.2 of the paper), on arrays."""

import math

import numpy as np

from scenetext.core.kernels import kernel
from scenetext.core.mask_batch import MaskBatch
from scenetext.core.picture import View

SIDE, ZONE, DIRECTIONS = 35, 7, 8
ZONES = SIDE // ZONE
FEATURES = DIRECTIONS * ZONES * ZONES
_SIGMA = 1.0
_GAUSSIAN = np.exp(-(np.arange(-2, 3) ** 2) / (2 * _SIGMA**2)).astype(np.float32)  # Eq. 2


def normalised_patches(
    view: View, masks: MaskBatch, margin: float, mask_share: float
) -> np.ndarray:
    """float32 (n, 35, 35): each component's box and a margin, resampled bilinearly.

    Values run from about 0 on the background to about 1 on the ink, whatever their colours.
    `mask_share` of each is the component's mask, and the rest the picture.
    """
    corner = (view.left, view.top)
    return _sample(
        view.pixels, corner, masks.windows, masks.starts, masks.pixels, float(margin), mask_share
    )


def gradient_features(patches: np.ndarray, power: float) -> np.ndarray:
    """float32 (n, 200) of unit length, ordered by direction, zone row and zone column.

    Blur, take Sobel gradients, split each between the two nearest of eight directions (clockwise
    from the right), sum over 7 x 7 zones, and raise to `power`.
    """
    sums = _zone_sums(patches, _GAUSSIAN).reshape(-1, FEATURES) ** np.float32(power)
    lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums))
    features: np.ndarray = sums / np.maximum(lengths, 1e-6)[:, None]
    return features


@kernel
def _sample(
    image: np.ndarray,
    corner: tuple[int, int],
    windows: np.ndarray,
    starts: np.ndarray,
    pixels: np.ndarray,
    margin: float,
    mask_share: float,
) -> np.ndarray:
    patches = np.empty((len(windows), SIDE, SIDE), np.float32)
    # For each axis: the pixels on either side of every sample, and the weight of the second.
    taps, weights = np.empty((2, 2 * SIDE), np.int64), np.empty((2, SIDE), np.float32)
    lines = np.empty((2 * SIDE, 4, SIDE), np.float32)
    line_of, channels = np.empty(2 * SIDE, np.int64), np.empty((4, SIDE, SIDE), np.float32)
    for index in range(len(windows)):
        left, top = windows[index, 0] - corner[0], windows[index, 1] - corner[1]
        columns, rows = windows[index, 2], windows[index, 3]
        pad = margin * (columns + rows) / 2
        for axis in range(2):
            origin, length = (top, rows) if axis else (left, columns)
            for i in range(SIDE):
                at = origin - pad + (i + 0.5) * (length + 2 * pad) / SIDE - 0.5
                taps[axis, 2 * i], weights[axis, i] = math.floor(at), at - math.floor(at)
                taps[axis, 2 * i + 1] = taps[axis, 2 * i] + 1
        count = 0
        for tap in range(2 * SIDE):
            y = taps[1, tap]
            if tap >= 2 and y <= taps[1, tap - 1 - tap % 2]:  # An enlarged patch reuses its rows.
                line_of[tap] = count - 1 - (taps[1, tap - 1 - tap % 2] - y)
                continue
            v, row = np.uint32(min(max(y, 0), len(image) - 1)), starts[index] + (y - top) * columns
            for i in range(SIDE):
                x, second = taps[0, 2 * i], weights[0, i]
                first = np.float32(1) - second
                u0 = np.uint32(min(max(x, 0), image.shape[1] - 1))
                u1 = np.uint32(min(max(x + 1, 0), image.shape[1] - 1))
                for c in range(3):
                    lines[count, c, i] = first * image[v, u0, c] + second * image[v, u1, c]
                cover = np.float32(0)
                if top <= y < top + rows:
                    if left <= x < left + columns:
                        cover += first * pixels[row + x - left]
                    if left <= x + 1 < left + columns:
                        cover += second * pixels[row + x + 1 - left]
                lines[count, 3, i] = cover
            line_of[tap] = count
            count += 1
        for c in range(4):
            for j in range(SIDE):
                above, below, second = line_of[2 * j], line_of[2 * j + 1], weights[1, j]
                for i in range(SIDE):
                    upper = lines[np.uint32(above), c, i]
                    channels[c, j, i] = upper + second * (lines[np.uint32(below), c, i] - upper)
        _blend(channels.reshape(4, SIDE * SIDE), patches[index].reshape(-1), mask_share)
    return patches


@kernel
def _blend(channels: np.ndarray, patch: np.ndarray, mask_share: float) -> None:
    """Project red, green and blue on the line from background to ink, and mix in the mask."""
    inside = outside = 1e-3
    ink_r = ink_g = ink_b = rest_r = rest_g = rest_b = 0.0
    for at in range(0, len(patch), 3):
        cover, r, g, b = channels[3, at], channels[0, at], channels[1, at], channels[2, at]
        inside, outside = inside + cover, outside + 1 - cover
        ink_r, ink_g, ink_b = ink_r + cover * r, ink_g + cover * g, ink_b + cover * b
        rest_r, rest_g = rest_r + (1 - cover) * r, rest_g + (1 - cover) * g
        rest_b += (1 - cover) * b
    rest_r, rest_g, rest_b = rest_r / outside, rest_g / outside, rest_b / outside
    r, g, b = ink_r / inside - rest_r, ink_g / inside - rest_g, ink_b / inside - rest_b
    gain = (1 - mask_share) / (r * r + g * g + b * b + 1)
    offset = np.float32(gain * (r * rest_r + g * rest_g + b * rest_b))
    red, green, blue = np.float32(gain * r), np.float32(gain * g), np.float32(gain * b)
    for at in range(len(patch)):
        seen = red * channels[0, at] + green * channels[1, at] + blue * channels[2, at]
        patch[at] = seen - offset + np.float32(mask_share) * channels[3, at]


@kernel
def _zone_sums(patches: np.ndarray, gaussian: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(patches), DIRECTIONS, ZONES, ZONES), np.float32)
    # The patch with its edges repeated, flat, so that each filter is one long loop.
    wide = SIDE + 6
    padded, across = np.zeros(wide * (wide + 1), np.float32), np.zeros(wide * wide, np.float32)
    smooth, planes = np.zeros(wide * wide, np.float32), np.zeros((DIRECTIONS, wide), np.float32)
    g0, g1, g2, zero, two = gaussian[0], gaussian[1], gaussian[2], np.float32(0), np.float32(2)
    for index in range(len(patches)):
        for y in range(wide):
            for x in range(wide):
                v, u = min(max(y - 3, 0), SIDE - 1), min(max(x - 3, 0), SIDE - 1)
                padded[y * wide + x] = patches[index, v, u]
        for at in range(wide * wide):
            far, near = padded[at] + padded[at + 4], padded[at + 1] + padded[at + 3]
            across[at] = g0 * far + g1 * near + g2 * padded[at + 2]
        for at in range(wide * (wide - 4)):
            far, near = (
                across[at] + across[at + 4 * wide],
                across[at + wide] + across[at + 3 * wide],
            )
            smooth[at] = g0 * far + g1 * near + g2 * across[at + 2 * wide]
        for y in range(SIDE):
            for x in range(SIDE + 5):
                at = y * wide + x
                falling = smooth[at + 2 * wide + 2] - smooth[at]
                rising = smooth[at + 2] - smooth[at + 2 * wide]
                dx = two * (smooth[at + wide + 2] - smooth[at + wide]) + falling + rising
                dy = two * (smooth[at + 2 * wide + 1] - smooth[at + 1]) + falling - rising
                # Fig. 5's parallelogram. All but two of the eight parts come out as zero.
                root = np.float32(math.sqrt(2))
                planes[0, x] += max(dx - abs(dy), zero)
                planes[1, x] += root * max(min(dx, dy), zero)
                planes[2, x] += max(dy - abs(dx), zero)
                planes[3, x] += root * max(min(-dx, dy), zero)
                planes[4, x] += max(-dx - abs(dy), zero)
                planes[5, x] += root * max(min(-dx, -dy), zero)
                planes[6, x] += max(-dy - abs(dx), zero)
                planes[7, x] += root * max(min(dx, -dy), zero)
            if y % ZONE == ZONE - 1:
                for direction in range(DIRECTIONS):
                    for x in range(SIDE):
                        sums[index, direction, y // ZONE, x // ZONE] += planes[direction, x]
                        planes[direction, x] = 0
    return sums
