"""Components into lines at any angle, and lines into words."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from scenetext.core.geometry import Extent, outline
from scenetext.core.mask_batch import load_batch
from scenetext.core.records import Box, Component, Line, Record, Word, mean_score
from scenetext.stages.grouping.component_chains import chain_components
from scenetext.stages.grouping.component_lines import (
    DraftLine,
    evidence,
    extent_around,
    joined,
    line_angle,
    suppress_lines,
    with_leftovers,
)
from scenetext.stages.grouping.component_options import ComponentGroupingOptions
from scenetext.stages.grouping.component_shapes import Shapes
from scenetext.stages.grouping.spacing import gaps_between


def group_components(record: Record, options: ComponentGroupingOptions, bounds: Box) -> None:
    """Replace the record's words and lines by those that its components form, within `bounds`."""
    record.words, record.lines, components = [], [], record.components
    if not components:
        return
    shapes = Shapes.of(load_batch(record))
    rows = [
        DraftLine.of(chain.members, shapes, line_angle(shapes, chain) if options.max_tilt else 0.0)
        for chain in chain_components(components, shapes, options)
        if len(chain.members) > 1 or _is_supported(chain.members, components, options)
    ]
    if options.link == "similar":
        rows = joined(rows, components, shapes)
    rows = [row for row in rows if _is_supported(row.members, components, options)]
    if options.max_overlap < 1:
        rows = suppress_lines(rows, components, options.max_overlap)
    if options.link == "similar":
        rows = with_leftovers(rows, components, shapes, options.link_color)
    for row in rows:
        _add_line(record, row, options, bounds)


def word_breaks(boxes: np.ndarray, options: ComponentGroupingOptions) -> np.ndarray:
    """The positions at which new words begin, among boxes in order along a line."""
    gaps, _ = gaps_between(boxes)
    usual = median(gaps.tolist() or [0])
    height = np.sort(boxes[:, 3] - boxes[:, 1])[len(boxes) * 2 // 3]
    limit = max(options.gap_factor * max(usual, 0) + options.gap_margin * height, options.gap_floor)
    return np.flatnonzero(gaps > limit) + 1


def _is_supported(
    members: Sequence[int], components: Sequence[Component], options: ComponentGroupingOptions
) -> bool:
    score = mean_score([components[member] for member in members])
    return (
        len(members) >= options.min_components
        and evidence(members, components) >= options.min_evidence
        and (score is None or score >= options.min_mean_score)
    )


def _add_line(
    record: Record, row: DraftLine, options: ComponentGroupingOptions, bounds: Box
) -> None:
    members = [record.components[member] for member in row.members]
    angle, size, score = row.extent.angle, (record.width, record.height), mean_score(members)

    def corners(extent: Extent) -> np.ndarray:
        margin = options.component_padding * extent.height
        return extent.padded(margin, margin / 2).corners().clip(bounds[:2], bounds[2:])

    words = [
        Word(
            id=record.new_id(),
            score=mean_score(members[start:end]) or score,
            components=[member.id for member in members[start:end]],
            **outline(corners(extent_around(row.boxes[start:end], angle)), angle, *size),
        )
        for start, end in pairwise([0, *word_breaks(row.boxes, options).tolist(), len(members)])
    ]
    record.words += words
    record.lines.append(
        Line(
            id=record.new_id(),
            score=score,
            words=[word.id for word in words],
            **outline(corners(row.extent), angle, *size),
        )
    )
