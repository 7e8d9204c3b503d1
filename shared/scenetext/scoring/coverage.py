"""Whether text was found at all, however it was cut into words or lines."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from scenetext.formats.truth import Region
from scenetext.scoring.counts import Counts, Score
from scenetext.scoring.overlaps import covered_shares, find_overlaps

MIN_COVER = 0.5


def score_coverage(truth: Sequence[Region], detections: Sequence[ArrayLike]) -> Score:
    """Recall is of words that are half covered; precision, of detections that touch a word."""
    cared = [index for index, region in enumerate(truth) if not region.ignore]
    shares = covered_shares([truth[index].polygon for index in cared], detections)
    missed = [cared[row] for row in np.flatnonzero(shares < MIN_COVER)]
    overlaps = find_overlaps(truth, detections, upright=False)
    right = {pair.detection for pair in overlaps if not truth[pair.truth].ignore}
    false = sorted(set(range(len(detections))) - {pair.detection for pair in overlaps})
    counts = Counts.of_matches(len(cared) - len(missed), len(missed), len(right), len(false))
    return Score(counts, missed, false)
