from typing import Annotated, Literal

import typer

from scenetext.core.settings import Reading
from scenetext.recipes import DEFAULT_RECIPE
from scenetext.tracking.options import TrackOptions
from scenetext_tools.options import Inputs, Jobs, Output, Overrides, Recipe


def command(
    inputs: Inputs = None,
    *,
    output: Output = None,
    summary: Annotated[
        Literal["records", "csv"] | None,
        typer.Option(help="Write one entry for each track: its times, and its best frame."),
    ] = None,
    level: Annotated[
        Literal["words", "lines"], typer.Option(help="Whose tracks the summary lists.")
    ] = "lines",
    options: TrackOptions,
    recipe: Recipe = DEFAULT_RECIPE,
    overrides: Overrides = None,
    jobs: Jobs = 0,
    reading: Reading,
) -> None:
    """Follow words and lines through a video, and give each a `track` number.

    Bridges short gaps, drops flicker, and starts a new track when the text in one place changes.

    Examples:
      scenetext detect clip.mp4 --recipe fast | scenetext track | scenetext draw -o tracked.mp4
      scenetext track clip.mp4 --recipe fast --summary csv
    """
    from scenetext.io.output import open_text, require_good_record
    from scenetext.io.record_files import write_records
    from scenetext.outputs.saving import unbounded
    from scenetext.run.pipeline import parse_overrides
    from scenetext.run.runner import each_picture
    from scenetext.tracking.summary import summarise, write_csv
    from scenetext.tracking.tracker import frame_of, track

    changes = parse_overrides(overrides)
    frames = each_picture(
        unbounded(frame_of), inputs, reading, recipe=recipe, overrides=changes, jobs=jobs
    )
    records = track(require_good_record(frames, output), options)
    if summary:
        records = summarise(records, level, options.gap)
    if summary == "csv":
        with open_text(output, inputs or []) as file:
            write_csv(records, file)
    else:
        write_records(records, output, reading.root, inputs or [])
