"""From the network's answers along a word to a verdict on it.

`responses` holds one (windows, 37) array of class probabilities for each window width.
"""

import math
from collections.abc import Sequence

import numpy as np

from scenetext.stages.verify.strips import BACKGROUND, CHARACTERS

_UNLIKELY_ALONE = [CHARACTERS.index(character) for character in "O0IL"]
_SUREST = 0.002  # No window counts as surer than this, so that one cannot outvote the rest.


def passes_four_rules(responses: Sequence[np.ndarray]) -> bool:
    """The paper's section 3.4: a word is text if it satisfies the rules at any one width."""
    return any(map(_is_text, responses))


def _is_text(chances: np.ndarray) -> bool:
    classes = chances.argmax(axis=1)
    if len(classes) == 1 and classes[0] in _UNLIKELY_ALONE:  # Rule 3, an exception to 1 and 2.
        return False
    histogram = np.where(classes == BACKGROUND, -1, 1) * chances.max(axis=1)
    strongest_is_character = histogram[np.abs(histogram).argmax()] > 0  # Rule 1
    characters_outweigh = histogram.sum() > 0  # Rule 2
    return bool(strongest_is_character or characters_outweigh)  # Rule 4: otherwise, not text.


def text_score(responses: Sequence[np.ndarray]) -> float:
    """In 0..1: the mean log odds of text over windows and widths, as a probability."""
    odds = 0.0
    for chances in responses:
        background = chances[:, BACKGROUND].clip(_SUREST, 1 - _SUREST)
        odds += float(np.log(1 / background - 1).mean()) / len(responses)
    return 1 / (1 + math.exp(-odds))
