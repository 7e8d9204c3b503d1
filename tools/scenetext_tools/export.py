from pathlib import Path
from typing import Annotated, Literal

import typer

from scenetext_tools.options import Root


def command(
    records: Annotated[
        list[Path] | None,
        typer.Argument(help="Record files. Default: standard input.", show_default=False),
    ] = None,
    *,
    form: Annotated[
        Literal["icdar2013", "icdar2015", "paddleocr", "coco", "labelme", "csv", "hocr"],
        typer.Option("--format", help="The format to write."),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A folder or .zip for icdar2013, icdar2015, labelme and hocr, which have a file"
            " for each image. A file for the others, or a .hocr for all pages in one; those go to"
            " standard output without it.",
        ),
    ] = None,
    level: Annotated[Literal["words", "lines"], typer.Option(help="What to export.")] = "words",
    root: Root = Path(),
) -> None:
    """Write records in other tools' formats.

    `eval` and `train` read every one of them back.

    Examples:
      scenetext detect examples/pictures | scenetext export --format csv
      scenetext detect examples/pictures | scenetext export --format icdar2015 -o submission.zip
    """
    from scenetext.outputs.exporting import export

    export(records or [], form, output, level, root)
