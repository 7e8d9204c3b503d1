"""Still images as a viewer shows them, in 8-bit RGB, whatever their format, depth or mode."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from scenetext.core.errors import InputError
from scenetext.io.colors import to_rgb
from scenetext.io.decoders import HUGE, decode_pixels, orientation_of
from scenetext.io.decoding_cost import check_affordable
from scenetext.run.workers import huge_turn

MAX_PIXELS = 256_000_000
HALVED_ABOVE = 128_000_000
"""Larger images are worked on at half size, which keeps a process under 2 GB."""

_FORMATS = ["JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF"]
_SUBFILE_TYPE = 0x00FE
_UNDONE_BY = {6: 8, 8: 6}

# Pillow warns at 89 megapixels and refuses 179; twice this setting is where it refuses.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class Still(NamedTuple):
    pixels: np.ndarray
    """uint8 RGB. Half of `width` and `height` for a huge image."""
    width: int
    height: int


def decode_still(
    file: Path | bytes,
    name: str,
    *,
    page: int | None = None,
    ignore_exif: bool = False,
    full_size: bool = False,
    record_bytes: int = 0,
) -> Still:
    with _naming(name), io.BytesIO(file) if isinstance(file, bytes) else file.open("rb") as stream:
        image = _open(stream, name)
        if page:
            image.seek(page)
        check_size(*image.size, name)
        area = image.width * image.height
        step = 2 if area > HALVED_ABOVE and not full_size else 1
        if area <= HUGE:
            return _decode(image, stream, ignore_exif, step)
        check_affordable(image, stream, step, name, record_bytes)
        with huge_turn():
            return _decode(image, stream, ignore_exif, step)


def still_from(image: Image.Image | np.ndarray, name: str, *, ignore_exif: bool = False) -> Still:
    """The pixels of an image that the caller opened or made."""
    if isinstance(image, Image.Image):
        with _naming(name):
            check_size(*image.size, name)
            image.load()
            pixels = upright(to_rgb(image), 1 if ignore_exif else orientation_of(image))
    elif image.ndim in (2, 3) and image.dtype.kind in "buif" and image.shape[2:] <= (4,):
        check_size(image.shape[1], image.shape[0] if image.size else 0, name)
        pixels = to_rgb(image)
    else:
        raise InputError(
            f"{name}: expected (rows, columns) or (rows, columns, 1 to 4 channels) of numbers,"
            f" not {image.shape} of {image.dtype}"
        )
    return Still(pixels, pixels.shape[1], pixels.shape[0])


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: over the limit of 256 megapixels") from error
    except Exception as error:  # Decoders raise anything from SyntaxError to struct.error.
        cause = getattr(error, "strerror", None) or f"damaged image: {error}"
        raise InputError(f"{name}: {cause}") from error


def check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{name}: {width}x{height} is over the limit of 256 megapixels")
    if width * height == 0:
        raise InputError(f"{name}: it has no pixels")


def tiff_pages(file: Path | bytes) -> list[int]:
    """The pages, less thumbnails. A damaged page is the last, and fails when it is decoded."""
    pages, page = [], 0
    try:
        with Image.open(io.BytesIO(file) if isinstance(file, bytes) else file) as image:
            while True:
                image.seek(page)
                if not image.getexif().get(_SUBFILE_TYPE, 0) & 1:
                    pages.append(page)
                page += 1
    except EOFError:
        return pages or [0]
    except Exception:
        return [*pages, page]


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation."""
    if orientation == 1:
        return pixels
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    turned = cv2.transpose(pixels) if orientation > 4 else pixels.copy()
    return turned if flip is None else cv2.flip(turned, flip, dst=turned)


def _open(stream: BinaryIO, name: str) -> Image.Image:
    head = stream.read(32)
    if not head:
        raise InputError(f"{name}: the file is empty")
    formats = _FORMATS
    if head[4:8] == b"ftyp" and b"avif" not in head and b"avis" not in head:
        try:
            import pillow_heif
        except ImportError as error:
            raise InputError(f"{name}: to read HEIC, install scenetext[heic]") from error
        pillow_heif.register_heif_opener()
        formats = ["HEIF"]
    try:
        return Image.open(stream, formats=formats)
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not an image in a known format, or damaged") from error


def _decode(image: Image.Image, stream: BinaryIO, ignore_exif: bool, step: int) -> Still:
    width, height = image.size
    if image.format == "TIFF":  # Its decoders turn it themselves.
        tag = orientation_of(image) if ignore_exif else 1
        orientation = _UNDONE_BY.get(tag, tag)
        pixels = decode_pixels(image, stream, step)
    else:
        pixels = decode_pixels(image, stream, step)
        orientation = 1 if ignore_exif else orientation_of(image)
    image.close()
    size = (height, width) if orientation > 4 else (width, height)
    return Still(upright(pixels, orientation), *size)
