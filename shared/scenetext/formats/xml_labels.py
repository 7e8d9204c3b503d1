"""The XML formats: Street View Text, ICDAR video and hOCR."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from xml.parsers import expat

import numpy as np

from scenetext.core.errors import InputError
from scenetext.core.geometry import box_corners
from scenetext.formats.files import File
from scenetext.formats.truth import Entry, Region, Truth, labelled_region, rectangle

_HOCR_PROPERTY = re.compile(r'(\w+)\s+(?:"(.*?)"|([^;]*?))\s*(?:;|$)')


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

    def descendants(self) -> Iterator["_Element"]:
        """Itself and all inside it, in the document's order."""
        waiting = [self]
        while waiting:
            element = waiting.pop()
            yield element
            waiting += reversed(element.children)

    def of_class(self, name: str) -> list["_Element"]:
        return [e for e in self.descendants() if name in e.attributes.get("class", "").split()]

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
    pages = root.of_class("ocr_page")
    images = Counter(_hocr_properties(page).get("image") for page in pages)
    return [_hocr_page(file, page, images) for page in pages] or None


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


def _hocr_page(file: File, page: _Element, images: Counter[str | None]) -> Entry:
    properties = _hocr_properties(page)
    frame, number = (properties.get(name, "") for name in ("x_frame", "ppageno"))
    if images[properties.get("image")] == 1 and f"_page{number}" not in file.name:
        number = ""  # Tesseract numbers the page of a lone picture too.
    truth = Truth([_hocr_word(word) for word in page.of_class("ocrx_word")])
    parts = (int(part) if part.isdecimal() else None for part in (frame, number))
    return Entry(properties.get("image") or file.name, truth, page.place, file.path.parent, *parts)


def _hocr_word(word: _Element) -> Region:
    properties = _hocr_properties(word)
    corners = properties.get("poly", "").split()
    if not corners and len(box := properties.get("bbox", "").split()) == 4:
        corners = box_corners(box).tolist()
    text = "".join(part.text.strip() for part in word.descendants())
    return labelled_region(word.place, corners, text, marks=())


def _hocr_properties(element: _Element) -> dict[str, str]:
    found = _HOCR_PROPERTY.findall(element.attributes.get("title", ""))
    return {name: quoted or bare for name, quoted, bare in found}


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
