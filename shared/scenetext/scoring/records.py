"""Scores a record, or another detector's output, against one image's truth."""

import numpy as np
from numpy.typing import NDArray

from scenetext.core.errors import InputError
from scenetext.core.geometry import box_corners
from scenetext.core.masks import load_masks
from scenetext.core.records import Component, Record
from scenetext.formats.truth import Level, Truth
from scenetext.scoring.counts import Protocol, Score
from scenetext.scoring.protocols import score_pixels, score_polygons


def score_record(
    truth: Truth, record: Record, protocol: Protocol = "deteval", level: Level | None = None
) -> Score:
    """`level` defaults to the truth's. The score's `false` are positions among those items."""
    if protocol == "pixels":
        return _score_ink(truth, _painted(record), record.image)
    items = getattr(record, scored_kind(protocol, level or truth.level))
    by_boxes = protocol in ("deteval", "icdar13")
    outlines = [
        box_corners(item.box) if by_boxes or isinstance(item, Component) else item.polygon
        for item in items
    ]
    texts = [None if isinstance(item, Component) else item.text for item in items]
    wanted = truth.characters if protocol == "chars" else truth.regions
    return score_polygons(wanted, outlines, protocol, texts)


def score_labels(truth: Truth, found: Truth, protocol: Protocol, name: str) -> Score:
    """Score detections that were read, like truth, from the label file `name`."""
    if protocol == "pixels":
        mask = found.character_mask()
        if mask is None and found.regions:
            raise InputError(f"{name}: has no _GT mask beside it, so it has no pixels to score")
        return _score_ink(truth, None if mask is None else mask != 0, name)
    wanted = truth.characters if protocol == "chars" else truth.regions
    given = found.characters if protocol == "chars" and found.characters else found.regions
    texts = [region.text for region in given]
    return score_polygons(wanted, [region.polygon for region in given], protocol, texts)


def scored_kind(protocol: Protocol, level: Level) -> str:
    """The field of a record that is scored."""
    return "components" if protocol in ("chars", "pixels") else level


def _painted(record: Record) -> NDArray[np.bool_]:
    """The union of the components' masks. A component without one counts as its whole box."""
    masks = load_masks(record)
    if record.components and not masks:
        raise InputError(f"{record.image}: the record has no masks; run `detect` with --arrays")
    ink = np.zeros((record.height, record.width), bool)
    for component in record.components:
        left, top, right, bottom = component.box
        window = ink[top:bottom, left:right]
        if window.shape != (bottom - top, right - left):
            raise InputError(f"{record.image}: component {component.id} lies outside the image")
        window |= masks[component.id].filling(component.box) if component.id in masks else True
    return ink


def _score_ink(truth: Truth, detected: NDArray[np.bool_] | None, name: str) -> Score:
    mask = truth.character_mask()
    if mask is None:
        ink = np.zeros((0, 0) if detected is None else detected.shape, bool)
    else:
        ink = mask != 0
    if detected is None:
        detected = np.zeros_like(ink)
    if detected.shape != ink.shape:
        sizes = ["x".join(map(str, array.shape[::-1])) for array in (detected, ink)]
        raise InputError(f"{name} is {sizes[0]} pixels, but {truth.mask_file} is {sizes[1]}")
    return score_pixels(ink, detected, truth.characters)
