"""The two ICDAR 2013 protocols, which give credit for split and merged words too."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from numpy.typing import ArrayLike

from scenetext.formats.truth import Region
from scenetext.scoring.counts import Score
from scenetext.scoring.overlaps import Ledger, RegionOverlap, find_overlaps, open_ledger

# All three are the competition's values.
AREA_RECALL = 0.8
AREA_PRECISION = 0.4
SPLIT_CREDIT = 0.8


def score_areas(
    truth: Sequence[Region], detections: Sequence[ArrayLike], *, deteval: bool
) -> Score:
    """Match upright boxes one to one, then splits, then merges.

    `deteval` adds that protocol's rules to the plain ICDAR 2013 ones: a one-to-one pair touches
    nothing else; a split or merge touches two boxes at least, and counts as one to one if only one
    of them qualifies; sums of area are rounded to four decimals.
    """
    overlaps = find_overlaps(truth, detections, upright=True)
    ledger = open_ledger(truth, len(detections), overlaps, ignore_above=AREA_PRECISION)
    of_truth: dict[int, list[RegionOverlap]] = defaultdict(list)
    of_detection: dict[int, list[RegionOverlap]] = defaultdict(list)
    for pair in overlaps:
        if ledger.is_free(pair):
            of_truth[pair.truth].append(pair)
            of_detection[pair.detection].append(pair)

    for pair in _sole_partners(overlaps):
        alone = len(of_truth[pair.truth]) == len(of_detection[pair.detection]) == 1
        if ledger.is_free(pair) and (alone or not deteval):
            ledger.match([pair.truth], [pair.detection])
    for index in sorted(of_truth):
        _match_split(of_truth[index], ledger, deteval)
    for index in sorted(of_detection):
        _match_merge(of_detection[index], ledger, deteval)
    return ledger.score()


def _sole_partners(overlaps: list[RegionOverlap]) -> list[RegionOverlap]:
    """The qualifying pairs in which neither has another partner, don't-care ones included."""
    pairs = [
        pair
        for pair in overlaps
        if pair.area_recall >= AREA_RECALL and pair.area_precision >= AREA_PRECISION
    ]
    per_truth = Counter(pair.truth for pair in pairs)
    per_detection = Counter(pair.detection for pair in pairs)
    return [p for p in pairs if per_truth[p.truth] == per_detection[p.detection] == 1]


def _match_split(touching: list[RegionOverlap], ledger: Ledger, deteval: bool) -> None:
    pieces = [p for p in touching if ledger.is_free(p) and p.area_precision >= AREA_PRECISION]
    if _reaches(sum(p.area_recall for p in pieces), AREA_RECALL, touching, deteval):
        credit = 1.0 if deteval and len(pieces) == 1 else SPLIT_CREDIT
        ledger.match([pieces[0].truth], [p.detection for p in pieces], credit)


def _match_merge(touching: list[RegionOverlap], ledger: Ledger, deteval: bool) -> None:
    words = [p for p in touching if ledger.is_free(p) and p.area_recall >= AREA_RECALL]
    if _reaches(sum(p.area_precision for p in words), AREA_PRECISION, touching, deteval):
        ledger.match([p.truth for p in words], [words[0].detection])


def _reaches(total: float, threshold: float, touching: list[RegionOverlap], deteval: bool) -> bool:
    if deteval:
        return len(touching) >= 2 and round(total, 4) >= threshold
    return total >= threshold
