"""Which stage lost a labelled word."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np

from scenetext.core.geometry import Extent, box_corners, extent_of
from scenetext.core.records import Component, Record
from scenetext.formats.truth import Level, Region, Truth
from scenetext.scoring import Protocol, Score
from scenetext.scoring.overlaps import covered_shares, find_overlaps
from scenetext.scoring.records import score_record

Cause = Literal["never proposed", "dropped", "outline does not match", "misread"]
_HELD = 0.5
_TELLING_DROP = 0.25
"""A stage that loses this much of a word is to blame, even if an outline covers the rest."""
# A letter lies inside its word, is about as thick as the word, and is not much longer than thick.
_INSIDE, _MIN_THICKNESS, _MAX_ASPECT = 0.7, 0.4, 2.0
_JOINED_UP = 0.75
"""The IoU from which one component is the whole word."""
_LETTER_SPACING = 0.1


class Loss(NamedTuple):
    region: int
    """Position in the truth."""
    stage: int
    """Position in the run."""
    cause: Cause

    @property
    def is_gone(self) -> bool:
        return self.cause in ("never proposed", "dropped")


def has_outlines(record: Record, level: Level) -> bool:
    """Whether the run has come far enough to be scored at this level."""
    if record.has_run("group-lines") or record.lines:
        return True
    return level == "words" and record.works_by_words()


def score_stages(
    truth: Truth, stages: Sequence[Record], protocol: Protocol, level: Level
) -> list[Score | None]:
    def can_be_scored(record: Record) -> bool:
        return has_outlines(record, level) and (protocol != "end-to-end" or record.has_been_read())

    return [score_record(truth, r, protocol, level) if can_be_scored(r) else None for r in stages]


def find_losses(
    truth: Truth, stages: Sequence[Record], scores: Sequence[Score | None], protocol: Protocol
) -> list[Loss]:
    """For each region that the last stage lacks, the stage that lost the most of it for good."""
    missed = [None if score is None else set(score.missed) for score in scores]
    suspects = [
        index
        for index, region in enumerate(truth.regions)
        if not region.ignore and (missed[-1] is None or index in missed[-1])
    ]
    regions = [truth.regions[index] for index in suspects]
    shares = np.array([held_shares(regions, record) for record in stages])
    losses = []
    for region, held in zip(suspects, shares.T, strict=True):
        matched = [gone is not None and region not in gone for gone in missed]
        lasting = np.maximum.accumulate(np.maximum(held, matched)[::-1])[::-1]
        drops = -np.diff(lasting, prepend=1)
        worst = int(drops.argmax())
        is_short_outline = worst == 0 and has_outlines(stages[0], "words")
        if held[-1] < _HELD or (
            missed[-1] is not None and drops[worst] >= _TELLING_DROP and not is_short_outline
        ):
            losses.append(Loss(region, worst, "dropped" if worst else "never proposed"))
        elif missed[-1] is not None:
            blameless = [i for i, gone in enumerate(missed) if gone is None or matched[i]]
            cause: Cause = "misread" if protocol == "end-to-end" else "outline does not match"
            losses.append(Loss(region, max(blameless, default=-1) + 1, cause))
    return losses


def held_shares(regions: Sequence[Region], record: Record) -> np.ndarray:
    """How much of each region the record's words cover or, before those, its letters span."""
    if has_outlines(record, "words"):
        polygons = [item.polygon for item in record.words or record.lines]
        return covered_shares([region.polygon for region in regions], polygons)
    letters = letters_of(regions, record)
    return np.array([_span(*pair) for pair in zip(regions, letters, strict=True)])


def letters_of(regions: Sequence[Region], record: Record) -> list[list[Component]]:
    """The components that could be each region's letters. Those have one polarity."""
    corners = [box_corners(component.box) for component in record.components]
    words = [_extent(region) for region in regions]
    found: list[dict[str | None, list[Component]]] = [defaultdict(list) for _ in regions]
    for pair in find_overlaps(regions, corners, upright=True):
        if pair.area_precision > _INSIDE:
            word, component = words[pair.truth], record.components[pair.detection]
            own = extent_of(corners[pair.detection], word.angle)
            is_letter = own.height >= max(_MIN_THICKNESS * word.height, own.length / _MAX_ASPECT)
            if is_letter or pair.iou >= _JOINED_UP:
                found[pair.truth][component.polarity].append(component)
    return [
        max(groups.values(), key=lambda letters: _span(region, letters), default=[])
        for region, groups in zip(regions, found, strict=True)
    ]


def _extent(region: Region) -> Extent:
    """Along the longer side of the smallest rectangle around it."""
    _, (width, height), clockwise = cv2.minAreaRect(region.polygon)
    return extent_of(region.polygon, -clockwise + (90 if height > width else 0))


def _span(region: Region, letters: list[Component]) -> float:
    """The share of the region's length that lies in a letter, or in the space beside one."""
    word = _extent(region)
    along = np.linspace(word.start, word.end, 100)
    is_spanned = np.zeros(len(along), bool)
    for letter in letters:
        own = extent_of(box_corners(letter.box), word.angle).padded(
            _LETTER_SPACING * word.height, 0
        )
        is_spanned |= (own.start <= along) & (along <= own.end)
    return float(is_spanned.mean())
