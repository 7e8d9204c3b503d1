"""Where a record's pixels come from, so that every stage sees the same ones."""

import base64
import os
import zlib
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote_from_bytes, unquote_to_bytes

from scenetext.core.errors import InputError, printable
from scenetext.core.picture import Picture
from scenetext.core.records import Box, Record
from scenetext.core.settings import Reading
from scenetext.io.paths import relative_path

if TYPE_CHECKING:
    import numpy as np

    from scenetext.io.video import Ticket

_BLOCK, _BLOCKS = 1 << 18, 128


def new_record(name: str, recipe: str, reading: Reading) -> Record:
    """A record for the file `name`, which says how it is to be decoded."""
    record = Record(recipe=recipe, image=printable(name))
    if record.image != name:
        record.source["path"] = quote_from_bytes(os.fsencode(name))
    if reading.ignore_exif:
        record.source["ignore_exif"] = True
    if reading.region is not None:
        record.source["region"] = reading.region_box()
    return record


def file_of(record: Record, root: Path = Path()) -> Path:
    escaped = record.source.get("path")
    return root / (record.image if escaped is None else os.fsdecode(unquote_to_bytes(escaped)))


def content_of(record: Record, root: Path) -> Path | bytes:
    """Its file, or the bytes that it carries in place of one."""
    data = record.source.get("data")
    try:
        return file_of(record, root) if data is None else base64.b64decode(data)
    except ValueError as error:
        raise InputError(f"{record.label}: its source.data is not base64") from error


def recorded_path(path: str | Path, root: Path) -> str:
    """A path from the command line, as a record holds it: as given, or else from `root`."""
    if root == Path() or Path(path).is_absolute():
        return str(path)
    return relative_path(Path(path), root)


def fingerprint(path: Path, name: str) -> str:
    """The size and a checksum: of all the file up to 32 MiB, else of blocks spread through it."""
    try:
        status = path.stat()
        return _fingerprint(path, status.st_size, status.st_ino, status.st_ctime_ns)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from error


@lru_cache(maxsize=8)  # The pages and frames of one file share it.
def _fingerprint(path: Path, size: int, inode: int, changed: int) -> str:
    stride, checksum = max(_BLOCK, (size - _BLOCK) // (_BLOCKS - 1)), 0
    with path.open("rb") as stream:
        for offset in range(0, max(size, 1), stride):
            stream.seek(offset)
            checksum = zlib.crc32(stream.read(_BLOCK), checksum)
    return f"{size}-{checksum:08x}"


def has_changed(record: Record, root: Path) -> bool:
    """Whether its file is no longer the one that it was made from."""
    found = fingerprint(file_of(record, root), record.image)
    return bool(record.source.get("fingerprint", found) != found)


def check_unchanged(record: Record, root: Path) -> None:
    if "data" in record.source:
        return
    try:
        changed = has_changed(record, root)
    except InputError as error:
        raise InputError(f"{error} (paths start from the working directory, or --root)") from error
    if changed:
        raise InputError(f"{record.image}: the file has changed since this record was made")


def first_picture(record: Record, root: Path) -> Picture:
    """Decode a new record's still, and note its size and fingerprint."""
    pixels = _still(record, root)
    record.height, record.width = pixels.shape[:2]
    if "data" not in record.source:
        record.source["fingerprint"] = fingerprint(file_of(record, root), record.image)
    return Picture(lambda: pixels, record.width, record.height, bounds_of(record))


def picture_of(record: Record, root: Path = Path()) -> Picture:
    """The pixels that the first stage saw, decoded when they are first used.

    For many frames of a clip, use `scenetext.run.runner`, which decodes forward.
    """

    def decode() -> "np.ndarray":
        if record.frame is not None:
            from scenetext.io.video import Cursor

            cursor = Cursor(content_of(record, root), record.image)
            return frame_pixels(record, root, cursor.ticket(record.frame, record.time or 0))
        check_unchanged(record, root)
        pixels = _still(record, root)
        height, width = pixels.shape[:2]
        if (width, height) != (record.width, record.height):
            raise InputError(f"{record.label}: it is {width}x{height}, unlike its record")
        return pixels

    return Picture(decode, record.width, record.height, bounds_of(record))


def frame_pixels(record: Record, root: Path, ticket: "Ticket") -> "np.ndarray":
    check_unchanged(record, root)
    frame = ticket.redeem()
    if record.pts not in (None, frame.decoded.pts):
        raise InputError(f"{record.label}: that frame's pts is not the record's")
    return frame.pixels(record.source.get("ignore_exif", False))


def load_picture(path: str | Path, *, ignore_exif: bool = False) -> Picture:
    """A still image, decoded now."""
    return first_picture(new_record(str(path), "", Reading(ignore_exif=ignore_exif)), Path())


def bounds_of(record: Record) -> Box | None:
    if (region := record.source.get("region")) is None:
        return None
    left, top = max(region[0], 0), max(region[1], 0)
    right, bottom = min(region[2], record.width), min(region[3], record.height)
    if left >= right or top >= bottom:
        raise InputError(f"{record.label}: --region is outside its {record.width}x{record.height}")
    return left, top, right, bottom


def _still(record: Record, root: Path) -> "np.ndarray":
    file = content_of(record, root)
    if "dpi" in record.source:
        from scenetext.io.pdf import render_page

        return render_page(file, record.label, record.page or 0, record.source["dpi"])
    from scenetext.io.stills import decode_still

    ignore_exif = record.source.get("ignore_exif", False)
    return decode_still(file, record.label, page=record.page, ignore_exif=ignore_exif)
