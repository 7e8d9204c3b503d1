from pathlib import Path
from typing import Annotated, Literal

import typer

from scenetext_tools.options import Root


def command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="One run's record files, or the folder from `detect --keep`. "
            "Default: records from standard input.",
            show_default=False,
        ),
    ] = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")],
    truth: Annotated[
        Path | None, typer.Option(help="Labels, in any format that `eval` reads.")
    ] = None,
    protocol: Annotated[
        Literal["deteval", "icdar13", "iou", "coverage", "end-to-end"],
        typer.Option(help="What counts as found, as in `eval`."),
    ] = "deteval",
    level: Annotated[
        Literal["words", "lines"] | None, typer.Option(help="What is scored. Default: the truth's.")
    ] = None,
    limit: Annotated[
        int,
        typer.Option(min=0, help="Explain this many of the worst images. Lower it to save time."),
    ] = 300,
    root: Root = Path(),
) -> None:
    """Show a run stage by stage, on one self-contained HTML page.

    It has a table of what each stage kept and dropped, then the images, worst first. With --truth
    it names the stage that lost each missed word, and the score and threshold or the rule.

    Example:
      scenetext detect examples/pictures/signs.jpg --keep run -o found.jsonl
      scenetext report run --truth examples/pictures -o report.html
    """
    from scenetext.formats.reading import label_paths
    from scenetext.formats.truth_set import load_truth
    from scenetext.io.output import open_text, require_good_record
    from scenetext.outputs.report import page
    from scenetext.outputs.review import read_run, review, stage_files

    paths = stage_files(files or [Path("-")])
    with open_text(output, [*paths, *(label_paths(truth) if truth else ())]) as file:
        labels = load_truth(truth) if truth else None
        level = level or (labels.level if labels else "words")
        runs = [read_run(path, root) for path in paths]
        list(require_good_record((record for _, run in runs for record in run), output))
        reviewed = review(runs, labels, protocol, level)
        file.writelines(page(reviewed, root, protocol, level, limit))
