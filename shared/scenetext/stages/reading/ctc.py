"""From a CTC network's probabilities to text. Class 0 is the blank, and i + 1 `alphabet[i]`."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

_BEAM = 12
_UNLIKELY = 0.01


class Character(NamedTuple):
    text: str
    score: float
    step: int
    """Where it is surest."""


def score_of(characters: Sequence[Character]) -> float:
    """The probability of the three least sure, so that length alone does not lower it."""
    return math.prod(sorted(each.score for each in characters)[:3])


def best_path(probabilities: np.ndarray, alphabet: Sequence[str]) -> list[Character]:
    """The characters that the likeliest class at each of the (steps, classes) spells."""
    best = probabilities.argmax(axis=1)
    classes, peaks = best.tolist(), probabilities[np.arange(len(best)), best].tolist()
    characters: list[Character] = []
    last = 0
    for step, (index, peak) in enumerate(zip(classes, peaks, strict=True)):
        if index and index != last:
            characters.append(Character(alphabet[index - 1], peak, step))
        elif index and peak > characters[-1].score:
            characters[-1] = Character(alphabet[index - 1], peak, step)
        last = index
    return characters


def likely_texts(probabilities: np.ndarray, alphabet: Sequence[str]) -> dict[str, float]:
    """The likeliest texts with their probabilities, by a prefix beam search."""
    places = np.flatnonzero(probabilities > _UNLIKELY)
    steps, classes = np.divmod(places, probabilities.shape[1])
    found = zip(steps.tolist(), classes.tolist(), probabilities.take(places).tolist(), strict=True)
    # A path is its text so far, and its last class, which a repeat would merge with.
    paths = {("", 0): 1.0}
    for _, choices in groupby(found, key=itemgetter(0)):
        longer: dict[tuple[str, int], float] = {}
        for _, index, probability in choices:
            added = alphabet[index - 1] if index else ""
            for (text, last), so_far in paths.items():
                path = (text if index == last else text + added, index)
                longer[path] = longer.get(path, 0) + so_far * probability
        if len(longer) > len(paths):
            ranked = sorted(longer.items(), key=itemgetter(1), reverse=True)[:_BEAM]
            longer = {path: p for path, p in ranked if p >= _UNLIKELY * ranked[0][1]}
        paths = longer
    texts: dict[str, float] = defaultdict(float)
    for (text, _), probability in paths.items():
        texts[" ".join(text.split())] += probability
    return texts
