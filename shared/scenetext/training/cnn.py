"""Training the character CNN on one long ribbon of labelled strips."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from scenetext.core.errors import InputError
from scenetext.core.records import Polygon
from scenetext.formats.truth import Sample
from scenetext.io.jsonl import read_records
from scenetext.io.sources import file_of
from scenetext.stages.verify.strips import BACKGROUND, STRIDE, WINDOW
from scenetext.training.cnn_examples import (
    LEVELS,
    SOME_CHARACTER,
    UNLABELLED,
    Example,
    examples_of,
)
from scenetext.training.cnn_network import CharacterNetwork
from scenetext.training.loop import Losses, cache_bytes, mixed_precision
from scenetext.training.progress import reporting

_PIECES, _WINDOWS = 24, 40  # A batch: so many pieces of the ribbon, each so many windows long.
_SPAN = WINDOW + (_WINDOWS - 1) * STRIDE
_BYTES_A_VIEW = 12_000  # With its views of background, and twice over while they are joined.
_LEAST_VIEWS = 12  # Of an image, to be worth decoding it.
_NAMING_WEIGHT = 0.5  # Of telling characters apart, beside telling them from background.

log = logging.getLogger(__name__)


def detections_in(
    files: Sequence[Path], folders: Sequence[Sequence[Sample]]
) -> dict[Path, list[Polygon]]:
    """The words that record files hold for the folders' images, by resolved path."""
    wanted = {sample.image.resolve() for samples in folders for sample in samples}
    found: dict[Path, list[Polygon]] = {}
    for file in files:
        matched = False
        for record in read_records([file]):
            if (image := file_of(record).resolve()) in wanted:
                found.setdefault(image, []).extend(word.polygon for word in record.words)
                matched = True
        if not matched:
            raise InputError(f"{file}: none of its records is of an image to be trained on")
    return found


def gather(
    folders: Sequence[Sequence[Sample]],
    detections: Mapping[Path, Sequence[Polygon]],
    words: int,
    seed: int,
) -> Example:
    """About `words` views of text from each folder, and views of background, joined end to end.

    `detections` are a detector's words by resolved image path; true or false, they teach too.
    """
    cv2.setNumThreads(1)
    random = np.random.default_rng(seed)
    if (room := max(cache_bytes() // (_BYTES_A_VIEW * len(folders)), 1)) < words:
        log.warning("free memory holds %d views from each folder, not %d", room, words)
        words = room
    examples: list[Example] = []
    for samples in folders:
        views = max(words // max(len(samples), 1), _LEAST_VIEWS)
        chosen = random.permutation(len(samples))[: max(words // views, 1)]
        for index in reporting(chosen, "cutting strips", len(chosen)):
            found = detections.get(samples[index].image.resolve(), ())
            examples += examples_of(samples[index], found, views, random)
    if not any(example.labels[0] != BACKGROUND for example in examples):
        raise InputError("the folders hold no labelled words of 8 pixels or more to train on")
    shuffled = [examples[index] for index in random.permutation(len(examples))]
    return Example(*(np.concatenate(part, axis=-1) for part in zip(*shuffled, strict=True)))


def window_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy for (windows, 37) logits, in which SOME_CHARACTER accepts all 36 characters.

    It is split in two: text against background for every window, then which character for those
    that show a known one. So other scripts teach the first without disturbing the second.
    """
    odds = logits[:, :BACKGROUND].logsumexp(dim=1) - logits[:, BACKGROUND]
    is_text = (labels < BACKGROUND) | (labels == SOME_CHARACTER)
    detecting = torch.nn.functional.softplus(torch.where(is_text, -odds, odds))
    named = labels < BACKGROUND
    naming = torch.nn.functional.cross_entropy(
        logits[named, :BACKGROUND], labels[named], reduction="sum"
    )
    return (detecting[labels != UNLABELLED].sum() + _NAMING_WEIGHT * naming) / len(labels)


def random_batch(ribbon: Example, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Pieces of the ribbon as the network takes them, and the label of each window."""
    starts = random.integers(len(ribbon.labels), size=(_PIECES, 1))
    labels = ribbon.labels.take(starts + np.arange(_WINDOWS), mode="wrap")
    strips = ribbon.strip.take(STRIDE * starts + np.arange(_SPAN), axis=1, mode="wrap")
    # Light on dark is as good as dark on light.
    gains = random.choice((-1, 1), (_PIECES, 1)) * random.uniform(0.85, 1.15, (_PIECES, 1))
    pixels = torch.from_numpy(strips * (gains / LEVELS).astype(np.float32))
    return pixels.transpose(0, 1)[:, None].contiguous(), torch.from_numpy(labels).flatten().long()


def losses_on_ribbon(network: CharacterNetwork, ribbon: Example, seed: int) -> Losses:
    def losses_at(step: int) -> dict[str, Tensor]:
        pixels, labels = random_batch(ribbon, np.random.default_rng([seed, step]))
        with mixed_precision(pixels.device):
            logits = network(pixels)
        return {"loss": window_loss(logits.float().transpose(1, 2).flatten(0, 1), labels)}

    return losses_at
