"""How a stage and a recipe are declared. Nothing here loads a heavy library.

A family of stages is a package with two kinds of module:

- `options.py` holds each stage's frozen options dataclass and its `Stage`. It stays light, since
  `--help` imports it. The dataclass's docstring is the command's help page. Listing the stage
  in `scenetext.recipes.STAGES` makes it a command.
- The module that `Stage.function` names holds `f(record, picture, options) -> None`, which
  changes the record in place. It is called from several threads at once, never for an error
  record, and the runner appends the `stages` entry afterwards.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import scenetext_models
from scenetext.core.errors import UsageError

if TYPE_CHECKING:
    from scenetext.core.records import Record

Value = TypeVar("Value")


class Condition(NamedTuple):
    """When an option has an effect. To give it at any other time is a usage error."""

    phrase: str
    """Ends the sentence "It applies only ..."."""
    holds: Callable[[Any, "Record"], bool]
    """Takes the stage's options, and the record before the stage runs. A recipe is checked with a
    record that has only `stages`."""


def when(name: str, *values: object) -> Condition:
    """Another option of the stage has one of these values."""
    phrase = f"with {flag_of(name)} {' or '.join(map(str, values))}"
    return Condition(phrase, lambda options, _: getattr(options, name) in values)


def _may_hold_words(_: Any, record: "Record") -> bool:
    made_here = record.has_run("swt") or record.has_run("cold")
    return record.works_by_words() or record.has_run("group-lines") or not made_here


ON_WORDS = Condition("to words, such as those from `textmap`", _may_hold_words)
ON_COMPONENTS = Condition(
    "to components from a search of the whole picture, as in the recipes `stroke` and `cold`",
    lambda _, record: record.last_run("textmap", "cold") != "textmap",
)


def option(
    default: Value,
    help: str,
    *,
    low: float | None = None,
    high: float | None = None,
    only: Sequence[Condition] = (),
) -> Value:
    """A field of an options dataclass: bool, int, float, str or a Literal of strings.

    It has an effect `only` while all of those conditions hold: `only=[when("rule", "contrast")]`.
    """
    return field(default=default, metadata={"help": help, "low": low, "high": high, "only": only})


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


def unmet_conditions(options: Any, record: "Record") -> dict[str, Condition]:
    """The options that would have no effect on this record, each with the reason."""
    return {
        declared.name: condition
        for declared in fields(options)
        for condition in reversed(declared.metadata.get("only", ()))
        if not condition.holds(options, record)
    }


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
