"""What the network's output means: the contract between its trainer and its readers."""

from enum import IntEnum

import numpy as np

STRIDE = 4
"""Input pixels along the side of one map cell."""

SHRINK = 0.27
"""A kernel is its word less this share of the word's thickness on every side."""

SMALL_TEXT = 14
"""Text thinner than this many input pixels lights `Channel.SMALL`."""

EVEN_ODDS = 2.3
"""The `Channel.SCORE` of a kernel that is as likely a word as not: a score of 0.91."""

FIRST_FORMAT_SCORE = (0.6, 0.4)
"""Six-channel models have no `Channel.SCORE`; this blend of `KERNEL` and `TEXT` stands for it."""


class Channel(IntEnum):
    KERNEL = 0
    """Logit: the core of a word, which stays apart from its neighbours' cores."""
    TEXT = 1
    """Logit: anywhere on text."""
    SMALL = 2
    """Logit: text that deserves a closer look."""
    LOG_THICKNESS = 3
    """Natural log of the word's shorter side, in map cells."""
    COSINE = 4
    SINE = 5
    """Direction from the word's top left corner to its top right, y down."""
    SCORE = 6
    """Logit, averaged over a kernel: it is one whole word."""


def with_score(maps: np.ndarray) -> np.ndarray:
    """The maps of a six-channel model, and the score that such a model was made to be read by."""
    kernel, text = FIRST_FORMAT_SCORE
    score = np.minimum(kernel * maps[Channel.KERNEL] + text * maps[Channel.TEXT], 5)
    return np.concatenate([maps, score[None]])
