from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from scenetext.core.errors import UsageError
from scenetext.core.settings import Reading
from scenetext.recipes import DEFAULT_RECIPE
from scenetext_tools.options import Inputs, Jobs, Overrides, Recipe


def command(
    inputs: Inputs = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder, or for one image a .png or .jpg file.")
    ],
    margin: Annotated[
        float, typer.Option(min=0, max=10, help="Cover this many text heights more on every side.")
    ] = 0.35,
    color: Annotated[str, typer.Option(help="The fill: a colour's name, or #RRGGBB.")] = "black",
    recipe: Recipe = DEFAULT_RECIPE,
    overrides: Overrides = None,
    jobs: Jobs = 0,
    reading: Reading,
) -> None:
    """Write copies of still images with their text covered, and no metadata or thumbnails.

    In images, text is sought with settings that favour recall. Of records, everything that they
    hold is covered, boxes that you added too. Nothing is written for an input with an error.

    Every labelled word is covered in 97% of the ICDAR 2013 test photographs. Text can be missed,
    so look at the results.

    Example:
      scenetext redact examples/pictures/signs.jpg -o redacted
    """
    from PIL import ImageColor

    from scenetext.outputs.redaction import recall_calls, redacted_file
    from scenetext.outputs.saving import JPEG_SUFFIXES, Destination
    from scenetext.run.inputs import tasks_from
    from scenetext.run.pipeline import parse_overrides
    from scenetext.run.runner import run_tasks, with_progress

    try:
        fill = ImageColor.getrgb(color)[:3]
    except ValueError as error:
        raise UsageError(f"--color {color}: write a colour's name, or #RRGGBB") from error
    suffixes = (".png", *JPEG_SUFFIXES)
    destination = Destination(output, "redact", inputs or [], reading.root, suffixes)
    calls = recall_calls(recipe, parse_overrides(overrides))
    work = partial(redacted_file, calls, margin, fill, destination.suffix)
    tasks = tasks_from(inputs or [], recipe, reading, stills_only=True)
    destination.save(with_progress(run_tasks(work, tasks, jobs)))
