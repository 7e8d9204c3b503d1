from typing import Annotated, Literal

import typer

from scenetext.core.errors import UsageError
from scenetext.core.settings import Reading
from scenetext.tracking.options import TrackOptions
from scenetext_tools.options import ImageRecipe, Inputs, Jobs, Output, Overrides


def command(
    inputs: Inputs = None,
    *,
    output: Output = None,
    summary: Annotated[
        Literal["records", "csv", "srt", "vtt"] | None,
        typer.Option(help="List each track's times, text and best frame; or the subtitles."),
    ] = None,
    level: Annotated[
        Literal["words", "lines"], typer.Option(help="Whose tracks the summary lists.")
    ] = "lines",
    options: TrackOptions,
    recipe: ImageRecipe = None,
    overrides: Overrides = None,
    jobs: Jobs = 0,
    reading: Reading,
) -> None:
    """Follow words and lines through a video, and give each a `track` number.

    Bridges short gaps, drops flicker, and starts a new track when the text in one place changes.

    Examples:
      scenetext detect clip.mp4 --recipe fast | scenetext track | scenetext draw -o tracked.mp4
      scenetext track clip.mp4 --recipe fast --summary csv
      scenetext detect clip.mp4 --read | scenetext track --summary srt
    """
    from scenetext.io.output import open_text, require_good_record
    from scenetext.io.record_files import write_records
    from scenetext.outputs.saving import unbounded
    from scenetext.run.pipeline import parse_overrides
    from scenetext.run.runner import each_picture
    from scenetext.tracking.subtitles import find_cues, write_cues
    from scenetext.tracking.summary import summarise, write_csv
    from scenetext.tracking.tracker import frame_of, frame_with_arrays, track

    as_subtitles = summary in ("srt", "vtt")
    if as_subtitles and level == "words":
        raise UsageError("subtitles are made of lines: leave out --level")
    work = unbounded(frame_with_arrays if summary in (None, "records") else frame_of)
    changes = parse_overrides(overrides)
    frames = each_picture(
        work, inputs, reading, recipe=recipe, overrides=changes, jobs=jobs, read=as_subtitles
    )
    records = track(require_good_record(frames, output), options)
    if summary in ("records", "csv"):
        records = summarise(records, level, options.gap)
    if summary in (None, "records"):
        write_records(records, output, reading.root, inputs or [])
        return
    with open_text(output, inputs or []) as file:
        if summary == "csv":
            write_csv(records, file)
        else:
            write_cues(find_cues(records, options.gap), file, as_vtt=summary == "vtt")
