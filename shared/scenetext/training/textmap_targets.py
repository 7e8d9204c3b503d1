"""What the dense network should say about one training crop."""

import math
import unicodedata
from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np
import shapely

from scenetext.formats.truth import Region, Truth
from scenetext.stages.textmap.channels import SHRINK, SMALL_TEXT, STRIDE

_LEGIBLE = 6
"""Thinner text, in input pixels, has no kernel to find; it only asks for a closer look."""
_SPACE_REACH = 0.45
_CROWDED = 0.12
_SUBPIXEL_BITS = 4


class Target(IntEnum):
    KERNEL = 0
    """The share of the cell that a kernel covers."""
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


@dataclass(frozen=True)
class Shapes:
    """An image's labels in the form that targets are drawn from, one row for each region."""

    outlines: list[np.ndarray]
    kernels: list[list[np.ndarray]]
    boxes: np.ndarray
    thickness: np.ndarray
    shortness: np.ndarray
    """From 1 for a long word to 1.8 for a lone character, whose kernel is easily outvoted."""
    direction: np.ndarray
    ignored: np.ndarray
    is_line: np.ndarray
    """Whether it may hold several words."""
    right_to_left: np.ndarray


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


def shapes_of(truth: Truth) -> Shapes:
    kernels, thickness, lengths = [], [], []
    for region in truth.regions:
        outline = shapely.Polygon(region.polygon).buffer(0)
        thickness.append(max(_thickness(region, outline), 1.0))
        lengths.append(max(outline.area / thickness[-1] ** 2, 1))
        core = outline.buffer(-SHRINK * thickness[-1], join_style="mitre")
        kernels.append([shapely.get_coordinates(part) for part in shapely.get_parts(core)])
    outlines = [region.polygon for region in truth.regions]
    top_edges = [outline[max(len(outline) // 2 - 1, 1)] - outline[0] for outline in outlines]
    texts = [(region.text or "").strip() for region in truth.regions]
    return Shapes(
        outlines,
        kernels,
        np.array([region.box for region in truth.regions]).reshape(-1, 4),
        np.array(thickness),
        np.sqrt(3.25 / np.array(lengths)).clip(min=1),
        np.array(top_edges).reshape(-1, 2),
        np.array([region.ignore for region in truth.regions], bool),
        np.array([truth.level == "lines" or " " in text for text in texts], bool),
        np.array([_reads_leftward(text) for text in texts], bool),
    )


def _fill(canvas: np.ndarray, polygon: np.ndarray, matrix: np.ndarray, value: int) -> None:
    if len(polygon):
        points = (polygon @ matrix[:, :2].T + (matrix[:, 2] - 0.5)) * (1 << _SUBPIXEL_BITS)
        cv2.fillPoly(canvas, [points.round().astype(np.int32)], value, shift=_SUBPIXEL_BITS)


def _spaces(shapes: Shapes, words: list[int], matrix: np.ndarray, cells: int) -> np.ndarray:
    """The cells that two words both reach when each is drawn out along its length."""
    first, last = np.zeros((2, cells, cells), np.int32)
    stretched = {}
    for word in words:
        outline, along = shapes.outlines[word], shapes.direction[word]
        along = along / max(math.hypot(*along), 1e-6)
        ahead = np.sign((outline - outline.mean(axis=0)) @ along)
        stretched[word] = outline + np.outer(ahead, along * _SPACE_REACH * shapes.thickness[word])
    for canvas, order in ((last, words), (first, words[::-1])):
        for word in order:
            _fill(canvas, stretched[word], matrix / STRIDE, word + 1)
    spaces: np.ndarray = first != last
    return spaces


def draw_targets(shapes: Shapes, matrix: np.ndarray, side: int) -> np.ndarray:
    """(len(Target), cells, cells) for the crop that the 2x3 `matrix` maps the image into."""
    cells = side // STRIDE
    linear = matrix[:, :2]
    scale = np.sqrt(abs(np.linalg.det(linear)))
    centres = (shapes.boxes[:, :2] + shapes.boxes[:, 2:]) / 2 @ linear.T + matrix[:, 2]
    reach = (shapes.boxes[:, 2:] - shapes.boxes[:, :2]) / 2 @ abs(linear).T + side / 2
    visible = np.flatnonzero((abs(centres - side / 2) < reach).all(axis=1))
    thickness = shapes.thickness * scale

    kernel = np.zeros((side, side), np.uint8)
    owner = np.zeros((cells, cells), np.int32)
    # Legible words go on top of don't-care regions, and small words on top of large ones.
    for index in sorted(visible, key=lambda i: (not shapes.ignored[i], -thickness[i])):
        _fill(owner, shapes.outlines[index], matrix / STRIDE, int(index) + 1)
        if not shapes.ignored[index]:
            for part in shapes.kernels[index]:
                _fill(kernel, part, matrix, 255)

    direction = shapes.direction @ linear.T
    direction /= np.maximum(np.linalg.norm(direction, axis=1, keepdims=True), 1e-6)
    counts = ~shapes.ignored & (thickness >= _LEGIBLE)
    table = np.zeros((len(Target), len(thickness) + 1), np.float32)
    table[[Target.WEIGHT, Target.SMALL_WEIGHT], 0] = 1
    table[Target.TEXT, 1:] = 1
    table[Target.SMALL, 1:] = thickness < SMALL_TEXT
    table[Target.LOG_THICKNESS, 1:] = np.log(thickness / STRIDE)
    table[[Target.COSINE, Target.SINE], 1:] = direction.T
    table[Target.WEIGHT, 1:] = counts * np.clip(28 / thickness, 0.6, 1.6) * shapes.shortness
    table[Target.SMALL_WEIGHT, 1:] = np.where(shapes.ignored, 0.3, 1) * (thickness >= 2.5)
    table[Target.LINE, 1:] = shapes.is_line
    table[Target.RIGHT_TO_LEFT, 1:] = shapes.right_to_left
    targets: np.ndarray = table[:, owner]
    targets[Target.KERNEL] = cv2.resize(kernel, (cells, cells), interpolation=cv2.INTER_AREA) / 255
    words = visible[(counts & ~shapes.is_line)[visible]].tolist()
    targets[Target.SPACE] = _spaces(shapes, words, matrix, cells) & (targets[Target.KERNEL] < 0.5)
    # A page full of words should not outvote the photographs in its batch.
    crowding = (targets[Target.TEXT] * targets[Target.WEIGHT]).mean() / _CROWDED
    targets[Target.WEIGHT] /= np.sqrt(max(crowding, 1))
    return targets
