"""Features of a component's neighbours. A bar is a letter only if letters stand beside it."""

from collections.abc import Sequence

import numpy as np

from scenetext.core.boxes import nms, overlapping_pairs
from scenetext.core.mask_batch import MaskBatch
from scenetext.core.records import Component
from scenetext.stages.cold.forest import Table
from scenetext.stages.grouping.component_shapes import QUARTER, STEP, TURN, Shapes

MIN_SCORE = 0.12
"""A component that scores less on its own is nobody's neighbour, and gets no second chance."""
DUPLICATE_IOU = 0.7
COARSE_PENALTY = 0.25
"""Taken off a duplicate's score for each halving: the finer mask has the truer colour and width."""
INSIDE = 0.7
"""One box lies in another if they share this much of its area."""
REACH = 0.6
"""Neighbours' boxes meet when each is grown by this share of its size."""


def describe_context(
    components: Sequence[Component], masks: MaskBatch, own: Table, scores: np.ndarray
) -> tuple[np.ndarray, Table]:
    """The positions of the components that deserve a second look, and their features for it.

    The same letter is found at several sizes. Only its best reading goes on.
    """
    likely = np.flatnonzero(scores >= MIN_SCORE)
    boxes, dark = boxes_and_polarities([components[i] for i in likely.tolist()])
    pairs = overlapping_pairs(boxes).T
    shared, areas = _shared(boxes[pairs]), _areas(boxes)[pairs]
    twins = pairs[
        :, (shared > DUPLICATE_IOU * (areas.sum(axis=0) - shared)) & np.equal(*dark[pairs])
    ]
    priority = scores[likely] - COARSE_PENALTY * own.take(likely).select(["level", "in_color"]).sum(
        1
    )
    best = nms(twins, np.argsort(np.argsort(-priority, kind="stable")))
    votes = np.bincount(twins.ravel(), scores[likely][twins[::-1].ravel()], len(likely))
    chosen = likely[best]
    columns = {"score": scores[chosen], "twins": votes[best]}
    shapes = Shapes.of(masks.take(chosen))
    columns |= _neighbours([components[i] for i in chosen], shapes, scores[chosen])
    return chosen, own.take(chosen).beside(Table.of(columns))


def spelled_out(
    components: Sequence[Component], masks: MaskBatch, scores: np.ndarray
) -> np.ndarray:
    """Which components are runs of letters that were also found one by one, about as surely."""
    boxes, dark = boxes_and_polarities(components)
    shapes = Shapes.of(masks)
    whole, part = pairs = _both_ways(overlapping_pairs(boxes))
    framed = _framed(shapes, pairs, _thicknesses(shapes).argmin(axis=1)[whole])
    (length, thickness), (part_length, part_thickness) = (framed[..., 2:] - framed[..., :2]).mT
    is_part = (
        (dark[whole] == dark[part])
        & (_shared(framed) > INSIDE * part_length * part_thickness)
        & (length > 1.2 * thickness)
        & (part_length < 0.8 * length)
        & (part_thickness > 0.4 * thickness)
        & (scores[part] > 0.5 * scores[whole])
    )
    # Each part covers some of 32 steps along the whole, and the gaps between letters beside it.
    ends = framed[1, :, ::2].T + 0.15 * thickness * [[-1], [1]] - framed[0, :, 0]
    first, last = np.rint((ends / length).clip(0, 1) * 32).astype(np.int64)
    covered = np.zeros(len(boxes), np.int64)
    np.bitwise_or.at(covered, whole, ((1 << last) - (1 << first)) * is_part)
    return np.bitwise_count(covered) >= 0.7 * 32


def boxes_and_polarities(components: Sequence[Component]) -> tuple[np.ndarray, np.ndarray]:
    """(n, 4) boxes, and whether each component is dark."""
    boxes = np.array([each.box for each in components], np.float32).reshape(-1, 4)
    return boxes, np.array([each.polarity == "dark" for each in components], bool)


def _both_ways(pairs: np.ndarray) -> np.ndarray:
    return np.concatenate([pairs, pairs[:, ::-1]]).T


def _framed(shapes: Shapes, pairs: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """(2, m, 4): the boxes of each pair in the frame of text that runs in its direction."""
    (start, end), (top, bottom) = (shapes.span(pairs, directions - k) for k in (0, QUARTER))
    return np.stack([start, top, end, bottom], axis=-1)


def _thicknesses(shapes: Shapes) -> np.ndarray:
    """Each component's extent across each direction, over half a turn."""
    top, bottom = shapes.span(np.arange(len(shapes.reach))[:, None], np.arange(TURN // 2) - QUARTER)
    return bottom - top


def _areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def _overlaps(pairs: np.ndarray) -> np.ndarray:
    """(2, m) overlaps across and down, of (2, m, 4) pairs of boxes. A gap is negative."""
    return (np.minimum(*pairs[..., 2:]) - np.maximum(*pairs[..., :2])).T


def _shared(pairs: np.ndarray) -> np.ndarray:
    return np.multiply(*np.maximum(_overlaps(pairs), 0))


def _neighbours(
    components: Sequence[Component], shapes: Shapes, scores: np.ndarray
) -> dict[str, np.ndarray]:
    count, (boxes, dark) = len(components), boxes_and_polarities(components)
    extents = _thicknesses(shapes)
    # Letters that touch make one long component, whose size is not its length.
    sizes = np.minimum(
        extents.max(axis=1), np.maximum(1.5 * extents[:, 0], 3 * extents.min(axis=1))
    )
    pairs = _both_ways(overlapping_pairs(boxes + REACH * sizes[:, None] * (-1, -1, 1, 1)))
    me, other = pairs
    # The upright boxes of tilted letters overlap, so look along the diagonal as well.
    shares = [_shared(b) / _areas(b) for b in (boxes[pairs], shapes.boxes(QUARTER // 2)[pairs])]
    shared, same = np.minimum(*shares), dark[me] == dark[other]
    within, around = shared > INSIDE
    columns: dict[str, np.ndarray] = {}
    for name, related in {
        "part_of": within & same,
        "hole_in": within & ~same,
        "parts": around & same,
        "holes_in_it": around & ~same,
        "interleaved": (shared[0] > 0) & ~same & ~within & ~around,
    }.items():
        columns[name] = np.zeros(count)
        np.maximum.at(columns[name], me[related], scores[other[related]])

    me, other = pairs = pairs[:, same & ~within & ~around]
    colors = np.array([each.color or (0, 0, 0) for each in components]).reshape(-1, 3)
    strokes = np.array([each.stroke_width or 1 for each in components])
    shift = (boxes[other] - boxes[me]).T
    x, y = (shift[:2] + shift[2:]) / 2
    distance = np.maximum(np.hypot(x, y), 1)
    # Ascenders tilt the link between two level letters, so a slight tilt counts as none.
    directions = np.rint(np.degrees(np.arctan2(-y, x)) / STEP).astype(int)
    nearest_axis = (directions + QUARTER // 2) // QUARTER * QUARTER
    directions = np.where(np.abs(directions - nearest_axis) <= 1, nearest_axis, directions)
    framed = _framed(shapes, pairs, directions)
    heights = framed[..., 3] - framed[..., 1]
    links = {
        "score": scores[other],
        "size": np.abs(np.log(sizes[me] / sizes[other])),
        "height": np.abs(np.log(heights[0] / heights[1])),
        "stroke": np.abs(np.log(strokes[me] / strokes[other])),
        "color": np.linalg.norm(colors[me] - colors[other], axis=1),
        "gap": -_overlaps(framed)[0] / heights.max(axis=0),
        "misalignment": np.abs(framed[0] - framed[1])[:, 1::2].min(axis=1) / heights[0],
        "steepness": np.abs(y) / distance,
    }
    unlike = 3 * links["height"] ** 2 + 2 * links["stroke"] ** 2 + links["color"] / 60
    kinship = links["score"] * np.exp(-unlike - np.abs(links["gap"]) - links["steepness"] / 2)
    links["kinship"] = kinship
    columns["kin"] = np.bincount(me, kinship, count)
    columns["crowd"] = np.bincount(me, minlength=count)
    first = _strongest(me, kinship, count)
    facing = (x * x[first[me]] + y * y[first[me]]) / (distance * distance[first[me]])
    second = _strongest(me, kinship * (facing < -0.7), count)
    for name, values in links.items():
        values = np.append(values, 0 if name in ("score", "kinship") else 999)
        columns[f"first_{name}"], columns[f"second_{name}"] = values[first], values[second]
    # One step further: whether its nearest kin has kin of its own.
    columns["first_kin"] = np.append(columns["kin"][other], 0)[first]
    return columns


def _strongest(owners: np.ndarray, strengths: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` owners the position of its strongest link, or -1 if none is above 0."""
    most, best = np.zeros(count), np.full(count, -1)
    np.maximum.at(most, owners, strengths)
    winners = np.flatnonzero((strengths == most[owners]) & (strengths > 0))
    np.maximum.at(best, owners[winners], winners)
    return best
