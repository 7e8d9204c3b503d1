from typing import Annotated

import typer

from scenetext.core.errors import UsageError
from scenetext.recipe_files import as_toml
from scenetext.recipes import RECIPES, as_pipe


def command(
    name: Annotated[str | None, typer.Argument(help="Print this recipe's pipe alone.")] = None,
    toml: Annotated[
        bool, typer.Option("--toml", help="Print it as a file to edit and give to --recipe.")
    ] = False,
) -> None:
    """Print each recipe as a shell pipe that gives the same records.

    Give the first stage your images. Each stage takes its options from the recipe that the record
    names, so they need not be typed; a stage's --help shows them.

    Examples:
      scenetext recipes
      scenetext recipes stroke --toml > mine.toml
    """
    if toml:
        if name not in RECIPES:
            raise UsageError(f"--toml needs the name of a recipe: {', '.join(RECIPES)}")
        print(as_toml(name, RECIPES[name]), end="")
        return
    if name is not None:
        print(as_pipe(name))
        return
    width = max(map(len, RECIPES))
    for recipe in RECIPES:
        print(f"{recipe:{width}}  {as_pipe(recipe)}")
