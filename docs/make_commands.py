"""Writes the command reference from the commands' own help.

python docs/make_commands.py > docs/commands.md
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import typer

from scenetext.core.settings import Reading
from scenetext.recipes import STAGES
from scenetext_tools.main import build_app

SHARED_BY = 4
"""An option that so many commands have, with the same meaning, is explained only once."""

OPENING = """# Commands

<!-- Written by docs/make_commands.py from the commands' help. Edit that, and run it again. -->

Every command is `scenetext NAME`. The stages, from `{first}` to `{last}` below, are also
installed under their own names. `--help` shows the same options with an example. Where a stage's
default differs between recipes, the first value holds in those that are not named.
[records.md](records.md) explains pipes and exit statuses.
"""


class Option(NamedTuple):
    name: str
    meaning: str
    default: str

    @property
    def flag(self) -> str:
        return self.name.split(", ")[-1].split()[0]


def commands(group: Any = None, above: str = "") -> Iterator[tuple[str, Any]]:
    """Every command with its name, such as `detect` or `train svm`. Groups are included."""
    group = group or typer.main.get_command(build_app())
    yield above.strip(), group
    for name, command in getattr(group, "commands", {}).items():
        yield from commands(command, f"{above} {name}")


def describe(parameter: Any) -> Option:
    meaning, _, default = (parameter.help or "").partition("  [default: ")
    if parameter.param_type_name == "argument":
        name = parameter.name.upper() + ("..." if parameter.nargs == -1 else "")
    else:
        name = ", ".join(sorted(parameter.opts, key=len) + parameter.secondary_opts)
        if choices := getattr(parameter.type, "choices", None):
            meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
        if parameter.metavar:
            name += f" {parameter.metavar}"
    if parameter.name == "jobs":  # So that it is explained once.
        default = "1 for the stages and `synth`, else 0"
    elif parameter.required:
        default = "required"
    elif not default and parameter.default is not None and parameter.default is not False:
        default = str(parameter.default)
    return Option(name, meaning.strip(), default.removesuffix("]"))


def table(options: list[Option]) -> str:
    rows = [(f"`{option.name}`", option.meaning, option.default) for option in options]
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows)
    return "| Option | Meaning | Default |\n|---|---|---|\n" + "\n".join(f"| {x} |" for x in lines)


def explanation(help_page: str) -> Iterator[str]:
    """The paragraphs before the example. One that help does not rewrap becomes a block."""
    for paragraph in help_page.split("\n\n"):
        text = paragraph.removeprefix("\b\n")
        if text.startswith("Example"):
            return
        yield text if text == paragraph else f"```text\n{text}\n```"


def paragraphs() -> Iterator[str]:
    leaves = {name: command for name, command in commands() if not hasattr(command, "commands")}
    options = {name: list(map(describe, command.params)) for name, command in leaves.items()}
    shared: dict[str, Option] = {}
    for option, uses in Counter(chain(*options.values())).most_common():
        if uses >= SHARED_BY:
            shared.setdefault(option.name, option)
    reading = [describe(each) for each in leaves["detect"].params if each.name in vars(Reading())]

    first, *_, last = STAGES
    yield OPENING.format(first=first, last=last).rstrip()
    yield "| Command | What it does |\n|---|---|\n" + "\n".join(
        f"| [`{name}`](#{name.replace(' ', '-')}) | {command.short_help} |"
        for name, command in leaves.items()
    )
    yield "## Shared options"
    yield table(sorted(set(shared.values()) - set(reading), key=lambda option: option.flag))
    yield "The input options:"
    yield table(reading)
    for name, command in leaves.items():
        yield f"## `{name}`"
        yield from explanation(command.help)
        if own := [option for option in options[name] if option not in shared.values()]:
            yield table(own)
        also = [each for each in options[name] if each in shared.values()]
        flags = [f"`{each.flag}`" for each in also]
        if set(reading) <= set(also):
            flags = [*(f"`{e.flag}`" for e in also if e not in reading), "the input options"]
        if flags:
            yield f"Shared: {', '.join(flags)}."


def page() -> str:
    return "\n\n".join(paragraphs()) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
