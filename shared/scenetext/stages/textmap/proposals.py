"""Read words off the network's maps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from scenetext.core.patches import patches_of
from scenetext.stages.textmap.channels import SHRINK, STRIDE, Channel
from scenetext.stages.textmap.maps import Maps, Window, logit, sigmoid
from scenetext.stages.textmap.outlines import grow_outline

_CORE_SHARE = 0.6
"""A word's score weighs the core's logits by this much, and those of text by the rest."""
_PLAIN_THICKNESS, _PLAIN_SHARE = 24, 1 / 36
_SIZE_PRIOR = 0.3
"""Logits for each e-fold of size in the image: most false alarms are a few pixels high."""
_THIN = 9.0
"""Words thinner than this, in pixels as seen, run together and break up."""
_CERTAIN = 5.0
"""Logits count up to this much, so that one sure letter cannot carry a doubtful word."""


@dataclass(slots=True)
class Proposal:
    polygon: np.ndarray
    """float32 (n, 2), in the full-size image."""
    box: Window
    angle: float
    score: float
    thickness: float
    """In pixels as the network saw them."""
    scale: float
    right_to_left: bool
    pass_number: int = 0
    """Proposals from the same pass never compete."""
    cut: bool = False
    """Whether it runs out of the window that the network saw."""


def _contour(probability: np.ndarray, threshold: float) -> np.ndarray | None:
    """The outline of one core, through the centres of pixels as the network saw them."""
    fine = cv2.resize(probability, None, fx=STRIDE, fy=STRIDE, interpolation=cv2.INTER_LINEAR)
    contours, _ = cv2.findContours(
        (fine > threshold).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if len(contours) > 1:
        return max(contours, key=cv2.contourArea)
    return contours[0] if contours else None


def plain_thickness(width: int, height: int) -> float:
    """The size at which a word's score is neither raised nor lowered. It grows with the picture,
    so that a photograph gets no more false alarms for having more pixels."""
    return max(_PLAIN_THICKNESS, _PLAIN_SHARE * math.sqrt(width * height))


def read_proposals(
    maps: Maps,
    threshold: float,
    min_score: float = 0,
    plain: float = _PLAIN_THICKNESS,
    finer: Sequence[Window] = (),
) -> list[Proposal]:
    """One proposal for each core that scores enough. `plain` is from `plain_thickness`.

    Thin words in the `finer` windows are left to the passes that see those more closely.
    """
    inside = maps.cells[Channel.CORE] > logit(threshold)
    if not inside.any():
        return []
    labels, boxes, _ = patches_of(inside)
    core, cells = sigmoid(maps.cells[Channel.CORE]), np.flatnonzero(inside)
    owner, probability = labels.take(cells), core.take(cells)
    values = maps.cells.reshape(len(Channel), -1).take(cells, axis=1)
    mass = np.maximum(np.bincount(owner, probability), 1e-6)
    logits = _CORE_SHARE * values[Channel.CORE] + (1 - _CORE_SHARE) * values[Channel.TEXT]
    mean_logit, log_thickness, cosine, sine, leftward = (
        (np.bincount(owner, probability * value) / mass).tolist()
        for value in (
            np.minimum(logits, _CERTAIN),
            *values[[Channel.LOG_THICKNESS, Channel.COSINE, Channel.SINE, Channel.RIGHT_TO_LEFT]],
        )
    )
    refined = np.zeros(inside.shape, bool)
    for window in finer:
        left, top, right, bottom = maps.to_cells(np.reshape(window, (2, 2))).ravel().clip(min=0)
        refined[round(top) : round(bottom), round(left) : round(right)] = True
    is_refined = (np.bincount(owner, probability * refined.take(cells)) > 0.9 * mass).tolist()
    proposals, outside = [], np.where(inside, 0, core)
    for label, (x, y, right, bottom) in enumerate(boxes.tolist(), start=1):
        seen = STRIDE * math.exp(log_thickness[label])
        if is_refined[label] and seen < _THIN:
            continue
        size = math.log(seen / maps.scale / plain)
        prior = _SIZE_PRIOR * min(max(size, -1), 2)
        if (score := 1 / (1 + math.exp(-mean_logit[label] - prior))) < min_score:
            continue
        left, top = max(x - 1, 0), max(y - 1, 0)
        around = np.s_[top : bottom + 1, left : right + 1]
        contour = _contour(
            np.where(labels[around] == label, core[around], outside[around]), threshold
        )
        if contour is None:
            continue
        polygon, angle = grow_outline(contour, SHRINK * seen, (cosine[label], sine[label]))
        polygon += (maps.left + STRIDE * left + 0.5, maps.top + STRIDE * top + 0.5)
        polygon = (polygon / maps.scale).astype(np.float32)
        xs, ys = polygon.T.tolist()
        box = min(xs), min(ys), max(xs), max(ys)
        proposals.append(
            Proposal(polygon, box, angle, score, seen, maps.scale, leftward[label] > 0)
        )
    return proposals
