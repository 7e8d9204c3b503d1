"""The `cnn-verify` stage."""

import math

import numpy as np
from numpy.typing import ArrayLike

from scenetext.errors import UsageError
from scenetext.geometry import outline
from scenetext.grouping.word_lines import line_outline
from scenetext.networks import network
from scenetext.picture import Picture
from scenetext.records import Record, Word
from scenetext.verify.options import CnnVerifyOptions
from scenetext.verify.rules import passes_four_rules, text_score
from scenetext.verify.strips import STRIDE, WIDTHS, WINDOW, band_of, lengthwise, strip_of


def run(record: Record, picture: Picture, options: CnnVerifyOptions) -> None:
    if [output.name for output in network(options.model).get_outputs()] != ["characters"]:
        raise UsageError(f"{options.model}: not a model from `scenetext train cnn`")
    kept = []
    for word in record.words:
        responses = respond(picture, word.polygon, options)
        word.score = round(text_score(responses), 3)
        by_rules = options.rule == "paper"
        if passes_four_rules(responses) if by_rules else word.score >= options.min_score:
            kept.append(word)
    _keep_words(record, kept)


def respond(picture: Picture, polygon: ArrayLike, options: CnnVerifyOptions) -> list[np.ndarray]:
    """For each window width, the (windows, 37) class probabilities along a word, in one run."""
    band = band_of(picture, lengthwise(polygon))
    strips, windows, start = [], [], 0
    for width in WIDTHS:
        # The network's own stride is fixed, so shorter steps take shifted copies of the strip.
        passes = math.ceil(STRIDE * width / WINDOW / options.step)
        own: list[int] = []
        for shift in range(passes):
            strip, centres = strip_of(band, width, shift * STRIDE // passes)
            strips.append(strip)
            own += range(start, start + len(centres))
            start += strip.shape[1] // STRIDE
            if len(centres) == 1:
                break
        windows.append(own)
    logits = network(options.model).run(None, {"strip": np.hstack(strips)[None, None]})[0][0, :, 0]
    chances = np.exp(logits - logits.max(axis=0))
    chances /= chances.sum(axis=0)
    return [chances.T[own] for own in windows]


def _keep_words(record: Record, kept: list[Word]) -> None:
    """Drop the other words with their components, and shrink the lines that held them."""
    by_id = {word.id: word for word in kept}
    lost = {member for word in record.words for member in word.components}
    lost -= {member for word in kept for member in word.components}
    record.words = kept
    record.keep_components(each for each in record.components if each.id not in lost)
    lines = []
    for line in record.lines:
        if not (words := [by_id[member] for member in line.words if member in by_id]):
            continue
        if len(words) < len(line.words):
            shape = outline(*line_outline(words), record.width, record.height)
            line.box, line.polygon, line.angle = shape["box"], shape["polygon"], shape["angle"]
            line.words = [word.id for word in words]
        line.score = round(sum(word.score or 0 for word in words) / len(words), 3)
        lines.append(line)
    record.lines = lines
