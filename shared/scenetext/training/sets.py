"""The labelled images that a trainer is given."""

import logging
from collections.abc import Sequence
from pathlib import Path

from scenetext.core.errors import InputError, UsageError
from scenetext.formats.datasets import load_dataset
from scenetext.formats.reading import label_paths
from scenetext.formats.truth import Sample
from scenetext.io.output import check_not_input, check_not_media

_MOST_VALIDATED = 60
"""Images from one folder."""
log = logging.getLogger(__name__)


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
    return sets


def split_sets(
    folders: Sequence[Path], output: Path, ignore_exif: bool, most: int | None = None
) -> tuple[list[list[Sample]], list[Sample]]:
    """`training_sets`, and images to validate on: those listed, or else every fifth."""
    log.info("reading the labels")
    sets = training_sets(folders, output, ignore_exif, most)
    validation = [
        sample
        for folder in dict.fromkeys(folders)
        for sample in spread_over(
            load_dataset(folder, "validation", ignore_exif=ignore_exif), _MOST_VALIDATED
        )
    ]
    if not any(sample.truth.regions for sample in validation):
        fifths = {s.image: s for found in sets for s in spread_over(found[4::5], _MOST_VALIDATED)}
        sets = [[sample for sample in found if sample.image not in fifths] for found in sets]
        validation += fifths.values()
        log.info("no validation.txt lists an image with text, so %d are held out", len(fifths))
    return sets, validation


def check_model_is_new(model: Path, *, overwrite: bool) -> None:
    check_not_media(model)
    if model.exists() and not overwrite:
        raise UsageError(f"{model} exists; choose another output, or give --overwrite")


def spread_over(samples: Sequence[Sample], most: int | None) -> list[Sample]:
    count = min(most or len(samples), len(samples))
    return [samples[index * len(samples) // count] for index in range(count)]
