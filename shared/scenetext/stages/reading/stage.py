"""The `read-words` stage."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from scenetext.core.geometry import box_corners
from scenetext.core.networks import network
from scenetext.core.picture import Picture
from scenetext.core.records import Record, Word
from scenetext.core.stage import model_path
from scenetext.core.straighten import straighten
from scenetext.stages.reading.ctc import best_path
from scenetext.stages.reading.options import ReadWordsOptions
from scenetext.stages.reading.paddle import PaddleRecogniser


@cache
def _recogniser(model: str) -> PaddleRecogniser:
    return PaddleRecogniser(network(model), model_path(model))


def run(record: Record, picture: Picture, options: ReadWordsOptions) -> None:
    recogniser = _recogniser(options.model)
    for word in record.words:
        strip = straighten(picture, word.polygon, recogniser.rows, 0.1, 0.05)
        text, score = best_path(recogniser.probabilities(strip), recogniser.alphabet)
        is_read = bool(text) and score >= options.min_text_score
        word.text, word.text_score = (text, round(score, 3)) if is_read else (None, None)
    words = {word.id: word for word in record.words if word.text}
    for line in record.lines:
        read = [words[member] for member in line.words if member in words]
        line.text = " ".join(word.text or "" for word in read) or None
        line.text_score = min((word.text_score or 0 for word in read), default=None)


def read_crops(
    crops: Iterable[np.ndarray], options: ReadWordsOptions
) -> Iterator[tuple[str | None, float | None]]:
    """The text and its score for each RGB picture of one word."""
    for crop in crops:
        height, width = crop.shape[:2]
        box = (0, 0, width, height)
        word = Word(id=0, box=box, polygon=box_corners(box).tolist(), angle=0)
        record = Record(recipe="", image="", width=width, height=height, words=[word])
        run(record, Picture.of(crop), options)
        yield word.text, word.text_score
