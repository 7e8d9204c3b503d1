"""The `textmap` stage's declaration."""

from dataclasses import dataclass

from scenetext.core.stage import Stage, option


@dataclass(frozen=True)
class TextmapOptions:
    """Add words from the dense network.

    It looks at the whole picture coarsely, then closer wherever there may be small text.

    Example: textmap examples/pictures/signs.jpg | group-lines
    """

    model: str = option("textmap", "A shipped model's name, or a file from `train textmap`.")
    size: int = option(
        384,
        "Side of a square with as many pixels as the first look at an ordinary photograph.",
        low=32,
        high=8192,
    )
    detail: float = option(
        0.85, "Readiness to look closer, from 0 (never) to 1 (everywhere).", low=0, high=1
    )
    max_scale: float = option(
        2.0, "The closest look, as a multiple of the picture's own size.", low=0.01, high=4
    )
    threshold: float = option(
        0.45, "Probability above which a pixel is in the core of a word.", low=0.01, high=0.99
    )
    min_score: float = option(0.91, "Drop words that score less.", low=0, high=1)
    maps: bool = option(False, "Keep the first look's maps, for `scenetext draw`.")


TEXTMAP = Stage(
    "textmap", TextmapOptions, "scenetext.stages.textmap.stage:run", starts="fused", finds="words"
)
