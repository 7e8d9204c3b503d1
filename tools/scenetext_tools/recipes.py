from typing import Annotated

import typer

from scenetext.recipes import RECIPES, as_pipe


def command(
    name: Annotated[str | None, typer.Argument(help="Print this recipe's pipe alone.")] = None,
) -> None:
    """Print each recipe as a shell pipe that gives the same records.

    Give the first stage your images. Each stage takes its options from the recipe that the record
    names, so they need not be typed; a stage's --help shows them.

    Example:
      scenetext recipes
    """
    if name is not None:
        print(as_pipe(name))
        return
    width = max(map(len, RECIPES))
    for recipe in RECIPES:
        print(f"{recipe:{width}}  {as_pipe(recipe)}")
