"""Any mode and depth of pixels as 8-bit RGB, a band at a time so that no float copy is made."""

from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

_BAND_PIXELS = 1_000_000
_DEPTHS = (8, 10, 12, 14, 16)
_DEEP_GREY = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")
_BACKDROPS = np.array([255, 0, 128, 192, 64])
"""Greys to lay behind transparency, in order of preference."""


def to_rgb(image: Image.Image | np.ndarray) -> np.ndarray:
    """An array is (rows, columns) or has 1 to 4 channels, with alpha last."""
    width, height = image.size if isinstance(image, Image.Image) else image.shape[1::-1]
    sample = next(_bands(image, rows=1))
    has_alpha = sample.shape[2] in (2, 4)
    colors = slice(-1 if has_alpha else None)
    # Screenshots mostly have an alpha channel that hides nothing, and blending is slow.
    has_alpha = has_alpha and any(
        _opacity(band[..., -1:].min(keepdims=True)) != 1 for band in _bands(image)
    )
    levels = None if sample.dtype == np.uint8 else _levels(image, colors)
    backdrop = _backdrop(image, levels) if has_alpha else 0
    result, top = np.empty((height, width, 3), np.uint8), 0
    for band in _bands(image):
        pixels = _eight_bits(band[..., colors], levels)
        if has_alpha:
            opacity = _opacity(band)
            pixels = pixels * opacity + backdrop * (1 - opacity) + 0.5
        result[top : top + len(band)] = pixels
        top += len(band)
    return result


def swap_red_and_blue(pixels: np.ndarray) -> np.ndarray:
    """In place. OpenCV copies what it converts in place, so it is given a band at a time."""
    for band in _bands(pixels):
        cv2.cvtColor(band, cv2.COLOR_RGB2BGR, dst=band)
    return pixels


def _bands(image: Image.Image | np.ndarray, rows: int = 0) -> Iterator[np.ndarray]:
    """(rows, columns, channels) arrays."""
    width, height = image.size if isinstance(image, Image.Image) else image.shape[1::-1]
    rows = rows or max(_BAND_PIXELS // width, 1)
    for top in range(0, height, rows):
        if isinstance(image, np.ndarray):
            yield np.atleast_3d(image[top : top + rows])
            continue
        band = image.crop((0, top, width, min(top + rows, height)))
        if band.mode not in _DEEP_GREY:
            mode = "RGBA" if band.has_transparency_data else "RGB"
            band = band if band.mode == mode else band.convert(mode)
        yield np.atleast_3d(np.asarray(band))


def _levels(image: Image.Image | np.ndarray, colors: slice) -> tuple[float, float]:
    """The value of black, and the size of one 8-bit step. Files do not say how deep they are."""
    low, high, whole = 0.0, 0.0, True
    for band in _bands(image):
        values = np.nan_to_num(band[..., colors], posinf=0, neginf=0)
        low, high = min(low, float(values.min())), max(high, float(values.max()))
        whole = band.dtype.kind in "iu"
    if not whole and low > -0.1 and high < 1.1:
        return -0.5 / 255, 1 / 255
    if low == 0 and high < 2 ** _DEPTHS[-1]:
        return 0, 2.0 ** (next(depth for depth in _DEPTHS if high < 2**depth) - 8)
    return low, (high - low) / 255


def _eight_bits(values: np.ndarray, levels: tuple[float, float] | None) -> np.ndarray:
    if levels is None:
        return values
    black, step = levels
    return np.nan_to_num((values.astype(np.float32) - black) / step).clip(0, 255).astype(np.uint8)


def _opacity(band: np.ndarray) -> np.ndarray:
    alpha = band[..., -1:].astype(np.float32)
    return (alpha / {"u1": 255, "u2": 65535}.get(band.dtype.str[1:], 1)).clip(0, 1)


def _backdrop(image: Image.Image | np.ndarray, levels: tuple[float, float] | None) -> int:
    """The grey against which the least outline is lost.

    Outlines count and areas do not, so that thin text outweighs a large shape beside it.
    """
    outline = np.zeros(256)
    for band in _bands(image):
        opacity = _opacity(band)[..., 0]
        rim = opacity - cv2.erode(opacity, np.ones((3, 3)))
        colors = _eight_bits(band[rim > 0][:, :-1], levels)
        lightness = colors @ (0.299, 0.587, 0.114) if colors.shape[1] == 3 else colors[:, 0]
        outline += np.bincount(lightness.astype(int), rim[rim > 0], 256)
    contrast = np.abs(_BACKDROPS[:, None] - np.arange(256)) / 128
    return int(_BACKDROPS[((1 - contrast).clip(0) ** 4 @ outline).argmin()])
