"""Refuse, from its header, the rare image whose decoder would take a process past 2 GB.

The figures are peaks measured for each decoder, in bytes for each pixel.
"""

import io
import re
from typing import BinaryIO

from PIL import Image

from scenetext.core.errors import InputError
from scenetext.io.colors import SPOOLED_ABOVE
from scenetext.io.decoders import is_deep, orientation_of, reads_in_place

MOST_BYTES = 1_850_000_000
_ROWS_PER_STRIP, _TILE_LENGTH, _BITS_PER_SAMPLE = 278, 323, 258
_AV1_CONFIGURATION = re.compile(rb"av1C..(.)", re.DOTALL)


def check_affordable(
    image: Image.Image, stream: BinaryIO, step: int, name: str, record_bytes: int
) -> None:
    """`record_bytes` are already taken by what has been found in the image."""
    alone = decoding_bytes(image, stream, step)
    if (needed := alone + record_bytes) > MOST_BYTES:
        beside, advice = " beside its record", "search it in parts, with --region"
        if alone > MOST_BYTES:
            beside, advice, needed = "", "save it as an 8-bit PNG", alone
        raise InputError(
            f"{name}: decoding this {image.width}x{image.height} {image.format}{beside} would"
            f" take {needed / 1e9:.2f} GB, over the limit of {MOST_BYTES / 1e9:.2f}; {advice}"
        )


def decoding_bytes(image: Image.Image, stream: BinaryIO, step: int) -> float:
    """The peak for an image just opened from `stream`, when it is reduced by `step`."""
    place, file_size = stream.tell(), stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(4096)
    stream.seek(place)
    area, channels = image.width * image.height, len(image.getbands())
    result = 3 / step**2 if area / step**2 <= SPOOLED_ABOVE else 0
    held: float = 1 if image.mode in ("1", "L", "P") else 2 if ";16" in image.mode else 4
    if reads_in_place(image):
        held = channels * (2 if is_deep(image) else 1)
    # Beside the pixels that it holds, a decoder needs `working` bytes, and later the result does.
    working, file_copies = 0.0, 0
    if image.format in ("JPEG", "MPO"):
        working, held = _jpeg_coefficients(image), held / step**2
        if step == 1 and image.mode != "CMYK":
            held, result, file_copies = 3, 3 * (orientation_of(image) > 1), 1
    elif image.format == "TIFF":
        turning = (orientation_of(image) > 1) * held * (2.4 if is_deep(image) else 1)
        working = max(_tiff_strip(image), turning)
    elif image.format == "WEBP":
        is_lossy = b"VP8 " in head or b"ALPH" in head
        working, file_copies = 1.4 * (channels == 4) if is_lossy else 4.2, 2
    elif image.format == "AVIF":
        working, file_copies = _av1_planes(head, channels), 1
    elif image.format == "HEIF":
        is_plain = (channels, image.info.get("chroma"), image.info.get("bit_depth")) == (3, 420, 8)
        working, file_copies = 3.3 if is_plain else 8.3, 2
    return (held + max(working, result)) * area + file_copies * file_size


def _jpeg_coefficients(image: Image.Image) -> float:
    """A progressive file is held whole, at two bytes a sample."""
    samples = [across * down for _, across, down, _ in getattr(image, "layer", [])]
    return 2 * sum(samples) / max(samples) if image.info.get("progressive") else 0


def _tiff_strip(image: Image.Image) -> float:
    """Some programs compress the whole picture as one strip."""
    tags = getattr(image, "tag_v2", {})
    if image.info.get("compression") == "raw" and not reads_in_place(image):
        return 0
    rows = tags.get(_TILE_LENGTH) or tags.get(_ROWS_PER_STRIP) or image.height
    return float(sum(tags.get(_BITS_PER_SAMPLE, [1])) / 8 * min(rows / image.height, 1))


def _av1_planes(head: bytes, channels: int) -> float:
    flags = found[1][0] if (found := _AV1_CONFIGURATION.search(head)) else 0x40
    samples = (1.5 if flags & 0x0C == 0x0C else 3) + (channels == 4)
    return samples * (2 if flags & 0x40 else 1) + 1.35 * channels
