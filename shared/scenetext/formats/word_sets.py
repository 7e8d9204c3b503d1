"""Cropped words with their texts, for training and scoring a reader."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from scenetext.core.errors import InputError
from scenetext.core.text import composed
from scenetext.formats.files import File, decode_lines, list_files, read_files
from scenetext.io.stills import decode_still

LISTING = "labels.txt"
_MAX_UNPACKED_MB = 1000
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CroppedWord:
    name: str
    """As the listing gives it."""
    text: str
    file: File
    content: bytes
    """Still encoded, so that a large set fits in memory."""

    def pixels(self) -> NDArray[np.uint8]:
        """(height, width, 3) RGB."""
        return decode_still(self.content, str(self.file))


def load_word_set(path: Path) -> list[CroppedWord]:
    """The words that each `labels.txt` in a folder or zip lists, in its order."""
    files = list_files(path)
    by_path = {PurePosixPath(str(file)): file for file in files}
    listed = []
    for listing in (file for file in files if file.name == LISTING):
        for place, name, text in read_listing(listing):
            image = by_path.get(PurePosixPath(str(listing)).parent / name)
            if image is None:
                raise InputError(f"{place}: there is no image {name!r}")
            listed.append((name, text, image))
    if not listed:
        raise InputError(f"{path}: holds no {LISTING} with rows of a file name, a tab and a text")
    contents = read_files([image for _, _, image in listed], _MAX_UNPACKED_MB)
    return [CroppedWord(*row, content) for row, (_, content) in zip(listed, contents, strict=True)]


def read_listing(listing: File) -> Iterator[tuple[str, str, str]]:
    """Each row's place, file name and text. Further cells, such as a score, are passed over."""
    for number, line in enumerate(decode_lines(listing, listing.read_bytes()), start=1):
        if not line.strip():
            continue
        name, *cells = (cell.strip() for cell in line.split("\t"))
        if not cells:
            raise InputError(f"{listing}:{number}: expected a file name, a tab and a text")
        yield f"{listing}:{number}", name.replace("\\", "/"), composed(cells[0])


def readings_in(listing: Path, words: list[CroppedWord]) -> list[str | None]:
    """What another reader's listing gives each word. Its paths may start from any folder above."""
    names = {word.name for word in words}
    texts: dict[str, str] = {}
    for place, path, text in read_listing(File(listing)):
        endings = (path.split("/", depth)[-1] for depth in range(path.count("/") + 1))
        name = next((ending for ending in endings if ending in names), None)
        if name is None or name in texts:
            raise InputError(f"{place}: {path!r} is listed twice, or is not in the set")
        texts[name] = text
    if unlisted := len(names) - len(texts):
        log.warning(
            "%s: %d of the set's words are not listed, and count as wrong", listing, unlisted
        )
    return [texts.get(word.name) for word in words]
