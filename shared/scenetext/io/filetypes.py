"""Asks the decoders what a file is, and finds the files that they read in folders."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from scenetext.core.errors import printable

Kind = Literal["image", "pages", "animation", "pdf", "video", "records"]
"""`pages` is an image that may have several, such as a TIFF."""

_IMAGE_SUFFIXES = "avif bmp gif heic heif jfif jpe jpeg jpg pbm pgm png pnm ppm tif tiff webp"
_VIDEO_SUFFIXES = "3gp avi flv h264 m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv webm wmv y4m"
_MOTION_JPEG = (".mjpeg", ".mjpg")
MEDIA_SUFFIXES: dict[str, Kind] = {
    **{f".{suffix}": "image" for suffix in _IMAGE_SUFFIXES.split()},
    **{f".{suffix}": "video" for suffix in _VIDEO_SUFFIXES.split()},
    **dict.fromkeys(_MOTION_JPEG, "video"),
    ".pdf": "pdf",
}
"""What a name promises. Such a file that no decoder knows is damaged, and is not passed over."""
_RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json")
_HEAD = 1024

_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
_JPEG = b"\xff\xd8\xff"
_TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")
_PDF = re.compile(rb"(\xef\xbb\xbf)?\s*%PDF-")
_BINARY = re.compile(rb"[\0-\x08\x0e-\x1a]")
log = logging.getLogger(__name__)


def kind_of(path: str | Path, unknown: Kind = "image") -> Kind:
    """Content decides, since extensions are often wrong; failing that, the extension."""
    path = Path(path)
    if str(path) == "-" or path.is_fifo():  # Looking into a pipe would consume it.
        return "records"
    suffix = path.suffix.lower()
    if kind := _kind_of_file(path) or MEDIA_SUFFIXES.get(suffix):
        return kind
    return "records" if suffix in _RECORD_SUFFIXES or _JSON.match(_head(path)) else unknown


def kind_of_picture(file: Path | bytes) -> Kind | None:
    """What PDFium or Pillow would make of it."""
    head = _head(file)
    if _PDF.match(head):
        return "pdf"
    if head.startswith(_JPEG):  # The commonest file, and Pillow is slow to parse its header.
        return "image"
    if not head or _JSON.match(head):  # A command that reads records may need no decoder.
        return None
    from scenetext.io.stills import kind_of_image

    return kind_of_image(file)


def media_in(folder: str) -> Iterator[str]:
    """Visible images, PDFs and videos at any depth, sorted. Says how much else there was.

    An unreadable folder is yielded too, so that reading it reports why.
    """
    others = Counter[str]()
    yield from _walk(folder, (), others)
    if total := others.total():
        kinds = ", ".join(f"{count} {kind}" for kind, count in others.most_common(5))
        message = f"{folder}: passed over {total} file{'s' * (total > 1)} ({kinds}"
        log.warning("%s", printable(message + (", ...)" if len(others) > 5 else ")")))


def _walk(folder: str, above: tuple[str, ...], others: Counter[str]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) in above:
        return
    try:
        names = sorted(path.name for path in Path(folder).iterdir())
    except OSError:
        yield folder
        return
    for name in names:
        path = folder + name if folder.endswith(os.sep) else folder + os.sep + name
        if name.startswith(".") or name == "__MACOSX":
            others["hidden"] += 1
        elif name.endswith(".partial"):
            others[".partial"] += 1
        elif Path(path).is_dir():
            yield from _walk(path, (*above, real), others)
        elif _is_media(Path(path)):
            yield path
        else:
            others[Path(name).suffix.lower() or "without extension"] += 1


def _is_media(path: Path) -> bool:
    if path.suffix.lower() in MEDIA_SUFFIXES:
        return not path.is_fifo()
    # Cameras' raw files have a TIFF's header, and what decodes of them is a thumbnail.
    is_raw = path.is_file() and path.suffix and _TIFF.match(_head(path))
    return path.is_file() and not is_raw and _kind_of_file(path) is not None


def _kind_of_file(path: Path) -> Kind | None:
    kind, suffix = kind_of_picture(path), path.suffix.lower()
    if suffix in _MOTION_JPEG:  # Only its name tells it from a JPEG that holds previews.
        return "video"
    # FFmpeg would play text as a terminal shows it, or follow it as a playlist.
    if kind or MEDIA_SUFFIXES.get(suffix) == "video" or not _BINARY.search(_head(path)):
        return kind
    from scenetext.io.video import is_video

    return "video" if is_video(path) else None


def _head(file: Path | bytes) -> bytes:
    if isinstance(file, bytes):
        return file[:_HEAD]
    try:
        with file.open("rb") as stream:
            return stream.read(_HEAD)
    except OSError:  # Whoever goes on to read the file reports this.
        return b""
