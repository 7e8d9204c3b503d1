"""Which way up each line stands, from its words' transcripts and from the rest of the picture."""

import math
from collections.abc import Sequence

import numpy as np

from scenetext.core.geometry import length_and_height
from scenetext.core.picture import Picture
from scenetext.core.records import Word
from scenetext.stages.reading.transcript import Recogniser, Transcript

_WORD_LIMIT = 8.0
"""In logits, as are the others: the most that one word can count for."""
_PICTURE_LIMIT = 6.0
_LEVEL_TEXT = 2.0
"""What counts against turning over text that is level, before anything is read."""


def evidence(transcripts: Sequence[Transcript]) -> float:
    """That a line is the right way up."""
    return sum(min(max(each.upright, -_WORD_LIMIT), _WORD_LIMIT) for each in transcripts)


def evidence_both_ways(first: Sequence[Transcript], turned: Sequence[Transcript]) -> float:
    """That the `first` reading of a line is the right one. How well each reads counts too."""
    legibility = sum(
        math.log((one.score + 0.03) / (other.score + 0.03))
        for one, other in zip(first, turned, strict=True)
    )
    return (evidence(first) - evidence(turned)) / 2 + legibility


def priors(lines: Sequence[Sequence[Word]], own: Sequence[float]) -> list[float]:
    """That each line is the right way up, from its angle and the `own` evidence of the others.

    Text mostly stands as its neighbours do, which settles "NO", "96" and other scripts.
    """
    directions = np.exp(1j * np.radians([words[0].angle for words in lines]))
    votes = directions * np.array(own)
    others = ((votes.sum() - votes) * directions.conj()).real
    level = _LEVEL_TEXT * directions.real * abs(directions.real)
    return list((level + _PICTURE_LIMIT * np.tanh(others / (2 * _PICTURE_LIMIT))).tolist())


def turn(word: Word, quarters: int) -> None:
    """Clockwise. Only a quadrilateral can be turned by one quarter."""
    shift = len(word.polygon) * quarters // 4
    word.polygon = word.polygon[shift:] + word.polygon[:shift]
    word.angle = round(180 - (180 - word.angle + 90 * quarters) % 360, 1)


def lay_down_sideways_words(reader: Recogniser, picture: Picture, words: Sequence[Word]) -> None:
    """Turn by a quarter each tall outline that holds a word on its side, not upright letters."""
    sizes = np.array([length_and_height(word.polygon) for word in words]).reshape(-1, 2)
    axes = np.exp(2j * np.radians([word.angle for word in words]))
    lengths = sizes[:, 0] / sizes[:, 1]
    lies_across = (axes.conj() * (axes @ np.maximum(lengths - 1, 0))).real < -2
    for word, length, across in zip(words, lengths, lies_across, strict=True):
        if len(word.polygon) == 4 and length < (1.3 if across else 0.5):
            polygon = np.array(word.polygon, float)
            upright, down, up = (
                reader.read(picture, np.roll(polygon, -shift, axis=0)) for shift in (0, 1, 3)
            )
            # A stack also reads downwards, so that counts only where the other text runs so too.
            rivals = (up, down) if across else (up,)
            best = max(rivals, key=lambda each: each.upright)
            if (
                len(best.text) > 1
                and best.score > max(upright.score, 0.5)
                and best.upright >= down.upright
            ):
                turn(word, 1 if best is down else 3)
