"""Which stage lost a labelled word."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from scenetext.core.geometry import box_corners
from scenetext.core.records import Record
from scenetext.formats.truth import Level, Truth
from scenetext.scoring import Protocol, Score
from scenetext.scoring.overlaps import find_overlaps
from scenetext.scoring.records import score_record

Cause = Literal["never proposed", "dropped", "outline does not match"]
COVERED = 0.5
"""A word is still there while outlines cover this much of it."""
INKED = 0.25
"""Before there are words, it is there while letter-sized components cover this much of it."""
SMALLEST_LETTER = 0.3
"""As a share of the word's height."""


class Loss(NamedTuple):
    region: int
    """Position in the truth."""
    stage: int
    """Position in the run."""
    cause: Cause


def has_outlines(record: Record, level: Level) -> bool:
    """Whether the run has come far enough to be scored at this level."""
    if record.has_run("group-lines") or record.lines:
        return True
    return level == "words" and record.works_by_words()


def score_stages(
    truth: Truth, stages: Sequence[Record], protocol: Protocol, level: Level
) -> list[Score | None]:
    return [
        score_record(truth, record, protocol, level) if has_outlines(record, level) else None
        for record in stages
    ]


def find_losses(
    truth: Truth, stages: Sequence[Record], scores: Sequence[Score | None]
) -> list[Loss]:
    """For each region that the last stage lacks, the stage after which it never came back."""
    present = np.array([still_present(truth, record) for record in stages])
    missed = [None if score is None else set(score.missed) for score in scores]
    losses = []
    for region, label in enumerate(truth.regions):
        matched = [gone is not None and region not in gone for gone in missed]
        if label.ignore or matched[-1] or (missed[-1] is None and present[-1, region]):
            continue
        alive = np.flatnonzero(present[:, region] | matched)
        if not len(alive):
            losses.append(Loss(region, 0, "never proposed"))
        elif alive[-1] < len(stages) - 1:
            losses.append(Loss(region, int(alive[-1]) + 1, "dropped"))
        else:
            blameless = [i for i, gone in enumerate(missed) if gone is None or matched[i]]
            losses.append(Loss(region, max(blameless, default=-1) + 1, "outline does not match"))
    return losses


def still_present(truth: Truth, record: Record) -> np.ndarray:
    """For each region, whether the record holds something from which it could still be made."""
    cover = np.zeros(len(truth.regions))
    if has_outlines(record, "words"):
        polygons = [item.polygon for item in record.words or record.lines]
        for pair in find_overlaps(truth.regions, polygons, upright=False):
            cover[pair.truth] += pair.area_recall
        return cover >= COVERED
    boxes = [component.box for component in record.components]
    for pair in find_overlaps(truth.regions, [box_corners(box) for box in boxes], upright=True):
        size = np.ptp(truth.regions[pair.truth].polygon, axis=0).min()
        left, top, right, bottom = boxes[pair.detection]
        if pair.area_precision > 0.7 and max(right - left, bottom - top) >= SMALLEST_LETTER * size:
            cover[pair.truth] += pair.area_recall
    return cover >= INKED
