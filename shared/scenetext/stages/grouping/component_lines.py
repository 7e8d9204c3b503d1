"""Lines made from chains: their angles, the pieces that belong together, and their rivals."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scenetext.core.boxes import nms, overlapping_pairs
from scenetext.core.geometry import Extent, extent_of
from scenetext.core.records import Component
from scenetext.stages.grouping.component_chains import Chain
from scenetext.stages.grouping.component_shapes import QUARTER, STEP, Shapes

_TRIAL_TURNS = np.arange(-STEP, STEP + 1)
_JOIN_GAP = 0.5
_JOIN_RATIO = 1.8
_BEYOND_ENDS, _BEYOND_SIDES = 0.15, 0.2
"""How far a leftover may stick out of the line that takes it in, in line heights."""


class DraftLine(NamedTuple):
    """A line in the making."""

    members: list[int]
    """Positions in the list of components, in order along the line."""
    boxes: np.ndarray
    """(n, 4): their start, top, end and bottom in the line's frame."""
    extent: Extent

    @classmethod
    def of(cls, members: Sequence[int], shapes: Shapes, angle: float) -> "DraftLine":
        boxes = shapes.framed(members, angle)
        order = np.argsort(boxes[:, 0] + boxes[:, 2], kind="stable")
        return cls([members[i] for i in order.tolist()], boxes[order], extent_around(boxes, angle))


def extent_around(boxes: np.ndarray, angle: float) -> Extent:
    return Extent(angle, *boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())


def evidence(members: Sequence[int], components: Sequence[Component]) -> float:
    """The sum of their scores. Without a classifier each counts as 1, unless `cct` added it."""
    scores = [score for member in members if (score := components[member].score) is not None]
    return sum(scores) if scores else sum(components[at].recovered_from is None for at in members)


def line_angle(shapes: Shapes, chain: Chain) -> float:
    """The angle, near the chain's own, at which the most tops and bottoms line up."""
    if len(chain.members) < 2:
        return _lone_angle(shapes.reach[chain.members[0]])
    angles = chain.angle + _TRIAL_TURNS
    radians = np.radians(angles)
    depths = shapes.rims[chain.members] @ np.array([np.sin(radians), np.cos(radians)])
    tops, bottoms = sides = np.sort([depths.min(axis=1), depths.max(axis=1)], axis=1)
    scatter = np.abs(sides - sides[:, None, len(tops) // 2]).sum(axis=(0, 1))
    # Ascenders and descenders make short words look tilted, so a tilt has to earn its place.
    tilt = np.abs((angles + 45) % 90 - 45)
    penalty = (bottoms - tops).mean() * (0.2 * (tilt > 0) + 0.03 * tilt)
    return float(angles[np.argmin(scatter + penalty)])


def _lone_angle(reach: np.ndarray) -> float:
    """A lone component is level, unless it is clearly a tilted word whose letters ran together."""
    sizes = (reach[: 2 * QUARTER] + reach[2 * QUARTER :]).tolist()
    direction = min(range(1 - QUARTER, QUARTER), key=lambda k: sizes[k + QUARTER])
    thickness = sizes[direction + QUARTER]
    is_word = sizes[direction] > 2.5 * thickness and thickness < 0.7 * sizes[QUARTER]
    return float(direction * STEP) if is_word and abs(direction) * STEP <= 60 else 0.0


def joined(
    rows: Sequence[DraftLine], components: Sequence[Component], shapes: Shapes
) -> list[DraftLine]:
    """Mend lines that one odd component broke in two."""
    owner = list(range(len(rows)))

    def root(index: int) -> int:
        while owner[index] != index:
            owner[index] = owner[owner[index]]
            index = owner[index]
        return index

    rank = np.argsort(np.argsort([-len(row.members) for row in rows], kind="stable"))
    for longer, shorter, along, across, other in _meetings(rows, rank, _JOIN_GAP):
        frame = rows[longer].extent
        low, high = sorted((frame.height, other.height))
        first, second = (components[rows[index].members[0]] for index in (longer, shorter))
        if (
            first.polarity == second.polarity
            and abs(frame.angle - rows[shorter].extent.angle) <= STEP
            and -_JOIN_GAP * high <= along <= 2 * high
            and across >= 0.75 * low
            and high <= _JOIN_RATIO * low
        ):
            kept, gone = sorted((root(longer), root(shorter)), key=rank.__getitem__)
            owner[gone] = kept
    groups: dict[int, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        groups[root(index)] += row.members
    return [
        rows[index]
        if members == rows[index].members
        else DraftLine.of(members, shapes, rows[index].extent.angle)
        for index, members in groups.items()
    ]


def suppress_lines(
    rows: Sequence[DraftLine], components: Sequence[Component], max_overlap: float
) -> list[DraftLine]:
    """Of lines in the same place, such as letters and their holes, keep the best supported."""
    areas = np.array([row.extent.length * row.extent.height for row in rows])
    support = np.array([evidence(row.members, components) for row in rows])
    rank = np.argsort(np.argsort(-support * areas**0.25, kind="stable"))
    rivals = [
        (better, worse)
        for better, worse, along, across, other in _meetings(rows, rank, 0)
        if max(along, 0) * max(across, 0)
        > max_overlap * min(other.length * other.height, areas[better])
    ]
    return [rows[index] for index in nms(np.array(rivals, int).reshape(-1, 2).T, rank)]


def with_leftovers(
    rows: Sequence[DraftLine], components: Sequence[Component], shapes: Shapes, max_distance: float
) -> list[DraftLine]:
    """Let lines take in what lies in their gaps: thin letters, punctuation, parts of characters.

    `max_distance` is from a leftover's colour to that of the nearest member.
    """
    taken = {member for row in rows for member in row.members}
    free = [position for position in range(len(components)) if position not in taken]
    bands = [
        row.extent.padded(_BEYOND_ENDS * row.extent.height, _BEYOND_SIDES * row.extent.height)
        for row in rows
    ]
    near = defaultdict(list)
    for row, other in overlapping_pairs(
        np.vstack([_upright(bands), shapes.boxes()[free]])
    ).tolist():
        if row < len(rows) <= other:
            near[row].append(free[other - len(rows)])
    filled = list(rows)
    for index, positions in near.items():
        (members, boxes, _), band, added = rows[index], bands[index], []
        own = shapes.framed(positions, band.angle)
        inside = (own[:, :2] >= band[1:3]).all(axis=1) & (own[:, 2:] <= band[3:]).all(axis=1)
        for position, (start, _, end, _) in zip(
            np.array(positions)[inside].tolist(), own[inside].tolist(), strict=True
        ):
            shared = (np.minimum(boxes[:, 2], end) - np.maximum(boxes[:, 0], start)).clip(0)
            leftover, member = (
                components[position],
                components[members[np.abs(boxes[:, 0] - start).argmin()]],
            )
            colors = (leftover.color, member.color) if leftover.color and member.color else ((), ())
            if (
                position not in taken
                and shared.sum() < 0.8 * (end - start)
                and leftover.polarity == member.polarity
                and math.dist(*colors) <= max_distance
            ):
                added.append(position)
                taken.add(position)
        if added:
            filled[index] = DraftLine.of(members + added, shapes, band.angle)
    return filled


def _meetings(
    rows: Sequence[DraftLine], rank: np.ndarray, reach: float
) -> Iterator[tuple[int, int, float, float, Extent]]:
    """Pairs within `reach` heights, the lower rank first, as seen in that one's frame.

    With each come its overlaps along and across the line, and the second one's extent.
    """
    boxes = _upright([row.extent.padded(reach * row.extent.height, 0) for row in rows])
    for pair in overlapping_pairs(boxes).tolist():
        first, second = sorted(pair, key=rank.__getitem__)
        frame, other = rows[first].extent, rows[second].extent
        if other.angle != frame.angle:
            other = extent_of(other.corners(), frame.angle)
        along = min(frame.end, other.end) - max(frame.start, other.start)
        across = min(frame.bottom, other.bottom) - max(frame.top, other.top)
        yield first, second, along, across, other


def _upright(extents: Sequence[Extent]) -> np.ndarray:
    corners = np.array([extent.corners() for extent in extents]).reshape(-1, 4, 2)
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])
