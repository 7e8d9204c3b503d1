from pathlib import Path
from typing import Annotated

import typer

from scenetext_tools.options import Folders, IgnoreExif, Minutes, OnnxOutput, Overwrite, Rate

_USUAL_STEPS = 10_000


def command(
    folders: Folders,
    output: OnnxOutput,
    start: Annotated[
        str | None,
        typer.Option(help="A model to fine-tune, such as `cnn`. Use it unless you have much data."),
    ] = None,
    mined: Annotated[
        list[Path] | None,
        typer.Option(
            help="Records from a detector run on the folders' images. Its words are learnt as "
            "text if they hold a labelled word, and as background if they touch none. Repeatable."
        ),
    ] = None,
    words: Annotated[
        int,
        typer.Option(min=1, help="Views of labelled words from each folder, if memory holds them."),
    ] = 10000,
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="Steps of about 1,000 windows. Default: 10000, or by --minutes."),
    ] = None,
    minutes: Minutes = None,
    rate: Rate = 2e-3,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the first weights and the views.")] = 0,
    overwrite: Overwrite = False,
    ignore_exif: IgnoreExif = False,
) -> None:
    """Train the character CNN of `cnn-verify` on your own labelled folders.

    Word or line labels teach text against background, in any script. Character labels, such as
    `scenetext synth` writes, also teach the 36 letters and digits, which the paper's rules use.
    Images listed in a folder's validation.txt are left out, and `stroke` is scored on them before
    and after. Progress is saved in OUTPUT.checkpoint, also on Ctrl-C: run it again to go on.

    Example:

        scenetext train cnn rendered --steps 50 -o mine.onnx
    """
    from scenetext.training.sets import split_sets  # First, since torch takes seconds to load.

    samples, validation = split_sets(folders, output, ignore_exif)

    import numpy as np
    import torch

    from scenetext.io.output import open_output
    from scenetext.training.cnn import detections_in, gather, losses_on_ribbon, random_batch
    from scenetext.training.cnn_network import CharacterNetwork, from_onnx, to_onnx
    from scenetext.training.loop import Checkpoint, Schedule, train
    from scenetext.training.recipe_scores import report_recipe_scores

    job = repr(("cnn", start, [str(folder.resolve()) for folder in folders]))
    checkpoint = Checkpoint.beside(output, job, overwrite=overwrite)
    with open_output(output, mined or ()) as file:
        ribbon = gather(samples, detections_in(mined, samples) if mined else {}, words, seed)
        torch.manual_seed(seed)
        strips, _ = random_batch(ribbon, np.random.default_rng(seed))
        network = from_onnx(start, strips) if start else CharacterNetwork()
        schedule = Schedule(rate, steps or (None if minutes else _USUAL_STEPS), minutes)
        losses = losses_on_ribbon(network, ribbon, seed)
        train(network, losses, schedule, checkpoint, torch.device("cpu"))
        file.write(to_onnx(network))
    before = {"cnn-verify.model": start} if start else {}
    report_recipe_scores(validation, "stroke", before, str(output), "min_score")
