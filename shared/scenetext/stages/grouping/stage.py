"""The `group-lines` stage."""

import math
from collections import defaultdict

from msgspec.structs import replace

from scenetext.core.geometry import outline, padded_ribbon
from scenetext.core.picture import Picture
from scenetext.core.records import Box, Component, Line, Record, Word, mean_score
from scenetext.stages.grouping.line_outlines import line_outline
from scenetext.stages.grouping.options import GroupLinesOptions
from scenetext.stages.grouping.order import in_reading_order
from scenetext.stages.grouping.word_lines import chain_words

_PADDED_PIXELS, _PADDED_SHARE = 24, 1 / 40
"""A word's margin stops growing at this height, or this share of the picture's side if more."""


def regroup(record: Record) -> None:
    """Make the lines and their order anew, after words were changed. None is fitted or padded."""
    used = [entry.get("options", {}) for entry in record.stages if entry["name"] == "group-lines"]
    gap = (used[-1] if used else {}).get("line_gap", GroupLinesOptions.line_gap)
    _set_lines(record, chain_words(record.words, gap), {})


def _set_lines(record: Record, chains: list[list[Word]], made: dict[frozenset[int], Line]) -> None:
    """Order the words and lines. One that the record had keeps its id and its other fields.

    Those `made` from components keep their outlines too.
    """
    known = {frozenset(line.words): line for line in record.lines}
    record.words, record.lines = [], []
    for words in in_reading_order(chains):
        members = [word.id for word in words]
        if (line := made.get(key := frozenset(members))) is None:
            shape = outline(*line_outline(words), record.width, record.height)
            line = known.get(key) or Line(id=record.new_id(), **shape)
            line = replace(line, score=mean_score(words), **shape)
        line.words = members
        record.words += words
        record.lines.append(line)


def pad_words(record: Record, words: list[Word], margin: float, bounds: Box) -> None:
    thickest = max(_PADDED_PIXELS, _PADDED_SHARE * math.sqrt(record.width * record.height))
    by_corners = defaultdict(list)
    for word in words:
        if word.score is not None and len(word.polygon) % 2 == 0:  # Or a user drew it.
            by_corners[len(word.polygon)].append(word)
    for alike in by_corners.values():
        padded = padded_ribbon([word.polygon for word in alike], margin, thickest)
        for word, points in zip(alike, padded.clip(bounds[:2], bounds[2:]), strict=True):
            shape = outline(points, word.angle, record.width, record.height)
            word.box, word.polygon = shape["box"], shape["polygon"]


def _chained_words(record: Record, options: GroupLinesOptions, bounds: Box) -> list[list[Word]]:
    chains = chain_words(record.words, options.line_gap)
    if record.has_run("group-lines"):
        return chains
    if any(component.word is not None for component in record.components):
        from scenetext.stages.grouping.word_fit import fit_words

        chains = fit_words(record, chains)
    pad_words(record, [word for chain in chains for word in chain], options.word_padding, bounds)
    return chains


def _loose_components(record: Record) -> list[Component]:
    """Those from a search of the whole picture, beside which a user has since added words."""
    ran = {entry["name"] for entry in record.stages}
    if not ran & {"swt", "cold"} or ran & {"textmap", "group-lines"}:
        return []
    members = {member for word in record.words for member in word.components}
    return [each for each in record.components if each.word is None and each.id not in members]


def run(record: Record, picture: Picture, options: GroupLinesOptions) -> None:
    if record.works_by_words():
        chains, loose = _chained_words(record, options, picture.bounds), _loose_components(record)
    else:
        chains, loose = [], record.components
    made = {}
    if loose:
        # The modules for components are imported late, so that `fast` never waits for numba.
        from scenetext.stages.grouping.components import group_components

        found = replace(record, components=loose)
        group_components(found, options, picture.bounds)
        words = {word.id: word for word in found.words}
        chains += [[words[member] for member in line.words] for line in found.lines]
        made = {frozenset(line.words): line for line in found.lines}
        record.next_id = found.next_id
    _set_lines(record, chains, made)
