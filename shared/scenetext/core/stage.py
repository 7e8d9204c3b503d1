"""How a stage and a recipe are declared. Nothing here loads a heavy library.

A family of stages is a package with two kinds of module:

- `options.py` holds each stage's frozen options dataclass and its `Stage`. It stays light, since
  `--help` imports it. The dataclass's docstring is the command's help page. Listing the stage
  in `scenetext.recipes.STAGES` makes it a command.
- The module that `Stage.function` names holds `f(record, picture, options) -> None`, which
  changes the record in place. It is called from several threads at once, never for an error
  record, and the runner appends the `stages` entry afterwards.
"""

import json
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import msgspec

import scenetext_models
from scenetext.core.errors import UsageError

if TYPE_CHECKING:
    from scenetext.core.records import Record

Value = TypeVar("Value")

_ABSURD = 1e9
"""No size, count or time that an option holds comes near this."""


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
    finds: Literal["words", "components"] | None = None
    """What it adds from the pixels. A second run on one record replaces those of the first."""

    @property
    def is_own(self) -> bool:
        """Whether a user wrote it. Its options are then whatever their recipe file gives."""
        return self.options is SimpleNamespace


@dataclass(frozen=True)
class Step:
    stage: Stage
    values: Mapping[str, Any] = field(default_factory=dict)
    flags: Mapping[str, Any] = field(default_factory=dict)
    """Values typed out in the pipe, which tell two steps of the same stage apart."""

    def options(self) -> Any:
        return self.stage.options(**{**self.values, **self.flags})


def checked_values(stage: Stage, given: Mapping[str, Any]) -> dict[str, Any]:
    """A user's values, which may be text as typed, under the options' names and in their types."""
    values = {key.replace("-", "_"): value for key, value in given.items()}
    if len(values) < len(given):
        raise UsageError(f"{stage.name} is given an option twice, with - and with _")
    if stage.is_own:
        try:
            return dict(json.loads(json.dumps(values, allow_nan=False)))
        except (TypeError, ValueError) as error:
            raise UsageError(
                f"a record cannot hold the options of {stage.name}: {error}"
            ) from error
    types = {declared.name: declared.type for declared in fields(stage.options)}
    for key, value in values.items():
        if key not in types:
            raise UsageError(f"{stage.name} has no option {key!r}; it has {', '.join(types)}")
        values[key] = converted(value, types[key], f"{stage.name}.{key}")
    check_options(stage.options(**values))
    return values


def converted(value: object, kind: Any, name: str) -> Any:
    if isinstance(value, str) and kind in (int, float, int | float):
        with suppress(ValueError):  # As a flag takes them: JSON has no `.2` or `+5`.
            value = int(value) if value.lstrip("+-").isdigit() else float(value)
    try:
        return msgspec.convert(msgspec.to_builtins(value, enc_hook=str), kind, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{name}={value}: {error}") from error


def check_options(options: Any) -> None:
    """Refuse values outside the ranges that `option` declared."""
    for declared in fields(options):
        low, high = declared.metadata.get("low"), declared.metadata.get("high")
        check_number(declared.name, getattr(options, declared.name), low, high)


def check_number(
    name: str, value: object, low: float | None = None, high: float | None = None
) -> None:
    """Values that are not numbers pass."""
    if not isinstance(value, int | float):
        return
    low, high = -_ABSURD if low is None else low, _ABSURD if high is None else high
    if isinstance(value, float) and not math.isfinite(value):
        raise UsageError(f"{flag_of(name)} must be a finite number")
    if value < low:
        raise UsageError(f"{flag_of(name)} must be at least {low:g}, not {value}")
    if value > high:
        raise UsageError(f"{flag_of(name)} must be at most {high:g}, not {value}")


def check_applicable(stage: Stage, options: Any, given: Collection[str], record: "Record") -> None:
    """Refuse a value that a user gave, if it would have no effect on this record."""
    unmet = unmet_conditions(options, record) if given and not stage.is_own else {}
    for name in filter(unmet.__contains__, given):
        raise UsageError(
            f"`{stage.name} {flag_of(name)}` would have no effect here:"
            f" it applies only {unmet[name].phrase}"
        )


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


def shipped_model(name: str) -> Path | None:
    files = (scenetext_models.FOLDER / (name + suffix) for suffix in (".onnx", ".npz"))
    return next(filter(Path.is_file, files), None) if Path(name).name == name else None


def model_path(model: str) -> Path:
    """The file behind a `--model` value: a shipped model's bare name, or a path."""
    if not (path := shipped_model(model) or Path(model)).is_file():
        raise UsageError(f"{model}: no such model file")
    return path
