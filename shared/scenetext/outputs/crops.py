"""Words, lines and characters cut out and straightened, for a recogniser."""

from typing import Literal

import cv2
import numpy as np

from scenetext.core.binarise import ground_of_crop
from scenetext.core.geometry import extent_of, is_stack, length_and_height, text_height
from scenetext.core.picture import Picture
from scenetext.core.records import Item, Outlined, Record
from scenetext.core.straighten import straighten
from scenetext.outputs.shapes import polygon_of
from scenetext.outputs.tones import like_color

CropLevel = Literal["words", "lines", "chars"]
_CONTEXT = 0.5
"""A wider margin, in heights, is asked for to see the surroundings, so they are left alone."""
_PLAIN, _INK = 0.1, 0.35
"""Distances from the ground's colour, as shares of the contrast."""
_FOREIGN_REACH = 0.4
"""Of the crop's height."""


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
    margin = pad * text_height(polygon) / size
    strip = straighten(picture, polygon, height or round(size * (1 + 2 * margin)), margin, margin)
    if not 0 < pad <= _CONTEXT or not isinstance(item, Outlined):
        return strip
    if is_stack(polygon):
        return _without_next_lines(strip.swapaxes(0, 1).copy()).swapaxes(0, 1).copy()
    return _without_next_lines(strip)


def _without_next_lines(strip: np.ndarray) -> np.ndarray:
    """On plain ground, paint out the ink that comes in from above or below and stops short.

    In close-set type, descenders and the next line's ascenders overlap, so no margin avoids them.
    """
    ground, contrast = ground_of_crop(strip)
    ink = like_color(strip, ground, _INK * contrast) == 0
    if not ink[[0, -1]].any() or like_color(strip, ground, _PLAIN * contrast).mean() < 255 / 2:
        return strip
    count, labels = cv2.connectedComponents(ink.view(np.uint8))
    labels = labels.astype(np.intp)
    is_foreign, reach = np.zeros(count, bool), round(_FOREIGN_REACH * len(strip))
    is_foreign[labels[[0, -1]]] = True
    is_foreign[labels[reach : len(strip) - reach]] = is_foreign[0] = False
    foreign = is_foreign[labels]
    fringe = np.ones((2 * (len(strip) // 24) + 3,) * 2, np.uint8)
    strip[cv2.dilate(foreign.view(np.uint8), fringe).view(bool) & (foreign | ~ink)] = ground.round()
    return strip
