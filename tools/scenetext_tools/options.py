"""The options that several commands share, and flags made from a dataclass's fields."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from scenetext.core.stage import check_number, check_options, flag_of
from scenetext.recipes import DEFAULT_RECIPE

Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        help="Images, PDFs, videos, folders or record files. Default: records from standard input.",
        show_default=False,
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="Write records to this file, not to standard output."),
]
Root = Annotated[
    Path, typer.Option(help="Where the records were made, if not here: their paths start from it.")
]
Jobs = Annotated[
    int,
    typer.Option(
        "--jobs",
        "-j",
        min=0,
        max=256,
        help="Cores to use; 0: all, up to 8. Lower it to save memory.",
    ),
]
_RECIPE_HELP = "How to find text: a name from `scenetext recipes`, such as fast, or a TOML file."
Recipe = Annotated[str, typer.Option(help=_RECIPE_HELP)]
ImageRecipe = Annotated[
    str | None, typer.Option(help=f"{_RECIPE_HELP} Not for records.  [default: {DEFAULT_RECIPE}]")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="STAGE.OPTION=VALUE",
        help="Change an option of the recipe, such as textmap.detail=1. Repeatable.",
    ),
]
Folders = Annotated[
    list[Path], typer.Argument(help="Labelled folders. One without truth holds no text.")
]
NpzOutput = Annotated[Path, typer.Option("--output", "-o", help="The NPZ file to write.")]
OnnxOutput = Annotated[Path, typer.Option("--output", "-o", help="The ONNX file to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the model if it exists.")]
Shares = Annotated[
    list[float] | None,
    typer.Option(
        min=0.001,
        help="A folder's share of the crops, to favour a small one; once for each, in order.",
    ),
]
Steps = Annotated[
    int | None,
    typer.Option(
        min=1, help="Steps in all, resumed ones included. Default: 2000, or by --minutes."
    ),
]
Minutes = Annotated[
    float | None, typer.Option(min=0.001, help="Train for this long in all, resumed time included.")
]
Rate = Annotated[
    float, typer.Option(min=0, help="The peak learning rate. Raise it to train afresh.")
]
Cuda = Annotated[bool, typer.Option(help="Use a GPU if there is one.")]
Most = Annotated[
    int | None,
    typer.Option(min=1, help="Use only this many images of a folder, to save time and memory."),
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")]
IgnoreExif = Annotated[
    bool,
    typer.Option(
        "--ignore-exif", help="Use it if your labels are of the pixels as stored, unturned."
    ),
]
Resume = Annotated[
    bool, typer.Option("--resume", help="Go on from the last whole record of an interrupted -o.")
]
Timing = Annotated[
    bool,
    typer.Option("--timing", help="Note each stage's seconds in the record, to find a slow one."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]


def flag_for(field: dataclasses.Field[Any], shown_default: str | None = None) -> inspect.Parameter:
    """With `shown_default`, the flag is None unless it is given, and its help shows that text."""
    flag, kind, default = flag_of(field.name), field.type, field.default
    if kind is bool and (default or shown_default):
        flag += "/" + flag_of(f"no_{field.name}")
    text = field.metadata.get("help", "")
    if shown_default is not None:
        kind, default, text = kind | None, None, f"{text}  [default: {shown_default}]"  # type: ignore[operator]
    annotation: Any = Annotated[kind, typer.Option(flag, help=text)]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def with_dataclass_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """Spread a parameter such as `*, reading: Reading` into one flag for each of its fields.

    It also refuses the absurd numbers and NaN that Typer lets through.
    """
    parameters: list[inspect.Parameter] = []
    groups = {}
    for name, parameter in inspect.signature(command, eval_str=True).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += map(flag_for, dataclasses.fields(parameter.annotation))
        else:
            parameters.append(parameter)

    @wraps(command)
    def spread(**values: Any) -> Any:
        for name, group in groups.items():
            members = {field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            values[name] = group(**members)  # type: ignore[operator]
            check_options(values[name])
        for name, value in values.items():
            for each in value if isinstance(value, list) else [value]:
                check_number(name, each, *((0, 2**32 - 1) if name == "seed" else ()))
        return command(**values)

    set_parameters(spread, parameters)
    return spread


def set_parameters(function: Callable[..., Any], parameters: list[inspect.Parameter]) -> None:
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
