"""What every label format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from scenetext.core.errors import InputError
from scenetext.core.picture import Picture
from scenetext.core.text import composed
from scenetext.formats.files import File
from scenetext.io.sources import load_picture

Level = Literal["words", "lines"]
DONT_CARE = "###"
PADDLE_DONT_CARE = (DONT_CARE, "*")
_MAX_COORDINATE = 2**24  # float32 holds whole pixels up to here


@dataclass(frozen=True, eq=False)
class Region:
    """A labelled word, line or character. `ignore` marks it as don't care."""

    polygon: NDArray[np.float32]
    """(n, 2) pixel-edge x and y, in the file's order."""
    text: str | None = None
    ignore: bool = False
    color: tuple[int, int, int] | None = None
    """Characters only: the RGB that stands for this one in the character mask."""
    word: int | None = None
    """Characters only: the same number for those of one word."""

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The upright left, top, right and bottom; right and bottom are exclusive."""
        (left, top), (right, bottom) = self.polygon.min(axis=0), self.polygon.max(axis=0)
        return float(left), float(top), float(right), float(bottom)


@dataclass(eq=False)
class Truth:
    """The labels of one image or frame."""

    regions: list[Region] = field(default_factory=list)
    level: Level = "words"
    characters: Sequence[Region] = ()
    mask_file: File | None = None

    def character_mask(self) -> NDArray[np.int32] | None:
        """Read the mask, if any: 0 is background, i + 1 `characters[i]`, -1 ink of no character."""
        if self.mask_file is None:
            return None
        content = np.frombuffer(self.mask_file.read_bytes(), np.uint8)
        colors = cv2.imdecode(content, cv2.IMREAD_COLOR_RGB) if content.size else None
        if colors is None:
            raise InputError(f"{self.mask_file}: not a readable character mask")
        labels = np.where(_pixels_of(colors, (255, 255, 255)), np.int32(0), np.int32(-1))
        for label, character in enumerate(self.characters, start=1):
            # Files reuse colours, so a colour means this character only inside its box.
            window = character_window(character)
            if character.color is not None and labels[window].size:
                labels[window][_pixels_of(colors[window], character.color)] = label
        return labels


@dataclass(frozen=True, eq=False)
class Sample:
    """An image file and its labels."""

    image: Path
    truth: Truth
    ignore_exif: bool = False
    """Whether the labels are of the pixels as stored, not as a viewer shows them."""

    def picture(self) -> Picture:
        return load_picture(self.image, ignore_exif=self.ignore_exif)


@dataclass(frozen=True, eq=False)
class Entry:
    """Labels not yet paired with an image."""

    name: str
    """The image as a collection names it, or else the label file's own name."""
    truth: Truth
    origin: str
    """Where it was read, for messages."""
    base: Path | None = None
    """If `name` is an image's path, the folder of the label file that gives it."""
    frame: int | None = None
    """Counts from 0, as in records."""
    page: int | None = None


def labelled_region(
    place: str,
    points: ArrayLike,
    text: str | None,
    *,
    ignore: bool = False,
    min_corners: int = 3,
    marks: tuple[str, ...] = (DONT_CARE,),
) -> Region:
    """A region from x, y pairs, flat or nested, read at `place`. `marks` make it don't care."""
    try:
        polygon = np.asarray(points, np.float64).reshape(-1, 2)
    except ValueError as error:
        raise InputError(f"{place}: corners must be pairs of numbers") from error
    if len(polygon) < min_corners:
        raise InputError(f"{place}: a region needs three corners or more")
    if not np.abs(polygon).max() <= _MAX_COORDINATE:
        raise InputError(f"{place}: a corner is not a number, or lies far outside any image")
    if text in marks:
        text, ignore = None, True
    elif text and text.lstrip("\\") in marks:
        text = text[1:]
    return Region(polygon.astype(np.float32), composed(text) if text else None, ignore)


def as_label(text: str, marks: tuple[str, ...] = (DONT_CARE,)) -> str:
    """A text to write, with a backslash before it if it would be taken for a don't-care mark."""
    return "\\" + text if text.lstrip("\\") in marks else text


def rectangle(left: float, top: float, right: float, bottom: float) -> NDArray[np.float32]:
    """The corners of an upright box, clockwise from its top left."""
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def character_window(character: Region) -> tuple[slice, slice]:
    """The rows and columns of the mask that a character's box covers."""
    left, top, right, bottom = (max(round(side), 0) for side in character.box)
    return slice(top, bottom), slice(left, right)


def _pixels_of(colors: NDArray[np.generic], color: tuple[int, int, int]) -> NDArray[np.bool_]:
    bound = np.array(color, np.uint8)
    return np.asarray(cv2.inRange(np.asarray(colors, np.uint8), bound, bound)) > 0
