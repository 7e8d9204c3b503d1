from collections.abc import Iterator
from typing import Annotated

import typer

from scenetext.core.errors import RunError, UsageError, explain
from scenetext.core.settings import Reading
from scenetext_tools.options import ImageRecipe, Inputs, Jobs, Overrides


def command(
    pattern: Annotated[
        str, typer.Argument(help="A phrase, or a regular expression as Python writes them.")
    ],
    inputs: Inputs = None,
    *,
    ignore_case: Annotated[
        bool, typer.Option("--ignore-case", "-i", help="Match capitals and small letters alike.")
    ] = False,
    names_only: Annotated[
        bool,
        typer.Option("--files-with-matches", "-l", help="Print only each matching file's name."),
    ] = False,
    fixed: Annotated[
        bool,
        typer.Option("--fixed-strings", "-F", help="Take marks such as $ . ( + as they stand."),
    ] = False,
    recipe: ImageRecipe = None,
    overrides: Overrides = None,
    jobs: Jobs = 0,
    reading: Reading,
) -> None:
    """Search the text of images, PDFs, videos or records, and print the lines that match.

    Each comes after its file's name, and its page (from 1) or time. A phrase matches within a
    line, across its words. In video, a line is printed when it appears.

    As with grep, the exit status is 0 if a line matched, 1 if none did, and 2 after any error.

    Example:
      scenetext grep -i 'harbour road' examples/pictures
    """
    import re

    from scenetext.core.records import Record
    from scenetext.io.output import open_text
    from scenetext.outputs.matching import compile_pattern
    from scenetext.outputs.transcript import matching_rows, read_inputs
    from scenetext.run.pipeline import parse_overrides

    compiled = compile_pattern(re.escape(pattern) if fixed else pattern, ignore_case=ignore_case)
    has_matched = has_failed = False

    def good_records() -> Iterator[Record]:
        nonlocal has_failed
        for record in read_inputs(inputs or [], reading, recipe, parse_overrides(overrides), jobs):
            has_failed |= record.error is not None
            if record.error is None:
                yield record

    try:
        with open_text(None) as stream:
            for line in matching_rows(good_records(), compiled, names_only=names_only):
                print(line, file=stream, flush=True)
                has_matched = True
    except BrokenPipeError:
        raise
    except (RunError, OSError) as error:  # Their usual status, 1, would say "no match".
        raise UsageError(explain(error)) from error
    raise typer.Exit(2 if has_failed else 0 if has_matched else 1)
