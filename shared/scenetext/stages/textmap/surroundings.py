"""A word's surroundings set how sure it must be: less so in a line, and still less on a page."""

import math

import cv2
import numpy as np

from scenetext.core.boxes import overlapping_pairs
from scenetext.core.picture import Picture
from scenetext.stages.textmap.proposals import Proposal

_SURE = 0.94
_NEIGHBOUR_BONUS = 0.4
"""The logits that a word gains from a sure word of its own size beside it."""
_NEIGHBOUR_REACH = 0.5
_PAGE_BONUS = 1.6
"""What it gains on a plain ground, as the sure words around it grow through `_PAGE_WORDS`."""
_PAGE_WORDS = (5, 12)
_PAGE_REACH = 6
"""Like the other reach, in the thicknesses of each word of a pair."""
_PLAIN_SHARE = 0.65
_PLAIN_LEVELS = 8
_PLAIN_MARGIN = 3


def raised(score: float, logits: float) -> float:
    odds = score * math.exp(logits)
    return odds / (odds + 1 - score)


def pre_threshold(min_score: float) -> float:
    """The lowest score that surroundings can raise to `min_score`."""
    return raised(min_score, -_NEIGHBOUR_BONUS - _PAGE_BONUS)


def _is_plain(picture: Picture, box: np.ndarray, size: float) -> bool:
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
    word, neighbour = word[is_sure[neighbour]], neighbour[is_sure[neighbour]]
    centres = (boxes[word, :2] + boxes[word, 2:]) / 2
    is_rival = ((boxes[neighbour, :2] < centres) & (centres < boxes[neighbour, 2:])).all(axis=1)
    alike = abs(np.log(sizes[word] / sizes[neighbour])) < math.log(2)
    return np.bincount(word[alike & ~is_rival], minlength=len(boxes))


def weigh_surroundings(proposals: list[Proposal], picture: Picture) -> None:
    boxes = np.array([proposal.box for proposal in proposals]).reshape(-1, 4)
    sizes = np.array([proposal.thickness / proposal.scale for proposal in proposals])
    is_sure = np.array([proposal.score > _SURE for proposal in proposals], bool)
    beside, around = (
        _sure_neighbours(boxes, sizes, is_sure, reach) for reach in (_NEIGHBOUR_REACH, _PAGE_REACH)
    )
    page_bonus = np.interp(around, _PAGE_WORDS, (0, _PAGE_BONUS)).tolist()
    for index, proposal in enumerate(proposals):
        score = raised(proposal.score, _NEIGHBOUR_BONUS * (beside[index] > 0))
        if page_bonus[index] and score < _SURE and _is_plain(picture, boxes[index], sizes[index]):
            # Never past the sure words, so that the order of rivals stays the network's.
            score = min(raised(score, page_bonus[index]), _SURE)
        proposal.score = float(score)
