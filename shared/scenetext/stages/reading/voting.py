"""Choosing the text of a word that one look has left in doubt."""

import string
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import scenetext_models
from scenetext.core.text import letters_and_digits

_KNOWN_WORD = 20
"""How many times likelier a reading counts if it is an English word. Tuned on validation images."""
_USUAL_LENGTH = 10
"""A longer text's probability is taken for each so many characters."""


@cache
def _dictionary() -> frozenset[str]:
    return frozenset((scenetext_models.FOLDER / "reader-words.txt").read_text("utf-8").split())


def _is_known(text: str) -> bool:
    bare = text.strip(string.punctuation)
    return bare.isalpha() and letters_and_digits(bare) in _dictionary()


def vote(looks: Sequence[Mapping[str, float]], *, dictionary: bool) -> tuple[str, float]:
    """The likeliest text over all the looks, and its score. One with a digit is never bent."""
    mean: dict[str, float] = defaultdict(float)
    for texts in looks:
        for text, probability in texts.items():
            mean[text] += probability / len(looks)
    weights = mean
    if dictionary and not any(map(str.isdigit, max(mean, key=mean.__getitem__))):
        weights = {text: p * _KNOWN_WORD if _is_known(text) else p for text, p in mean.items()}
    best = max(weights, key=weights.__getitem__)
    share = weights[best] / (1 + sum(weights.values()) - sum(mean.values()))
    return best, share ** (_USUAL_LENGTH / max(len(best), _USUAL_LENGTH))
