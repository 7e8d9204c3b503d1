from pathlib import Path
from typing import Annotated, Literal

import typer

from scenetext.core.errors import UsageError
from scenetext.core.settings import Reading
from scenetext.recipes import DEFAULT_RECIPE
from scenetext_tools.options import Inputs, Jobs, Overrides

_RECIPE_FOR = {"cct": "stroke", "cnn-verify": "stroke", "cold": "cold", "clouds": "cold"}


def command(
    inputs: Inputs = None,
    *,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="A folder, or for one input a .png, .jpg or .mp4 file."
        ),
    ],
    show: Annotated[
        Literal[
            "result", "masks", "strokes", "maps", "gradfeat", "cct", "cnn-verify", "cold", "clouds"
        ],
        typer.Option(help="What to draw."),
    ] = "result",
    component: Annotated[
        int | None,
        typer.Option(metavar="ID", help="Whose planes or clouds. Default: the best scored."),
    ] = None,
    stills: Annotated[
        bool, typer.Option("--stills", help="Video: write a picture for each frame, not a clip.")
    ] = False,
    recipe: Annotated[
        str | None,
        typer.Option(help="The recipe to run on images. Default: fused, or the one --show is for."),
    ] = None,
    overrides: Overrides = None,
    jobs: Jobs = 0,
    reading: Reading,
) -> None:
    """Draw any stage's records over their images, and videos as annotated clips.

    What --show draws:
      result      lines (blue), words (green, with a dot where each begins) and what was read
      masks       each component's pixels
      strokes     components coloured by stroke width
      maps        the maps that `swt --maps` and `textmap --maps` keep
      gradfeat    one component's eight gradient planes, and their zone sums
      cct         the characters that `cct` recovered
      cnn-verify  the CNN's response along each word, kept or dropped
      cold        each step of `cold`, from edges to components
      clouds      one component's COLD clouds

    Examples:
      scenetext draw examples/pictures/signs.jpg -o demo
      swt examples/pictures/signs.jpg | scenetext draw --show strokes -o strokes.png
    """
    import numpy as np

    from scenetext.core.picture import Picture
    from scenetext.core.records import Record
    from scenetext.outputs.drawing import drawing, map_overrides
    from scenetext.outputs.drawn_clips import save_drawings
    from scenetext.outputs.saving import JPEG_SUFFIXES, Destination, Encoded, encode, unbounded
    from scenetext.run.pipeline import parse_overrides
    from scenetext.run.runner import each_picture

    if component is not None and show not in ("gradfeat", "clouds"):
        raise UsageError("--component goes with --show gradfeat or --show clouds")
    default = _RECIPE_FOR.get(show, DEFAULT_RECIPE)
    render = drawing(show, component)
    suffixes = (".png", *JPEG_SUFFIXES, ".mp4")
    destination = Destination(output, "draw", inputs or [], reading.root, suffixes)
    as_clips = destination.suffix in (None, ".mp4") and not stills

    def draw(record: Record, picture: Picture) -> np.ndarray | Encoded:
        pixels = render(record, picture)
        if as_clips and record.frame is not None:
            return pixels
        if destination.suffix == ".mp4":
            raise UsageError(f"{output}: only video is drawn as a clip; name a .png or a folder")
        return encode(pixels, destination.suffix or ".png")

    changes = parse_overrides(overrides)
    maps = map_overrides(recipe or default) if show == "maps" else None
    results = each_picture(
        unbounded(draw),
        inputs,
        reading,
        recipe=recipe,
        default_recipe=default,
        overrides=changes,
        implied=maps,
        jobs=jobs,
    )
    save_drawings(results, destination)
