"""The reader's loss, and its accuracy on held-out words."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from scenetext.core.text import letters_and_digits
from scenetext.stages.reading.ctc import best_path, score_of
from scenetext.stages.reading.strips import Kind, standardised
from scenetext.synth.fonts import Fonts
from scenetext.synth.words import WordRenderer
from scenetext.training.loop import Losses, cache_bytes, mixed_precision
from scenetext.training.reader_batches import (
    Batch,
    Strip,
    Strips,
    as_it_stands,
    augmented,
    packed,
    rendered_example,
)
from scenetext.training.reader_examples import load_examples
from scenetext.training.reader_network import ALPHABET, ReaderNetwork

_FRAMES = 1792
"""A batch's width, which holds about 130 words."""
_CLASS = {character: index for index, character in enumerate(ALPHABET, start=1)}
_CHECKED = 500
"""The most held-out words of one kind that are read before and after."""
_RENDERED = "rendered words, which show what was forgotten"

log = logging.getLogger(__name__)


def _ctc_loss(log_probabilities: Tensor, batch: Batch) -> Tensor:
    """Summed over the upright words. `log_probabilities` is (steps, classes).

    torch's CTC works through every class at every step. So each word gets classes of its own: the
    blank, then its characters. That also lets a class be either case of a letter.
    """
    words = [index for index, strip in enumerate(batch.strips) if strip.kind == Kind.UPRIGHT]
    longest = max((len(batch.strips[index].text) for index in words), default=0)
    if not longest:
        return log_probabilities.new_zeros(())
    classes = np.zeros((2, len(words), 1 + longest), np.int64)
    targets, counts = np.zeros((len(words), longest), np.int64), []
    for row, index in enumerate(words):
        _, text, _, any_case = batch.strips[index]
        own = list(dict.fromkeys(text))
        classes[:, row, 1 : 1 + len(own)] = [_CLASS[each] for each in own]
        if any_case:
            other = [_CLASS.get(each.swapcase(), _CLASS[each]) for each in own]
            classes[1, row, 1 : 1 + len(own)] = other
        targets[row, : len(text)] = [1 + own.index(each) for each in text]
        counts.append(len(text))
    lengths = 2 * batch.lengths[words]
    step, word = np.nonzero(np.arange(lengths.max())[:, None] < lengths)
    rows = (2 * batch.starts[words][word] + step)[:, None] * log_probabilities.shape[1]
    places = torch.from_numpy(rows + classes[:, word]).to(log_probabilities.device)
    first, second = log_probabilities.flatten().gather(0, places.flatten()).view(places.shape)
    chosen = torch.where(places[0] == places[1], first, first.logaddexp(second))
    padded = chosen.new_zeros(lengths.max(), len(words), 1 + longest)
    padded[torch.from_numpy(step), torch.from_numpy(word)] = chosen
    loss = functional.ctc_loss(
        padded,
        torch.from_numpy(targets),
        torch.tensor(lengths),
        torch.tensor(counts),
        reduction="sum",
    )
    # torch adds each class's probability to its gradient, which cancels only if they sum to 1.
    surplus = chosen.exp().sum()
    return loss - (surplus - surplus.detach())


def reader_losses(logits: Tensor, kinds: Tensor, batch: Batch) -> dict[str, Tensor]:
    """For each word, on average. The logits are of the batch's one strip."""
    totals = functional.pad(kinds.float().cumsum(0), (0, 0, 1, 0))
    starts, lengths = (torch.from_numpy(each).to(kinds.device) for each in batch[2:4])
    means = (totals[starts + lengths] - totals[starts]) / lengths[:, None]
    wanted = torch.tensor([strip.kind for strip in batch.strips], device=kinds.device)
    return {
        "text": _ctc_loss(logits.float().log_softmax(1), batch) / len(batch.strips),
        "kind": functional.cross_entropy(means, wanted),
    }


def losses_on_strips(
    network: ReaderNetwork, strips: Strips, seed: int, device: torch.device
) -> Losses:
    def losses_at(step: int) -> dict[str, Tensor]:
        batch = packed(strips.endless(Random(f"{seed} {step}")), _FRAMES)
        pixels, mask = (torch.from_numpy(each).to(device) for each in batch[:2])
        with mixed_precision(device):
            logits, kinds = network(pixels[None, None], mask[None])
        return reader_losses(logits[0], kinds[0], batch)

    return losses_at


def _check(network: ReaderNetwork, strips: Sequence[Strip]) -> np.ndarray:
    """For each Latin word: whether its letters and digits are read right, and with what score."""
    results = []
    network.cpu().eval()
    for strip in strips:
        if wanted := letters_and_digits(strip.text):
            with torch.no_grad():
                logits, _ = network(torch.from_numpy(standardised(strip.pixels))[None, None])
            found = best_path(logits[0].softmax(1).numpy(), ALPHABET)
            text = letters_and_digits("".join(each.text for each in found))
            results.append((text == wanted, score_of(found)))
    return np.array(results).reshape(-1, 2)


class Material:
    """The words to train on, and those held out to check the result."""

    def __init__(
        self, folders: Sequence[Path], fonts: Fonts, vocabulary: Sequence[str], ignore_exif: bool
    ) -> None:
        self._sets, self._held_out = [], {}
        room = cache_bytes() // len(folders)
        for folder in folders:
            self._sets.append(load_examples(folder, "train", ignore_exif, room))
            held_out = load_examples(folder, "validation", ignore_exif, room)
            Random(0).shuffle(held_out)
            self._held_out[str(folder)] = [as_it_stands(each) for each in held_out[:_CHECKED]]
            log.info("%s: %d crops, and %d held out", folder, len(self._sets[-1]), len(held_out))
        without_text = (each for each in self._sets if not any(word.text for word in each))
        textures = [e.pixels for each in without_text for e in each if e.kind == Kind.NOT_TEXT]
        self._renderer = WordRenderer(fonts, ALPHABET, vocabulary, textures)
        plain, rng = WordRenderer(fonts, ALPHABET, [], []), Random("held out")
        rendered = (augmented(rendered_example(plain, rng), rng) for _ in range(_CHECKED))
        self._held_out[_RENDERED] = list(rendered)

    def strips(self, shares: Sequence[float] | None, rendered_share: float) -> Strips:
        shares = shares or [len(each) ** 0.5 for each in self._sets]
        return Strips(self._sets, shares, self._renderer, rendered_share)

    def check(self, network: ReaderNetwork) -> dict[str, np.ndarray]:
        return {name: _check(network, strips) for name, strips in self._held_out.items()}


def report(before: Mapping[str, np.ndarray], after: Mapping[str, np.ndarray]) -> None:
    for name, results in after.items():
        if len(results):
            old, new = (100 * each[name][:, 0].mean() for each in (before, after))
            log.info("%s: %.1f%% of %d right before, %.1f%% after", name, old, len(results), new)
    real = np.vstack([results for name, results in after.items() if name != _RENDERED])
    if not len(real):
        log.warning("nothing real was held out; list some images in a folder's validation.txt")
        return
    right, scores = real[np.argsort(-real[:, 1])].T
    best = np.argmax(right.cumsum() / (len(real) + np.arange(1, len(real) + 1)))
    log.info("--min-text-score %.2f gives the best F on the held-out words", scores[best])
