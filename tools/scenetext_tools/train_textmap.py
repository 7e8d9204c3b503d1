from typing import Annotated

import typer

from scenetext.core.errors import InputError, UsageError
from scenetext.core.stage import model_path
from scenetext_tools.options import (
    Cuda,
    Folders,
    IgnoreExif,
    Minutes,
    OnnxOutput,
    Overwrite,
    Rate,
    Seed,
    Shares,
    Steps,
)


def command(
    folders: Folders,
    output: OnnxOutput,
    start: Annotated[
        str, typer.Option(help="The model to fine-tune, or `imagenet` to download a backbone.")
    ] = "textmap",
    share: Shares = None,
    steps: Steps = None,
    minutes: Minutes = None,
    rate: Rate = 3e-4,
    batch: Annotated[int, typer.Option(min=2, help="Crops in a step.")] = 12,
    seed: Seed = 0,
    cuda: Cuda = True,
    overwrite: Overwrite = False,
    ignore_exif: IgnoreExif = False,
) -> None:
    """Fine-tune the dense network on your own labelled folders, or train it afresh.

    Images listed in a folder's validation.txt are left out, and scored before and after. Progress
    is saved in OUTPUT.checkpoint, also on Ctrl-C: run the same command again to go on, or with more
    --steps to train for longer.

    Example:

        scenetext train textmap rendered --steps 20 -o mine.onnx
    """
    import torch

    from scenetext.io.output import open_output
    from scenetext.training.loop import Checkpoint, Schedule, best_device, train
    from scenetext.training.recipe_scores import report_recipe_scores
    from scenetext.training.sets import split_sets
    from scenetext.training.textmap import losses_on_crops, report_forgetting
    from scenetext.training.textmap_crops import Crops
    from scenetext.training.textmap_export import from_onnx, to_onnx
    from scenetext.training.textmap_network import TextmapNetwork

    if share and len(share) != len(folders):
        raise UsageError(f"give --share once for each of the {len(folders)} folders, or not at all")
    job = repr((start, [str(folder.resolve()) for folder in folders]))
    checkpoint = Checkpoint.beside(output, job, overwrite=overwrite)
    samples, validation = split_sets(folders, output, ignore_exif)
    if not any(sample.truth.regions for found in samples for sample in found):
        raise InputError(f"{folders[0]}: no labelled text to train on")

    torch.manual_seed(seed)
    if start == "imagenet":
        network = TextmapNetwork()
        network.load_imagenet_backbone()
    else:
        network = from_onnx(model_path(start))
    crops = Crops(samples, share or [len(found) ** 0.5 for found in samples])
    device = best_device(cuda)
    losses = losses_on_crops(network, crops, batch, seed, device)
    train(network, losses, Schedule(rate, steps, minutes), checkpoint, device)
    with open_output(output) as file:
        file.write(to_onnx(network, crops))
    before, model = "textmap" if start == "imagenet" else start, str(output)
    report_recipe_scores(validation, "fused", {}, model, "min_score", step=0, before=before)
    if not model_path(before).samefile(output):
        report_forgetting(before, model)
