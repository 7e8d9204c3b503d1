"""The `group-lines` stage."""

from scenetext.geometry import outline
from scenetext.grouping.options import GroupLinesOptions
from scenetext.grouping.order import put_in_reading_order
from scenetext.grouping.word_lines import chain_words, line_outline
from scenetext.picture import Picture
from scenetext.records import Line, Record, Word


def _line(record: Record, words: list[Word]) -> Line:
    scores = [word.score for word in words if word.score is not None]
    return Line(
        id=record.new_id(),
        score=round(sum(scores) / len(scores), 3) if scores else None,
        words=[word.id for word in words],
        **outline(*line_outline(words), record.width, record.height),
    )


def run(record: Record, picture: Picture, options: GroupLinesOptions) -> None:
    # The modules for components are imported late, so that `fast` never waits for numba.
    if record.words or record.has_run("textmap"):
        lines = chain_words(record.words, options.line_gap)
        if record.components:
            from scenetext.grouping.word_fit import fit_words

            lines = fit_words(record, lines)
        record.words = [word for words in lines for word in words]
        record.lines = [_line(record, words) for words in lines]
    else:
        from scenetext.grouping.components import group_components

        group_components(record, options)
    put_in_reading_order(record)
