from pathlib import Path
from typing import Annotated, Literal

import typer

from scenetext.core.settings import Reading
from scenetext_tools.options import ImageRecipe, Inputs, Jobs, Overrides


def command(
    inputs: Inputs = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")],
    level: Annotated[
        Literal["words", "lines", "chars"], typer.Option(help="What to cut out.")
    ] = "words",
    pad: Annotated[
        float,
        typer.Option(
            min=0,
            max=10,
            help="Margin on every side, in text heights. Raise it if letters are clipped.",
        ),
    ] = 0.15,
    height: Annotated[
        int,
        typer.Option(
            min=0,
            max=4096,
            help="Scale crops to the height that your recogniser takes; 0 keeps it.",
        ),
    ] = 0,
    recipe: ImageRecipe = None,
    overrides: Overrides = None,
    jobs: Jobs = 0,
    reading: Reading,
) -> None:
    """Cut out words, lines or characters, straightened and in reading order.

    Writes a PNG for each, and index.csv, which gives each file's image, frame, id and box.

    Example:
      scenetext crop examples/pictures/signs.jpg --height 48 -o crops
    """
    from scenetext.core.picture import Picture
    from scenetext.core.records import Record
    from scenetext.io.output_folder import OutputFolder
    from scenetext.outputs.crop_files import Crops, save_crops
    from scenetext.outputs.crops import crop, in_reading_order
    from scenetext.outputs.saving import encode, unbounded
    from scenetext.run.pipeline import parse_overrides
    from scenetext.run.runner import each_picture

    def cut(record: Record, picture: Picture) -> Crops:
        return [
            (item, encode(crop(picture, item, angle, pad, height)).content)
            for item, angle in in_reading_order(record, level)
        ]

    folder, changes = OutputFolder(output, "crop", inputs or []), parse_overrides(overrides)
    results = each_picture(
        unbounded(cut), inputs, reading, recipe=recipe, overrides=changes, jobs=jobs
    )
    save_crops(results, folder, reading.root)
