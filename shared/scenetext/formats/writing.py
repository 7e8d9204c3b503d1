"""Records in other tools' formats."""

import csv
import json
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import IO, Any, TextIO

import shapely

from scenetext.core.errors import InputError
from scenetext.core.geometry import extent_of, outline
from scenetext.core.records import Outlined, Polygon, Record
from scenetext.core.text import csv_cell, one_line, path_cell
from scenetext.formats.truth import DONT_CARE, PADDLE_DONT_CARE, Level, as_label
from scenetext.io.paths import part_suffix

CSV_COLUMNS = (
    "image,page,frame,time,level,id,track,left,top,right,bottom,angle,score,polygon,text,"
    "text_score,line"
)


def icdar2013_rows(record: Record, level: Level) -> str:
    """Upright boxes with inclusive bounds."""
    boxes = (item.box for item in _items(record, level))
    return _rows(record, level, ([x0, y0, x1 - 1, y1 - 1] for x0, y0, x1, y1 in boxes))


def icdar2015_rows(record: Record, level: Level) -> str:
    """Four corners, clockwise."""
    quads = (_quadrilateral(item, record) for item in _items(record, level))
    return _rows(record, level, map(_flat, quads))


def labelme_document(record: Record, level: Level, image_path: str) -> str:
    """LabelMe looks for `image_path` from the folder that holds the document."""
    shapes: list[dict[str, Any]] = [
        {
            "label": _singular(level),
            "points": item.polygon,
            "group_id": item.track,
            "description": as_label(item.text or ""),
            "shape_type": "polygon",
            "flags": {},
        }
        for item in _items(record, level)
    ]
    document = {
        "version": "5.0.1",
        "flags": {},
        "shapes": shapes,
        "imagePath": image_path,
        "imageData": None,
        "imageHeight": record.height,
        "imageWidth": record.width,
        **_known(frame=record.frame, page=record.page),
    }
    return json.dumps(document) + "\n"


def write_paddleocr(records: Iterable[Record], level: Level, stream: TextIO) -> None:
    """`Label.txt`. It has no field for a frame or page, so their number goes into the name."""
    for record in records:
        name = record.image
        if any(character in name for character in "\t\r\n"):
            raise InputError(f"{name!r}: Label.txt cannot hold a path with a tab or line break")
        if part := part_suffix(record.frame, record.page):
            name = str(PurePath(name).with_name(f"{PurePath(name).stem}{part}.png"))
        boxes = [
            {
                "transcription": _label(item, PADDLE_DONT_CARE),
                "points": item.polygon,
                "difficult": False,
            }
            for item in _items(record, level)
        ]
        stream.write(f"{name}\t{json.dumps(boxes, ensure_ascii=False)}\n")


def write_coco(records: Iterable[Record], level: Level, stream: TextIO) -> None:
    """One COCO file. Annotations wait on disk while the images are listed, to keep memory flat."""
    categories = [{"id": 1, "name": _singular(level), "supercategory": "text"}]
    stream.write(f'{{"info": {{}}, "licenses": [], "categories": {json.dumps(categories)},\n')
    stream.write('"images": [')
    count = 0
    with tempfile.TemporaryFile("w+", encoding="ascii") as annotations:
        for image_id, record in enumerate(records, start=1):
            _write_member(stream, image_id, _coco_image(record))
            for item in _items(record, level):
                count += 1
                _write_member(annotations, count, _coco_annotation(item, image_id))
        stream.write('\n],\n"annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, stream)
    stream.write("\n]}\n")


def write_csv(records: Iterable[Record], level: Level, stream: TextIO) -> None:
    """A row for each word or line."""
    writer = csv.writer(stream)
    writer.writerow(CSV_COLUMNS.split(","))
    for record in records:
        source = path_cell(record.image), record.page, record.frame, record.time, _singular(level)
        line_of = {member: line.id for line in record.lines for member in (line.id, *line.words)}
        for item in _items(record, level):
            polygon = " ".join(map(str, _flat(item.polygon)))
            place = *item.box, item.angle, item.score, polygon
            reading = csv_cell(_label(item)), item.text_score
            writer.writerow([*source, item.id, item.track, *place, *reading, line_of.get(item.id)])


def _rows(record: Record, level: Level, coordinates: Iterable[list[int]]) -> str:
    """The competitions' scripts for detection refuse a text, and those for reading need one."""
    rows = [",".join(map(str, numbers)) for numbers in coordinates]
    if record.has_been_read():
        labels = (_label(item) for item in _items(record, level))
        escaped = (label.replace("\\", "\\\\").replace('"', '\\"') for label in labels)
        rows = [f'{row},"{label}"' for row, label in zip(rows, escaped, strict=True)]
    return "".join(f"{row}\r\n" for row in rows)


def _label(item: Outlined, marks: tuple[str, ...] = (DONT_CARE,)) -> str:
    return as_label(one_line(item.text or ""), marks)


def _coco_image(record: Record) -> dict[str, Any]:
    image = {"file_name": record.image, "width": record.width, "height": record.height}
    return image | _known(frame=record.frame, page=record.page)


def _coco_annotation(item: Outlined, image_id: int) -> dict[str, Any]:
    left, top, right, bottom = item.box
    return {
        "image_id": image_id,
        "category_id": 1,
        "bbox": [left, top, right - left, bottom - top],
        "segmentation": [_flat(item.polygon)],
        "area": shapely.Polygon(item.polygon).area,
        "iscrowd": 0,
        **_known(score=item.score, track_id=item.track),
        **_known(text=item.text and as_label(item.text), text_score=item.text_score),
    }


def _write_member(stream: IO[str], number: int, fields: dict[str, Any]) -> None:
    stream.write(("\n" if number == 1 else ",\n") + json.dumps({"id": number, **fields}))


def _quadrilateral(item: Outlined, record: Record) -> Polygon:
    """Its own corners if it has four; otherwise the rectangle around it at its angle."""
    if len(item.polygon) == 4:
        return item.polygon
    corners = extent_of(item.polygon, item.angle).corners()
    return outline(corners, item.angle, record.width, record.height)["polygon"]


def _items(record: Record, level: Level) -> Sequence[Outlined]:
    return record.lines if level == "lines" else record.words


def _singular(level: Level) -> str:
    return level.removesuffix("s")


def _flat(polygon: Polygon) -> list[int]:
    return [value for point in polygon for value in point]


def _known(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
