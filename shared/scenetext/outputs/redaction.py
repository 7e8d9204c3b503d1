"""Covering text for good."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from scenetext.core.errors import InputError
from scenetext.core.geometry import box_corners
from scenetext.core.records import Box, Item, Record
from scenetext.outputs.saving import JPEG_SUFFIXES, Encoded, encode
from scenetext.outputs.shapes import fill, polygon_of, text_height
from scenetext.recipes import steps_of
from scenetext.run.inputs import Task
from scenetext.run.pipeline import Call, Overrides, recipe_calls
from scenetext.run.runner import detected
from scenetext.stages.textmap.passes import first_scale

LEAST_MARGIN = 2
"""In pixels: blur and compression carry a letter this far past its edge."""
RECALL = {"textmap.threshold": 0.25, "textmap.min_score": 0.25, "textmap.detail": 0.95}
FURTHER_LOOKS = {200: 0.6, 560: 0.71, 800: 0.84}
"""A word missed at one scale is often seen at another. Each is a size, and the share of its
scale to use if that was taken already. All chosen on validation images."""


def recall_calls(recipe: str, overrides: Overrides) -> list[Call]:
    """The recipe, with options that favour recall."""
    has_textmap = steps_of(recipe)[0].stage.name == "textmap"
    return recipe_calls(recipe, {**RECALL, **overrides} if has_textmap else overrides)


def _further_calls(first: Call, record: Record, bounds: Box) -> Iterator[Call]:
    """`textmap` again at other scales, to add to the words."""
    if first.stage.name != "textmap":
        return
    options, sides = first.options(record), (bounds[2] - bounds[0], bounds[3] - bounds[1])
    taken = [min(first_scale(*sides, options.size), options.max_scale)]
    for size, share in FURTHER_LOOKS.items():
        look: dict[str, float] = {"size": size}
        # Size makes no difference to a large or a tiny picture, so step back from it instead.
        if (scale := min(first_scale(*sides, size), options.max_scale)) in taken:
            look["max_scale"] = share * scale
        taken.append(scale)
        yield replace(first, given={**first.given, **look, "detail": 0.0}, adds=True)


def covers(record: Record, margin: float) -> Iterator[np.ndarray]:
    """(n, 2) polygons over all that the record holds, `margin` text heights wider on every side."""
    for word in record.words:
        yield from _covers(word, margin * text_height(word))
    heights = {word.id: text_height(word) for word in record.words}
    for line in record.lines:
        # A line that climbs or bends is much taller than its letters.
        tallest = max((heights[key] for key in line.words if key in heights), default=None)
        yield from _covers(line, margin * (tallest or text_height(line)))
    for component in record.components:
        yield from _covers(component, margin * text_height(component))


def redacted_file(
    calls: Sequence[Call], margin: float, color: tuple[int, ...], suffix: str | None, task: Task
) -> Encoded:
    """Made from the pixels alone. By default a JPEG stays one, and all else becomes PNG."""
    record = task.record
    if record.frame is not None:
        raise InputError(f"{record.label}: this is video, and only still images can be redacted")
    picture = detected(task, calls)
    for call in _further_calls(calls[0], record, picture.bounds) if task.origin is None else ():
        call.run(record, picture)
    pixels = np.require(picture.whole(), requirements=["C", "W"])  # In place, as it may be huge.
    for cover in covers(record, margin):
        fill(pixels, cover, color)
    own = Path(record.image).suffix
    return encode(pixels, suffix or (own if own.lower() in JPEG_SUFFIXES else ".png"))


def _covers(item: Item, margin: float) -> Iterator[np.ndarray]:
    points = polygon_of(item)
    shapes = [points]
    if (*points.min(axis=0), *points.max(axis=0)) != item.box:
        shapes.append(box_corners(item.box))  # The user changed one and not the other.
    for shape in shapes:
        ring = shapely.linestrings([*shape, shape[0]])
        reach = max(margin, LEAST_MARGIN)
        wider = ring.buffer(reach, cap_style="square", join_style="mitre", mitre_limit=2)
        yield np.asarray(wider.exterior.coords)
