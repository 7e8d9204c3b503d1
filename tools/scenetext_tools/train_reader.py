from pathlib import Path
from typing import Annotated

import typer

from scenetext.core.errors import UsageError
from scenetext_tools.options import (
    Cuda,
    IgnoreExif,
    Minutes,
    OnnxOutput,
    Overwrite,
    Rate,
    Shares,
    Steps,
)


def command(
    folders: Annotated[
        list[Path],
        typer.Argument(
            help="Labelled folders, or folders or zips of cropped words and labels.txt."
        ),
    ],
    output: OnnxOutput,
    start: Annotated[
        str, typer.Option(help="The model to fine-tune, or `nothing` to train afresh.")
    ] = "reader",
    share: Shares = None,
    rendered: Annotated[
        float,
        typer.Option(min=0, max=1, help="The share of rendered words, which prevent forgetting."),
    ] = 0.6,
    words: Annotated[
        Path | None, typer.Option(help="Words to render, in UTF-8. Default: the system's list.")
    ] = None,
    fonts: Annotated[
        list[Path] | None,
        typer.Option(help="A folder of fonts; repeatable. Default: the system's."),
    ] = None,
    steps: Steps = None,
    minutes: Minutes = None,
    rate: Rate = 3e-4,
    seed: Annotated[int, typer.Option(help="Seeds the first weights and the words.")] = 0,
    cuda: Cuda = True,
    overwrite: Overwrite = False,
    ignore_exif: IgnoreExif = False,
) -> None:
    """Fine-tune the model of read-words on your own labelled words, or train it afresh.

    Images listed in a folder's validation.txt are left out, and scored before and after. Progress
    is saved in OUTPUT.checkpoint, also on Ctrl-C: run the same command again to go on.

    Example:

        scenetext train reader rendered --steps 5 -o mine.onnx
    """
    import torch

    from scenetext.core.stage import model_path
    from scenetext.io.output import open_output
    from scenetext.synth.fonts import SYSTEM_FOLDERS, Fonts
    from scenetext.training.loop import Checkpoint, Schedule, best_device, train
    from scenetext.training.reader import Material, losses_on_strips, report
    from scenetext.training.reader_export import from_onnx, to_onnx
    from scenetext.training.reader_network import ReaderNetwork

    if share and len(share) != len(folders):
        raise UsageError(f"give --share once for each of the {len(folders)} folders, or not at all")
    job = repr((start, [str(folder.resolve()) for folder in folders]))
    checkpoint = Checkpoint.beside(output, job, overwrite=overwrite)
    torch.manual_seed(seed)
    network = ReaderNetwork() if start == "nothing" else from_onnx(model_path(start))
    vocabulary = words.read_text("utf-8-sig").split() if words else []

    with open_output(output, [*folders, *filter(None, [words])]) as file:
        material = Material(folders, Fonts(fonts or SYSTEM_FOLDERS), vocabulary, ignore_exif)
        before, device = material.check(network), best_device(cuda)
        strips = material.strips(share, rendered)
        losses = losses_on_strips(network, strips, seed, device)
        train(network, losses, Schedule(rate, steps, minutes), checkpoint, device)
        file.write(to_onnx(network, strips))
    report(before, material.check(network))
