"""Runs stages on one record, with the options that its recipe and the user chose."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import msgspec

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Record
from scenetext.core.stage import Stage, Step, check_options, flag_of, unmet_conditions
from scenetext.recipes import DEFAULT_RECIPE, RECIPES, STAGES, recipe_values, steps_of

if TYPE_CHECKING:
    from scenetext.core.picture import Picture

Overrides = Mapping[str, Any]
"""Values by `stage.option`, such as {"textmap.model": "mine.onnx"}."""
_function = cache(resolve_name)


@dataclass(frozen=True)
class Call:
    """A stage with the values that the user gave. The rest come from a recipe."""

    stage: Stage
    given: Mapping[str, Any] = field(default_factory=dict)
    recipe: str | None = None
    """Default: the record's."""

    def options(self, record: Record) -> Any:
        if self.recipe is None and record.recipe not in RECIPES:
            raise InputError(f"no recipe named {record.recipe!r}; choose one with --recipe")
        values = recipe_values(self.stage, self.recipe or record.recipe, self.given)
        options = self.stage.options(**{**values, **self.given})
        for name, condition in unmet_conditions(options, record).items():
            if name in self.given:
                raise UsageError(
                    f"`{self.stage.name} {flag_of(name)}` would have no effect here:"
                    f" it applies only {condition.phrase}"
                )
        return options

    def entry(self, record: Record) -> dict[str, Any]:
        """What running it adds to the record's `stages`."""
        return {"name": self.stage.name, "options": dict(vars(self.options(record)))}

    def run(
        self, record: Record, picture: "Picture", *, timing: bool = False, was_read: bool = False
    ) -> None:
        """`was_read` tells another program's record of a blank image from a bare image."""
        if record.stages:
            first = STAGES.get(record.stages[0]["name"])
            made_elsewhere = first is None or not first.starts
        else:
            made_elsewhere = was_read or bool(record.components or record.words)
        needs = self.stage.needs
        if needs and not made_elsewhere and not any(map(record.has_run, needs)):
            suppliers = " or ".join(f"`{name}`" for name in needs)
            raise UsageError(f"{record.label}: run {suppliers} before `{self.stage.name}`")
        function, entry = _function(self.stage.function), self.entry(record)
        began = time.perf_counter()
        function(record, picture, self.options(record))
        if timing:
            entry["seconds"] = round(time.perf_counter() - began, 5)
        record.stages.append(entry)


def stage_call(name: str, given: Mapping[str, Any], recipe: str | None = None) -> Call:
    """Check a stage's values, which may be text as typed, before any input is read."""
    if name not in STAGES:
        raise UsageError(f"no stage named {name!r}; choose from {', '.join(STAGES)}")
    if recipe is not None:
        steps_of(recipe)
    stage, values = STAGES[name], {}
    types = {declared.name: declared.type for declared in fields(stage.options)}
    for key, value in given.items():
        if (key := key.replace("-", "_")) not in types:
            raise UsageError(f"{name} has no option {key!r}; it has {', '.join(types)}")
        try:
            plain = msgspec.to_builtins(value, enc_hook=str)
            values[key] = msgspec.convert(plain, types[key], strict=False)
        except msgspec.ValidationError as error:
            raise UsageError(f"{name}.{key}={value}: {error}") from error
    check_options(stage.options(**values))
    return Call(stage, values, recipe)


def recipe_calls(
    recipe: str, overrides: Overrides | None = None, *, read: bool = False
) -> list[Call]:
    """Where a stage comes twice, `stage.option` sets both, and `stage:2.option` the second.

    `read` ends the recipe with `read-words`, unless it has that stage already.
    """
    steps = steps_of(recipe)
    if read and all(step.stage.name != "read-words" for step in steps):
        steps = (*steps, Step(STAGES["read-words"]))
    unused, calls = set(overrides or ()), list[Call]()
    for step in steps:
        name, given = step.stage.name, dict(step.flags)
        turn = 1 + sum(call.stage.name == name for call in calls)
        for key, value in (overrides or {}).items():
            target, _, option = key.partition(".")
            if target in (name, f"{name}:{turn}"):
                given[option] = value
                unused.discard(key)
        calls.append(stage_call(name, given, recipe))
    if unused:
        stages = ", ".join(call.stage.name for call in calls)
        raise UsageError(f"{min(unused)}: write STAGE.OPTION, with a stage of {recipe}: {stages}")
    return calls


def parse_overrides(assignments: Iterable[str] | None) -> dict[str, str]:
    overrides = {}
    for assignment in assignments or ():
        key, equals, overrides[key] = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set {assignment}: write STAGE.OPTION=VALUE")
    return overrides


def run_recipe(
    picture: "Picture",
    recipe: str = DEFAULT_RECIPE,
    overrides: Overrides | None = None,
    *,
    steps: int | None = None,
    image: str = "",
) -> Record:
    """Run a recipe, or its first `steps` stages, on pixels in memory."""
    record = Record(recipe=recipe, image=image, width=picture.width, height=picture.height)
    for call in recipe_calls(recipe, overrides)[:steps]:
        call.run(record, picture)
    return record
