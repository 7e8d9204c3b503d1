"""The `read-words` stage: read each word, and mend the detection by what was read."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from scenetext.core.geometry import box_corners, is_stack
from scenetext.core.picture import Picture
from scenetext.core.records import Line, Record, Word
from scenetext.core.threads import spread
from scenetext.stages.grouping.options import GroupLinesOptions
from scenetext.stages.grouping.pruning import keep_words
from scenetext.stages.grouping.stage import pad_words, regroup
from scenetext.stages.reading.options import ReadWordsOptions
from scenetext.stages.reading.orientation import (
    evidence,
    evidence_both_ways,
    lay_down_sideways_words,
    priors,
    turn,
)
from scenetext.stages.reading.recognisers import recogniser
from scenetext.stages.reading.splitting import join_broken_words, split
from scenetext.stages.reading.transcript import LEGIBLE, Piece, Recogniser, Transcript

_ADMIT, _KEEP = 1.8, 4.0
"""Thresholds on the sums of logits in `_is_text`, tuned on validation images."""
_OTHER_SCRIPT = 0.9
_FOREIGN = 20
"""A word is dropped only if no text is so many times likelier than another script."""
_CLEARLY_UPRIGHT = 4.0
"""A line with this many logits is not also read the other way up."""


def _first_reading(reader: Recogniser, picture: Picture, polygon: np.ndarray) -> Transcript:
    """A tall outline holds one letter, or a stack of them, which is read from the top."""
    transcript = reader.read(picture, polygon)
    if len(polygon) == 4 and is_stack(polygon):
        downward = reader.read(picture, np.roll(polygon, -1, axis=0))
        if len(downward.text) > 1 and downward.score > transcript.score - 0.3:
            whole = Piece(downward.text.replace(" ", ""), downward.score, 1)
            return downward._replace(pieces=[whole])
    return transcript


def _read_lines(
    reader: Recogniser, picture: Picture, lines: Sequence[Sequence[Word]], may_turn: bool
) -> dict[int, Transcript]:
    """Each word's transcript, by id. A line that reads better upside down is turned over."""

    def read(words: Sequence[Word], *, turned: bool = False) -> list[Transcript]:
        polygons = (np.array(word.polygon, float) for word in words)
        rolled = (np.roll(each, len(each) // 2, axis=0) if turned else each for each in polygons)
        return [_first_reading(reader, picture, polygon) for polygon in rolled]

    readings = spread(read, lines)
    own = [evidence(each) for each in readings]
    found: dict[int, Transcript] = {}
    for words, transcripts, upright, prior in zip(
        lines, readings, own, priors(lines, own), strict=True
    ):
        if may_turn and upright + prior < _CLEARLY_UPRIGHT:
            turned = read(words, turned=True)
            if evidence_both_ways(transcripts, turned) + prior < 0:
                transcripts = turned
                for word in words:
                    turn(word, 2)
        found.update(zip((word.id for word in words), transcripts, strict=True))
    return found


def _logit(probability: float) -> float:
    return math.log((probability + 0.001) / (1.001 - probability))


def _is_text(word: Word, transcript: Transcript, *, doubtful: bool) -> bool:
    """The detector's score and the reader's together. One that a user drew always is."""
    if word.score is None:
        return True
    if doubtful:
        is_word = sum(map(str.isalnum, transcript.text)) > 1 and transcript.score > LEGIBLE
        return is_word and _logit(word.score) + _logit(min(transcript.score, 0.98)) / 2 > _ADMIT
    may_be_text = transcript.not_text <= max(_FOREIGN * transcript.other_script, 0.1)
    return may_be_text or _logit(word.score) - _logit(transcript.not_text) > _KEEP


def _give_text(item: Word | Line, text: str, score: float, options: ReadWordsOptions) -> None:
    is_read = text and score >= options.min_text_score
    item.text, item.text_score = (text, round(score, 3)) if is_read else (None, None)


def _lines_of_words(record: Record) -> list[list[Word]]:
    """Each word once: with its line, or else alone."""
    free = {word.id: word for word in record.words}
    lines = [[free.pop(key) for key in line.words if key in free] for line in record.lines]
    return [*filter(None, lines), *([word] for word in free.values())]


def _mend(
    record: Record, doubtful: list[Word], found: dict[int, Transcript], options: ReadWordsOptions
) -> None:
    # Among words of a script that it lacks, the reader is no judge of what is text.
    if all(found[word.id].other_script < _OTHER_SCRIPT for word in record.words):
        keep_words(record, [w for w in record.words if _is_text(w, found[w.id], doubtful=False)])
    admitted = [word for word in doubtful if _is_text(word, found[word.id], doubtful=True)]
    components = {component.id: component for component in record.components}
    words = []
    for word in [*record.words, *admitted]:
        pieces = found[word.id].pieces
        if len(pieces) < 2 or word.text is None or word.score is None:
            words.append(word)
            continue
        for part, piece in zip(split(record, word, pieces, components), pieces, strict=True):
            _give_text(part, piece.text, piece.score, options)
            words.append(part)
    record.words = words


def run(record: Record, picture: Picture, options: ReadWordsOptions) -> None:
    reader = recogniser(options.model, options.dictionary)
    doubtful = record.doubtful if options.mend else []
    pad_words(record, doubtful, GroupLinesOptions.word_padding, picture.bounds)
    record.doubtful = []
    before = [(word.id, word.angle) for word in record.words]
    if options.mend:
        lay_down_sideways_words(reader, picture, [*record.words, *doubtful])
    lines = _lines_of_words(record) + [[word] for word in doubtful]
    found = _read_lines(reader, picture, lines, options.mend)
    if options.mend:
        join_broken_words(reader, picture, record, lines, found)
    for word in [*record.words, *doubtful]:
        _give_text(word, found[word.id].text, found[word.id].score, options)
    drawn = [line for line in record.lines if not line.words]
    if options.mend:
        _mend(record, doubtful, found, options)
    if before != [(word.id, word.angle) for word in record.words]:
        regroup(record)
        record.lines += drawn
    read = {word.id: word for word in record.words if word.text}
    for line in record.lines:
        if line.words:
            words = [read[key] for key in line.words if key in read]
            line.text = " ".join(word.text or "" for word in words) or None
            line.text_score = min((word.text_score or 0 for word in words), default=None)
        else:
            transcript = reader.read(picture, np.array(line.polygon, float))
            _give_text(line, transcript.text, transcript.score, options)


def read_crops(
    crops: Iterable[np.ndarray], options: ReadWordsOptions
) -> Iterator[tuple[str | None, float | None]]:
    """The text and its score for each RGB picture of one word."""
    for crop in crops:
        height, width = crop.shape[:2]
        box = (0, 0, width, height)
        word = Word(id=0, box=box, polygon=box_corners(box).tolist(), angle=0)
        record = Record(recipe="", image="", width=width, height=height, words=[word], next_id=1)
        run(record, Picture.of(crop), options)
        yield word.text, word.text_score
