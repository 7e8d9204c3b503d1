"""The stages, and the recipes that are made of them."""

import shlex
from pathlib import Path
from typing import Any

from scenetext.core.errors import UsageError
from scenetext.core.stage import Step, flag_of
from scenetext.recipe_files import read_recipe
from scenetext.stages.cold.options import COLD, RF_FILTER
from scenetext.stages.grouping.options import GROUP_LINES
from scenetext.stages.reading.options import READ_WORDS
from scenetext.stages.stroke.options import CCT, GRADFEAT, SCE, SVM_FILTER, SWT
from scenetext.stages.textmap.options import TEXTMAP
from scenetext.stages.verify.options import CNN_VERIFY, PAPER_VALUES

Values = dict[str, Any]

STAGES = {
    stage.name: stage
    for stage in (
        TEXTMAP,
        SWT,
        SCE,
        GRADFEAT,
        SVM_FILTER,
        CCT,
        GROUP_LINES,
        CNN_VERIFY,
        COLD,
        RF_FILTER,
        READ_WORDS,
    )
}
"""Each is a command, and can be a step of a recipe."""

_STROKE_LINES = {"link_color": 200.0, "min_evidence": 0.6, "min_mean_score": 0.5}
_STROKE_WORDS = {"gap_margin": 0.19, "component_padding": 0.15}
_EQUATION_1 = {"rule": "variance", "tolerance": 3.0}
_PAPER_LINKS = {"link": "stroke-paper", "max_tilt": 0.0}
_PAPER_SEARCH = {"reach": 1e6, "height_ratio": 2.5, "offset": 0.5, "basic_evidence": 0.0}
_PAPER_WORDS = {"gap_factor": 2.0, "gap_margin": 0.0, "gap_floor": 5.0, "component_padding": 0.3}

INSIDE_WORDS: tuple[Step, ...] = (
    Step(SWT, {"blur": 0.7, "edge": 50.0}),
    Step(SCE),
    Step(GRADFEAT),
    Step(SVM_FILTER, {"min_score": 0.0}),
    Step(CCT, {"tolerance": 0.55}),
)


def _cold(cold: Values, rf_filter: Values, group_lines: Values) -> tuple[Step, ...]:
    return (
        Step(COLD, cold),
        Step(RF_FILTER, rf_filter),
        Step(GROUP_LINES, group_lines),
        Step(RF_FILTER, rf_filter, {"level": "line"}),
    )


DEFAULT_RECIPE = "fused"
RECIPES: dict[str, tuple[Step, ...]] = {
    "fused": (Step(TEXTMAP), *INSIDE_WORDS, Step(GROUP_LINES)),
    "fast": (
        Step(TEXTMAP, {"size": 352, "detail": 0.7, "max_scale": 1.8, "min_score": 0.94}),
        Step(GROUP_LINES),
    ),
    "stroke": (
        Step(SWT, {"blur": 0.85, "edge": 80.0, "max_width": 12}),
        Step(SCE, {"tolerance": 0.44, "growth": 6.0, "min_contrast": 16.0}),
        Step(GRADFEAT),
        Step(SVM_FILTER),
        Step(CCT, {"tolerance": 0.55, "reach": 1.0, "link_color": 200.0}),
        Step(GROUP_LINES, _STROKE_LINES | _STROKE_WORDS),
        Step(CNN_VERIFY, {"context": True, "min_score": 0.65, "reach": 2.5}),
    ),
    "stroke-paper": (
        Step(SWT, {"levels": 1, "tolerance": 50.0, "max_width": 100, "edge": 70.0}),
        Step(SCE, _EQUATION_1 | {"growth": 5.0}),
        Step(GRADFEAT, {"margin": 0.0, "mask_share": 0.0, "power": 1.0}),
        Step(SVM_FILTER, {"model": "svm-paper", "min_score": 0.5}),
        Step(CCT, _EQUATION_1 | _PAPER_LINKS | _PAPER_SEARCH),
        Step(GROUP_LINES, _PAPER_LINKS | _PAPER_WORDS),
        Step(CNN_VERIFY, PAPER_VALUES),
    ),
    "cold": _cold(
        {},
        {},
        {"min_evidence": 0.5, "component_padding": 0.2, "link_gap": 1.4, "gap_margin": 0.14},
    ),
    "cold-paper": _cold(
        {
            "shapes": "edges",
            "color": False,
            "levels": 1,
            "largest": 256,
            "canny": 150.0,
            "tolerance": 0.06,
        },
        {"model": "cold-paper-forests", "component_score": 0.3, "line_score": 0.4},
        {"link": "cold-paper", "min_components": 3},
    ),
}


def is_file_name(recipe: str) -> bool:
    return recipe.lower().endswith(".toml")


def steps_of(recipe: str, root: Path = Path()) -> tuple[Step, ...]:
    """Those of a built-in recipe, or of a TOML file, whose path starts from `root`."""
    if is_file_name(recipe):
        return read_recipe(root / recipe, STAGES)
    if recipe not in RECIPES:
        choices = ", ".join(RECIPES)
        raise UsageError(f"no recipe named {recipe!r}; choose from {choices}, or a .toml file")
    return RECIPES[recipe]


def as_pipe(recipe: str) -> str:
    """The shell pipe that gives the same records as the recipe."""
    commands: list[str] = []
    for step in steps_of(recipe):
        if step.stage.is_own:
            raise UsageError(f"{recipe}: `{step.stage.name}` is no command; use `scenetext detect`")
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
