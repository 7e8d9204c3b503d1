"""Choose among the proposals that different scales make for the same text."""

import math

import cv2

from scenetext.core.boxes import overlapping_pairs
from scenetext.stages.textmap.proposals import Proposal

DOUBTFUL = 0.6
"""From this score up, a reader can tell words from false alarms."""
_BEST_THICKNESS = 26.0
_SIZE_PENALTY = 0.04
_CUT_PENALTY = 0.3
_SAME_TEXT = 0.4
"""Two proposals compete when this share of the smaller lies inside the other."""


def _rank(proposal: Proposal) -> float:
    """Its score, less a penalty for having been seen too small, too large or only in part."""
    misfit = math.log(proposal.thickness / _BEST_THICKNESS) ** 2
    return proposal.score - _SIZE_PENALTY * misfit - _CUT_PENALTY * proposal.cut


def _same_text(one: Proposal, other: Proposal) -> bool:
    hulls = cv2.convexHull(one.polygon), cv2.convexHull(other.polygon)
    shared, _ = cv2.intersectConvexConvex(*hulls)
    return shared > _SAME_TEXT * min(map(cv2.contourArea, hulls))


def merge_scales(proposals: list[Proposal], min_score: float) -> list[Proposal]:
    """The winners. Those under `min_score` are doubtful, and win only where no other word is."""
    ranked = [each for each in proposals if each.score >= min(min_score, DOUBTFUL)]
    ranked.sort(key=lambda each: (each.score < min_score, -_rank(each)))
    beaten = set()
    for better, worse in overlapping_pairs([each.box for each in ranked]).tolist():
        if better in beaten or worse in beaten:
            continue
        one, other = ranked[better], ranked[worse]
        if one.pass_number != other.pass_number and _same_text(one, other):
            beaten.add(worse)
    return [proposal for index, proposal in enumerate(ranked) if index not in beaten]
