"""What rows of strokes say about where, and how closely, the network should look."""

import math

import cv2
import numpy as np

from scenetext.core.picture import Picture
from scenetext.stages.textmap.channels import SMALL_TEXT, STRIDE, Channel
from scenetext.stages.textmap.maps import Maps, logit
from scenetext.stages.textmap.surroundings import is_on_plain_ground

_PLAIN_ROW = 6
"""Once a row is this thick as seen, the network can tell for itself if it is text."""
_CLEAR_ROW = 12
"""And once it is this thick, its words need no closer look."""
LONG_ROW = 60
_STARK = 60
"""The deviation of grey levels in a row of print that was laid over a photograph."""
_PAGE_SHARE = 0.025


def _thickness_and_length(rows: np.ndarray) -> np.ndarray:
    return np.sort(rows[:, 2:] - rows[:, :2], axis=1).T


def fill_a_page(rows: np.ndarray, area: float) -> bool:
    thickness, length = _thickness_and_length(rows)
    return bool(thickness @ length > _PAGE_SHARE * area)


def page_scale(rows: np.ndarray, doubled: float, least_last: float) -> float:
    """A page's second scale. Print that would still be small at `doubled` skips to a last pass."""
    thickness, length = _thickness_and_length(rows)
    usual = np.quantile(thickness, 0.5, weights=length, method="inverted_cdf")
    if usual * doubled > _CLEAR_ROW:
        return doubled
    return float(max(doubled, 0.9 * _CLEAR_ROW / usual, least_last))


def _is_stark(picture: Picture, row: np.ndarray) -> bool:
    return bool(cv2.meanStdDev(picture.view(1.0, row.tolist()).pixels)[1].max() > _STARK)


def likely_print(rows: np.ndarray, picture: Picture, scale: float) -> np.ndarray:
    """Of the rows too thin to judge. In a photograph, most short ones are chance in a texture."""
    is_likely = [
        thickness * scale < _PLAIN_ROW
        and (
            length >= LONG_ROW
            or _is_stark(picture, row)
            or is_on_plain_ground(picture, row, thickness)
        )
        for row, thickness, length in zip(rows, *_thickness_and_length(rows).tolist(), strict=True)
    ]
    return rows[np.flatnonzero(is_likely)]


def unexplained_rows(maps: Maps, rows: np.ndarray) -> np.ndarray:
    """The cells under rows that are too thin to judge, and not part of larger text."""
    under = np.zeros(maps.cells.shape[1:], bool)
    if not len(rows):
        return under
    thin = rows[_thickness_and_length(rows)[0] * maps.scale < _PLAIN_ROW]
    boxes = maps.to_cells(thin.reshape(-1, 2, 2)).reshape(-1, 4)
    boxes = boxes[((boxes[:, 2:] > 0) & (boxes[:, :2] < under.shape[::-1])).all(axis=1)]
    for left, top, right, bottom in boxes.clip(min=0).astype(int).tolist():
        under[top : bottom + 1, left : right + 1] = True
    is_large = maps.cells[Channel.LOG_THICKNESS] > math.log(SMALL_TEXT / STRIDE)
    unexplained: np.ndarray = under & ~(is_large & (maps.cells[Channel.TEXT] > logit(0.7)))
    return unexplained
