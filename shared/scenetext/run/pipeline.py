"""Runs stages on one record, with the options that its recipe and the user chose."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Record
from scenetext.core.stage import Stage, Step, check_applicable, checked_values, converted
from scenetext.recipes import DEFAULT_RECIPE, STAGES, steps_of
from scenetext.run.own_stages import load_own_stage, run_own_stage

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
    """Default: the record's, which only ever supplies values for this stage."""
    steps: tuple[Step, ...] | None = None
    """Those of `recipe`, read once."""
    root: Path = Path()
    """Where the path of a record's recipe file starts."""
    adds: bool = False
    """For a finder that has run already: add to its results, as for a pass at another scale."""

    def options(self, record: Record) -> Any:
        return self.stage.options(**{**self._recipe_values(record), **self.given})

    def check_needs(self, record: Record, *, was_read: bool = False) -> None:
        """`was_read` tells another program's record of a blank image from a bare image."""
        if ran := [STAGES.get(entry["name"]) for entry in record.stages]:
            made_elsewhere = None in ran or not (ran[0] and ran[0].starts)
        else:
            made_elsewhere = was_read or bool(record.components or record.words)
        needs = self.stage.needs
        if needs and not made_elsewhere and not any(map(record.has_run, needs)):
            suppliers = " or ".join(f"`{name}`" for name in needs)
            raise UsageError(f"{record.label}: run {suppliers} before `{self.stage.name}`")

    def run(
        self, record: Record, picture: "Picture", *, timing: bool = False, was_read: bool = False
    ) -> None:
        self.check_needs(record, was_read=was_read)
        if self.stage.finds and not self.adds and record.has_run(self.stage.name):
            _forget_earlier_run(record, self.stage)
        options = self.options(record)
        check_applicable(self.stage, options, self.given, record)
        entry: dict[str, Any] = {"name": self.stage.name, "options": dict(vars(options))}
        is_own = self.stage.is_own
        function = partial(run_own_stage, self.stage) if is_own else _function(self.stage.function)
        began = time.perf_counter()
        function(record, picture, options)
        if timing:
            entry["seconds"] = round(time.perf_counter() - began, 5)
        record.stages.append(entry)

    def _recipe_values(self, record: Record) -> Mapping[str, Any]:
        """If the recipe has the stage twice, `given` picks the step, or else the record's past."""
        try:
            steps = steps_of(record.recipe, self.root) if self.steps is None else self.steps
        except UsageError as error:
            raise InputError(f"{error}; name the recipe with --recipe") from error
        name = self.stage.name
        fitting = [
            s for s in steps if s.stage.name == name and s.flags.items() <= self.given.items()
        ]
        best = [step for step in fitting if step.flags] or fitting
        turn = sum(entry["name"] == name for entry in record.stages)
        return best[min(turn, len(best) - 1)].values if best else {}


def _forget_earlier_run(record: Record, finder: Stage) -> None:
    """Remove what it found and what was made of that. Words that a user drew stay."""
    turn = [entry["name"] for entry in record.stages].index(finder.name)
    if finder.finds == "words":
        words = [word for word in record.words if word.score is None and not word.components]
        components = [each for each in record.components if each.word is None]
        record.doubtful = []
    else:
        chained = {each.id for each in record.components if each.word is None}
        words = [word for word in record.words if chained.isdisjoint(word.components)]
        components = []
    if len(words) < len(record.words):
        record.words, record.lines = words, []
    record.keep_components(components)
    earlier = record.stages[:turn]
    if not components:
        for bundle in set(record.arrays) - {entry["name"] for entry in earlier}:
            del record.arrays[bundle]
    if not record.lines:  # Or it must stay known that those words were fitted and padded.
        record.stages = earlier


def stage_call(
    name: str, given: Mapping[str, Any], recipe: str | None = None, root: Path = Path()
) -> Call:
    """Check a stage's values, which may be text as typed, before any input is read."""
    if name not in STAGES:
        raise UsageError(f"no stage named {name!r}; choose from {', '.join(STAGES)}")
    steps = None if recipe is None else steps_of(recipe)
    return Call(STAGES[name], checked_values(STAGES[name], given), recipe, steps, root)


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
    planned = Record(recipe=recipe, image=recipe)
    for step in steps:
        name, given = step.stage.name, dict(step.flags)
        turn = 1 + sum(call.stage.name == name for call in calls)
        for key, value in (overrides or {}).items():
            target, _, option = key.partition(".")
            if target in (name, f"{name}:{turn}"):
                given[option.replace("-", "_")] = value
                unused.discard(key)
        calls.append(call := Call(step.stage, _checked(step, given), recipe, (step,)))
        if not any(earlier.stage.is_own for earlier in calls):
            call.check_needs(planned, was_read=True)
            check_applicable(call.stage, call.options(planned), call.given, planned)
        planned.stages.append({"name": name})
    if unused:
        stages = ", ".join(call.stage.name for call in calls)
        raise UsageError(f"{min(unused)}: write STAGE.OPTION, with a stage of {recipe}: {stages}")
    return calls


def _checked(step: Step, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options of a user's own stage, and their types, are those in the recipe file."""
    name, values = step.stage.name, checked_values(step.stage, given)
    if step.stage.is_own:
        load_own_stage(step.stage)
        for key, value in values.items():
            if key not in step.values:
                raise UsageError(f"{name} has no option {key!r} in the recipe file")
            kind = type(step.values[key])
            values[key] = converted(value, int | float if kind is int else kind, f"{name}.{key}")
    return checked_values(step.stage, values)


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
