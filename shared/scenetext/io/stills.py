"""Still images as a viewer shows them, in 8-bit RGB, whatever their format, depth or mode."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from scenetext.core.errors import InputError
from scenetext.io.colors import to_rgb
from scenetext.io.decoders import decode_pixels, orientation_of, upright

MAX_PIXELS = 256_000_000
_PAGED = ("TIFF", "HEIF", "DCX")
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF", "FLI")
"""Other formats' further frames are layers, previews or depth maps."""
# Pillow runs another program for EPS, has no decoder for the next five, and for want of a
# signature takes some other files for the rest.
_REFUSED = re.compile("EPS|MPEG|BUFR|GRIB|HDF5|WMF|IMT?|IPTC|PCD|SPIDER|TGA")
_HEIF = re.compile(rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)(?!.*avi[fs])", re.DOTALL)
_UNDONE_BY = {6: 8, 8: 6}
_SHORTEST_DELAY, _USUAL_DELAY = 10, 100
"""Milliseconds. Browsers show a frame whose delay is the first or less for the second."""


def kind_of_image(file: Path | bytes) -> Literal["image", "pages", "animation"] | None:
    try:
        with open_binary(file) as stream:
            image = _open(stream, "")
            if image.format in _ANIMATED and getattr(image, "is_animated", False):
                return "animation"
            return "pages" if image.format in _PAGED else "image"
    except (InputError, Image.DecompressionBombError):  # Decoding it will say what is wrong.
        return "image"
    except Exception:  # Decoders raise anything at a file that only begins like theirs.
        return None


def decode_still(
    file: Path | bytes, name: str, *, page: int | None = None, ignore_exif: bool = False
) -> np.ndarray:
    """uint8 RGB."""
    with _naming(name), open_binary(file) as stream:
        image = _open(stream, name)
        if page is not None:
            image.seek(page)
        check_size(*image.size, name)
        if image.format == "TIFF":  # Its decoders turn it themselves, and may drop the tag.
            tag = orientation_of(image) if ignore_exif else 1
            pixels, orientation = decode_pixels(image, stream), _UNDONE_BY.get(tag, tag)
        else:
            pixels = decode_pixels(image, stream)
            orientation = 1 if ignore_exif else orientation_of(image)
        image.close()
        return upright(pixels, orientation)


def still_from(
    image: Image.Image | np.ndarray, name: str, *, ignore_exif: bool = False
) -> np.ndarray:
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
    return pixels


def animation_frames(file: Path | bytes, name: str) -> Iterator[tuple[np.ndarray, int]]:
    """Each frame as it is shown, and for how many milliseconds."""
    with _naming(name), open_binary(file) as stream:
        image = _open(stream, name)
        for number in range(getattr(image, "n_frames", 1)):
            image.seek(number)
            pixels = still_from(image, name)
            delay = round(image.info.get("duration", 0))  # WebP's is known only once decoded.
            yield pixels, delay if delay > _SHORTEST_DELAY else _USUAL_DELAY


def pages_of(file: Path | bytes) -> list[int]:
    """The pages, less thumbnails. A damaged page is the last, and fails when it is decoded."""
    pages, page = [], 0
    try:
        with open_binary(file) as stream:
            image = _open(stream, "")
            while True:
                image.seek(page)
                if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1:
                    pages.append(page)
                page += 1
    except EOFError:
        return pages or [0]
    except Exception:
        return [*pages, page]


def check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{name}: {width}x{height} is over the limit of 256 megapixels")
    if width * height == 0:
        raise InputError(f"{name}: it has no pixels")


def open_binary(file: Path | bytes) -> BinaryIO:
    return io.BytesIO(file) if isinstance(file, bytes) else file.open("rb")


def _open(stream: BinaryIO, name: str) -> Image.Image:
    """Raises UnidentifiedImageError for what is not an image that we decode."""
    if not (head := stream.read(32)):
        raise InputError(f"{name}: the file is empty")
    if _HEIF.match(head):
        try:
            import pillow_heif
        except ImportError as error:
            raise InputError(f"{name}: to read HEIC, install scenetext[heic]") from error
        pillow_heif.register_heif_opener()
    image = Image.open(stream)
    if _REFUSED.fullmatch(image.format or ""):
        raise UnidentifiedImageError("the file is of a kind that we do not decode")
    return image


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not an image in a known format, or damaged") from error
    except Image.DecompressionBombError as error:
        raise InputError(
            f"{name}: over Pillow's limit on size; to read up to 256 megapixels,"
            " set PIL.Image.MAX_IMAGE_PIXELS = None"
        ) from error
    except Exception as error:  # Decoders raise anything from SyntaxError to struct.error.
        cause = getattr(error, "strerror", None) or f"damaged image: {error}"
        raise InputError(f"{name}: {cause}") from error
