from typing import Annotated, Literal

import typer

from scenetext_tools.options import Folders, IgnoreExif, Jobs, Most, NpzOutput, Overrides, Seed


def command(
    folders: Folders,
    output: NpzOutput,
    recipe: Annotated[
        Literal["stroke", "stroke-paper"],
        typer.Option(help="Whose stages find the examples. The paper's fits an exact C-SVC."),
    ] = "stroke",
    overrides: Overrides = None,
    most: Most = None,
    vectors: Annotated[
        int, typer.Option(min=2, help="Recipe `stroke`: how many support vectors to keep.")
    ] = 512,
    seed: Seed = 0,
    jobs: Jobs = 0,
    ignore_exif: IgnoreExif = False,
) -> None:
    """Train the character classifier of `svm-filter` on labelled words, lines or characters.

    The examples are the components that `swt | sce` find. Word boxes are enough, and character
    masks make the labels cleaner. Images listed in a folder's validation.txt are left out. Give the
    result to `svm-filter` as --model. Training holds about 0.2 MB for each image in memory.

    Example:
      scenetext train svm rendered --vectors 64 -o mine.npz
    """
    from scenetext.io.output import open_output
    from scenetext.run.pipeline import parse_overrides
    from scenetext.training.sets import training_sets
    from scenetext.training.svm import train_svm

    samples = training_sets(folders, output, ignore_exif, most)
    with open_output(output) as file:
        train_svm(samples, recipe, parse_overrides(overrides), vectors, seed, jobs).save(file)
