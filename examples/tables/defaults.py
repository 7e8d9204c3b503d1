"""Prints RECIPE.N:CHECKSUM for the options and the model of each recipe's Nth stage.

With these, make reruns a stage after its recipe was edited or its shipped model replaced.
"""

from dataclasses import asdict
from zlib import crc32

from scenetext.core.stage import model_path
from scenetext.recipes import RECIPES


def main() -> None:
    for recipe, steps in RECIPES.items():
        for number, step in enumerate(steps, start=1):
            options = asdict(step.stage.options(**{**step.values, **step.flags}))
            model = model_path(options["model"]).read_bytes() if "model" in options else b""
            print(f"{recipe}.{number}:{crc32(repr(options).encode() + model):08x}")


if __name__ == "__main__":
    main()
