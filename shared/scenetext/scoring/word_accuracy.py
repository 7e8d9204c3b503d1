"""How well cropped words are read."""

from collections.abc import Sequence
from typing import NamedTuple

from scenetext.core.text import composed, letters_and_digits
from scenetext.formats.word_sets import CroppedWord
from scenetext.stages.reading.options import ReadWordsOptions


class WordAccuracy(NamedTuple):
    words: int
    accuracy: float
    """Right on letters and digits, without case or accents. Labels that have none are left out."""
    exact: float
    """Right with case, accents and marks."""
    unread: int
    """Given no text, which is never right."""
    wrong: list[int]
    """The positions that `accuracy` counts as wrong."""


def read_word_set(words: Sequence[CroppedWord], model: str | None = None) -> list[str | None]:
    """What `read-words` makes of each, with `model` or else the shipped one."""
    from scenetext.stages.reading.stage import read_crops

    options = ReadWordsOptions(model=model) if model else ReadWordsOptions()
    return [text for text, _ in read_crops((word.pixels() for word in words), options)]


def score_readings(labels: Sequence[str], readings: Sequence[str | None]) -> WordAccuracy:
    pairs = [(label, reading or "") for label, reading in zip(labels, readings, strict=True)]
    plain = [(letters_and_digits(label), letters_and_digits(reading)) for label, reading in pairs]
    scored = sum(bool(label) for label, _ in plain)
    wrong = [index for index, (label, reading) in enumerate(plain) if label and label != reading]
    exact = sum(bool(read) and composed(label) == composed(read) for label, read in pairs)
    unread = sum(not reading for _, reading in pairs)
    accuracy = (scored - len(wrong)) / max(scored, 1)
    return WordAccuracy(len(pairs), accuracy, exact / max(len(pairs), 1), unread, wrong)
