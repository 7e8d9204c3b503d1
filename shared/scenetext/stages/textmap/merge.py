"""Choose among the proposals that different scales make for the same text."""

import math
from dataclasses import replace

import cv2
import numpy as np

from scenetext.core.boxes import overlapping_pairs
from scenetext.stages.textmap.proposals import Proposal

_BEST_THICKNESS = 26.0
_SIZE_PENALTY = 0.04
_CUT_PENALTY = 0.3
_SAME_TEXT = 0.4
"""Two proposals compete when this share of the smaller lies inside the other."""
_COMPANY = 0.4
"""The logits that a word gains from a sure word of its own size nearby. Short words need it."""
_SURE = 0.94
_DOUBTFUL = 0.6
"""From this score up, a reader can tell words from false alarms."""
_NEARBY = 0.5
"""Each word's reach, in its thickness."""


def _rank(proposal: Proposal) -> float:
    """Its score, less a penalty for having been seen too small, too large or only in part."""
    misfit = math.log(proposal.thickness / _BEST_THICKNESS) ** 2
    return proposal.score - _SIZE_PENALTY * misfit - _CUT_PENALTY * proposal.cut


def _raised(score: float, logits: float) -> float:
    odds = score * math.exp(logits)
    return odds / (odds + 1 - score)


def least_hopeful(min_score: float) -> float:
    """The lowest score that is doubtful, or that company can raise to `min_score`."""
    return min(_raised(min_score, -_COMPANY), _DOUBTFUL)


def _in_company(proposals: list[Proposal], boxes: np.ndarray) -> list[Proposal]:
    sizes = np.array([proposal.thickness / proposal.scale for proposal in proposals])
    sure = np.array([proposal.score > _SURE for proposal in proposals], bool)
    pairs = overlapping_pairs(boxes + _NEARBY * sizes[:, None] * (-1, -1, 1, 1))
    word, neighbour = np.vstack([pairs, pairs[:, ::-1]]).T
    apart = ((boxes[word, :2] + boxes[word, 2:]) / 2 - boxes[neighbour, :2]) / np.maximum(
        boxes[neighbour, 2:] - boxes[neighbour, :2], 1
    )
    is_rival = (abs(apart - 0.5) < 0.5).all(axis=1)
    alike = abs(np.log(sizes[word] / sizes[neighbour])) < math.log(2)
    helped = set(word[sure[neighbour] & alike & ~is_rival].tolist())
    return [
        replace(each, score=_raised(each.score, _COMPANY)) if index in helped else each
        for index, each in enumerate(proposals)
    ]


def merge_scales(proposals: list[Proposal], min_score: float) -> list[Proposal]:
    """The winners. Those under `min_score` are doubtful, and win only where no other word is."""
    ranked = sorted(proposals, key=_rank, reverse=True)
    hulls = [cv2.convexHull(proposal.polygon) for proposal in ranked]
    boxes = np.array([[*h.min(axis=0)[0], *h.max(axis=0)[0]] for h in hulls]).reshape(-1, 4)
    ranked = _in_company(ranked, boxes)
    order = np.argsort([each.score < min_score for each in ranked], kind="stable")
    ranked, hulls, boxes = [ranked[i] for i in order], [hulls[i] for i in order], boxes[order]
    beaten = {i for i, each in enumerate(ranked) if each.score < min(min_score, _DOUBTFUL)}
    for better, worse in overlapping_pairs(boxes).tolist():
        if (
            better in beaten
            or worse in beaten
            or ranked[better].pass_number == ranked[worse].pass_number
        ):
            continue
        shared, _ = cv2.intersectConvexConvex(hulls[better], hulls[worse])
        if shared > _SAME_TEXT * min(cv2.contourArea(hulls[i]) for i in (better, worse)):
            beaten.add(worse)
    return [proposal for index, proposal in enumerate(ranked) if index not in beaten]
