"""Pillow reads every header. Other libraries take over the pixels where they do better."""

import re
import struct
from contextlib import suppress
from typing import BinaryIO

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image

from scenetext.io.colors import swap_red_and_blue, to_rgb

_TAG = ExifTags.Base
_WHITE_IS_ZERO, _SEPARATE_PLANES = 0, 2
# libjpeg's other warnings are habits of some cameras.
_JPEG_DAMAGE = re.compile(r"Premature end|Corrupt JPEG data: (?!\d+ extraneous)")
_JPEG_LEFT_OVER = re.compile(r"(\d{3,}) extraneous bytes before marker 0xd9")


def decode_pixels(image: Image.Image, stream: BinaryIO) -> np.ndarray:
    """uint8 RGB of an image just opened from `stream`. Only a TIFF comes out turned upright."""
    tags, pixels = getattr(image, "tag_v2", {}), None
    if image.format in ("JPEG", "MPO"):
        pixels = strict_jpeg(_content(stream))
    elif _has_deep_color(image):
        has_planes = tags.get(_TAG.PlanarConfiguration) == _SEPARATE_PLANES
        pixels = (_deep_planes if has_planes else _deep_color)(image, _content(stream))
    pixels = to_rgb(image) if pixels is None else pixels
    # Pillow inverts only those of up to 8 bits.
    if tags.get(_TAG.PhotometricInterpretation) == _WHITE_IS_ZERO and image.mode[0] in "IF":
        np.invert(pixels, out=pixels)
    return pixels


def orientation_of(image: Image.Image) -> int:
    """From 1 to 8. Viewers pass over an EXIF block that they cannot read."""
    try:
        orientation = image.getexif().get(_TAG.Orientation, 1)
    except (SyntaxError, struct.error):
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation."""
    if orientation == 1:
        return pixels
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    turned = cv2.transpose(pixels) if orientation > 4 else pixels.copy()
    return turned if flip is None else cv2.flip(turned, flip, dst=turned)


def _content(stream: BinaryIO) -> bytes:
    stream.seek(0)
    return stream.read()


def strict_jpeg(content: bytes, least: int = 0) -> np.ndarray | None:
    """Straight into an array, and alert to damage that Pillow paints over. None: ask Pillow.

    With `least`, it is reduced as far as leaves that many pixels a side, which is quicker.
    """
    try:
        is_cmyk = simplejpeg.decode_jpeg_header(content)[2] in ("CMYK", "YCCK")
        pixels = simplejpeg.decode_jpeg(
            content, "CMYK" if is_cmyk else "RGB", min_height=least, min_width=least, strict=True
        )
    except ValueError as error:
        if _JPEG_DAMAGE.search(str(error)) or _ends_before_its_data(content, str(error)):
            raise
        return None
    return None if is_cmyk else pixels


def _ends_before_its_data(content: bytes, warning: str) -> bool:
    """Padding repeats a few values. A hundred or more varied bytes were part of the picture."""
    found = _JPEG_LEFT_OVER.search(warning)
    return bool(found and len(set(content.rpartition(b"\xff\xd9")[0][-int(found[1]) :])) > 16)


def _has_deep_color(image: Image.Image) -> bool:
    """Pillow keeps the top 8 bits of 16-bit colour, which are 4 of a 12-bit picture."""
    if image.format not in ("PNG", "TIFF") or image.mode not in ("RGB", "RGBA"):
        return False
    bits = getattr(image, "tag_v2", {}).get(_TAG.BitsPerSample, ())
    return 16 in bits or any(";16" in str(tile.args) for tile in getattr(image, "tile", [])[:1])


def _deep_color(image: Image.Image, content: bytes) -> np.ndarray | None:
    with suppress(cv2.error):
        encoded, page = np.frombuffer(content, np.uint8), image.tell()
        _, pages = cv2.imdecodemulti(encoded, cv2.IMREAD_UNCHANGED, range=(page, page + 1))
        if pages:  # OpenCV would take any fourth sample for alpha.
            return swap_red_and_blue(to_rgb(pages[0][..., : 3 + image.has_transparency_data]))
    return None


def _deep_planes(image: Image.Image, content: bytes) -> np.ndarray | None:
    """OpenCV scrambles a TIFF that stores each colour apart. FFmpeg reads its first page."""
    import av

    with suppress(av.FFmpegError):
        decoder = av.CodecContext.create("tiff", "r")
        assert isinstance(decoder, av.VideoCodecContext)
        for frame in [] if image.tell() else decoder.decode(av.Packet(content)):
            samples = frame.to_ndarray()[..., : len(image.mode)]
            return upright(to_rgb(samples), orientation_of(image))
    return None
