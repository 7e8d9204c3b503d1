"""What the network's output means: the contract between its trainer and its readers."""

from enum import IntEnum

STRIDE = 4
"""Input pixels along the side of one map cell."""

SHRINK = 0.27
"""A core is its word less this share of the word's thickness on every side."""

SMALL_TEXT = 14
"""Text thinner than this many input pixels lights `Channel.SMALL`."""


class Channel(IntEnum):
    CORE = 0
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
    RIGHT_TO_LEFT = 6
    """Logit: the word is in a script that reads from the right, such as Arabic or Hebrew."""
