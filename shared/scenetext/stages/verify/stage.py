"""The `cnn-verify` stage."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import ArrayLike

from scenetext.core.errors import UsageError
from scenetext.core.geometry import length_and_height
from scenetext.core.networks import network
from scenetext.core.picture import Picture
from scenetext.core.records import Record, Word
from scenetext.stages.grouping.pruning import keep_words
from scenetext.stages.verify.completion import complete_words
from scenetext.stages.verify.options import CnnVerifyOptions
from scenetext.stages.verify.rules import in_context, passes_four_rules, probability, text_logit
from scenetext.stages.verify.strips import (
    STRIDE,
    WIDTHS,
    WINDOW,
    band_of,
    classify,
    lengthwise,
    strip_of,
)


def run(record: Record, picture: Picture, options: CnnVerifyOptions) -> None:
    check_model(options.model)
    logits, passing = {}, set()
    for word in record.words:
        responses = respond(picture, polygon_seen(word, options), options)
        logits[word.id] = text_logit(responses)
        if options.rule == "paper" and passes_four_rules(responses):
            passing.add(word.id)
    if options.rule == "score" and options.context:
        logits = _in_context(record, logits)
    for word in record.words:
        word.score = round(probability(logits[word.id]), 3)
        if options.rule == "score" and word.score >= options.min_score:
            passing.add(word.id)
    keep_words(record, [word for word in record.words if word.id in passing])
    members = {member for word in record.words for member in word.components}
    record.keep_components(
        each for each in record.components if each.id in members or each.word in passing
    )
    if options.reach:
        complete_words(record, picture, options.model, options.reach)


def check_model(model: str) -> None:
    if [output.name for output in network(model).get_outputs()] != ["characters"]:
        raise UsageError(f"{model}: not a model from `scenetext train cnn`")


def _in_context(record: Record, logits: dict[int, float]) -> dict[int, float]:
    """A word that is in no line stands alone."""
    line_of = {member: line.id for line in record.lines for member in line.words}
    lines, weighed = defaultdict(list), dict[int, float]()
    for word in record.words:
        lines[line_of.get(word.id, word.id)].append(word)
    for words in lines.values():
        ids = [word.id for word in words]
        lengths, heights = np.transpose([length_and_height(word.polygon) for word in words])
        drawn = np.array([word.score is None for word in words])
        own = np.array([logits[key] for key in ids])
        weighed.update(zip(ids, in_context(own, lengths / heights, drawn).tolist(), strict=True))
    return weighed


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
    probabilities = classify(options.model, np.hstack(strips))
    return [probabilities[own] for own in windows]
