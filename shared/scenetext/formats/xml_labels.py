"""The XML formats: Street View Text, and ICDAR video."""

import math
from dataclasses import dataclass, field, replace
from xml.parsers import expat

import numpy as np

from scenetext.core.errors import InputError
from scenetext.formats.files import File
from scenetext.formats.truth import Entry, Region, Truth, labelled_region, rectangle


@dataclass
class _Element:
    """Like ElementTree's, which does not know the line it came from."""

    tag: str
    attributes: dict[str, str]
    place: str
    text: str = ""
    children: list["_Element"] = field(default_factory=list)

    def all(self, tag: str) -> list["_Element"]:
        return [child for child in self.children if child.tag == tag]

    def text_of(self, tag: str) -> str:
        return "".join(child.text for child in self.all(tag)).strip()

    def number(self, name: str) -> float:
        try:
            value = float(self.attributes.get(name, ""))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{self.place}: <{self.tag}> needs a number as its {name}")
        return value


def read_xml(file: File, content: bytes) -> list[Entry] | None:
    """An entry for each image or frame that the file labels; None for XML of another kind."""
    root = _parse(file, content)
    if root.tag == "tagset":
        return [_svt_image(file, image) for image in root.all("image")]
    if root.tag == "frames":
        return [_video_frame(file, frame) for frame in root.all("frame")]
    return None


def _svt_image(file: File, image: _Element) -> Entry:
    name = image.text_of("imagename")
    if not name:
        raise InputError(f"{image.place}: <image> needs an <imageName>")
    regions = []
    for group in image.all("taggedrectangles"):
        for box in group.all("taggedrectangle"):
            x, y, width, height = (box.number(side) for side in ("x", "y", "width", "height"))
            corners = rectangle(x, y, x + width, y + height)
            regions.append(labelled_region(box.place, corners, box.text_of("tag")))
    return Entry(name, Truth(regions), image.place, file.path.parent)


def _video_frame(file: File, frame: _Element) -> Entry:
    number = frame.number("id")
    if number < 1 or not number.is_integer():
        raise InputError(f"{frame.place}: frame IDs are whole numbers that count from 1")
    regions = [_video_object(word) for word in frame.all("object")]
    return Entry(file.name, Truth(regions), frame.place, frame=int(number) - 1)


def _video_object(word: _Element) -> Region:
    points = [(point.number("x"), point.number("y")) for point in word.all("point")]
    text = word.attributes.get("transcription")
    if text == "##DONT#CARE##":
        text = "###"
    low_quality = word.attributes.get("quality", "").upper() == "LOW"
    region = labelled_region(word.place, points, text, ignore=low_quality)
    # The corners are not always in perimeter order, so go round their centre from the first.
    across, down = (region.polygon - region.polygon.mean(axis=0)).T
    bearings = np.arctan2(down, across)
    return replace(region, polygon=region.polygon[np.argsort((bearings - bearings[0]) % math.tau)])


def _parse(file: File, content: bytes) -> _Element:
    """The root element, with all names in lower case."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    open_elements = [_Element("", {}, str(file))]

    def start(tag: str, attributes: dict[str, str]) -> None:
        lowered = {name.lower(): value for name, value in attributes.items()}
        element = _Element(tag.lower(), lowered, f"{file}:{parser.CurrentLineNumber}")
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def add_text(text: str) -> None:
        if not open_elements[-1].children:
            open_elements[-1].text += text

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _tag: open_elements.pop()
    parser.CharacterDataHandler = add_text
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise InputError(f"{file}:{error.lineno}: {expat.ErrorString(error.code)}") from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{file}:1: {error}; save the file as UTF-8") from error
    return open_elements[0].children[0]
