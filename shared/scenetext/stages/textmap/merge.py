"""Choose among the proposals that different scales make for the same text."""

import math

import cv2

from scenetext.core.boxes import overlapping_pairs
from scenetext.stages.textmap.proposals import Proposal

DOUBTFUL = 0.6
"""From this score up, a reader can tell words from false alarms."""
_BEST_THICKNESS = 50.0
_SIZE_PENALTY = 0.08
_CUT_PENALTY = 0.3
_SAME_TEXT = 0.5
"""Two proposals compete when this share of the smaller lies inside the other."""
_PIECE, _LARGE_PIECE, _SURE = 0.4, 0.7, 0.9
"""The shares of a sure word that pieces must cover: more, if it is the word cut short."""
_ALIKE = 1.3


def _rank(proposal: Proposal) -> float:
    """Its score, less a penalty for having been seen too small, too large or only in part."""
    misfit = math.log(proposal.thickness / _BEST_THICKNESS) ** 2
    return proposal.score - _SIZE_PENALTY * misfit - _CUT_PENALTY * proposal.cut


def _rivals(proposals: list[Proposal]) -> list[dict[int, float]]:
    """For each, those of other passes for the same text, and how much of it they cover."""
    hulls = [cv2.convexHull(proposal.polygon) for proposal in proposals]
    areas = [max(cv2.contourArea(hull), 1) for hull in hulls]
    rivals: list[dict[int, float]] = [{} for _ in proposals]
    for one, other in overlapping_pairs([proposal.box for proposal in proposals]).tolist():
        if proposals[one].pass_number != proposals[other].pass_number:
            shared, _ = cv2.intersectConvexConvex(hulls[one], hulls[other])
            if shared > _SAME_TEXT * min(areas[one], areas[other]):
                rivals[one][other], rivals[other][one] = shared / areas[one], shared / areas[other]
    return rivals


def _outweighs(whole: Proposal, pieces: list[Proposal], covered: float, min_score: float) -> bool:
    """Pieces of better rank must not cost the rest of a sure word."""
    if whole.score < max(min_score, _SURE) or len(pieces) > 2:
        return False
    first = pieces[0]
    is_alike = whole.thickness / whole.scale < _ALIKE * first.thickness / first.scale
    goes_on = len(pieces) == 1 and is_alike and whole.score > first.score and not whole.cut
    return covered < (_LARGE_PIECE if goes_on else _PIECE)


def merge_scales(proposals: list[Proposal], min_score: float) -> list[Proposal]:
    """The winners. Those under `min_score` are doubtful, and win only where no other word is."""
    ranked = [each for each in proposals if each.score >= min(min_score, DOUBTFUL)]
    ranked.sort(key=lambda each: (each.score < min_score, -_rank(each)))
    winners: set[int] = set()
    for index, rivals in enumerate(_rivals(ranked)):
        better = winners & rivals.keys()
        covered = sum(rivals[each] for each in better)
        if not better or _outweighs(ranked[index], [ranked[i] for i in better], covered, min_score):
            winners -= better
            winners.add(index)
    return [ranked[index] for index in sorted(winners)]
