"""A mask of all the text in an image, for an inpainter."""

import math
from collections.abc import Iterator, Sequence
from statistics import median
from typing import TypeVar

import cv2
import numpy as np
from msgspec.structs import replace

from scenetext.core.geometry import extent_of, text_axes
from scenetext.core.masks import Mask, load_masks
from scenetext.core.picture import Picture
from scenetext.core.records import Box, Component, Outlined, Record
from scenetext.outputs.shapes import (
    component_pixels,
    fill,
    paint_component,
    part,
    polygon_of,
    text_height,
    window_around,
)
from scenetext.outputs.tones import like_color, median_color

THINNEST_STROKE = 3.5
"""Outlines and compression halos do not thin with the stroke, so growth has this floor."""
STROKE_SHARE = 1 / 8
"""Stroke width in heights, where it was not measured."""
MARK_REACH = (1.1, 0.4)
"""How far punctuation and accents reach from a word, along and across it, in heights."""
WIDEST_GAP = 0.6
"""A longer stretch of a word without ink, in heights, holds a letter that was not separated."""
_MOST_PIXELS, _LARGE_TEXT = 16e6, 200
"""A word with larger surroundings is worked on reduced: sooner, if its strokes are wide."""

Masked = TypeVar("Masked", bound=Outlined | Component)


def text_mask(record: Record, picture: Picture, grow: float) -> np.ndarray:
    """uint8, 255 on text. Ink is grown by `grow` stroke widths."""
    canvas = np.zeros((record.height, record.width), np.uint8)
    masks = load_masks(record)
    for item, members in _groups(record):
        height = text_height(item)
        widths = [member.stroke_width for member in members if member.stroke_width]
        stroke = median(widths) if widths else height * STROKE_SHARE
        radius = grow * max(stroke, THINNEST_STROKE)
        reach = radius + 1 + (1.5 * height if isinstance(item, Outlined) else 0)
        window = window_around(polygon_of(item), reach, record.width, record.height)
        if not (target := part(canvas, window)).size:
            continue
        most = _MOST_PIXELS if height < _LARGE_TEXT else _MOST_PIXELS / 4
        scale = min(2.0 ** math.floor(math.log(most / target.size, 4)), 1)
        view = picture.view(scale, window)
        rows, columns = view.pixels.shape[:2]
        frame = (view.left, view.top, view.left + columns, view.top + rows)
        item, members = _scaled(item, scale), [_scaled(member, scale) for member in members]
        if isinstance(item, Outlined):
            ink = _word_ink(item, members, masks, view.pixels, frame)
        else:
            ink = component_pixels(item, masks.get(item.id), frame)
        distance = cv2.distanceTransform((~ink).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
        grown = cv2.resize(np.uint8(255) * (distance <= radius * scale), target.shape[::-1])
        target |= cv2.threshold(grown, 127, 255, cv2.THRESH_BINARY, dst=grown)[1]
    return canvas


def _scaled(item: Masked, scale: float) -> Masked:
    """Its box and outline on the picture resized by `scale`."""
    if scale == 1:
        return item
    item = replace(item, box=window_around(np.multiply(item.box, scale), 0, *item.box[2:]))
    if isinstance(item, Outlined):
        item.polygon = [(round(x * scale), round(y * scale)) for x, y in item.polygon]
    return item


def _groups(record: Record) -> Iterator[tuple[Outlined | Component, list[Component]]]:
    """What to mask, each with its characters. Once there are words, loose components are not."""
    components = {component.id: component for component in record.components}
    for word in record.words:
        yield word, [components[key] for key in word.components if key in components]
    yield from ((line, []) for line in record.lines if not line.words)
    if not record.words and not record.has_run("group-lines"):
        yield from ((component, [component]) for component in record.components)


def _word_ink(
    word: Outlined,
    members: Sequence[Component],
    masks: dict[int, Mask],
    pixels: np.ndarray,
    window: Box,
) -> np.ndarray:
    inside = np.zeros(pixels.shape[:2], np.uint8)
    fill(inside, polygon_of(word) - window[:2])
    outline = inside.view(bool)
    if not outline.any():
        return outline
    ink = np.zeros_like(outline)
    for member in members:
        paint_component(ink, window, member, masks.get(member.id))
    separated = ink.any() and all(member.id in masks for member in members)
    if not separated or not (outline & ~ink).any():
        dark, light = _two_tones(pixels[outline])
        marks = _marks(word, pixels, window, dark, light) | _marks(
            word, pixels, window, light, dark
        )
        return outline | ink | marks
    color, ground = (median_color(pixels, where) for where in (ink, outline & ~ink))
    ink |= _marks(word, pixels, window, color, ground)
    return ink | _bare_stretches(word, outline, ink)


def _two_tones(colors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A dark and a light colour of the word, one of which is its ink."""
    order = np.argsort(colors.sum(axis=1, dtype=np.uint16), kind="stable")
    return colors[order[len(order) // 12]], colors[order[-1 - len(order) // 12]]


def _marks(
    word: Outlined, pixels: np.ndarray, window: Box, color: np.ndarray, ground: np.ndarray
) -> np.ndarray:
    """Patches of the ink's colour in and beside a word: dots, commas, accents, missed letters."""
    alike = like_color(pixels, color, max(0.45 * np.abs(color.astype(int) - ground).max(), 8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(alike)
    height = text_height(word)
    reach = extent_of(polygon_of(word), word.angle).padded(*np.multiply(MARK_REACH, height))
    near = np.zeros_like(alike)
    fill(near, reach.corners() - window[:2])
    wanted = stats[:, 2:4].max(axis=1) <= 1.4 * height
    wanted[labels[near < alike // 255]] = False
    wanted[0] = False
    found: np.ndarray = wanted.take(labels)
    return found


def _bare_stretches(word: Outlined, outline: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """The parts of the outline that lie far, along the word, from any ink."""
    rows, columns = np.divmod(np.flatnonzero(outline), outline.shape[1])
    along = np.column_stack([columns, rows]) @ text_axes(word.angle)[0]
    steps = (along - along.min()).astype(int)
    inked = np.bincount(steps, ink[rows, columns]) > 0
    stretch = np.cumsum(inked)
    wide = ~inked & (np.bincount(stretch)[stretch] > WIDEST_GAP * text_height(word))
    bare = np.zeros_like(outline)
    bare[rows, columns] = wide[steps]
    return bare
