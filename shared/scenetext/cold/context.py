"""Features of a component's neighbours. A bar is a letter only if letters stand beside it."""

from collections.abc import Sequence

import numpy as np

from scenetext.cold.forest import Table
from scenetext.grouping.component_chains import survivors
from scenetext.neighbours import overlapping_pairs
from scenetext.records import Component

MIN_SCORE = 0.08
"""A component that scores less on its own is nobody's neighbour, and gets no second chance."""
DUPLICATE_IOU = 0.7
REACH = 0.6
"""Neighbours' boxes meet when each is grown by this share of its size."""


def describe_context(
    components: Sequence[Component], own: Table, scores: np.ndarray
) -> tuple[np.ndarray, Table]:
    """The positions of the components that deserve a second look, and their features for it.

    The same letter is found at several sizes. Only its best reading goes on.
    """
    likely = np.flatnonzero(scores >= MIN_SCORE)
    boxes = np.array([components[i].box for i in likely], np.float32).reshape(-1, 4)
    dark = np.array([components[i].polarity == "dark" for i in likely], bool)
    pairs = overlapping_pairs(boxes).T
    shared, areas = _shared(boxes[pairs]), _areas(boxes)[pairs]
    twins = pairs[
        :, (shared > DUPLICATE_IOU * (areas.sum(axis=0) - shared)) & np.equal(*dark[pairs])
    ]
    best = survivors(twins, np.argsort(np.argsort(-scores[likely], kind="stable")))
    votes = np.bincount(twins.ravel(), scores[likely][twins[::-1].ravel()], len(likely))
    chosen = likely[best]
    columns = {"score": scores[chosen], "twins": votes[best]}
    columns |= _neighbours([components[i] for i in chosen], boxes[best], dark[best], scores[chosen])
    return chosen, own.take(chosen).beside(Table.of(columns))


def _areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def _overlaps(pairs: np.ndarray) -> np.ndarray:
    """(2, m) overlaps across and down, of (2, m, 4) pairs of boxes. A gap is negative."""
    return (np.minimum(*pairs[..., 2:]) - np.maximum(*pairs[..., :2])).T


def _shared(pairs: np.ndarray) -> np.ndarray:
    return np.multiply(*np.maximum(_overlaps(pairs), 0))


def _neighbours(
    components: Sequence[Component], boxes: np.ndarray, dark: np.ndarray, scores: np.ndarray
) -> dict[str, np.ndarray]:
    count = len(boxes)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    # Letters that touch make one long component, whose size is still its height.
    sizes = np.minimum(np.maximum(widths, heights), 1.5 * heights)
    near = overlapping_pairs(boxes + REACH * sizes[:, None] * (-1, -1, 1, 1))
    pairs = np.concatenate([near, near[:, ::-1]]).T
    me, other = pairs
    shared, areas, same = _shared(boxes[pairs]), _areas(boxes), dark[me] == dark[other]
    within, around = shared > 0.7 * areas[me], shared > 0.7 * areas[other]
    columns = {}
    for name, related in {
        "part_of": within & same,
        "hole_in": within & ~same,
        "parts": around & same,
        "holes_in_it": around & ~same,
        "interleaved": (shared > 0) & ~same & ~within & ~around,
    }.items():
        columns[name] = np.zeros(count)
        np.maximum.at(columns[name], me[related], scores[other[related]])

    me, other = pairs = pairs[:, same & ~within & ~around]
    colors = np.array([each.color or (0, 0, 0) for each in components]).reshape(-1, 3)
    strokes = np.array([each.stroke_width or 1 for each in components])
    shift = (boxes[other] - boxes[me]).T
    x, y = (shift[:2] + shift[2:]) / 2
    distance = np.maximum(np.hypot(x, y), 1)
    links = {
        "score": scores[other],
        "size": np.abs(np.log(sizes[me] / sizes[other])),
        "height": np.abs(np.log(heights[me] / heights[other])),
        "stroke": np.abs(np.log(strokes[me] / strokes[other])),
        "color": np.linalg.norm(colors[me] - colors[other], axis=1),
        "gap": -np.minimum(*_overlaps(boxes[pairs])) / sizes[me],
        "misalignment": np.minimum(np.abs(shift[1]), np.abs(shift[3])) / heights[me],
        "steepness": np.abs(y) / distance,
    }
    unlike = 3 * links["size"] ** 2 + 2 * links["stroke"] ** 2 + links["color"] / 60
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
