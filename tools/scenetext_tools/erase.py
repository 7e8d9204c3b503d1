from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from scenetext.core.errors import UsageError
from scenetext.core.settings import Reading
from scenetext.recipes import DEFAULT_RECIPE
from scenetext_tools.options import ImageRecipe, Inputs, Jobs, Overrides


def command(
    inputs: Inputs = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder, or for one input a file of its kind.")
    ],
    grow: Annotated[
        float,
        typer.Option(
            min=0, max=100, help="Stroke widths to add to the ink. Raise it if a shadow remains."
        ),
    ] = 1.5,
    recipe: ImageRecipe = None,
    overrides: Overrides = None,
    jobs: Jobs = 0,
    reading: Reading,
) -> None:
    """Write copies of images, PDFs and videos with their text painted out.

    It fills what `mask` marks from the pixels around it. --region, --start and --end say where and
    when to erase; the rest is kept, with the sound and the timing. To hide secrets, use `redact`.

    Examples:
      scenetext erase examples/pictures/signs.jpg -o blank.jpg
      scenetext erase clip.mp4 --region 0,20,320,120 -o clean.mp4
    """
    from scenetext.outputs.copies import SUFFIXES, save_copies
    from scenetext.outputs.erasing import erased
    from scenetext.outputs.saving import Destination
    from scenetext.run.inputs import tasks_from
    from scenetext.run.pipeline import parse_overrides, recipe_calls
    from scenetext.run.runner import check_detection_applies

    if reading.every > 1 or reading.fps is not None:
        raise UsageError("--every and --fps would leave the text in the frames between")
    suffixes = sorted({suffix for own in SUFFIXES.values() for suffix in own})
    destination = Destination(output, "erase", inputs or [], reading.root, suffixes)
    changes = parse_overrides(overrides)
    check_detection_applies(recipe, changes, inputs or [], reading)
    recipe = recipe or DEFAULT_RECIPE
    change = partial(erased, recipe_calls(recipe, changes), grow)
    save_copies(change, tasks_from(inputs or [], recipe, reading), destination, jobs)
