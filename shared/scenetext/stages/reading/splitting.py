"""Cutting a word where the reader finds a space, and joining two where it finds none."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from scenetext.core.geometry import extent_of, outline, spine
from scenetext.core.picture import Picture
from scenetext.core.records import Component, Record, Word
from scenetext.stages.grouping.line_outlines import line_outline
from scenetext.stages.reading.transcript import LEGIBLE, Piece, Recogniser, Transcript

_SURE = 0.95
_OVERLAP = 0.1
"""Neighbours whose outlines overlap by this many heights may be one word."""


def _part(polygon: np.ndarray, start: float, end: float) -> np.ndarray:
    """The stretch of a ribbon between two shares of its length."""
    middle, down = spine(polygon)
    reached = np.append(0, np.hypot(*np.diff(middle, axis=0).T).cumsum())
    reached /= max(reached[-1], 1)
    stops = [start, *reached[(start < reached) & (reached < end)], end]
    top, bottom = (
        np.column_stack([np.interp(stops, reached, axis) for axis in side.T])
        for side in (middle - down / 2, middle + down / 2)
    )
    return np.vstack([top, bottom[::-1]])


def split(
    record: Record, word: Word, pieces: Sequence[Piece], components: dict[int, Component]
) -> Iterator[Word]:
    """A new word for each piece, with the components that lie in it."""
    polygon, ends = np.array(word.polygon, float), [piece.end for piece in pieces]
    start, stop = spine(polygon)[0][[0, -1]]
    centres = np.array([components[key].box for key in word.components]).reshape(-1, 2, 2).mean(1)
    shares = (centres - start) @ (stop - start) / max(np.square(stop - start).sum(), 1)
    homes = np.searchsorted(ends[:-1], shares).tolist()
    for index, span in enumerate(zip([0, *ends], ends, strict=False)):
        shape = outline(_part(polygon, *span), word.angle, record.width, record.height)
        own = [key for key, home in zip(word.components, homes, strict=True) if home == index]
        part = replace(word, id=record.new_id(), parents=[word.id], components=own, **shape)
        for key in own:
            if components[key].word == word.id:
                components[key].word = part.id
        yield part


def _overlap(first: Word, second: Word) -> bool:
    (a, b, c, d), (e, f, g, h) = first.box, second.box
    if a > g or e > c or b > h or f > d or None in (first.score, second.score):
        return False
    one, other = (extent_of(word.polygon, first.angle) for word in (first, second))
    shared = min(one.end, other.end) - max(one.start, other.start)
    is_level = abs(one.top + one.bottom - other.top - other.bottom) < one.height
    return is_level and shared > _OVERLAP * max(one.height, other.height)


def join_broken_words(
    reader: Recogniser,
    picture: Picture,
    record: Record,
    lines: Sequence[Sequence[Word]],
    found: dict[int, Transcript],
) -> None:
    """Neighbours become one word if that reads well, and without a space."""
    gone, joined = set(), []
    for word, *rest in lines:
        for following in rest:
            pair, word = (word, following), following
            if not _overlap(*pair):
                continue
            polygon, angle = line_outline(sorted(pair, key=lambda each: _along(each, following)))
            whole = reader.read(picture, polygon)
            worse = min(_SURE, *(found[each.id].score for each in pair))
            if len(whole.text.split()) == 1 and whole.score > max(worse, LEGIBLE):
                word = replace(
                    pair[0],
                    id=record.new_id(),
                    score=max(each.score or 0 for each in pair),
                    parents=[each.id for each in pair],
                    components=pair[0].components + following.components,
                    extra=following.extra | pair[0].extra,
                    **outline(polygon, angle, record.width, record.height),
                )
                found[word.id] = whole
                gone.update(word.parents)
                joined.append(word)
    record.words = [word for word in [*record.words, *joined] if word.id not in gone]
    homes = {key: word.id for word in joined for key in word.components}
    for component in record.components:
        if component.word in gone:
            component.word = homes.get(component.id)


def _along(word: Word, like: Word) -> float:
    return extent_of(word.polygon, like.angle).start
