from typing import Annotated, Literal

import typer

from scenetext_tools.options import Folders, IgnoreExif, Jobs, Most, NpzOutput, Overrides, Seed


def command(
    folders: Folders,
    output: NpzOutput,
    recipe: Annotated[
        Literal["cold", "cold-paper"],
        typer.Option(help="Whose stages find the examples, and whose forest sizes to use."),
    ] = "cold",
    overrides: Overrides = None,
    most: Most = None,
    seed: Seed = 0,
    jobs: Jobs = 0,
    ignore_exif: IgnoreExif = False,
) -> None:
    """Train the random forests of `rf-filter`, for both levels, on labelled words or lines.

    Images listed in a folder's validation.txt are left out. Give the result to both `rf-filter`
    steps as --model. Every image's candidates are held in memory; --most bounds that.

    Example:
      scenetext train forest rendered -o mine.npz
    """
    from scenetext.io.output import open_output
    from scenetext.run.pipeline import parse_overrides
    from scenetext.training.forest import train_forests
    from scenetext.training.sets import training_sets

    samples = training_sets(folders, output, ignore_exif, most)
    with open_output(output) as file:
        train_forests(samples, recipe, parse_overrides(overrides), seed, jobs).save(file)
