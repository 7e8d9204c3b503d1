"""Pillow reads every header. Other libraries take over the pixels where they do better."""

import os
import re
from contextlib import suppress
from typing import BinaryIO

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from scenetext.colors import to_rgb
from scenetext.errors import printable

HUGE = 64_000_000
"""Pixels. Beyond this, each copy that a decoder makes counts."""
_MOST_BYTES = 1_550_000_000
ORIENTATION = 0x0112
# libjpeg's other warnings, and a few bytes of padding, are habits of some cameras.
_JPEG_DAMAGE = re.compile(r"Premature end|Corrupt JPEG data: (?!\d extraneous)")


def decode_pixels(image: Image.Image, stream: BinaryIO, step: int) -> np.ndarray:
    """uint8 RGB of an image just opened from `stream`, reduced by `step`."""
    if image.format in ("JPEG", "MPO"):
        if step == 1 and (pixels := _strict_jpeg(image, stream)) is not None:
            return pixels
        size = image.size
        image.draft(None, (size[0] // step, size[1] // step))
        step = step if image.size == size else 1
    elif image.mode in ("RGB", "RGBA") and (pixels := _from_opencv(image, stream)) is not None:
        pixels = to_rgb(pixels, step)
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    return to_rgb(image, step)


def _strict_jpeg(image: Image.Image, stream: BinaryIO) -> np.ndarray | None:
    """Straight into an array, and alert to damage that Pillow paints over. None: ask Pillow."""
    stream.seek(0)
    try:
        pixels = simplejpeg.decode_jpeg(stream.read(), strict=True)
    except ValueError as error:
        if _JPEG_DAMAGE.search(str(error)):
            raise
        return None
    return None if image.mode == "CMYK" else pixels


def _from_opencv(image: Image.Image, stream: BinaryIO) -> np.ndarray | None:
    """BGR or BGRA, for deep colour and for huge images of which Pillow holds several copies.

    Pillow keeps the top 8 of 16 bits, which leaves 4 of a 12-bit picture. None: ask Pillow.
    """
    tiles, page = getattr(image, "tile", []), image.tell()
    deep = image.format in ("PNG", "TIFF") and any(";16" in str(tile.args) for tile in tiles[:1])
    with suppress(cv2.error):
        if image.width * image.height > HUGE:
            turned = image.format == "TIFF" and image.getexif().get(ORIENTATION, 1) != 1
            if page == 0 and (deep or turned or image.format in ("WEBP", "AVIF")):
                return _in_place(image, stream, np.uint16 if deep else np.uint8)
        elif deep:
            stream.seek(0)
            content = np.frombuffer(stream.read(), np.uint8)
            _, pages = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(page, page + 1))
            return pages[0] if pages else None
    return None


def _in_place(image: Image.Image, stream: BinaryIO, kind: type) -> np.ndarray | None:
    """OpenCV makes no copy only when it reads a named file into an array that it is given."""
    name = os.fsdecode(getattr(stream, "name", ""))
    pixels: np.ndarray = np.empty((image.height, image.width, len(image.mode)), kind)
    if pixels.nbytes > _MOST_BYTES or printable(name) != name or not cv2.haveImageReader(name):
        return None
    return cv2.imread(name, pixels, cv2.IMREAD_UNCHANGED)
