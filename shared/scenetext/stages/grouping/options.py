"""The `group-lines` stage's declaration."""

from dataclasses import dataclass

from scenetext.core.stage import ON_WORDS, Stage, option
from scenetext.stages.grouping.component_options import ComponentGroupingOptions


@dataclass(frozen=True)
class GroupLinesOptions(ComponentGroupingOptions):
    """Make lines at any angle, split them into words, and put them in reading order.

    Given components alone, it chains them. Given words, it joins those into lines, after fitting
    them to any characters that the stroke stages found inside them.

    Example: textmap examples/pictures/signs.jpg | group-lines
    """

    line_gap: float = option(
        1.3,
        "Given words: the widest gap within a line, in word heights.",
        low=0,
        high=20,
        only=[ON_WORDS],
    )
    word_padding: float = option(
        0.08,
        "Given words: the margin to add round each, in its heights; large words get less.",
        low=0,
        high=1,
        only=[ON_WORDS],
    )


GROUP_LINES = Stage(
    "group-lines",
    GroupLinesOptions,
    "scenetext.stages.grouping.stage:run",
    needs=("swt", "cold", "textmap"),
)
