from pathlib import Path
from typing import Annotated

import typer

from scenetext.core.settings import Reading
from scenetext.recipes import DEFAULT_RECIPE
from scenetext_tools.options import (
    Inputs,
    Jobs,
    Output,
    Overrides,
    Recipe,
    Resume,
    Scheduler,
    Timing,
)


def command(
    inputs: Inputs = None,
    *,
    output: Output = None,
    recipe: Recipe = DEFAULT_RECIPE,
    read: Annotated[
        bool, typer.Option("--read", help="Also read the words, to get their `text`.")
    ] = False,
    overrides: Overrides = None,
    arrays: Annotated[
        bool,
        typer.Option(
            "--arrays",
            help="Keep masks and features, to go on with another stage or to speed up `mask`.",
        ),
    ] = False,
    keep: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Also write every stage's records here, for `report` or `draw`."
        ),
    ] = None,
    jobs: Jobs = 0,
    scheduler: Scheduler = None,
    resume: Resume = False,
    timing: Timing = False,
    reading: Reading,
) -> None:
    """Find text: run a whole recipe in one command.

    Writes one JSON record for each image, page or frame. Given records of an earlier run, it
    searches their images anew.

    Examples:
      scenetext detect photos/ -o found.jsonl
      scenetext detect photos/ --recipe fast | jq -c '.words[].box'
    """
    from scenetext.run.batch import run_batch
    from scenetext.run.pipeline import parse_overrides, recipe_calls

    run_batch(
        recipe_calls(recipe, parse_overrides(overrides), read=read),
        inputs or [],
        reading,
        output=output,
        keep=keep,
        arrays=arrays,
        afresh=True,
        resume=resume,
        timing=timing,
        jobs=jobs,
        scheduler=scheduler,
    )
