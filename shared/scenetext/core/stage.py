"""How a stage and a recipe are declared. Nothing here loads a heavy library.

A family of stages is a package with three kinds of module:

- `options.py` holds each stage's frozen options dataclass and its `Stage`. It stays light, since
  `--help` imports it. The dataclass's docstring is the command's help page.
- `recipes.py` holds `RECIPES`: the steps, with the values that differ from the dataclasses' own.
  `scenetext.recipes` gathers them, and every stage that they use becomes a command.
- The module that `Stage.function` names holds `f(record, picture, options) -> None`, which
  changes the record in place. It is called from several threads at once, never for an error
  record, and the runner appends the `stages` entry afterwards.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

import scenetext_models
from scenetext.core.errors import UsageError

Value = TypeVar("Value")


def option(
    default: Value, help: str, *, low: float | None = None, high: float | None = None
) -> Value:
    """A field of an options dataclass: bool, int, float, str or a Literal of strings."""
    return field(default=default, metadata={"help": help, "low": low, "high": high})


@dataclass(frozen=True)
class Stage:
    name: str
    options: type[Any]
    function: str
    """`module:name`, imported when the stage first runs."""
    starts: str | None = None
    """For a stage that can begin with an image, the recipe that it begins by default."""
    needs: tuple[str, ...] = ()
    """One of these stages must have run before."""


@dataclass(frozen=True)
class Step:
    stage: Stage
    values: Mapping[str, Any] = field(default_factory=dict)
    flags: Mapping[str, Any] = field(default_factory=dict)
    """Values typed out in the pipe, which tell two steps of the same stage apart."""


def check_options(options: Any) -> None:
    """Refuse values outside the ranges that `option` declared."""
    for declared in fields(options):
        value, flag = getattr(options, declared.name), flag_of(declared.name)
        low, high = declared.metadata.get("low"), declared.metadata.get("high")
        if isinstance(value, float) and not math.isfinite(value):
            raise UsageError(f"{flag} must be a finite number")
        if value is not None and low is not None and value < low:
            raise UsageError(f"{flag} must be at least {low:g}, not {value}")
        if value is not None and high is not None and value > high:
            raise UsageError(f"{flag} must be at most {high:g}, not {value}")


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def model_path(model: str) -> Path:
    """The file behind a `--model` value: a shipped model's bare name, or a path."""
    if Path(model).name == model:
        for suffix in (".onnx", ".npz"):
            if (shipped := scenetext_models.FOLDER / (model + suffix)).is_file():
                return shipped
    if not Path(model).is_file():
        raise UsageError(f"{model}: no such model file")
    return Path(model)
