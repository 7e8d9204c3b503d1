import json
import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from scenetext.core.errors import UsageError
from scenetext_tools.options import Root

log = logging.getLogger("scenetext")


def command(
    results: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Record files, or another detector's output in any format that --truth reads."
            " Default: records from standard input.",
            show_default=False,
        ),
    ] = None,
    *,
    truth: Annotated[
        Path,
        typer.Option(
            help="A file, folder or zip of labels: ICDAR 2013, 2015, MLT or video, Total-Text,"
            " MSRA-TD500, SVT, characters, or any format of `export`. A folder of images without"
            " labels stands for pictures without text."
        ),
    ],
    protocol: Annotated[
        Literal["deteval", "icdar13", "iou", "coverage", "end-to-end", "chars", "pixels"],
        typer.Option(
            help="deteval and icdar13 forgive split and merged boxes; iou matches polygons one to"
            " one; coverage asks only whether text was missed; end-to-end scores what was read;"
            " chars and pixels score components."
        ),
    ] = "deteval",
    level: Annotated[
        Literal["words", "lines"] | None,
        typer.Option(help="What to score in records. Default: whichever the truth labels."),
    ] = None,
    only: Annotated[
        Path | None,
        typer.Option(metavar="LIST", help="Score only the images in a list like validation.txt."),
    ] = None,
    sweep: Annotated[
        bool,
        typer.Option(
            "--sweep",
            help="Score at every score threshold, to choose one. Detect with a low one first.",
        ),
    ] = False,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE.svg", help="Sweep, and plot precision against recall."),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(help="Another run's results, to see on which images this one gains or loses."),
    ] = None,
    per_image: Annotated[bool, typer.Option("--per-image", help="Add each image's score.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    root: Root = Path(),
) -> None:
    """Score results against ground truth.

    Images pair with truth by file stem, less gt_, res_ or _GT. An image in the truth with no
    result counts as missed. `eval` alone is a shell builtin: write `scenetext eval`.

    Example:
      scenetext detect examples/pictures | scenetext eval --truth examples/pictures --protocol iou
    """
    from scenetext.formats.datasets import read_stems
    from scenetext.formats.results import read_results
    from scenetext.formats.truth_set import load_truth
    from scenetext.io.output import open_text
    from scenetext.outputs.curves import precision_recall_svg
    from scenetext.scoring import summary
    from scenetext.scoring.evaluation import evaluate

    if plot and plot.suffix.lower() != ".svg":
        raise UsageError(f"{plot}: the plot is SVG, so name it FILE.svg")
    truths, stems = load_truth(truth), read_stems(only) if only else None
    runs = {" ".join(map(str, results or [])) or "standard input": results or []}
    if baseline:
        runs[f"{baseline} (baseline)"] = [baseline]
    scored = {}
    for name, paths in runs.items():
        found = read_results(paths, root)
        run = scored[name] = evaluate(
            found, truths, protocol, level, stems, sweep=sweep or bool(plot)
        )
        whose = f"{name}: " if baseline else ""
        _mention(whose, run.without_result, "in the truth with no result, counted as missed")
        _mention(whose, run.without_truth, "with a result but no truth, not scored")
    if as_json:
        print(json.dumps(summary.as_json(*scored.values(), per_image=per_image)))
    else:
        print(summary.as_table(*scored.values(), per_image=per_image))
    if plot:
        sweeps = {name: run.sweep for name, run in scored.items() if run.sweep}
        with open_text(plot, [path for paths in runs.values() for path in paths]) as file:
            file.writelines(precision_recall_svg(sweeps, f"{protocol}, {run.level}"))


def _mention(whose: str, images: list[str], fate: str) -> None:
    if images:
        rest = ", ... (--json lists them all)" if len(images) > 5 else ""
        log.warning("%s%d %s: %s%s", whose, len(images), fate, ", ".join(images[:5]), rest)
