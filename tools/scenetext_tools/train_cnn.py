from pathlib import Path
from typing import Annotated

import typer

from scenetext.core.errors import UsageError
from scenetext_tools.options import Folders, IgnoreExif


def command(
    folders: Folders,
    output: Annotated[Path, typer.Option("--output", "-o", help="The ONNX file to write.")],
    mined: Annotated[
        list[Path] | None,
        typer.Option(
            help="Records from a detector run on the folders' images. Its words that touch no "
            "labelled text are learnt as background. Repeatable."
        ),
    ] = None,
    words: Annotated[
        int, typer.Option(min=1, help="Views of labelled words to draw from each folder.")
    ] = 10000,
    steps: Annotated[int, typer.Option(min=1, help="Steps of about 1,000 windows.")] = 10000,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the first weights and the views.")] = 0,
    ignore_exif: IgnoreExif = False,
) -> None:
    """Train the character CNN of `cnn-verify` on your own labelled folders.

    Word or line labels teach text against background, in any script. Character labels, such as
    `scenetext synth` writes, also teach the 36 letters and digits, which the paper's rules use.
    Images listed in a folder's validation.txt are left out.

    Example:

        scenetext train cnn rendered --steps 50 -o mine.onnx
    """
    from scenetext.io.output import open_output
    from scenetext.training.cnn import detections_in, gather, train_cnn
    from scenetext.training.cnn_network import to_onnx
    from scenetext.training.sets import training_sets

    if output.exists():
        raise UsageError(f"{output}: already exists; name a new file")
    samples = training_sets(folders, output, ignore_exif)
    detections = detections_in(mined, samples) if mined else {}
    output.parent.mkdir(parents=True, exist_ok=True)
    network = train_cnn(gather(samples, detections, words, seed), steps, seed)
    with open_output(output) as file:
        file.write(to_onnx(network))
