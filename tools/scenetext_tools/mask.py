from pathlib import Path
from typing import Annotated

import typer

from scenetext.core.settings import Reading
from scenetext_tools.options import ImageRecipe, Inputs, Jobs, Overrides


def command(
    inputs: Inputs = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder, or for one image a .png file.")
    ],
    grow: Annotated[
        float,
        typer.Option(
            min=0,
            max=100,
            help="Stroke widths to add to the ink. Raise it for shadows; 0 is bare ink.",
        ),
    ] = 1.5,
    recipe: ImageRecipe = None,
    overrides: Overrides = None,
    jobs: Jobs = 0,
    reading: Reading,
) -> None:
    """Write a mask of the text, white on black, for each image, page or frame.

    The default growth takes in a subtitle's outline, so that inpainting leaves none of it. A word
    without characters, such as one that you added, is masked by its polygon.

    Example:
      scenetext mask examples/pictures/signs.jpg -o masks
    """
    from scenetext.core.picture import Picture
    from scenetext.core.records import Record
    from scenetext.outputs.ink import text_mask
    from scenetext.outputs.replay import restore_masks
    from scenetext.outputs.saving import Destination, Encoded, encode, unbounded
    from scenetext.run.pipeline import parse_overrides
    from scenetext.run.runner import each_picture

    destination = Destination(output, "mask", inputs or [], reading.root, [".png"])

    def mask(record: Record, picture: Picture) -> Encoded:
        restore_masks(record, picture)
        return encode(text_mask(record, picture, grow))

    changes = parse_overrides(overrides)
    destination.save_pictures(
        each_picture(unbounded(mask), inputs, reading, recipe=recipe, overrides=changes, jobs=jobs)
    )
