"""Still images as a viewer shows them, in 8-bit RGB, whatever their format, depth or mode."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import simplejpeg
from PIL import Image, UnidentifiedImageError

from scenetext.colors import to_rgb
from scenetext.errors import InputError

MAX_PIXELS = 256_000_000
HALVED_ABOVE = 128_000_000
"""Larger images are worked on at half size, which keeps a process under 2 GB."""
_ONE_AT_A_TIME_ABOVE = 64_000_000

_FORMATS = ["JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000"]
_ORIENTATION, _SUBFILE_TYPE = 0x0112, 0x00FE
_UNDONE_BY = {6: 8, 8: 6}
# libjpeg's other warnings, and a few bytes of padding, are habits of some cameras.
_JPEG_DAMAGE = re.compile(r"Premature end|Corrupt JPEG data: (?!\d extraneous)")

_decoding_huge = threading.Lock()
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
) -> Still:
    with _naming(name), io.BytesIO(file) if isinstance(file, bytes) else file.open("rb") as stream:
        image = _open(stream, name)
        if page:
            image.seek(page)
        check_size(*image.size, name)
        area = image.width * image.height
        step = 2 if area > HALVED_ABOVE and not full_size else 1
        with _decoding_huge if area > _ONE_AT_A_TIME_ABOVE else nullcontext():
            return _decode(image, stream, ignore_exif, step)


def still_from(image: Image.Image | np.ndarray, name: str, *, ignore_exif: bool = False) -> Still:
    """The pixels of an image that the caller opened or made."""
    if isinstance(image, Image.Image):
        with _naming(name):
            check_size(*image.size, name)
            image.load()
            pixels = upright(to_rgb(image), 1 if ignore_exif else _orientation(image))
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
    import cv2

    if orientation > 4:
        pixels = cv2.transpose(pixels)
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return pixels if flip is None else cv2.flip(pixels, flip)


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


def _orientation(image: Image.Image) -> int:
    orientation = image.getexif().get(_ORIENTATION, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def _decode(image: Image.Image, stream: BinaryIO, ignore_exif: bool, step: int) -> Still:
    width, height = image.size
    if image.format == "TIFF":  # Its decoders turn it themselves.
        tag = _orientation(image) if ignore_exif else 1
        orientation = _UNDONE_BY.get(tag, tag)
        pixels = _pixels(image, stream, step)
    else:
        pixels = _pixels(image, stream, step)
        orientation = 1 if ignore_exif else _orientation(image)
    image.close()
    size = (height, width) if orientation > 4 else (width, height)
    return Still(upright(pixels, orientation), *size)


def _pixels(image: Image.Image, stream: BinaryIO, step: int) -> np.ndarray:
    if image.format in ("JPEG", "MPO"):
        if step == 1 and (pixels := _strict_jpeg(image, stream)) is not None:
            return pixels
        size = image.size
        image.draft(None, (size[0] // step, size[1] // step))
        step = step if image.size == size else 1
    elif _is_deep_color(image) and (pixels := _deep_color(image, stream)) is not None:
        return to_rgb(pixels, step)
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


def _is_deep_color(image: Image.Image) -> bool:
    tiles = getattr(image, "tile", [])
    deep = image.format in ("PNG", "TIFF") and any(";16" in str(tile.args) for tile in tiles[:1])
    return deep and image.mode in ("RGB", "RGBA") and image.width * image.height <= HALVED_ABOVE


def _deep_color(image: Image.Image, stream: BinaryIO) -> np.ndarray | None:
    """All 16 bits: Pillow keeps the top 8, which leaves 4 of a 12-bit picture."""
    import cv2

    page = image.tell()
    image.load()  # Damage raises here, with a cause; OpenCV would only print one.
    stream.seek(0)
    content = np.frombuffer(stream.read(), np.uint8)
    with suppress(cv2.error):
        _, pages = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(page, page + 1))
        if pages:
            order = cv2.COLOR_BGR2RGB if pages[0].shape[2] == 3 else cv2.COLOR_BGRA2RGBA
            return cv2.cvtColor(pages[0], order, dst=pages[0])
    return None
