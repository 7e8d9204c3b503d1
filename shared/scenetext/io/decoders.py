"""Pillow reads every header. Other libraries take over the pixels where they do better."""

import os
import re
import shutil
import struct
import tempfile
from contextlib import suppress
from typing import BinaryIO

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from scenetext.core.errors import printable
from scenetext.io.colors import swap_red_and_blue, to_rgb

HUGE = 64_000_000
"""Pixels. Beyond this, each copy that a decoder makes counts."""
_ORIENTATION = 0x0112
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
    elif (pixels := _from_opencv(image, stream)) is not None:
        pixels = to_rgb(pixels, step)
        return swap_red_and_blue(pixels)
    return to_rgb(image, step)


def _strict_jpeg(image: Image.Image, stream: BinaryIO) -> np.ndarray | None:
    """Straight into an array, and alert to damage that Pillow paints over. None: ask Pillow."""
    stream.seek(0)
    try:
        space = "CMYK" if image.mode == "CMYK" else "RGB"
        pixels = simplejpeg.decode_jpeg(stream.read(), space, strict=True)
    except ValueError as error:
        if _JPEG_DAMAGE.search(str(error)):
            raise
        return None
    return None if image.mode == "CMYK" else pixels


def is_deep(image: Image.Image) -> bool:
    """Whether it has 16-bit colour, of which Pillow keeps the top 8 bits: 4 of a 12-bit picture."""
    if image.format not in ("PNG", "TIFF") or image.mode not in ("RGB", "RGBA"):
        return False
    return any(";16" in str(tile.args) for tile in getattr(image, "tile", [])[:1])


def reads_in_place(image: Image.Image) -> bool:
    """Whether it is huge, and of a kind that Pillow would hold several copies of or cut short."""
    if image.width * image.height <= HUGE or image.mode not in ("RGB", "RGBA") or image.tell():
        return False
    return is_deep(image) or image.format == "WEBP"


def orientation_of(image: Image.Image) -> int:
    """From 1 to 8. Viewers pass over an EXIF block that they cannot read."""
    try:
        orientation = image.getexif().get(_ORIENTATION, 1)
    except (SyntaxError, struct.error):
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def _from_opencv(image: Image.Image, stream: BinaryIO) -> np.ndarray | None:
    """BGR or BGRA. None: ask Pillow."""
    with suppress(cv2.error):
        if reads_in_place(image):
            return _in_place(image, stream)
        if is_deep(image) and image.width * image.height <= HUGE:
            stream.seek(0)
            content, page = np.frombuffer(stream.read(), np.uint8), image.tell()
            _, pages = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(page, page + 1))
            return pages[0] if pages else None
    return None


def _in_place(image: Image.Image, stream: BinaryIO) -> np.ndarray | None:
    """OpenCV makes no copy only when it reads a named file into an array that it is given."""
    kind = np.uint16 if is_deep(image) else np.uint8
    pixels: np.ndarray = np.empty((image.height, image.width, len(image.mode)), kind)
    name = os.fsdecode(getattr(stream, "name", ""))
    if name and printable(name) == name:
        return cv2.imread(name, pixels, cv2.IMREAD_UNCHANGED)
    with tempfile.NamedTemporaryFile() as copy:
        stream.seek(0)
        shutil.copyfileobj(stream, copy)
        copy.flush()
        return cv2.imread(copy.name, pixels, cv2.IMREAD_UNCHANGED)
