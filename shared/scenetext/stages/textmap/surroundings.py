"""A word's surroundings set how sure it must be: less so in a line, and still less on a page."""

import math

import cv2
import numpy as np

from scenetext.core.boxes import overlapping_pairs, pairs_with_iou
from scenetext.core.picture import Picture
from scenetext.stages.textmap.proposals import Proposal

_SURE = 0.94
_NEIGHBOUR_BONUS = 0.4
"""The logits that a word gains from a sure word of its own size beside it; half, from one near."""
_NEIGHBOUR_REACH = 0.5
_AGREEMENT_BONUS = 0.6
"""What it gains if a pass at another scale finds it too, as that score grows through `_AGREED`."""
_AGREED, _SAME_BOX = (0.6, 0.9), 0.6
_PAGE_BONUS = 3.0
"""What it gains on a plain ground, as the sure words around it grow through `_NEAR_WORDS`, and
those of all the passes through `_PAGE_WORDS`. A signpost has too few, so its arrows gain little."""
_NEAR_WORDS, _PAGE_WORDS = (0, 3), (12, 30)
_PAGE_REACH = 6
"""Like the other reach, in the thicknesses of each word of a pair."""
_PAGE_CEILING = 0.96
_PLAIN_SHARE = 0.55
_PLAIN_LEVELS = 8
_PLAIN_MARGIN = 3


def raised(score: float, logits: float) -> float:
    odds = score * math.exp(logits)
    return odds / (odds + 1 - score)


def pre_threshold(min_score: float) -> float:
    """The lowest score that surroundings can raise to `min_score`."""
    return raised(min_score, -_AGREEMENT_BONUS - _NEIGHBOUR_BONUS - _PAGE_BONUS)


def is_on_plain_ground(picture: Picture, box: np.ndarray, size: float) -> bool:
    """Whether most pixels on and around a word are of one grey, as paper and screens are."""
    around = box + _PLAIN_MARGIN * size * np.array([-1, -1, 1, 1])
    scale = 2.0 ** -max(math.floor(math.log2(size / 8)), 0)
    grey = cv2.cvtColor(picture.view(scale, around.tolist()).pixels, cv2.COLOR_RGB2GRAY)
    below = np.bincount(grey.ravel() // 2, minlength=128 + _PLAIN_LEVELS).cumsum()
    within = below[_PLAIN_LEVELS:] - below[:-_PLAIN_LEVELS]
    return bool(max(within.max(), below[_PLAIN_LEVELS]) > _PLAIN_SHARE * grey.size)


def _sure_neighbours(
    boxes: np.ndarray, sizes: np.ndarray, is_sure: np.ndarray, reach: float
) -> np.ndarray:
    """For each box, how many sure ones of like size are within reach, its own rivals apart."""
    pairs = overlapping_pairs(boxes + reach * sizes[:, None] * (-1, -1, 1, 1))
    word, neighbour = np.vstack([pairs, pairs[:, ::-1]]).T
    left, top, right, bottom = (side[neighbour] for side in boxes.T)
    x, y = (middle[word] for middle in (boxes[:, :2] + boxes[:, 2:]).T / 2)
    is_rival = (left < x) & (x < right) & (top < y) & (y < bottom)
    alike = abs(np.log(sizes[word] / sizes[neighbour])) < math.log(2)
    return np.bincount(word[is_sure[neighbour] & alike & ~is_rival], minlength=len(boxes))


def _second_opinions(boxes: np.ndarray, scales: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each box, the best score of one like it from another scale, or 0."""
    pairs, iou = pairs_with_iou(boxes)
    pairs = pairs[:, (iou > _SAME_BOX) & (scales[pairs[0]] != scales[pairs[1]])]
    best = np.zeros(len(boxes))
    np.maximum.at(best, pairs.ravel(), scores[pairs[::-1].ravel()])
    return best


def weigh_surroundings(proposals: list[Proposal], picture: Picture) -> None:
    if len(proposals) < 2:
        return
    measures = np.array([(*each.box, each.thickness, each.scale, each.score) for each in proposals])
    boxes, (seen, scales, scores) = measures[:, :4], measures[:, 4:].T
    sizes = seen / scales
    beside, around = (
        _sure_neighbours(boxes, sizes, scores > _SURE, reach)
        for reach in (_NEIGHBOUR_REACH, _PAGE_REACH)
    )
    agreement = np.interp(_second_opinions(boxes, scales, scores), _AGREED, (0, _AGREEMENT_BONUS))
    bonus = (agreement + _NEIGHBOUR_BONUS * np.where(beside, 1, (around > 0) / 2)).tolist()
    fullest = np.interp(np.count_nonzero(scores > _SURE), _PAGE_WORDS, (0, _PAGE_BONUS))
    page_bonus = np.interp(around, _NEAR_WORDS, (0, fullest)).tolist()
    for index, proposal in enumerate(proposals):
        score = raised(proposal.score, bonus[index])
        if (
            page_bonus[index]
            and score < _PAGE_CEILING
            and is_on_plain_ground(picture, boxes[index], sizes[index])
        ):
            # Never past the sure words, so that the order of rivals stays the network's.
            score = min(raised(score, page_bonus[index]), _PAGE_CEILING)
        proposal.score = float(score)
