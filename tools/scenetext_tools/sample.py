from pathlib import Path
from typing import Annotated

import typer

from scenetext.core.errors import UsageError


def command(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder. The examples expect the default.")
    ] = Path("examples/pictures"),
) -> None:
    """Write the picture that the examples use, and its labels.

    Example:
      scenetext sample
    """
    from scenetext.io.output import write_output

    folder = Path(__file__).with_name("pictures")
    if not folder.is_dir():  # It is running from a clone.
        folder = Path(__file__).parents[2] / "examples" / "pictures"
    files = {output / name: (folder / name).read_bytes() for name in ("gt_signs.txt", "signs.jpg")}
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise UsageError(f"{path}: another file has that name; choose a folder with -o")
    output.mkdir(parents=True, exist_ok=True)
    for path in sorted(files):
        write_output(path, files[path])
        print(path)
