"""The JSON formats: COCO, LabelMe, and PaddleOCR's `Label.txt`."""

import json
import re
from typing import Any, TypeVar

import cv2
import msgspec
import numpy as np

from scenetext.core.errors import InputError
from scenetext.formats.files import File
from scenetext.formats.truth import (
    PADDLE_DONT_CARE,
    Entry,
    Level,
    Region,
    Truth,
    labelled_region,
    rectangle,
)

T = TypeVar("T")
_PADDLE_ROW = re.compile(r"(.+?)\s+(\[\s*(?:\{.*)?\]?)\s*")
_GENERIC_LABELS = ("word", "line", "text")
_OUTLINED_SHAPES = (None, "polygon", "rectangle", "oriented_rectangle", "rotation")


class _PaddleBox(msgspec.Struct):
    points: list[tuple[float, float]]
    transcription: str | None = None
    difficult: bool = False


class _CocoImage(msgspec.Struct):
    id: int | str
    file_name: str
    frame: int | None = None
    page: int | None = None


class _CocoAnnotation(msgspec.Struct):
    image_id: int | str
    bbox: tuple[float, float, float, float]
    segmentation: list[list[float]] | dict[str, Any] | None = None
    iscrowd: bool | float = False
    text: str | None = None


class _CocoCategory(msgspec.Struct):
    name: str


class _Coco(msgspec.Struct):
    images: list[_CocoImage]
    annotations: list[_CocoAnnotation]
    categories: list[_CocoCategory] = []


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    description: str | None = None


class _LabelMe(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str
    frame: int | None = None
    page: int | None = None


def read_json(file: File, lines: list[str]) -> list[Entry] | None:
    """The entries of a COCO or LabelMe file; None for JSON of another kind."""
    document = _parse(file, "\n".join(lines), first_line=1)
    if isinstance(document, dict) and "annotations" in document:
        return _coco_entries(file, _convert(str(file), document, _Coco))
    if isinstance(document, dict) and "shapes" in document:
        return [_labelme_entry(file, _convert(str(file), document, _LabelMe))]
    return None


def holds_paddle(first_line: str) -> bool:
    return re.search(r'\t\s*\[\s*(\{|\]\s*$)|\s\[\s*\{\s*"', first_line) is not None


def read_paddle(file: File, lines: list[str]) -> list[Entry]:
    """Each row is an image's path, a tab, and a JSON list of its boxes."""
    entries = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        place = f"{file}:{number}"
        row = _PADDLE_ROW.fullmatch(line.strip())
        if row is None:
            raise InputError(f"{place}: expected an image's path, a tab, and a JSON list of boxes")
        boxes = _convert(place, _parse(file, row[2], number), list[_PaddleBox])
        regions = [
            labelled_region(
                place, box.points, box.transcription, ignore=box.difficult, marks=PADDLE_DONT_CARE
            )
            for box in boxes
        ]
        entries.append(Entry(row[1], Truth(regions), place, file.path.parent))
    return entries


def _coco_entries(file: File, coco: _Coco) -> list[Entry]:
    level = _level([category.name for category in coco.categories])
    truths = {image.id: Truth(level=level) for image in coco.images}
    if len(truths) < len(coco.images):
        raise InputError(f"{file}: two images have the same id")
    for index, annotation in enumerate(coco.annotations):
        place = f"{file}: annotations[{index}]"
        if annotation.image_id not in truths:
            raise InputError(f"{place}: no image has the id {annotation.image_id!r}")
        truths[annotation.image_id].regions.append(_coco_region(place, annotation))
    return [
        Entry(i.file_name, truths[i.id], f"{file}: image {i.id}", file.path.parent, i.frame, i.page)
        for i in coco.images
    ]


def _coco_region(place: str, annotation: _CocoAnnotation) -> Region:
    x, y, width, height = annotation.bbox
    outline = rectangle(x, y, x + width, y + height)
    if isinstance(annotation.segmentation, list) and annotation.segmentation:
        parts = [labelled_region(place, part, None).polygon for part in annotation.segmentation]
        outline = parts[0] if len(parts) == 1 else np.asarray(cv2.convexHull(np.vstack(parts)))
    return labelled_region(place, outline, annotation.text, ignore=bool(annotation.iscrowd))


def _labelme_entry(file: File, document: _LabelMe) -> Entry:
    shapes = enumerate(document.shapes)
    regions = [_labelme_region(f"{file}: shapes[{index}]", shape) for index, shape in shapes]
    truth = Truth(regions, _level([shape.label for shape in document.shapes]))
    source = document.image_path, truth, str(file), file.path.parent
    return Entry(*source, document.frame, document.page)


def _labelme_region(place: str, shape: _Shape) -> Region:
    text = shape.description if shape.label in _GENERIC_LABELS else shape.label
    if shape.shape_type == "rectangle" and len(shape.points) == 2:
        (left, right), (top, bottom) = (sorted(side) for side in zip(*shape.points, strict=True))
        return labelled_region(place, rectangle(left, top, right, bottom), text)
    if shape.shape_type not in _OUTLINED_SHAPES:
        raise InputError(f"{place}: expected a polygon or a rectangle, not a {shape.shape_type}")
    return labelled_region(place, shape.points, text)


def _level(labels: list[str]) -> Level:
    return "lines" if set(labels) == {"line"} else "words"


def _parse(file: File, text: str, first_line: int) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{file}:{line}: not valid JSON: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        cause = "is nested too deeply" if isinstance(error, RecursionError) else "has a huge number"
        raise InputError(f"{file}:{first_line}: the JSON {cause} to be labels") from error


def _convert(place: str, document: object, shape: type[T]) -> T:
    try:
        return msgspec.convert(document, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {error}") from error
