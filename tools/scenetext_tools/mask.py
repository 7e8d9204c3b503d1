from pathlib import Path
from typing import Annotated

import typer

from scenetext.core.settings import Reading
from scenetext.recipes import DEFAULT_RECIPE
from scenetext_tools.options import Inputs, Jobs, Overrides, Recipe


def command(
    inputs: Inputs = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder, or for one image a .png file.")
    ],
    grow: Annotated[
        float,
        typer.Option(
            min=0, max=100, help="Widen the ink by this many stroke widths; 0 is bare ink."
        ),
    ] = 1.5,
    recipe: Recipe = DEFAULT_RECIPE,
    overrides: Overrides = None,
    jobs: Jobs = 0,
    reading: Reading,
) -> None:
    """Write a mask of the text, white on black, for each image, page or frame.

    The default growth takes in a subtitle's outline, so that inpainting leaves none of it. A word
    without character masks is masked by its polygon: `detect` keeps masks only with --arrays.

    Example:
      scenetext mask examples/pictures/signs.jpg -o masks
    """
    from scenetext.outputs.ink import text_mask
    from scenetext.outputs.saving import Destination, encode, unbounded
    from scenetext.run.pipeline import parse_overrides
    from scenetext.run.runner import each_picture

    destination = Destination(output, "mask", inputs or [], reading.root, [".png"])
    mask = unbounded(lambda record, picture: encode(text_mask(record, picture, grow)))
    changes = parse_overrides(overrides)
    destination.save(
        each_picture(mask, inputs, reading, recipe=recipe, overrides=changes, jobs=jobs)
    )
