"""The ladders: from each `-paper` recipe to the tuned one, one departure a rung.

A rung names options, which from there on take the tuned recipe's values. So the values stand only
in `scenetext.recipes`.
"""

from dataclasses import asdict
from typing import Any, NamedTuple

from scenetext.recipes import RECIPES


class Rung(NamedTuple):
    departure: str
    options: str = ""
    """STAGE.OPTION names, or a stage's name for all of its options, between spaces."""
    forests: str = ""
    """The recipe whose forests are grown for this rung, if it needs its own."""


LADDERS = {
    "stroke": (
        Rung("SWT at four scales", "swt"),
        Rung("SCE by contrast, not by Eq. 1", "sce"),
        Rung("Our features and SVM, from more data", "gradfeat svm-filter"),
        Rung(
            "CCT by contrast, and only nearby",
            "cct.rule cct.tolerance cct.reach cct.height_ratio cct.offset cct.basic_evidence",
        ),
        Rung(
            "Our links, at any angle",
            "cct group-lines.link group-lines.link_color group-lines.max_tilt",
        ),
        Rung(
            "Word gaps that go by the height",
            "group-lines.gap_factor group-lines.gap_margin group-lines.gap_floor",
        ),
        Rung("Less padding", "group-lines.component_padding"),
        Rung(
            "Thresholds on scores, not the four rules",
            "group-lines cnn-verify.rule cnn-verify.min_score cnn-verify.context cnn-verify.step",
        ),
        Rung("The CNN completes words", "cnn-verify"),
    ),
    "cold": (
        Rung("Trained on ICDAR 2013 alone, as are the next five", forests="cold-paper"),
        Rung("Ink, not Canny's outlines", "cold.shapes cold.canny cold.tolerance", "cold-paper"),
        Rung("Every size", "cold.levels cold.largest", "cold-paper"),
        Rung("Two colour channels too", "cold", "cold-paper"),
        Rung("Our links and word gaps", "group-lines", "cold-paper"),
        Rung(
            "Our features, and three larger forests",
            "rf-filter.component_score rf-filter.line_score",
            "cold",
        ),
        Rung("Sixteen times the training images", "rf-filter.model"),
    ),
}
"""The last rung of each is the tuned recipe."""


def values_of(recipe: str) -> dict[str, Any]:
    return {
        f"{step.stage.name}.{name}": value
        for step in RECIPES[recipe]
        for name, value in asdict(step.stage.options(**step.values)).items()
    }


def changes(recipe: str, rung: int) -> dict[str, Any]:
    """How a rung, counted from 1, differs from the `-paper` recipe."""
    named = {name for each in LADDERS[recipe][:rung] for name in each.options.split()}
    paper = values_of(f"{recipe}-paper")
    return {
        key: value
        for key, value in values_of(recipe).items()
        if value != paper[key] and named & {key, key.partition(".")[0]}
    }
