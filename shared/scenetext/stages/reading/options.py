"""The `read-words` stage's declaration."""

from dataclasses import dataclass

from scenetext.core.stage import Stage, option


@dataclass(frozen=True)
class ReadWordsOptions:
    """Read each word, and give words and lines their `text`.

    A word that the model cannot read, such as one in a script that it lacks, stays without `text`.

    Example: textmap examples/pictures/signs.jpg | group-lines | read-words
    """

    model: str = option(
        "reader",
        "A shipped model's name, a file from `train reader`, or for another script a PaddleOCR "
        "recogniser in ONNX.",
    )
    min_text_score: float = option(
        0.1, "Leave out `text` of which the model is less sure.", low=0, high=1
    )
    dictionary: bool = option(
        True,
        "Favour English words where the print leaves a doubt. Turn it off for codes made of "
        "letters alone.",
    )
    mend: bool = option(
        True,
        "Turn words the right way up, split them at spaces, and let doubtful ones in or out. "
        "Turn it off to keep the outlines as they came.",
    )


READ_WORDS = Stage(
    "read-words",
    ReadWordsOptions,
    "scenetext.stages.reading.stage:run",
    needs=("group-lines",),
)
