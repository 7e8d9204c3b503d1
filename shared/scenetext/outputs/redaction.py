"""Covering text for good."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from scenetext.errors import InputError
from scenetext.geometry import box_corners
from scenetext.outputs.saving import JPEG_SUFFIXES, Encoded, encode
from scenetext.outputs.shapes import fill, polygon_of, text_height
from scenetext.picture import Picture
from scenetext.recipes import steps_of
from scenetext.records import Item, Record
from scenetext.sources import picture_of
from scenetext.stills import HALVED_ABOVE

LEAST_MARGIN = 2
"""In pixels: blur and compression carry a letter this far past its edge."""
RECALL = {"textmap.threshold": "0.25", "textmap.min_score": "0.25", "textmap.detail": "0.9"}
"""Options that favour recall, chosen on validation images."""


def recall_overrides(recipe: str) -> dict[str, str]:
    stages = {step.stage.name for step in steps_of(recipe)}
    return {key: value for key, value in RECALL.items() if key.partition(".")[0] in stages}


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
    record: Record,
    picture: Picture,
    root: Path,
    margin: float,
    color: tuple[int, ...],
    suffix: str | None,
) -> Encoded:
    """Made from the pixels alone. By default a JPEG stays one, and all else becomes PNG."""
    if record.frame is not None:
        raise InputError(f"{record.label}: this is video, and only still images can be redacted")
    if record.width * record.height > HALVED_ABOVE:
        picture = picture_of(record, root, full_size=True)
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
