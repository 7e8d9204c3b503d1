from typing import Annotated, Literal

import typer

from scenetext_tools.options import (
    Folders,
    IgnoreExif,
    Jobs,
    Most,
    NpzOutput,
    Overrides,
    Overwrite,
    Seed,
)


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
    overwrite: Overwrite = False,
    ignore_exif: IgnoreExif = False,
) -> None:
    """Train the character classifier of `svm-filter` on labelled words, lines or characters.

    The examples are the components that `swt | sce` find. Word boxes are enough, and character
    masks make the labels cleaner. Images listed in a folder's validation.txt are left out, and
    scored before and after. Training holds about 0.2 MB for each image in memory.

    Example:
      scenetext train svm rendered --vectors 64 -o mine.npz
    """
    from scenetext.io.output import open_output
    from scenetext.run.pipeline import parse_overrides
    from scenetext.training.sets import check_model_is_new, split_sets

    check_model_is_new(output, overwrite=overwrite)
    values = parse_overrides(overrides)
    samples, validation = split_sets(folders, output, ignore_exif, most)

    from scenetext.training.svm import report_scores, train_svm

    with open_output(output) as file:
        train_svm(samples, recipe, values, vectors, seed, jobs).save(file)
    report_scores(validation, recipe, values, str(output), jobs)
