"""Pictures on disk: encoded without metadata, and under their names only once they are whole."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from scenetext.core.errors import InputError, UsageError
from scenetext.core.picture import Picture
from scenetext.core.records import Record
from scenetext.io.colors import swap_red_and_blue
from scenetext.io.filetypes import MEDIA_SUFFIXES
from scenetext.io.output import write_output
from scenetext.io.output_folder import OutputFolder
from scenetext.io.paths import is_among
from scenetext.io.sources import file_of

Result = TypeVar("Result")
JPEG_SUFFIXES = (".jpg", ".jpeg")
log = logging.getLogger(__name__)


class Encoded(NamedTuple):
    suffix: str
    content: bytes | memoryview


def encode(pixels: np.ndarray, suffix: str = ".png") -> Encoded:
    """Grey or RGB `pixels` as a PNG or JPEG file. To save memory, they are used up."""
    if pixels.ndim == 3:
        pixels = swap_red_and_blue(np.require(pixels, requirements=["C", "W"]))
    done, content = cv2.imencode(suffix, pixels)
    if not done:
        raise ValueError(f"a picture of this size cannot be saved as {suffix}")
    return Encoded(suffix, content.data)


def unbounded(function: Callable[[Record, Picture], Result]) -> Callable[[Record, Picture], Result]:
    """`--region` says where to look for text, but outputs are made from the whole image."""

    def on_whole_picture(record: Record, picture: Picture) -> Result:
        picture.bounds = (0, 0, picture.width, picture.height)
        return function(record, picture)

    return on_whole_picture


class Destination:
    """What `-o` names: a folder, or one file if it has one of `suffixes`."""

    def __init__(
        self, path: Path, command: str, inputs: Sequence[str], root: Path, suffixes: Sequence[str]
    ) -> None:
        self._path, self._root, self._inputs = path, root, inputs
        is_file = path.suffix.lower() in MEDIA_SUFFIXES and not path.is_dir()
        self.suffix = path.suffix.lower() if is_file else None
        """Of the one file. None for a folder."""
        if self.suffix and self.suffix not in suffixes:
            raise UsageError(f"{path}: name a folder, or a file ending in {' or '.join(suffixes)}")
        self._folder = None if is_file else OutputFolder(path, command, inputs)
        self._used = False

    def file(self, record: Record, suffix: str, *, parts: bool = True) -> Path:
        source = file_of(record, self._root)
        if self._folder is not None:
            return self._folder.file(record, source, suffix, parts=parts)
        if self._used:
            raise UsageError(f"{self._path}: holds one output, but there are more; name a folder")
        named = {Path(given).resolve() for given in self._inputs}
        among = self._path.exists() and named & set(self._path.resolve().parents)
        if among or is_among(self._path, [source, *self._inputs, "-"]):
            raise UsageError(f"{self._path}: is an input, and would be overwritten")
        self._used = True
        return self._path

    def save(self, results: Iterable[tuple[Record, Encoded | None]]) -> None:
        """Write each picture. An error record has none."""
        files = self._named(results)
        # One named file is written only once it is known that no other record needs or reads it.
        for path, content in list(itertools.islice(files, 2)) if self.suffix else files:
            write_output(path, content)

    def _named(
        self, results: Iterable[tuple[Record, Encoded | None]]
    ) -> Iterator[tuple[Path, bytes | memoryview]]:
        for record, encoded in results:
            if encoded is not None:
                try:
                    yield self.file(record, encoded.suffix), encoded.content
                except InputError as error:
                    log.error("%s", error)
