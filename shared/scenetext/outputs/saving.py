"""Pictures on disk: encoded without metadata, and under their names only once they are whole."""

import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

import cv2
import numpy as np

from scenetext.core.errors import InputError, UsageError
from scenetext.core.picture import Picture
from scenetext.core.records import Record
from scenetext.io.colors import swap_red_and_blue
from scenetext.io.filetypes import MEDIA_SUFFIXES
from scenetext.io.output import open_output, require_good_record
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


class Output(NamedTuple):
    record: Record
    suffix: str
    write: Callable[[BinaryIO], object]
    is_part: bool = True
    """Whether it holds the record's page or frame alone, and is named after that."""

    @classmethod
    def of(cls, record: Record, encoded: Encoded) -> "Output":
        return cls(record, encoded.suffix, lambda file: file.write(encoded.content))


class Destination:
    """What `-o` names: a folder, or one file if it has one of `suffixes`."""

    def __init__(
        self, path: Path, command: str, inputs: Sequence[str], root: Path, suffixes: Sequence[str]
    ) -> None:
        is_file = path.suffix.lower() in MEDIA_SUFFIXES and not path.is_dir()
        self.root, self._inputs = root, inputs
        self.single = path if is_file else None
        """The one file. None for a folder."""
        self.suffix = path.suffix.lower() if is_file else None
        if self.suffix and self.suffix not in suffixes:
            raise UsageError(f"{path}: name a folder, or a file ending in {' or '.join(suffixes)}")
        self._place = path if is_file else OutputFolder(path, command, inputs)

    def save(self, outputs: Iterable[Output]) -> None:
        """One whose input fails midway is reported, and leaves no file."""
        outputs = iter(outputs)
        for output in outputs:
            try:
                with open_output(self._file(output), sync=self.single is not None) as file:
                    output.write(file)
                    # One named file is kept only if no other record needs it, or reads it.
                    if self.single and next(outputs, None):
                        message = "holds one output, but there are more; name a folder"
                        raise UsageError(f"{self.single}: {message}")
            except InputError as error:
                log.error("%s", error)

    def save_pictures(self, results: Iterable[tuple[Record, Encoded | None]]) -> None:
        """A file for each image, page and frame. An error record has none."""
        checked = require_good_record(results, self.single)
        self.save(Output.of(record, encoded) for record, encoded in checked if encoded)

    def _file(self, output: Output) -> Path:
        source, place = file_of(output.record, self.root), self._place
        if isinstance(place, OutputFolder):
            return place.file(output.record, source, output.suffix, parts=output.is_part)
        named = {Path(given).resolve() for given in self._inputs}
        is_in_input_folder = place.exists() and named & set(place.resolve().parents)
        if is_in_input_folder or is_among(place, [source, *self._inputs, "-"]):
            raise UsageError(f"{place}: is an input, and would be overwritten")
        return place
