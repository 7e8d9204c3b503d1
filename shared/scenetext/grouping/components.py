"""Components into lines at any angle, and lines into words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenetext.geometry import Extent, extent_of, outline, text_axes
from scenetext.grouping.component_chains import Chain, chain_components, survivors
from scenetext.grouping.component_options import ComponentGroupingOptions
from scenetext.grouping.component_shapes import STEP, Shapes
from scenetext.mask_batch import load_batch
from scenetext.neighbours import overlapping_pairs
from scenetext.records import Component, Line, Record, Word

_TRIAL_TURNS = np.arange(-STEP, STEP + 1)


class _Candidate(NamedTuple):
    members: list[Component]
    extent: Extent
    boxes: np.ndarray
    """(n, 4): the members' start, top, end and bottom in the line's frame."""


def group_components(record: Record, options: ComponentGroupingOptions) -> None:
    """Replace the record's words and lines by those that its components form."""
    record.words, record.lines = [], []
    if not record.components:
        return
    shapes = Shapes.of(load_batch(record))
    candidates = []
    for chain in chain_components(record.components, shapes, options):
        members = [record.components[member] for member in chain.members]
        if len(members) >= options.min_components and evidence(members) >= options.min_evidence:
            angle = line_angle(shapes, chain) if options.max_tilt else 0.0
            local = shapes.rims[chain.members] @ text_axes(angle).T
            boxes = np.hstack([local.min(axis=1), local.max(axis=1)])
            candidates.append(_Candidate(members, _around(boxes, angle), boxes))
    for index in _unrivalled(candidates, options.max_overlap):
        _add_line(record, candidates[index], options)


def line_angle(shapes: Shapes, chain: Chain) -> float:
    """The angle, near the chain's own, at which the most tops and bottoms line up."""
    if len(chain.members) < 2:
        return chain.angle
    angles = chain.angle + _TRIAL_TURNS
    radians = np.radians(angles)
    depths = shapes.rims[chain.members] @ np.array([np.sin(radians), np.cos(radians)])
    tops, bottoms = sides = np.sort([depths.min(axis=1), depths.max(axis=1)], axis=1)
    scatter = np.abs(sides - sides[:, None, len(tops) // 2]).sum(axis=(0, 1))
    # Ascenders and descenders make short words look tilted, so a tilt has to earn its place.
    tilt = np.abs((angles + 45) % 90 - 45)
    penalty = (bottoms - tops).mean() * (0.2 * (tilt > 0) + 0.03 * tilt)
    return float(angles[np.argmin(scatter + penalty)])


def word_breaks(boxes: np.ndarray, options: ComponentGroupingOptions) -> np.ndarray:
    """The positions at which new words begin, among boxes in order along a line."""
    gaps = boxes[1:, 0] - np.maximum.accumulate(boxes[:-1, 2])
    if not len(gaps):
        return np.zeros(0, int)
    usual = max(np.sort(gaps)[(len(gaps) - 1) // 2], 0)
    height = np.mean(boxes[:, 3] - boxes[:, 1])
    limit = max(options.gap_factor * usual + options.gap_margin * height, options.gap_floor)
    return np.flatnonzero(gaps > limit) + 1


def _around(boxes: np.ndarray, angle: float) -> Extent:
    return Extent(angle, *boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())


def evidence(members: Sequence[Component]) -> float:
    """The sum of their scores. One that no classifier has seen counts as a half."""
    return sum(0.5 if member.score is None else member.score for member in members)


def _score(members: Sequence[Component]) -> float | None:
    scores = [member.score for member in members if member.score is not None]
    return round(sum(scores) / len(scores), 3) if scores else None


def _unrivalled(candidates: Sequence[_Candidate], max_overlap: float) -> list[int]:
    """Of lines in the same place, such as letters and their holes, keep the best supported."""
    corners = np.array([each.extent.corners() for each in candidates]).reshape(-1, 4, 2)
    support = np.array([evidence(each.members) for each in candidates])
    areas = np.array([each.extent.length * each.extent.height for each in candidates])
    rank = np.argsort(np.argsort(-support * areas**0.25, kind="stable"))
    rivals = []
    for pair in overlapping_pairs(np.hstack([corners.min(axis=1), corners.max(axis=1)])).tolist():
        better, worse = sorted(pair, key=rank.__getitem__)
        frame = candidates[better].extent
        other = extent_of(corners[worse], frame.angle)
        along = min(frame.end, other.end) - max(frame.start, other.start)
        across = min(frame.bottom, other.bottom) - max(frame.top, other.top)
        smaller = min(other.length * other.height, frame.length * frame.height)
        if max(along, 0) * max(across, 0) > max_overlap * smaller and max_overlap < 1:
            rivals.append(pair)
    return list(survivors(np.array(rivals, int).reshape(-1, 2).T, rank))


def _add_line(record: Record, line: _Candidate, options: ComponentGroupingOptions) -> None:
    angle, size = line.extent.angle, (record.width, record.height)

    def corners(extent: Extent) -> np.ndarray:
        margin = options.component_padding * extent.height
        return extent.padded(margin, margin / 2).corners()

    breaks = word_breaks(line.boxes, options).tolist()
    words = [
        Word(
            id=record.new_id(),
            score=_score(line.members[start:end]) or _score(line.members),
            components=[member.id for member in line.members[start:end]],
            **outline(corners(_around(line.boxes[start:end], angle)), angle, *size),
        )
        for start, end in zip([0, *breaks], [*breaks, len(line.members)], strict=True)
    ]
    record.words += words
    record.lines.append(
        Line(
            id=record.new_id(),
            score=_score(line.members),
            words=[word.id for word in words],
            **outline(corners(line.extent), angle, *size),
        )
    )
