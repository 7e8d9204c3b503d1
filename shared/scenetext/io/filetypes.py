"""Tells images, videos and record files apart, and finds the first two in folders."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

Kind = Literal["image", "tiff", "video", "records"]

_IMAGE_SUFFIXES = "avif bmp gif heic heif jfif jpe jpeg jpg pbm pgm png pnm ppm tif tiff webp"
_VIDEO_SUFFIXES = "3gp avi flv h264 m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv webm wmv y4m"
MEDIA_SUFFIXES: dict[str, Kind] = {
    **{f".{suffix}": "image" for suffix in _IMAGE_SUFFIXES.split()},
    **{f".{suffix}": "video" for suffix in _VIDEO_SUFFIXES.split()},
}
_RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json")
_HEAD = 512

_IMAGE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|....ftyp(avi[fs]|hei[cxms]|hev[cx]|m[is]f1)",
    re.S,
)
_VIDEO = re.compile(rb"....ftyp(?!M4[AB]|crx)|\x1aE\xdf\xa3|RIFF....AVI |G@.{186}G.{187}G", re.S)
_TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")
_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*\{")


def kind_of_content(head: bytes) -> Kind | None:
    patterns: dict[Kind, re.Pattern[bytes]]
    patterns = {"image": _IMAGE, "tiff": _TIFF, "video": _VIDEO, "records": _JSON}
    return next((kind for kind, pattern in patterns.items() if pattern.match(head)), None)


def kind_of(path: str | Path, unknown: Kind = "image") -> Kind:
    """Content decides, since extensions are often wrong; failing that, the extension."""
    path = Path(path)
    if str(path) == "-" or path.is_fifo():  # Looking into a pipe would consume it.
        return "records"
    suffix, kind = path.suffix.lower(), kind_of_content(_head(path))
    if suffix in MEDIA_SUFFIXES and kind in (None, "records"):
        return MEDIA_SUFFIXES[suffix]
    return kind or ("records" if suffix in _RECORD_SUFFIXES else unknown)


def media_in(folder: str, _above: tuple[str, ...] = ()) -> Iterator[str]:
    """Visible images and videos at any depth, sorted. An unreadable folder is yielded itself."""
    if (real := os.path.realpath(folder)) in _above:
        return
    try:
        names = sorted(path.name for path in Path(folder).iterdir())
    except OSError:
        yield folder
        return
    for name in names:
        path = folder + name if folder.endswith(os.sep) else folder + os.sep + name
        if name.startswith(".") or name == "__MACOSX" or name.endswith(".partial"):
            continue
        if Path(path).is_dir():
            yield from media_in(path, (*_above, real))
        elif _is_media(Path(path)):
            yield path


def _is_media(path: Path) -> bool:
    if path.suffix.lower() in MEDIA_SUFFIXES:
        return not path.is_fifo()
    # Not by a TIFF header alone: cameras' raw files have one too.
    return path.is_file() and kind_of_content(_head(path)) in ("image", "video")


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(_HEAD)
    except OSError:  # Whoever goes on to read the file reports this.
        return b""
