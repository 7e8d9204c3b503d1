"""What the dense network should say about one training crop."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate

import cv2
import numpy as np
import shapely

from scenetext.formats.truth import Region, Truth
from scenetext.stages.textmap.channels import SHRINK, SMALL_TEXT, STRIDE

_LEGIBLE = 5.5
"""Thinner text, in input pixels, has no core to find; it only asks for a closer look."""
_SPACE_REACH = 0.45
_CROWDED = 0.12
_SUBPIXEL_BITS = 4


class Target(IntEnum):
    CORE = 0
    """The share of the cell that a core covers."""
    TEXT = 1
    SMALL = 2
    LOG_THICKNESS = 3
    COSINE = 4
    SINE = 5
    WEIGHT = 6
    """How much the cell counts: 0 on don't-care text, and more on small words."""
    SMALL_WEIGHT = 7
    LINE = 8
    """1 where the label is a whole line, so that the gaps between its words are unknown."""
    SPACE = 9
    """1 between two words that stand close together."""
    RIGHT_TO_LEFT = 10
    TOKEN = 11
    """1 on a word with marks or figures inside it, whose gaps look like spaces."""


@dataclass(frozen=True)
class Polygons:
    """Many polygons in one array, so that a page of them is mapped into a crop in one step."""

    points: np.ndarray
    ends: list[int]

    @classmethod
    def of(cls, polygons: Sequence[np.ndarray]) -> "Polygons":
        points = np.vstack([np.zeros((0, 2)), *polygons]).astype(np.float32)
        return cls(points, [0, *accumulate(map(len, polygons))])

    def painted(self, order: Iterable[int], matrix: np.ndarray, side: int) -> np.ndarray:
        """A square in which each of these, mapped by `matrix`, is filled with its index plus 1."""
        canvas = np.zeros((side, side), np.int32)
        mapped = (self.points @ matrix[:, :2].T + (matrix[:, 2] - 0.5)) * (1 << _SUBPIXEL_BITS)
        points = mapped.round().astype(np.int32)
        for index in order:
            if len(polygon := points[self.ends[index] : self.ends[index + 1]]):
                cv2.fillPoly(canvas, [polygon], index + 1, shift=_SUBPIXEL_BITS)
        return canvas


@dataclass(frozen=True)
class Labels:
    """An image's labels in the form that targets are drawn from, one row for each region."""

    outlines: Polygons
    cores: Polygons
    reaches: Polygons
    """The outlines, drawn out along their length. Where two meet there is a space."""
    boxes: np.ndarray
    thickness: np.ndarray
    shortness: np.ndarray
    """From 1 for a long word to 2.5 for a lone character, whose core is easily outvoted."""
    direction: np.ndarray
    ignored: np.ndarray
    is_line: np.ndarray
    """Whether it may hold several words."""
    right_to_left: np.ndarray
    is_token: np.ndarray


def _thickness(region: Region, outline: shapely.Geometry) -> float:
    if len(region.polygon) == 4:
        sides = np.linalg.norm(region.polygon - np.roll(region.polygon, 1, axis=0), axis=1)
        return float(outline.area / max(sides[::2].mean(), sides[1::2].mean(), 1))
    # The short side of the rectangle with this area and perimeter, which suits curved words.
    half = outline.length / 2
    ribbon = (half - np.sqrt(max(half**2 - 4 * outline.area, 0))) / 2
    return float(min(ribbon, *cv2.minAreaRect(region.polygon)[1]))


def _reads_leftward(text: str) -> bool:
    return any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)


def _reach(outline: np.ndarray, along: np.ndarray, thickness: float) -> np.ndarray:
    along = along / max(math.hypot(*along), 1e-6)
    ahead = np.sign((outline - outline.mean(axis=0)) @ along)
    return outline + np.outer(ahead, along * _SPACE_REACH * thickness)


def labels_of(truth: Truth) -> Labels:
    outlines = [region.polygon for region in truth.regions]
    shapes = shapely.buffer(np.array([shapely.Polygon(each) for each in outlines], object), 0)
    thickness = np.array([max(size, 1.0) for size in map(_thickness, truth.regions, shapes)])
    lengths = np.maximum(shapely.area(shapes) / thickness**2, 1)
    cores = [
        max(shapely.get_parts(core), key=shapely.area, default=core)
        for core in shapely.buffer(shapes, -SHRINK * thickness, join_style="mitre")
    ]
    top_edges = [outline[max(len(outline) // 2 - 1, 1)] - outline[0] for outline in outlines]
    texts = [(region.text or "").strip() for region in truth.regions]
    return Labels(
        Polygons.of(outlines),
        Polygons.of([shapely.get_coordinates(core) for core in cores]),
        Polygons.of(list(map(_reach, outlines, top_edges, thickness))),
        np.array([region.box for region in truth.regions]).reshape(-1, 4),
        thickness,
        np.where(
            [len(text.rstrip(".,!?") or text) == 1 for text in texts],
            2.5,
            np.sqrt(3.25 / lengths).clip(min=1),
        ),
        np.array(top_edges).reshape(-1, 2),
        np.array([region.ignore for region in truth.regions], bool),
        np.array([truth.level == "lines" or " " in text for text in texts], bool),
        np.array([_reads_leftward(text) for text in texts], bool),
        np.array([len(text) > 3 and not text[:-1].isalpha() for text in texts], bool),
    )


def draw_targets(labels: Labels, matrix: np.ndarray, side: int) -> np.ndarray:
    """(len(Target), cells, cells) for the crop that the 2x3 `matrix` maps the image into."""
    cells = side // STRIDE
    linear = matrix[:, :2]
    scale = np.sqrt(abs(np.linalg.det(linear)))
    centres = (labels.boxes[:, :2] + labels.boxes[:, 2:]) / 2 @ linear.T + matrix[:, 2]
    reach = (labels.boxes[:, 2:] - labels.boxes[:, :2]) / 2 @ abs(linear).T + side / 2
    visible = np.flatnonzero((abs(centres - side / 2) < reach).all(axis=1))
    thickness = labels.thickness * scale

    # Legible words go on top of don't-care regions, and small words on top of large ones.
    order = visible[np.lexsort((-thickness[visible], ~labels.ignored[visible]))]
    owner = labels.outlines.painted(order.tolist(), matrix / STRIDE, cells)
    cores = labels.cores.painted(order[~labels.ignored[order]].tolist(), matrix, side)
    core = (cores > 0) * np.uint8(255)

    direction = labels.direction @ linear.T
    direction /= np.maximum(np.linalg.norm(direction, axis=1, keepdims=True), 1e-6)
    counts = ~labels.ignored & (thickness >= _LEGIBLE)
    table = np.zeros((len(Target), len(thickness) + 1), np.float32)
    table[[Target.WEIGHT, Target.SMALL_WEIGHT], 0] = 1
    table[Target.TEXT, 1:] = 1
    table[Target.SMALL, 1:] = thickness < SMALL_TEXT
    table[Target.LOG_THICKNESS, 1:] = np.log(thickness / STRIDE)
    table[[Target.COSINE, Target.SINE], 1:] = direction.T
    table[Target.WEIGHT, 1:] = counts * np.clip(28 / thickness, 0.6, 1.6) * labels.shortness
    table[Target.SMALL_WEIGHT, 1:] = np.where(labels.ignored, 0.3, labels.shortness)
    table[Target.SMALL_WEIGHT, 1:] *= thickness >= 2.5
    table[Target.LINE, 1:] = labels.is_line
    table[Target.RIGHT_TO_LEFT, 1:] = labels.right_to_left
    table[Target.TOKEN, 1:] = labels.is_token & ~labels.is_line
    targets: np.ndarray = table[:, owner]
    targets[Target.CORE] = cv2.resize(core, (cells, cells), interpolation=cv2.INTER_AREA) / 255
    words = visible[(counts & ~labels.is_line)[visible]].tolist()
    first, last = (
        labels.reaches.painted(each, matrix / STRIDE, cells) for each in (words[::-1], words)
    )
    targets[Target.SPACE] = (first != last) & (targets[Target.CORE] < 0.5)
    # A page full of words should not outvote the photographs in its batch.
    crowding = (targets[Target.TEXT] * targets[Target.WEIGHT]).mean() / _CROWDED
    targets[Target.WEIGHT] /= np.sqrt(max(crowding, 1))
    return targets
