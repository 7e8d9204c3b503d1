from pathlib import Path
from typing import Annotated

import typer

from scenetext.core.errors import UsageError
from scenetext.core.settings import Reading
from scenetext.recipes import DEFAULT_RECIPE
from scenetext_tools.options import Inputs, Jobs, Overrides, Recipe

MARGIN, MATCH_MARGIN = 0.35, 0.15


def command(
    inputs: Inputs = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder, or for one input a file of its kind.")
    ],
    patterns: Annotated[
        list[str] | None,
        typer.Option(
            "--match",
            metavar="PATTERN",
            help="Cover only the words that match this regular expression, nearly match it, or"
            " cannot be read. Repeatable.",
        ),
    ] = None,
    as_given: Annotated[
        bool,
        typer.Option(
            "--as-given",
            help="Cover only what the records hold, as when you took out words that are to stay.",
        ),
    ] = False,
    margin: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=10,
            help="Text heights to cover on every side. Lower it if neighbours are clipped."
            f"  [default: {MARGIN}, or {MATCH_MARGIN} with --match]",
        ),
    ] = None,
    color: Annotated[str, typer.Option(help="The fill: a colour's name, or #RRGGBB.")] = "black",
    recipe: Recipe = DEFAULT_RECIPE,
    overrides: Overrides = None,
    jobs: Jobs = 0,
    reading: Reading,
) -> None:
    """Write copies of images, PDFs and animations with their text covered, and no metadata.

    It searches with settings that favour recall, checks the result, and covers whatever still
    looks like text. Given records, it also covers all that they hold. Nothing is written for a
    file with an error.

    Text can be missed, so look at the results. Every labelled word is covered in 98.7% of the ICDAR
    2013 test photographs. --match missed 0 of 200 addresses, numbers, keys and names in rendered
    prose; it will miss more in photographs.

    Examples:
      scenetext redact examples/pictures/signs.jpg -o redacted
      scenetext redact examples/pictures/signs.jpg --match 'Platform \\d+' -o platform.jpg
    """
    from PIL import ImageColor

    from scenetext.outputs.copies import SUFFIXES, save_copies
    from scenetext.outputs.matching import Matcher
    from scenetext.outputs.redaction import Redaction, redaction_calls, refusing_video
    from scenetext.outputs.saving import Destination
    from scenetext.run.inputs import tasks_from
    from scenetext.run.pipeline import parse_overrides

    try:
        fill = ImageColor.getrgb(color)[:3]
    except ValueError as error:
        raise UsageError(f"--color {color}: write a colour's name, or #RRGGBB") from error
    if margin is None:
        margin = MATCH_MARGIN if patterns else MARGIN
    calls = redaction_calls(recipe, parse_overrides(overrides), matching=bool(patterns))
    redaction = Redaction(calls, margin, fill, Matcher(patterns) if patterns else None, as_given)
    suffixes = sorted({*SUFFIXES["still"], *SUFFIXES["PDF"], *SUFFIXES["animation"]})
    destination = Destination(output, "redact", inputs or [], reading.root, suffixes)
    tasks = refusing_video(tasks_from(inputs or [], recipe, reading))
    save_copies(redaction, tasks, destination, jobs)
