"""What our own recogniser takes and gives, for the stage and the trainer alike."""

from enum import IntEnum

import cv2
import numpy as np

ROWS = 32
STRIDE = 8
"""A strip's width is a multiple of this. The network makes two CTC steps of each."""
UPSIDE_DOWN_SHARE = 0.065
"""Of the words that it is trained on."""


class Kind(IntEnum):
    """What a strip shows."""

    UPRIGHT = 0
    UPSIDE_DOWN = 1
    OTHER_SCRIPT = 2
    NOT_TEXT = 3


def columns_for(aspect: float) -> int:
    """The width of a strip that is `aspect` times as wide as it is high."""
    return STRIDE * max(round(aspect * ROWS / STRIDE), 2)


def standardised(grey: np.ndarray) -> np.ndarray:
    """Zero mean and about unit deviation, in float32."""
    mean, deviation = (each.item() for each in cv2.meanStdDev(grey))
    gain = 1 / (deviation + 2)
    return cv2.addWeighted(grey, gain, grey, 0, -mean * gain, dtype=cv2.CV_32F)
