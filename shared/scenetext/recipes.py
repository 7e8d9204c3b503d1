"""Every stage and recipe, collected from the families that declare them."""

import shlex
from collections.abc import Mapping
from typing import Any

from scenetext.core.errors import UsageError
from scenetext.core.stage import Stage, Step, flag_of
from scenetext.stages.cold.recipes import RECIPES as COLD_RECIPES
from scenetext.stages.stroke.recipes import RECIPES as STROKE_RECIPES
from scenetext.stages.textmap.recipes import RECIPES as TEXTMAP_RECIPES

DEFAULT_RECIPE = "fused"
RECIPES: dict[str, tuple[Step, ...]] = {**TEXTMAP_RECIPES, **STROKE_RECIPES, **COLD_RECIPES}
STAGES = {step.stage.name: step.stage for steps in RECIPES.values() for step in steps}


def steps_of(recipe: str) -> tuple[Step, ...]:
    if recipe not in RECIPES:
        raise UsageError(f"no recipe named {recipe!r}; choose from {', '.join(RECIPES)}")
    return RECIPES[recipe]


def recipe_values(stage: Stage, recipe: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """What the recipe sets for a stage. If it has the stage twice, `given` picks the step."""
    fitting = [
        step
        for step in steps_of(recipe)
        if step.stage.name == stage.name and step.flags.items() <= given.items()
    ]
    step = max(fitting, key=lambda step: len(step.flags), default=None)
    return {} if step is None else dict(step.values)


def as_pipe(recipe: str) -> str:
    """The shell pipe that gives the same records as the recipe."""
    commands: list[str] = []
    for step in steps_of(recipe):
        words = [step.stage.name]
        if not commands and step.stage.starts != recipe:
            words += ["--recipe", recipe]
        for name, value in step.flags.items():
            if isinstance(value, bool):
                words.append(flag_of(name if value else f"no_{name}"))
            else:
                words += [flag_of(name), str(value)]
        commands.append(shlex.join(words))
    return " | ".join(commands)
