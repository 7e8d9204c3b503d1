"""The `rf-filter` stage."""

from collections.abc import Sequence

import numpy as np

from scenetext.core.errors import UsageError
from scenetext.core.mask_batch import load_batch, store_batch
from scenetext.core.picture import Picture
from scenetext.core.records import Record, Word
from scenetext.stages.cold.context import describe_context, spelled_out
from scenetext.stages.cold.forest import Forest, load_forests
from scenetext.stages.cold.lines import describe_words
from scenetext.stages.cold.options import RfFilterOptions
from scenetext.stages.cold.stage import describe_components
from scenetext.stages.grouping.pruning import keep_words


def run(record: Record, picture: Picture, options: RfFilterOptions) -> None:
    forests = load_forests(options.model)
    if options.level == "component":
        filter_components(record, forests.component, forests.context, options.component_score)
    elif not record.has_run("group-lines"):
        raise UsageError("rf-filter --level line needs lines: run `group-lines` before it")
    else:
        words, table = describe_words(record, picture)
        keep_passing(record, words, forests.line.vote(table) if words else [], options.line_score)


def filter_components(
    record: Record, forest: Forest, context: Forest | None, min_score: float
) -> None:
    components, masks = record.components, load_batch(record)
    table, _ = describe_components(record)
    chosen, scores = np.arange(len(components)), forest.vote(table)
    if context is not None:
        chosen, table = describe_context(components, masks, table, scores)
        scores = context.vote(table)
    chosen, scores = chosen[scores >= min_score], scores[scores >= min_score]
    if context is not None:
        needed = ~spelled_out([components[i] for i in chosen], masks.take(chosen), scores)
        chosen, scores = chosen[needed], scores[needed]
    record.keep_components(components[index] for index in chosen)
    store_batch(record, masks.take(chosen))
    for component, score in zip(record.components, scores.round(3).tolist(), strict=True):
        component.score = score


def keep_passing(
    record: Record, judged: Sequence[Word], scores: Sequence[float] | np.ndarray, min_score: float
) -> None:
    """Drop the judged words that score too little, and fit their lines to what is left."""
    failed = set()
    for word, score in zip(judged, scores, strict=True):
        word.score = round(float(score), 3)
        if score < min_score:
            failed.add(word.id)
    keep_words(record, [word for word in record.words if word.id not in failed])
    members = {key for word in record.words for key in word.components}
    record.keep_components(each for each in record.components if each.id in members)
    store_batch(record, load_batch(record))
