"""Choose among the proposals that different scales make for the same text."""

import math

import cv2
import numpy as np

from scenetext.neighbours import overlapping_pairs
from scenetext.textmap.proposals import Proposal

_BEST_THICKNESS = 30.0
_SIZE_PENALTY = 0.1
_CUT_PENALTY = 0.3
_SAME_TEXT = 0.4
"""Two proposals compete when this share of the smaller lies inside the other."""


def _merit(proposal: Proposal) -> float:
    """Its score, less a penalty for having been seen too small, too large or only in part."""
    misfit = math.log(proposal.thickness / _BEST_THICKNESS) ** 2
    return proposal.score - _SIZE_PENALTY * misfit - _CUT_PENALTY * proposal.cut


def merge_scales(proposals: list[Proposal], min_score: float) -> list[Proposal]:
    ranked = sorted((p for p in proposals if p.score >= min_score), key=_merit, reverse=True)
    hulls = [cv2.convexHull(proposal.polygon) for proposal in ranked]
    boxes = np.array([[*hull.min(axis=0)[0], *hull.max(axis=0)[0]] for hull in hulls])
    beaten: set[int] = set()
    for better, worse in overlapping_pairs(boxes).tolist():
        if better in beaten or worse in beaten or ranked[better].scale == ranked[worse].scale:
            continue
        shared, _ = cv2.intersectConvexConvex(hulls[better], hulls[worse])
        if shared > _SAME_TEXT * min(cv2.contourArea(hulls[i]) for i in (better, worse)):
            beaten.add(worse)
    return [proposal for index, proposal in enumerate(ranked) if index not in beaten]
