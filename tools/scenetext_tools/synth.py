from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from scenetext_tools.options import Jobs


class Scene(StrEnum):
    street = auto()
    signposts = auto()
    subtitles = auto()
    document = auto()
    screenshot = auto()


def command(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder to write.")],
    count: Annotated[int, typer.Option(min=1, help="How many pictures to make.")] = 100,
    seed: Annotated[int, typer.Option(help="The same seed and fonts give the same bytes.")] = 0,
    width: Annotated[int, typer.Option(min=128, max=2048, help="In pixels.")] = 640,
    height: Annotated[int, typer.Option(min=128, max=2048, help="In pixels.")] = 640,
    backgrounds: Annotated[
        Path | None,
        typer.Option(
            help="A folder of photographs without text; those in its validation.txt are left "
            "out. By default, backgrounds are generated."
        ),
    ] = None,
    fonts: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="A folder of fonts to use instead of the system's. Repeat it for more.",
        ),
    ] = None,
    scene: Annotated[
        list[Scene] | None,
        typer.Option(help="Draw only this kind of picture, such as the kind you have. Repeatable."),
    ] = None,
    jobs: Jobs = 1,
) -> None:
    """Render text on backgrounds, with word and character truth, to train or test on.

    Writes images/, gt/ (word polygons) and chars/ (character masks and boxes), which `train` and
    `eval` read. Text comes in every script for which a font is installed.

    Example:

        scenetext synth rendered --count 5 --seed 1
    """
    from scenetext.formats.datasets import load_dataset
    from scenetext.synth.folder import Synthesiser, write_folder
    from scenetext.synth.fonts import SYSTEM_FOLDERS, Fonts

    samples = load_dataset(backgrounds, "train") if backgrounds else []
    photographs = [sample.image for sample in samples]
    installed = Fonts(fonts or SYSTEM_FOLDERS)
    synthesiser = Synthesiser(installed, photographs, seed, width, height, scene or ())
    write_folder(synthesiser, folder, count, jobs)
