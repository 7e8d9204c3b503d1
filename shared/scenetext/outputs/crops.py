"""Words, lines and characters cut out and straightened, for a recogniser."""

from typing import Literal

import numpy as np

from scenetext.core.geometry import extent_of, length_and_height, text_height
from scenetext.core.picture import Picture
from scenetext.core.records import Item, Outlined, Record
from scenetext.core.straighten import straighten
from scenetext.outputs.shapes import polygon_of

CropLevel = Literal["words", "lines", "chars"]


def in_reading_order(record: Record, level: CropLevel) -> list[tuple[Item, float]]:
    """The items of a level, each with the angle of its text."""
    record.require("components" if level == "chars" else level)
    if level == "lines":
        return [(line, line.angle) for line in record.lines]
    words = {word.id: word for word in record.words}
    ordered = [words.pop(key) for line in record.lines for key in line.words if key in words]
    ordered += words.values()
    if level == "words":
        return [(word, word.angle) for word in ordered]
    if not ordered and not record.has_run("group-lines"):
        return [(component, 0.0) for component in record.components]
    components = {component.id: component for component in record.components}
    return [
        (components.pop(key), word.angle)
        for word in ordered
        for key in word.components
        if key in components
    ]


def crop(picture: Picture, item: Item, angle: float, pad: float, height: int) -> np.ndarray:
    """The item level, `height` pixels high (0: as it is), with `pad` text heights on every side."""
    polygon = polygon_of(item)
    if not isinstance(item, Outlined):
        polygon = extent_of(polygon, angle).corners()
    size = length_and_height(polygon)[1]
    pad *= text_height(polygon) / size
    return straighten(picture, polygon, height or round(size * (1 + 2 * pad)), pad, pad)
