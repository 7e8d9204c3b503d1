"""Scores one image's detections against its truth."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scenetext.formats.truth import Region, character_window
from scenetext.scoring.counts import Counts, Protocol, Score
from scenetext.scoring.coverage import score_coverage
from scenetext.scoring.deteval import score_areas
from scenetext.scoring.end_to_end import score_end_to_end
from scenetext.scoring.overlaps import find_overlaps, open_ledger

MIN_IOU = 0.5  # ICDAR 2015
DONT_CARE_SHARE = 0.5  # ICDAR 2015; ours for characters, where the stroke paper names none
CHARACTER_OVERLAP = 0.8  # the stroke paper's Eq. 4


def score_polygons(
    truth: Sequence[Region],
    detections: Sequence[ArrayLike],
    protocol: Protocol = "deteval",
    texts: Sequence[str | None] | None = None,
) -> Score:
    """Score (n, 2) pixel-edge polygons.

    For `chars`, pass the truth's characters; for `end-to-end`, the detections' `texts`.
    """
    match protocol:
        case "deteval" | "icdar13":
            return score_areas(truth, detections, deteval=protocol == "deteval")
        case "iou":
            return _score_iou(truth, detections)
        case "coverage":
            return score_coverage(truth, detections)
        case "end-to-end":
            if texts is None or len(texts) != len(detections):
                raise ValueError("end-to-end needs a text, or None, for each detection")
            return score_end_to_end(truth, detections, texts)
        case "chars":
            return _score_characters(truth, detections)
    raise ValueError(f"the protocol {protocol!r} does not score polygons")


def score_pixels(
    ink: NDArray[np.bool_], detected: NDArray[np.bool_], characters: Sequence[Region] = ()
) -> Score:
    """Overlap of two masks of one shape, outside the boxes of don't-care `characters`."""
    cared = np.ones(ink.shape, bool)
    for character in characters:
        if character.ignore:
            cared[character_window(character)] = False
    ink, detected = ink & cared, detected & cared
    truth, found, both = (int(np.count_nonzero(m)) for m in (ink, detected, ink & detected))
    return Score(Counts.of_matches(both, truth - both, both, found - both))


def _score_iou(truth: Sequence[Region], detections: Sequence[ArrayLike]) -> Score:
    """ICDAR 2015: one to one, greedily in file order."""
    overlaps = find_overlaps(truth, detections, upright=False)
    ledger = open_ledger(truth, len(detections), overlaps, ignore_above=DONT_CARE_SHARE)
    for pair in overlaps:
        if pair.iou > MIN_IOU and ledger.is_free(pair):
            ledger.match([pair.truth], [pair.detection])
    return ledger.score()


def _score_characters(truth: Sequence[Region], detections: Sequence[ArrayLike]) -> Score:
    """Eq. 3-4 of the stroke paper, which define recall. Precision is its mirror image."""
    overlaps = find_overlaps(truth, detections, upright=True)
    fitting = [
        pair
        for pair in overlaps
        if min(pair.area_recall, pair.area_precision) >= CHARACTER_OVERLAP
        and not truth[pair.truth].ignore
    ]
    # Eq. 3 takes the best of all detections, so one that fits a character is never ignored.
    useful = {pair.detection for pair in fitting}
    others = [pair for pair in overlaps if pair.detection not in useful]
    ledger = open_ledger(truth, len(detections), others, ignore_above=DONT_CARE_SHARE)
    for pair in fitting:
        ledger.match([pair.truth], [pair.detection])
    return ledger.score()
