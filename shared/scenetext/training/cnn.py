"""Training the character CNN on one long ribbon of labelled strips."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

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

_PIECES, _WINDOWS = 24, 40  # A batch: so many pieces of the ribbon, each so many windows long.
_SPAN = WINDOW + (_WINDOWS - 1) * STRIDE
_RATE = 4e-3
_LEAST_VIEWS = 12  # Of an image, to be worth decoding it.
_NAMING_WEIGHT = 0.5  # Of telling characters apart, beside telling them from background.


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

    `detections` are a detector's words by resolved image path; its false ones become background.
    """
    cv2.setNumThreads(1)
    random = np.random.default_rng(seed)
    examples: list[Example] = []
    for samples in folders:
        views = max(words // max(len(samples), 1), _LEAST_VIEWS)
        chosen = random.permutation(len(samples))[: max(words // views, 1)]
        for index in tqdm(chosen, "cutting strips", unit="image", disable=None, leave=False):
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


def train_cnn(ribbon: Example, steps: int, seed: int) -> CharacterNetwork:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    network = CharacterNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    for step in tqdm(range(steps), "training", unit="step", disable=None, leave=False):
        starts = random.integers(len(ribbon.labels), size=(_PIECES, 1))
        labels = ribbon.labels.take(starts + np.arange(_WINDOWS), mode="wrap")
        strips = ribbon.strip.take(STRIDE * starts + np.arange(_SPAN), axis=1, mode="wrap")
        # Light on dark is as good as dark on light.
        gains = random.choice((-1, 1), (_PIECES, 1)) * random.uniform(0.85, 1.15, (_PIECES, 1))
        pixels = torch.from_numpy(strips * (gains / LEVELS).astype(np.float32))
        with torch.autocast("cpu", torch.bfloat16, torch.cpu._is_avx512_bf16_supported()):
            logits = network(pixels.transpose(0, 1)[:, None].contiguous())
        logits = logits.float().transpose(1, 2).flatten(0, 1)
        loss = window_loss(logits, torch.from_numpy(labels).flatten().long())
        optimiser.zero_grad()
        loss.backward()
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 50, 1 - step / steps)
        optimiser.step()
    return network.eval()
