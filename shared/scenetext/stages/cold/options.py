"""The declarations of `cold` and `rf-filter`."""

from dataclasses import dataclass
from typing import Literal

from scenetext.core.stage import Condition, Stage, option


@dataclass(frozen=True)
class ColdOptions:
    """Add components on which the Canny and Sobel clouds agree, with their masks and features.

    They take the place of any components, words and lines that the record holds.

    Example: cold examples/pictures/signs.jpg | rf-filter | group-lines | rf-filter --level line
    """

    megapixels: float = option(
        4.0,
        "Reduce a larger picture to this size first. Raise it for tiny text.",
        low=0.01,
        high=64,
    )
    levels: int = option(
        0,
        "How many sizes to search, each half the one before; 0 for all (paper: 1).",
        low=0,
        high=20,
    )
    canny: float = option(
        48.0,
        "Canny's high threshold; the low one is half of it. Lower it for faint text.",
        low=1,
        high=2000,
    )
    color: bool = option(
        True,
        "Also search two colour channels, from the second size on.",
        only=[Condition("with more than one size", lambda options, _: options.levels != 1)],
    )
    shapes: Literal["ink", "edges"] = option(
        "ink", "Components are the ink that Canny's edges enclose, or those edges (paper)."
    )
    smallest: int = option(8, "The least long side of a component, at each size.", low=2, high=512)
    largest: int = option(
        48, "The greatest short side of a component, at each size.", low=8, high=512
    )
    tolerance: float = option(
        0.04,
        "How far a contour may stray from its polygon of dominant points, in diameters.",
        low=0,
        high=0.5,
    )
    agreement: float = option(
        0.2,
        "The least share of a component's Canny clouds that its Sobel clouds must have too.",
        low=0,
        high=1,
    )


@dataclass(frozen=True)
class RfFilterOptions:
    """Score components or lines with a random forest, and drop the unlikely ones.

    At line level each word gets a score, from its own features and its line's. A line keeps the
    words that pass, and components outside every kept word go.

    Example: cold examples/pictures/signs.jpg | rf-filter | group-lines | rf-filter --level line
    """

    level: Literal["component", "line"] = option("component", "What to score.")
    model: str = option("cold-forests", "A shipped model's name, or a file from `train forest`.")
    component_score: float = option(0.25, "Drop components that score less.", low=0, high=1)
    line_score: float = option(0.45, "At line level, drop words that score less.", low=0, high=1)


COLD = Stage(
    "cold", ColdOptions, "scenetext.stages.cold.stage:run", starts="cold", finds="components"
)
RF_FILTER = Stage(
    "rf-filter", RfFilterOptions, "scenetext.stages.cold.filters:run", needs=("cold",)
)
