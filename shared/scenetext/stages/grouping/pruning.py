"""Dropping words from a record whose lines have been made."""

from scenetext.core.geometry import outline
from scenetext.core.records import Record, Word, mean_score
from scenetext.stages.grouping.line_outlines import line_outline


def keep_words(record: Record, kept: list[Word]) -> None:
    """Drop the other words with their components, and shrink the lines that held them."""
    by_id = {word.id: word for word in kept}
    lost = {member for word in record.words for member in word.components}
    lost -= {member for word in kept for member in word.components}
    record.words = kept
    record.keep_components(each for each in record.components if each.id not in lost)
    lines = []
    for line in record.lines:
        words = [by_id[member] for member in line.words if member in by_id]
        if not words:
            if not line.words:  # A user added it.
                lines.append(line)
            continue
        if len(words) < len(line.words):
            shape = outline(*line_outline(words), record.width, record.height)
            line.box, line.polygon, line.angle = shape["box"], shape["polygon"], shape["angle"]
            line.words = [word.id for word in words]
        line.score = mean_score(words)
        lines.append(line)
    record.lines = lines
