"""The `cnn-verify` stage's declaration."""

from dataclasses import dataclass
from typing import Literal

from scenetext.core.stage import Stage, option, when


@dataclass(frozen=True)
class CnnVerifyOptions:
    """Check words with the character CNN, and drop those that are not text.

    It slides windows of three widths along each straightened word, and replaces the word's score
    with its own. It works after any stage that makes words.

    Example: textmap examples/pictures/signs.jpg | cnn-verify
    """

    model: str = option("cnn", "A shipped model's name, or a file from `train cnn`.")
    rule: Literal["score", "paper"] = option(
        "score", "Keep words by --min-score, or by the stroke paper's four rules."
    )
    min_score: float = option(
        0.5, "Drop words that score less.", low=0, high=1, only=[when("rule", "score")]
    )
    context: bool = option(
        False,
        "Also weigh a word's length and the rest of its line. Use it after "
        "stages that let short false words through.",
        only=[when("rule", "score")],
    )
    reach: float = option(
        0.0,
        "Lengthen words by up to this many heights, over letters that the network sees beyond "
        "their ends. Use it after stages that miss letters.",
        low=0,
        high=10,
    )
    step: float = option(
        0.25, "The longest step between windows, in word heights.", low=0.07, high=0.25
    )


CNN_VERIFY = Stage(
    "cnn-verify",
    CnnVerifyOptions,
    "scenetext.stages.verify.stage:run",
    needs=("group-lines", "textmap"),
)
PAPER_VALUES = {"rule": "paper", "step": 0.1}
