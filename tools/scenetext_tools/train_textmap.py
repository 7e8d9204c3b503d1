from pathlib import Path
from typing import Annotated

import typer

from scenetext.core.errors import InputError, UsageError
from scenetext.core.stage import model_path
from scenetext_tools.options import Folders, IgnoreExif


def command(
    folders: Folders,
    output: Annotated[Path, typer.Option("--output", "-o", help="The ONNX file to write.")],
    start: Annotated[
        str, typer.Option(help="The model to fine-tune, or `imagenet` to download a backbone.")
    ] = "textmap",
    share: Annotated[
        list[float] | None,
        typer.Option(min=0.001, help="A folder's share of the crops; once for each, in order."),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Steps in all, resumed ones included.")] = 2000,
    rate: Annotated[float, typer.Option(min=0, help="The peak learning rate.")] = 3e-4,
    batch: Annotated[int, typer.Option(min=2, help="Crops in a step.")] = 12,
    seed: int = 0,
    cuda: Annotated[bool, typer.Option(help="Use a GPU if there is one.")] = True,
    ignore_exif: IgnoreExif = False,
) -> None:
    """Fine-tune the dense network on your own labelled folders, or train it afresh.

    Images listed in a folder's validation.txt are left out. Progress is saved in OUTPUT.checkpoint:
    run the same command again to go on, or with more --steps to train for longer.

    Example:

        scenetext train textmap rendered --steps 20 -o mine.onnx
    """
    import torch

    from scenetext.io.output import open_output
    from scenetext.training.sets import training_sets
    from scenetext.training.textmap import Checkpoint, Schedule, train_textmap
    from scenetext.training.textmap_crops import Crops
    from scenetext.training.textmap_export import from_onnx, to_onnx
    from scenetext.training.textmap_network import TextmapNetwork

    if share and len(share) != len(folders):
        raise UsageError(f"give --share once for each of the {len(folders)} folders, or not at all")
    samples = training_sets(folders, output, ignore_exif)
    if not any(sample.truth.regions for found in samples for sample in found):
        raise InputError(f"{folders[0]}: no labelled text to train on")

    torch.manual_seed(seed)
    if start == "imagenet":
        network = TextmapNetwork()
        network.load_imagenet_backbone()
    else:
        network = from_onnx(model_path(start))
    output.parent.mkdir(parents=True, exist_ok=True)
    job = repr((start, [str(folder.resolve()) for folder in folders]))
    crops = Crops(samples, share or [len(found) ** 0.5 for found in samples])
    train_textmap(
        network,
        crops,
        Schedule(steps, rate, batch, seed),
        Checkpoint(output.with_name(output.name + ".checkpoint"), job),
        torch.device("cuda" if cuda and torch.cuda.is_available() else "cpu"),
    )
    with open_output(output) as file:
        file.write(to_onnx(network, crops))
