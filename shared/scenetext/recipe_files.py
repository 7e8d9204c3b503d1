"""Recipes as TOML files. Reading one never imports anything: only running its own stage does."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from scenetext.core.errors import UsageError, explain
from scenetext.core.records import Record
from scenetext.core.stage import (
    Stage,
    Step,
    check_applicable,
    checked_values,
    shipped_model,
    unmet_conditions,
)

_LARGEST = 1 << 20
_OWN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
_FUNCTION = re.compile(r"(.+\.py|\w[\w.]*):(\w+)")
_HEADER = """\
# The recipe `{}`, to edit and give to --recipe. Stages run in this order, and `skip = true`
# leaves one out. A line that begins with # shows an option's default.
"""


def read_recipe(path: Path, stages: Mapping[str, Stage]) -> tuple[Step, ...]:
    """`stages` are the built-in ones. A fault in the file is a usage error that names the place."""
    try:
        status = path.stat()
        if not path.is_file() or status.st_size > _LARGEST:
            raise UsageError(f"{path}: not a recipe file")
        return _parsed(path, path.read_text("utf-8-sig"), tuple(stages.values()))
    except OSError as error:
        raise UsageError(explain(error)) from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: not UTF-8, as TOML must be; save it as that") from error
    except RecursionError as error:
        raise UsageError(f"{path}: nested too deeply") from error
    except ValueError as error:
        raise UsageError(f"{path}: not TOML: {error}") from error


@lru_cache(maxsize=8)  # A stage in a pipe asks for every record.
def _parsed(path: Path, text: str, stages: tuple[Stage, ...]) -> tuple[Step, ...]:
    document = tomllib.loads(text)
    tables = document.pop("stage", None)
    if document or not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
        stray = f", and no `{next(iter(document))}`" if document else ""
        raise UsageError(f"{path}: a recipe has a [[stage]] table for each stage{stray}")
    steps, planned = [], Record(recipe="", image="")
    for number, table in enumerate(tables, 1):
        try:
            if not isinstance(skip := table.pop("skip", False), bool):
                raise UsageError("`skip` is true or false")
            if not skip:
                steps.append(step := _step(table, path.parent, {s.name: s for s in stages}))
                if not any(earlier.stage.is_own for earlier in steps):
                    check_applicable(step.stage, step.options(), step.values, planned)
                planned.stages.append({"name": step.stage.name})
        except UsageError as error:
            raise UsageError(f"{path}: stage {number}: {error}") from error
    if not steps:
        raise UsageError(f"{path}: it has no stage to run")
    return tuple(steps)


def _step(table: dict[str, Any], folder: Path, stages: Mapping[str, Stage]) -> Step:
    name, function = table.pop("name", None), table.pop("function", None)
    if not isinstance(name, str):
        raise UsageError('it needs a name, such as name = "textmap"')
    if function is not None:
        stage = _own_stage(name, function, folder, stages)
    elif (stage := stages.get(name)) is None:  # type: ignore[assignment]
        raise UsageError(f"no stage named {name!r}; choose from {', '.join(stages)}")
    values = checked_values(stage, table)
    if not stage.is_own and "model" in values and shipped_model(values["model"]) is None:
        values["model"] = str(folder / values["model"])
    return Step(stage, values)


def _own_stage(name: str, function: object, folder: Path, stages: Mapping[str, Stage]) -> Stage:
    if name in stages or not _OWN_NAME.fullmatch(name):
        raise UsageError(
            f"{name!r} cannot name your stage: use letters, digits and -, and a new name"
        )
    if not (match := _FUNCTION.fullmatch(str(function))):
        raise UsageError('write function = "FILE.py:NAME" or "MODULE:NAME"')
    source = (folder / match[1]).absolute() if match[1].endswith(".py") else match[1]
    return Stage(name, SimpleNamespace, f"{source}:{match[2]}")


def as_toml(name: str, steps: Sequence[Step]) -> str:
    """A built-in recipe as a file that gives the same results, with the options that apply."""
    lines, planned = [_HEADER.format(name)], Record(recipe=name, image="")
    for step in steps:
        options = step.options()
        idle = unmet_conditions(options, planned)
        lines += ["[[stage]]", f'name = "{step.stage.name}"']
        for declared in fields(options):
            value = getattr(options, declared.name)
            if declared.name not in idle and value is not None:
                mark = "# " if value == declared.default else ""
                key, text = declared.name.replace("_", "-"), declared.metadata["help"]
                lines.append(f"{mark}{key} = {json.dumps(value)}  # {text}")
        lines.append("")
        planned.stages.append({"name": step.stage.name})
    return "\n".join(lines)
