"""Cutting a word where the reader found spaces in it."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from scenetext.core.geometry import outline, spine
from scenetext.core.records import Component, Record, Word
from scenetext.stages.reading.transcript import Piece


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
