"""Outlines of words and lines. Points are (x, y) with y down; angles run counter-clockwise."""

import math
from typing import NamedTuple, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from scenetext.core.records import Box, Polygon

STACK_ASPECT = 2.0
Angles = TypeVar("Angles", float, np.ndarray)


class Outline(TypedDict):
    """The geometric fields of a word or line: `Word(id=..., **outline(...))`."""

    box: Box
    polygon: Polygon
    angle: float


class Extent(NamedTuple):
    """A rectangle in the frame of text that runs at `angle` degrees."""

    angle: float
    start: float
    top: float
    end: float
    bottom: float

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def padded(self, along: float, across: float) -> "Extent":
        angle, start, top, end, bottom = self
        return Extent(angle, start - along, top - across, end + along, bottom + across)

    def corners(self) -> np.ndarray:
        """(4, 2) image points, clockwise from the text's top left."""
        _, start, top, end, bottom = self
        local = np.array([start, top, end, top, end, bottom, start, bottom], float).reshape(4, 2)
        return local @ text_axes(self.angle) if self.angle else local


def text_axes(angle: float) -> np.ndarray:
    """Unit vectors along text at `angle` and down its letters, as rows."""
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return np.array([[cosine, -sine], [sine, cosine]])


def angle_of(x: float, y: float) -> float:
    return math.degrees(math.atan2(-y, x))


def turn_between(one: Angles, other: Angles) -> Angles:
    """The shorter way round, from -180 to 180."""
    return (other - one + 180) % 360 - 180


def extent_of(points: ArrayLike, angle: float) -> Extent:
    """The smallest rectangle at `angle` that holds the points."""
    # They are mostly a record's four corners, and level, for which lists are far quicker.
    if isinstance(points, list) and isinstance(points[0], tuple):
        along, down = zip(*points, strict=True)
        if angle:
            cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
            along = tuple([x * cosine - y * sine for x, y in points])
            down = tuple([x * sine + y * cosine for x, y in points])
    else:
        local = np.asarray(points, float).reshape(-1, 2)
        along, down = (local @ text_axes(angle).T if angle else local).T.tolist()
    return Extent(angle, min(along), min(down), max(along), max(down))


def spine(polygon: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Points along the middle of the text, and the vector from its top to its bottom at each.

    The polygon has n points along the top and n back along the bottom. Any other is taken as the
    rectangle around it that lies along its first side.
    """
    points = np.asarray(polygon, float)
    if len(points) % 2 or len(points) < 4:
        points = extent_of(points, angle_of(*(points[1] - points[0]))).corners()
    top, bottom = points[: len(points) // 2], points[::-1][: len(points) // 2]
    return (top + bottom) / 2, bottom - top


def length_and_height(polygon: ArrayLike) -> tuple[float, float]:
    """Along the text and across it, also where it curves. Each is at least 1."""
    points = polygon.tolist() if isinstance(polygon, np.ndarray) else polygon
    if isinstance(points, list) and len(points) == 4:  # Nearly every word, and far quicker so.
        (ax, ay), (bx, by), (cx, cy), (dx, dy) = points
        length = math.hypot(bx + cx - ax - dx, by + cy - ay - dy) / 2
        height = (math.hypot(dx - ax, dy - ay) + math.hypot(cx - bx, cy - by)) / 2
    else:
        middle, down = spine(polygon)
        length, height = np.hypot(*np.diff(middle, axis=0).T).sum(), np.hypot(*down.T).mean()
    return max(float(length), 1), max(float(height), 1)


def thickness(polygon: ArrayLike) -> float:
    """The shorter of the two, which sets the scale at which a word's strokes are looked at."""
    return min(length_and_height(polygon))


def text_height(polygon: ArrayLike) -> float:
    """The letters' height, for margins and gaps. That of a stack is less than its outline's."""
    length, height = length_and_height(polygon)
    return min(height, STACK_ASPECT * length)


def is_stack(polygon: ArrayLike) -> bool:
    """Whether a word is much taller than long: letters above one another, or a lone I or 1."""
    length, height = length_and_height(polygon)
    return height > STACK_ASPECT * length


def is_curved(polygon: Polygon) -> bool:
    return len(polygon) > 4 and len(polygon) % 2 == 0


def box_corners(boxes: ArrayLike) -> np.ndarray:
    """(..., 4) boxes as (..., 4, 2) corners, clockwise from the top left."""
    return np.asarray(boxes)[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]


def padded_ribbon(polygon: ArrayLike, margin: float, thickest: float = math.inf) -> np.ndarray:
    """A top row of points and a bottom row, moved out by `margin` thicknesses on every side.

    Thickness counts up to `thickest`. Takes (..., n, 2), for a page's words at once.
    """
    points = np.array(polygon, float)
    half = points.shape[-2] // 2
    top, bottom = points[..., :half, :], points[..., : half - 1 : -1, :]
    down, along = bottom - top, np.diff(top + bottom, axis=-2) / 2
    heights, lengths = (np.linalg.norm(each, axis=-1, keepdims=True) for each in (down, along))
    sizes = np.minimum(heights.mean(-2, keepdims=True), lengths.sum(-2, keepdims=True))
    step = margin * np.minimum(sizes, thickest)
    down *= step / np.maximum(heights, 1)
    along *= step / np.maximum(lengths, 1)
    top -= down
    bottom += down
    for row in (top, bottom):
        row[..., 0, :] -= along[..., 0, :]
        row[..., -1, :] += along[..., -1, :]
    return points


def outline(points: np.ndarray, angle: float, width: int, height: int) -> Outline:
    """Round a polygon for a record, and bring it inside the image."""
    xs, ys = points.round().astype(int).T.tolist()
    box = min(xs), min(ys), max(xs), max(ys)
    if not (0 <= box[0] < box[2] <= width and 0 <= box[1] < box[3] <= height):
        xs, ys = np.clip([xs, ys], 0, [[width], [height]]).tolist()
        left, top = min(*xs, width - 1), min(*ys, height - 1)
        box = (left, top, max(*xs, left + 1), max(*ys, top + 1))
    polygon = list(zip(xs, ys, strict=True))
    return Outline(box=box, polygon=polygon, angle=round(180 - (180 - float(angle)) % 360, 1) + 0.0)
