"""The `cnn-verify` stage."""

import math

import numpy as np
from numpy.typing import ArrayLike

from scenetext.core.errors import UsageError
from scenetext.core.networks import network
from scenetext.core.picture import Picture
from scenetext.core.records import Record, Word
from scenetext.stages.grouping.pruning import keep_words
from scenetext.stages.verify.options import CnnVerifyOptions
from scenetext.stages.verify.rules import passes_four_rules, text_score
from scenetext.stages.verify.strips import STRIDE, WIDTHS, WINDOW, band_of, lengthwise, strip_of


def run(record: Record, picture: Picture, options: CnnVerifyOptions) -> None:
    if [output.name for output in network(options.model).get_outputs()] != ["characters"]:
        raise UsageError(f"{options.model}: not a model from `scenetext train cnn`")
    kept, by_rules = [], options.rule == "paper"
    for word in record.words:
        responses = respond(picture, polygon_seen(word, options), options)
        word.score = round(text_score(responses), 3)
        if passes_four_rules(responses) if by_rules else word.score >= options.min_score:
            kept.append(word)
    keep_words(record, kept)


def polygon_seen(word: Word, options: CnnVerifyOptions) -> ArrayLike:
    """Rule 3 has to see a lone I or L upright, not turned like a stack of letters."""
    is_lone = options.rule == "paper" and len(word.components) == 1
    return word.polygon if is_lone else lengthwise(word.polygon)


def respond(picture: Picture, polygon: ArrayLike, options: CnnVerifyOptions) -> list[np.ndarray]:
    """For each window width, the (windows, 37) class probabilities along a word, in one run."""
    band = band_of(picture, polygon)
    strips, windows, start = [], [], 0
    for width in WIDTHS:
        # The network's own stride is fixed, so shorter steps take shifted copies of the strip.
        passes = math.ceil(STRIDE * width / WINDOW / options.step)
        own: list[tuple[float, int]] = []
        for shift in range(passes):
            strip, centres = strip_of(band, width, shift * STRIDE // passes)
            strips.append(strip)
            own += zip(centres.tolist(), range(start, start + len(centres)), strict=True)
            start += strip.shape[1] // STRIDE
            if len(centres) == 1:
                break
        windows.append([column for _, column in sorted(own)])
    logits = network(options.model).run(None, {"strip": np.hstack(strips)[None, None]})[0][0, :, 0]
    chances = np.exp(logits - logits.max(axis=0))
    chances /= chances.sum(axis=0)
    return [chances.T[own] for own in windows]
