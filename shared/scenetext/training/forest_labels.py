"""Which components and words are text, judged by labelled words or lines alone."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from scenetext.core.records import Component, Outlined
from scenetext.formats.truth import Truth
from scenetext.scoring.overlaps import find_overlaps
from scenetext.stages.cold.context import boxes_and_polarities
from scenetext.stages.cold.contours import Polygons

UNSURE, OTHER, TEXT = -1, 0, 1
MIN_HEIGHT = 0.38
"""A letter reaches across this share of its word at least. Labels are loose, and x is short."""
SCRAP = 0.35
"""A piece of a word with less IoU than this is of no use."""


def label_components(
    truth: Truth, components: Sequence[Component], polygons: Polygons
) -> np.ndarray:
    """TEXT for a letter or a run of letters, OTHER for their holes and pieces and all the rest."""
    labels = np.full(len(components), OTHER)
    boxes, dark = boxes_and_polarities(components)
    centres = shapely.STRtree(shapely.points((boxes[:, :2] + boxes[:, 2:]) / 2))
    for region in truth.regions:
        shape = shapely.make_valid(shapely.Polygon(region.polygon))
        near = centres.query(shape, "contains")
        if not len(near) or not shape.area:
            continue
        height, own = _thickness(shape), polygons.take(near)
        loose = shape.buffer(0.12 * height + 1, quad_segs=1)
        inside = np.bincount(own.owners, shapely.contains_xy(loose, own.points)) / own.counts
        level = own.levelled(np.full(len(near), _angle(region.polygon))).boxes
        reach = level[:, 3] - level[:, 1]
        letter = (inside > 0.9) & (reach >= MIN_HEIGHT * height)
        # Of the two polarities, the letters' has more corners than that of the gaps and holes.
        corners = np.bincount(dark[near], letter * own.counts * reach, minlength=2)
        ink = dark[near] == corners.argmax()
        doubtful = near[(inside > 0.6) & (ink | region.ignore)]
        labels[doubtful] = np.where(labels[doubtful] == TEXT, TEXT, UNSURE)
        if not region.ignore:
            labels[near[letter & ink]] = TEXT
            labels[near[ink & _is_piece(level, level[letter & ink])]] = OTHER
    return labels


def label_words(truth: Truth, words: Sequence[Outlined]) -> np.ndarray:
    """TEXT for a word that fits labelled text, and OTHER for a scrap of it or for none."""
    on_text, on_whole, ignored, fit = np.zeros((4, len(words)))
    for pair in find_overlaps(truth.regions, [word.polygon for word in words], upright=False):
        region = truth.regions[pair.truth]
        if region.ignore:
            ignored[pair.detection] += pair.area_precision
            continue
        on_text[pair.detection] += pair.area_precision
        fit[pair.detection] = max(fit[pair.detection], pair.iou)
        if pair.area_recall > (0.1 if truth.level == "lines" else 0.6):
            on_whole[pair.detection] += pair.area_precision
    doubtful = (ignored > 0.4) | (on_text > 0.5) & (fit > SCRAP)
    return np.where((fit > 0.5) | (on_whole > 0.6), TEXT, np.where(doubtful, UNSURE, OTHER))


def _thickness(shape: shapely.Geometry) -> float:
    """The short side of the rectangle with its area and perimeter, which suits curves too."""
    quarter = shape.length / 4
    return float(quarter - math.sqrt(max(quarter**2 - shape.area, 0)))


def _angle(polygon: np.ndarray) -> float:
    """Of the long side of the smallest rectangle around it."""
    _, (width, height), clockwise = cv2.minAreaRect(polygon)
    return 90 * (width < height) - clockwise


def _is_piece(boxes: np.ndarray, letters: np.ndarray) -> np.ndarray:
    """Which boxes lie in one of `letters` that is clearly larger both ways."""
    sizes, wholes = (each[:, 2:] - each[:, :2] for each in (boxes, letters))
    shared = np.minimum(boxes[:, None, 2:], letters[:, 2:])
    shared = (shared - np.maximum(boxes[:, None, :2], letters[:, :2])).clip(0)
    inside = shared.prod(axis=2) > 0.8 * sizes.prod(axis=1)[:, None]
    squat = wholes.max(axis=1) < 1.6 * wholes.min(axis=1)
    smaller = sizes.max(axis=1)[:, None] < np.where(squat, 0.7, 0.5) * wholes.min(axis=1)
    return np.asarray((inside & smaller).any(axis=1))
