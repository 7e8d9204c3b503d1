"""A command for each stage, with flags made from the stage's options."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from scenetext.core.settings import Reading
from scenetext.core.stage import Stage
from scenetext.recipes import RECIPES
from scenetext_tools.options import (
    Inputs,
    Jobs,
    Output,
    Resume,
    Root,
    Scheduler,
    Timing,
    flag_for,
    set_parameters,
)

StageRecipe = Annotated[
    str | None,
    typer.Option(
        help="The recipe, or TOML file, that supplies unset options. Default: the record's own."
    ),
]


def stage_command(stage: Stage) -> Callable[..., None]:
    def command(
        inputs: Inputs = None,
        *,
        output: Output = None,
        recipe: StageRecipe = None,
        jobs: Jobs = 1,
        scheduler: Scheduler = None,
        resume: Resume = False,
        timing: Timing = False,
        **values: Any,
    ) -> None:
        from scenetext.run.batch import run_batch
        from scenetext.run.pipeline import stage_call

        reading = values.pop("reading") if stage.starts else Reading(root=values.pop("root"))
        given = {name: value for name, value in values.items() if value is not None}
        run_batch(
            [stage_call(stage.name, given, recipe, reading.root.absolute())],
            inputs or [],
            reading,
            output=output,
            resume=resume,
            timing=timing,
            jobs=jobs,
            scheduler=scheduler,
        )

    inputs, *shared, _ = inspect.signature(command).parameters.values()
    own = [flag_for(field, _defaults(stage, field)) for field in dataclasses.fields(stage.options)]
    keyword = inspect.Parameter.KEYWORD_ONLY
    if stage.starts:
        last = inspect.Parameter("reading", keyword, annotation=Reading)
    else:
        last = inspect.Parameter("root", keyword, annotation=Root, default=Reading.root)
    set_parameters(command, [inputs, *own, *shared, last])
    command.__doc__ = stage.options.__doc__
    return command


def _defaults(stage: Stage, field: dataclasses.Field[Any]) -> str:
    """The field's own default, then those of the recipes that differ."""
    recipes_by_value: dict[Any, list[str]] = {}
    for recipe, steps in RECIPES.items():
        for step in steps:
            value = step.values.get(field.name, field.default)
            if step.stage.name == stage.name and value != field.default:
                names = recipes_by_value.setdefault(value, [])
                if recipe not in names:
                    names.append(" ".join([recipe, *map(str, step.flags.values())]))
    others = (f"{value} in {', '.join(names)}" for value, names in recipes_by_value.items())
    return "; ".join([str(field.default), *others])
