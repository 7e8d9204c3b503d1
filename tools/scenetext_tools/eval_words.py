import json
from pathlib import Path
from typing import Annotated

import typer

from scenetext.core.errors import UsageError
from scenetext.core.text import terminal_safe


def command(
    words: Annotated[
        Path,
        typer.Argument(
            help="A folder or zip of cropped words, with a labels.txt of file name, tab and text."
        ),
    ],
    *,
    model: Annotated[
        str | None, typer.Option(help="Read with this model, named as for `read-words`.")
    ] = None,
    results: Annotated[
        Path | None,
        typer.Option(help="Score another reader: its texts, in a file like labels.txt."),
    ] = None,
    mistakes: Annotated[
        bool, typer.Option("--mistakes", help="List each wrong word, to see what goes wrong.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score a reader on cropped words, with no detector before it.

    `accuracy` compares letters and digits, without case or accents; `exact` compares everything.

    Example:
      scenetext eval-words cropped-words --mistakes
    """
    from scenetext.formats.word_sets import load_word_set, readings_in
    from scenetext.scoring.word_accuracy import read_word_set, score_readings

    if model and results:
        raise UsageError("give --model or --results, not both")
    crops = load_word_set(words)
    readings = readings_in(results, crops) if results else read_word_set(crops, model)
    score = score_readings([crop.text for crop in crops], readings)
    figures = {name: value for name, value in score._asdict().items() if name != "wrong"}
    wrong = [
        {"image": crops[index].name, "text": crops[index].text, "read": readings[index]}
        for index in (score.wrong if mistakes else ())
    ]
    if as_json:
        print(json.dumps(figures | ({"mistakes": wrong} if mistakes else {})))
        return
    for row in wrong:
        print(*(terminal_safe(cell or "") for cell in row.values()), sep="\t")
    print("  ".join(f"{name} {round(value, 4)}" for name, value in figures.items()))
