"""The `group-lines` stage."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from scenetext.core.geometry import outline, padded_ribbon
from scenetext.core.picture import Picture
from scenetext.core.records import Box, Component, Line, Record, Word, mean_score
from scenetext.stages.grouping.options import GroupLinesOptions
from scenetext.stages.grouping.order import put_in_reading_order
from scenetext.stages.grouping.word_lines import chain_words, line_outline


def _lines(record: Record, rows: list[list[Word]]) -> Iterator[Line]:
    """A line that the record had already keeps its id and its other fields."""
    known = {tuple(line.words): line for line in record.lines}
    for words in rows:
        members = [word.id for word in words]
        shape = outline(*line_outline(words), record.width, record.height)
        line = known.get(tuple(members)) or Line(id=record.new_id(), words=members, **shape)
        yield replace(line, score=mean_score(words), **shape)


def _padded(record: Record, word: Word, margin: float, bounds: Box) -> Word:
    if word.score is None or len(word.polygon) % 2:  # A user drew it.
        return word
    points = np.clip(padded_ribbon(word.polygon, margin), bounds[:2], bounds[2:])
    return replace(word, **outline(points, word.angle, record.width, record.height))


def _group_words(record: Record, options: GroupLinesOptions, bounds: Box) -> None:
    lines = chain_words(record.words, options.line_gap)
    is_first = not record.has_run("group-lines")
    if is_first and any(component.word is not None for component in record.components):
        from scenetext.stages.grouping.word_fit import fit_words

        lines = fit_words(record, lines)
    record.words = []  # So that each line's old words are freed as it is padded.
    for line in lines:
        if is_first:
            line[:] = [_padded(record, word, options.word_padding, bounds) for word in line]
        record.words += line
    record.lines = list(_lines(record, lines))


def _loose_components(record: Record) -> list[Component]:
    """Those from a search of the whole picture, beside which a user has since added words."""
    ran = {entry["name"] for entry in record.stages}
    if not ran & {"swt", "cold"} or ran & {"textmap", "group-lines"}:
        return []
    members = {member for word in record.words for member in word.components}
    return [each for each in record.components if each.word is None and each.id not in members]


def run(record: Record, picture: Picture, options: GroupLinesOptions) -> None:
    if record.works_by_words():
        _group_words(record, options, picture.bounds)
        loose = _loose_components(record)
    else:
        record.lines, loose = [], record.components
    if loose:
        # The modules for components are imported late, so that `fast` never waits for numba.
        from scenetext.stages.grouping.components import group_components

        found = replace(record, components=loose)
        group_components(found, options, picture.bounds)
        record.words, record.lines = record.words + found.words, record.lines + found.lines
        record.next_id = found.next_id
    put_in_reading_order(record)
