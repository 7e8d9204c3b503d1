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
        Literal["cold", "cold-paper"],
        typer.Option(help="Whose stages find the examples, and whose forest sizes to use."),
    ] = "cold",
    overrides: Overrides = None,
    most: Most = None,
    seed: Seed = 0,
    jobs: Jobs = 0,
    overwrite: Overwrite = False,
    ignore_exif: IgnoreExif = False,
) -> None:
    """Train the random forests of `rf-filter`, for both levels, on labelled words or lines.

    Images listed in a folder's validation.txt are left out, and scored before and after. Give the
    result to both `rf-filter` steps as --model. Every image's candidates are held in memory;
    --most bounds that.

    Example:
      scenetext train forest rendered -o mine.npz
    """
    from scenetext.io.output import open_output
    from scenetext.run.pipeline import parse_overrides
    from scenetext.training.sets import check_model_is_new, split_sets

    check_model_is_new(output, overwrite=overwrite)
    values = parse_overrides(overrides)
    samples, validation = split_sets(folders, output, ignore_exif, most)

    from scenetext.training.forest import PLANS, train_forests
    from scenetext.training.recipe_scores import report_recipe_scores

    with open_output(output) as file:
        train_forests(samples, recipe, values, seed, jobs).save(file)
    level: Literal["lines"] | None = None if PLANS[recipe].judges_words else "lines"
    model = str(output)
    report_recipe_scores(validation, recipe, values, model, "line_score", level=level, jobs=jobs)
