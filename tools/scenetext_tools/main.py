"""Finds the command that was asked for, loads only that one, and turns failures into one line."""

import inspect
import logging
import re
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from scenetext.core.errors import UsageError, explain, wants_traceback
from scenetext.core.text import terminal_safe
from scenetext.recipes import STAGES
from scenetext_tools import process
from scenetext_tools.options import with_dataclass_flags
from scenetext_tools.stages import stage_command

COMMANDS = (
    *("detect", "text", "grep", "recipes", "eval", "eval-words"),
    *("draw", "crop", "mask", "redact", "erase"),
    *("export", "track", "report", "synth", "sample"),
)
TRAINERS = ("svm", "cnn", "forest", "textmap", "reader")
_TRAIN_EXTRA = ("torch", "sklearn", "onnx", "psutil", "safetensors", "huggingface_hub")

_HELP = """Find text in photographs and video.

Each stage is also installed under its own name, so that stages pipe together.

Examples:
  scenetext detect photos/ -o found.jsonl
  textmap photos/ | group-lines | jq -c '.lines[].box'
"""
_TRAIN_HELP = """Train a model on your own labelled folders. Needs scenetext[train].

Example:
  scenetext train svm --help
"""


class _Messages(logging.StreamHandler):
    """Prints the library's messages, and remembers whether any was an error."""

    failed = False

    def emit(self, record: logging.LogRecord) -> None:
        self.failed |= record.levelno >= logging.ERROR
        # Messages quote file names and labels, which must not drive the terminal.
        record.msg, record.args = terminal_safe(record.getMessage()), ()
        super().emit(record)


def main() -> NoReturn:
    """The entry point of `scenetext`, and of each command that has a name of its own."""
    program, arguments = Path(sys.argv[0]).stem, sys.argv[1:]
    alone = program if program in (*STAGES, "eval") else None
    name = alone or next((word for word in arguments[:1] if word in (*STAGES, *COMMANDS)), None)
    process.prepare(training=arguments[:1] == ["train"])
    # A recipe file may bring the user's own code, and a cluster brings Dask's.
    if name and not any(".toml" in word.lower() or "--scheduler" in word for word in arguments):
        process.hide_scipy()
    messages = _Messages()
    erase_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
    messages.setFormatter(logging.Formatter(f"{erase_bar}{name or 'scenetext'}: %(message)s"))
    log = logging.getLogger("scenetext")
    log.addHandler(messages)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        status = _run(name, alone is not None, arguments) or int(messages.failed)
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        status = 0
    except Exception as error:
        if process.interrupted.is_set():
            process.leave(128 + signal.SIGINT)
        if wants_traceback(error):
            raise
        log.error("%s", explain(error))
        status = 2 if isinstance(error, UsageError) else 1
    process.leave(status)


def build_app(
    name: str | None = None, alone: bool = False, arguments: Sequence[str] = ()
) -> typer.Typer:
    """The commands that `arguments` may need. By default, all of them."""
    app = _new_app(None if alone else _HELP)
    commands = [name] if name else [] if arguments[:1] == ["train"] else [*COMMANDS, *STAGES]
    for command in commands:
        _add(app, command, stage_command(STAGES[command]) if command in STAGES else _load(command))
    if name is None:
        train = _new_app(_TRAIN_HELP)
        for model in [word for word in arguments[1:2] if word in TRAINERS] or TRAINERS:
            _add(train, model, _load(f"train_{model}"))
        app.add_typer(train, name="train")
    if not alone:
        app.callback()(_root_options)
    return app


def _run(name: str | None, alone: bool, arguments: Sequence[str]) -> int:
    app = build_app(name, alone, arguments)
    if {"--help", "-h"}.isdisjoint(arguments):
        process.allow_large_images()
        if arguments[:1] == ["train"] and arguments[1:]:
            _require_train_extra()
    try:
        app(arguments, prog_name=name if alone else "scenetext")
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # Typer would make it a failure.
            raise stop.__context__ from None
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    finally:
        sys.stdout.flush()
    return 0


def _require_train_extra() -> None:
    """At once, and not after the labels have been read."""
    for module in _TRAIN_EXTRA:
        if find_spec(module) is None:
            raise UsageError(f"training needs {module}: install scenetext[train]")


def _load(module: str) -> Callable[..., Any]:
    return import_module(f"scenetext_tools.{module.replace('-', '_')}").command


def _new_app(text: str | None) -> typer.Typer:
    # Plain help: importing rich would take longer than all the rest of a --help.
    return typer.Typer(
        help=text and _help_page(text),
        add_completion=False,
        no_args_is_help=text is not None,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def _add(app: typer.Typer, name: str, command: Callable[..., Any]) -> None:
    page = _help_page(command.__doc__ or "")
    summary = " ".join(page.partition("\n\n")[0].split())
    app.command(name, help=page, short_help=summary)(with_dataclass_flags(command))


def _help_page(docstring: str) -> str:
    """Mark paragraphs with indented lines, such as examples, so that they are not rewrapped."""
    paragraphs = inspect.cleandoc(docstring).split("\n\n")
    marked = (f"\b\n{p}" if re.search(r"^ ", p, re.M) and "\b" not in p else p for p in paragraphs)
    return "\n\n".join(marked)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("scenetext"))
        raise typer.Exit


def _root_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass
