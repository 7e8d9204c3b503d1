from scenetext.core.settings import Reading
from scenetext_tools.options import ImageRecipe, Inputs, Jobs, Overrides


def command(
    inputs: Inputs = None,
    *,
    recipe: ImageRecipe = None,
    overrides: Overrides = None,
    jobs: Jobs = 0,
    reading: Reading,
) -> None:
    """Print the text of images, PDFs, videos or records, in reading order.

    Tabs part the cells of a row, and a blank line parts pages. Several files get a heading each.
    In video, a line is printed when it appears. For another script, give --set
    read-words.model=FILE.

    Example:
      scenetext text examples/pictures/signs.jpg
    """
    from pathlib import Path

    from scenetext.io.filetypes import kind_of
    from scenetext.io.output import open_text
    from scenetext.outputs.transcript import plain_text, read_inputs
    from scenetext.run.pipeline import parse_overrides

    paths = inputs or ["-"]
    is_one_file = len(paths) == 1 and Path(paths[0]).is_file() and kind_of(paths[0]) != "records"
    records = read_inputs(paths, reading, recipe, parse_overrides(overrides), jobs)
    with open_text(None) as stream:
        for line in plain_text((r for r in records if r.error is None), is_one_file=is_one_file):
            print(line, file=stream, flush=True)
