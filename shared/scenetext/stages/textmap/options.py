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
        "The first pass sees about SIZE x SIZE pixels. Raise it if middling text is missed.",
        low=32,
        high=8192,
    )
    detail: float = option(
        0.85, "Raise it if small text is missed: 0 never looks closer, 1 everywhere.", low=0, high=1
    )
    max_scale: float = option(
        2.0, "The most to enlarge the picture. Raise it for text under 7 px high.", low=0.01, high=4
    )
    threshold: float = option(
        0.42, "Raise it if words run together, and lower it if they break up.", low=0.01, high=0.99
    )
    min_score: float = option(
        0.93, "Drop words that score less. Lower it to miss fewer.", low=0, high=1
    )
    maps: bool = option(False, "Keep the first pass's maps, for `scenetext draw`.")


TEXTMAP = Stage(
    "textmap", TextmapOptions, "scenetext.stages.textmap.stage:run", starts="fused", finds="words"
)
