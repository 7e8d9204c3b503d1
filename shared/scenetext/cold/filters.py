"""The `rf-filter` stage."""

from collections.abc import Sequence

import numpy as np

from scenetext.cold.context import describe_context
from scenetext.cold.forest import Forest, load_forests
from scenetext.cold.lines import describe_words
from scenetext.cold.options import RfFilterOptions
from scenetext.cold.stage import load_candidates
from scenetext.errors import UsageError
from scenetext.geometry import extent_of, outline
from scenetext.mask_batch import load_batch, store_batch
from scenetext.picture import Picture
from scenetext.records import Component, Record, Word


def run(record: Record, picture: Picture, options: RfFilterOptions) -> None:
    forests = load_forests(options.model)
    if options.level == "component":
        filter_components(record, forests.component, forests.context, options.component_score)
    elif not record.has_run("group-lines"):
        raise UsageError("rf-filter --level line needs lines: run `group-lines` before it")
    else:
        words, table = describe_words(record, picture)
        keep_words(record, words, forests.line.vote(table) if words else [], options.line_score)


def filter_components(
    record: Record, forest: Forest, context: Forest | None, min_score: float
) -> None:
    components = record.components
    table, _ = load_candidates(record, [component.id for component in components])
    chosen, scores = np.arange(len(components)), forest.vote(table)
    if context is not None:
        chosen, table = describe_context(components, table, scores)
        scores = context.vote(table)
    passed = scores >= min_score
    kept = [components[index] for index in chosen[passed]]
    for component, score in zip(kept, scores[passed].round(3).tolist(), strict=True):
        component.score = score
    _keep_components(record, kept)


def keep_words(
    record: Record, judged: Sequence[Word], scores: Sequence[float] | np.ndarray, min_score: float
) -> None:
    """Drop the judged words that score too little, and fit their lines to what is left."""
    failed = set()
    for word, score in zip(judged, scores, strict=True):
        word.score = round(float(score), 3)
        if score < min_score:
            failed.add(word.id)
    record.words = [word for word in record.words if word.id not in failed]
    by_id = {word.id: word for word in record.words}
    for line in record.lines:
        words = [by_id[key] for key in line.words if key in by_id]
        if 0 < len(words) < len(line.words):
            corners = extent_of([p for word in words for p in word.polygon], line.angle).corners()
            fitted = outline(corners, line.angle, record.width, record.height)
            line.box, line.polygon = fitted["box"], fitted["polygon"]
        line.words = [word.id for word in words]
        if known := [word.score for word in words if word.score is not None]:
            line.score = round(sum(known) / len(known), 3)
    record.lines = [line for line in record.lines if line.words]
    members = {key for word in record.words for key in word.components}
    _keep_components(record, [each for each in record.components if each.id in members])


def _keep_components(record: Record, kept: list[Component]) -> None:
    record.keep_components(kept)
    store_batch(record, load_batch(record))
