"""Prints what make needs to know of the recipes, as words of the form KEY:VALUE.

RECIPE.N:CHECKSUM is of the options and the model of a recipe's Nth stage. With it, make reruns a
stage after its recipe was edited or its shipped model replaced. The other words describe the rungs
between the ends of each ladder: their names, their flags, and which forests to grow for them.
"""

from dataclasses import asdict
from zlib import crc32

from ladders import LADDERS, changes

from scenetext.core.stage import model_path
from scenetext.recipes import RECIPES


def main() -> None:
    for recipe, rungs in LADDERS.items():
        for name in (f"{recipe}-paper", recipe):
            for number, step in enumerate(RECIPES[name], start=1):
                options = asdict(step.stage.options(**{**step.values, **step.flags}))
                model = model_path(options["model"]).read_bytes() if "model" in options else b""
                print(f"{name}.{number}:{crc32(repr(options).encode() + model):08x}")
        for number, rung in enumerate(rungs[:-1], start=1):
            print(f"rungs:{recipe}-{number}")
            for key, value in changes(recipe, number).items():
                print(f"{recipe}-{number}.flags:--set={key}={str(value).lower()}")
            if rung.forests:
                print(f"{recipe}-{number}.forests:{rung.forests}")


if __name__ == "__main__":
    main()
