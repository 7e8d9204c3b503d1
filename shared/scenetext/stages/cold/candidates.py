"""Text candidates: section 3.1 of the paper, at each size and in each channel."""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from scenetext.core.mask_batch import MaskBatch
from scenetext.core.picture import Picture, View
from scenetext.stages.cold.clouds import agreement, spread_features, spread_names
from scenetext.stages.cold.contours import Polygons, dominant_points
from scenetext.stages.cold.edges import Edges, enclosed_ink, find_edges
from scenetext.stages.cold.ink import Ink, ink_features, measure_ink
from scenetext.stages.cold.options import ColdOptions
from scenetext.stages.cold.regions import PackedRegions, find_regions

MIN_SUPPORT = 0.7
"""The share of a component's outline that must lie on Canny edges, or next to them."""
Columns = TypeVar("Columns", PackedRegions, Ink, Polygons)


class Layer(NamedTuple):
    """One channel of the picture at one size."""

    view: View
    edges: Edges
    level: int
    is_color: bool


class Outlines(NamedTuple):
    """PackedRegions before their clouds are compared. Points are in full-size pixels."""

    masks: MaskBatch
    canny: Polygons
    sobel: Polygons
    ink: Ink
    features: dict[str, np.ndarray]

    @property
    def sizes(self) -> np.ndarray:
        """The diagonals of their windows."""
        return np.hypot(*self.masks.windows[:, 2:].T) / self.masks.scales


class Candidates(NamedTuple):
    masks: MaskBatch
    polygons: Polygons
    ink: Ink
    names: list[str]
    features: np.ndarray
    """float16, with a column for each name. Those of the clouds come first."""


def layers(picture: Picture, options: ColdOptions) -> Iterator[Layer]:
    left, top, right, bottom = picture.bounds
    scale = min(1.0, math.sqrt(options.megapixels * 1e6 / ((right - left) * (bottom - top))))
    for level in range(options.levels) if options.levels else count():
        view = picture.view(scale / 2**level)
        if level and min(view.pixels.shape[:2]) < options.smallest:
            return
        if options.color and level:
            grey, *colors = cv2.split(cv2.cvtColor(view.pixels, cv2.COLOR_RGB2YCrCb))
        else:
            grey, colors = cv2.cvtColor(view.pixels, cv2.COLOR_RGB2GRAY), []
        yield Layer(view, find_edges(grey, options.canny), level, False)
        for color in colors:
            doubled = cv2.addWeighted(color, 1, color, 1, -128)
            yield Layer(view, find_edges(doubled, options.canny), level, True)


def trace_outlines(searched: Iterator[Layer], options: ColdOptions) -> Outlines:
    parts = []
    for view, edges, level, is_color in searched:
        regions = find_regions(
            enclosed_ink(edges) if options.shapes == "ink" else edges.canny,
            cv2.dilate(edges.canny, np.ones((3, 3), np.uint8)),
            smallest=options.smallest,
            largest=options.largest,
            support=MIN_SUPPORT,
        )
        corner = np.array([view.left, view.top], np.float32)
        canny, sobel = (
            Polygons((points + corner) / view.scale, counts)
            for points, counts in dominant_points(regions, edges.sobel, options.tolerance)
        )
        ink = measure_ink(regions, edges, view.pixels)
        regions.windows[:, :2] += (view.left, view.top)
        origin = np.tile([view.scale, level, is_color], (len(regions.windows), 1))
        parts.append((regions, canny, sobel, ink, origin))
    found, cannys, sobels, inks, origins = zip(*parts, strict=True)
    regions, ink = _joined(found), _joined(inks)
    scales, levels, in_color = np.concatenate(origins).T.copy()
    features = {"level": levels, "in_color": in_color, "support": regions.support}
    masks = MaskBatch.packed(regions.windows, scales, regions.pixels)
    return Outlines(masks, _joined(cannys), _joined(sobels), ink, features | ink_features(ink))


def find_candidates(picture: Picture, options: ColdOptions) -> Candidates:
    outlines = trace_outlines(layers(picture, options), options)
    shared = agreement(outlines.canny, outlines.sobel, outlines.sizes)
    kept = np.flatnonzero(shared >= options.agreement)
    polygons = outlines.canny.take(kept)
    clouds = spread_features(polygons, np.ones(len(kept), np.int64), outlines.sizes[kept])
    others = {"agreement": shared, "corners": outlines.canny.counts, **outlines.features}
    features = np.hstack([clouds, np.column_stack(list(others.values()))[kept]])
    return Candidates(
        outlines.masks.take(kept),
        polygons,
        Ink(*(column[kept] for column in outlines.ink)),
        [*spread_names(), *others],
        np.minimum(features, np.finfo(np.float16).max).astype(np.float16),
    )


def _joined(parts: Sequence[Columns]) -> Columns:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))
