"""From the network's answers along a word to a verdict on it.

`responses` holds one (windows, 37) array of class probabilities for each window width.
"""

import math
from collections.abc import Sequence

import numpy as np

from scenetext.stages.verify.strips import BACKGROUND, CHARACTERS

_UNLIKELY_ALONE = [CHARACTERS.index(character) for character in "O0IL"]
_SUREST = 0.002  # No window counts as surer than this, so that one cannot outvote the rest.
_AMPLE_LENGTH, _LENGTH_WEIGHT = 5.0, 2.0
"""A word this many heights long needs only even odds."""


def passes_four_rules(responses: Sequence[np.ndarray]) -> bool:
    """The paper's section 3.4: a word is text if it satisfies the rules at any one width."""
    return any(map(_is_text, responses))


def _is_text(probabilities: np.ndarray) -> bool:
    classes = probabilities.argmax(axis=1)
    if len(classes) == 1 and classes[0] in _UNLIKELY_ALONE:  # Rule 3, an exception to 1 and 2.
        return False
    histogram = np.where(classes == BACKGROUND, -1, 1) * probabilities.max(axis=1)
    strongest_is_character = histogram[np.abs(histogram).argmax()] > 0  # Rule 1
    characters_outweigh = histogram.sum() > 0  # Rule 2
    return bool(strongest_is_character or characters_outweigh)  # Rule 4: otherwise, not text.


def text_logit(responses: Sequence[np.ndarray]) -> float:
    """The mean log odds of text, over the windows of each width and then over the widths."""
    backgrounds = (each[:, BACKGROUND].clip(_SUREST, 1 - _SUREST) for each in responses)
    return sum(float(np.log(1 / each - 1).mean()) for each in backgrounds) / len(responses)


def in_context(logits: np.ndarray, aspects: np.ndarray, are_drawn: np.ndarray) -> np.ndarray:
    """The logits of one line's words, given their length over height.

    False words are mostly short, whatever their script, so it is those that need the network to be
    sure. That is not held against a word that a user drew.
    """
    lengths = np.where(are_drawn, 1, aspects / _AMPLE_LENGTH)
    line = logits @ aspects / aspects.sum()
    return np.asarray((logits + line) / 2 + _LENGTH_WEIGHT * np.log(lengths))


def probability(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
