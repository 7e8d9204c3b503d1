"""The labelled images that a trainer is given."""

from collections.abc import Sequence
from pathlib import Path

from scenetext.core.errors import InputError
from scenetext.formats.datasets import load_dataset
from scenetext.formats.reading import label_paths
from scenetext.formats.truth import Sample
from scenetext.io.output import check_not_input, check_not_media


def training_sets(
    folders: Sequence[Path], output: Path, ignore_exif: bool, most: int | None = None
) -> list[list[Sample]]:
    """Each folder's train split. The model must not replace any of their images or labels."""
    sets = []
    for folder in folders:
        sets.append(spread_over(load_dataset(folder, "train", ignore_exif=ignore_exif), most))
        if not sets[-1]:
            raise InputError(f"{folder}: no images to train on")
        check_not_input(output, label_paths(folder))
        check_not_media(output)
    return sets


def spread_over(samples: Sequence[Sample], most: int | None) -> list[Sample]:
    count = min(most or len(samples), len(samples))
    return [samples[index * len(samples) // count] for index in range(count)]
