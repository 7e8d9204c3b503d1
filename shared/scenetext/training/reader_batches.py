"""The reader's batches: real and rendered words, framed and degraded at random, in one strip."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.geometry import box_corners
from scenetext.stages.reading.strips import (
    ROWS,
    STRIDE,
    UPSIDE_DOWN_SHARE,
    Kind,
    columns_for,
    standardised,
)
from scenetext.synth.paint import clouds
from scenetext.synth.words import WordRenderer
from scenetext.training.reader_examples import Example

_ROUGHNESS = {"sign": 1.0, "real": 0.7, "paper": 0.45, "screen": 0.15}
"""How far each medium is tilted and how often it is degraded."""
_NOISE = np.random.default_rng(0).normal(0, 1, (4 * ROWS, 2048)).astype(np.float32)


class Strip(NamedTuple):
    pixels: np.ndarray
    """Grey, as the stage would cut it."""
    text: str
    kind: Kind
    any_case: bool


class Batch(NamedTuple):
    pixels: np.ndarray
    """(32, w) standardised strips, each followed by a gap of one frame."""
    mask: np.ndarray
    """(w / 8,): 1 for the frames of a strip."""
    starts: np.ndarray
    lengths: np.ndarray
    """Of each strip, in frames."""
    strips: Sequence[Strip]


def _frame(example: Example, rng: Random) -> np.ndarray:
    """Corners as loose, tilted and sheared as a detector or a labeller might give them."""
    left, top, right, bottom = example.box
    height, rough = bottom - top, _ROUGHNESS[example.medium]
    least = -0.04 if example.medium == "real" else -0.01
    usual = max(0.09 - example.padding, 0)
    above, below = (rng.triangular(least, 0.24 - example.padding, usual) for _ in "ab")
    before, after = (rng.triangular(least, 0.32 - example.padding, 1.5 * usual) for _ in "ab")
    if rng.random() < 0.12:
        above, below, before, after = (rng.uniform(least, 0.03) for _ in "abcd")
    rise = taper = slant = 0.0
    if rng.random() < 0.45 * rough:
        reach = min((right - left) / height, 4) * rough
        rise, taper = rng.gauss(0, 0.075 * reach), rng.gauss(0, 0.03 * reach)
    if rng.random() < 0.5 * rough:
        slant = rng.gauss(0, 0.2 * rough)
    up, down = max(rise, 0), max(-rise, 0)
    near, far = max(taper, 0), max(-taper, 0)
    lean, back = max(slant, 0), max(-slant, 0)
    moves = [
        (-before - lean, -above - up - near),
        (after + back, -above - down - far),
        (after + lean, below + up + far),
        (-before - back, below + down + near),
    ]
    return np.asarray(box_corners(example.box) + height * np.array(moves), np.float32)


def _cut(example: Example, corners: np.ndarray, stretch: float) -> np.ndarray:
    a, b, c, d = corners.tolist()
    aspect = stretch * (math.dist(a, b) + math.dist(c, d)) / (math.dist(a, d) + math.dist(b, c))
    # CTC needs a step for each character, and one between two that are the same.
    repeats = sum(one == other for one, other in pairwise(example.text.lower()))
    columns = max(columns_for(aspect), STRIDE * ((len(example.text) + repeats) // 2 + 1))
    target = np.array([(0, 0), (columns, 0), (columns, ROWS), (0, ROWS)], np.float32)
    matrix = cv2.getPerspectiveTransform(corners - 0.5, target - 0.5)
    size = (columns, ROWS)
    return cv2.warpPerspective(example.pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)


def _degraded(pixels: np.ndarray, example: Example, rng: Random) -> np.ndarray:
    rough, size = _ROUGHNESS[example.medium], pixels.shape[::-1]
    if example.medium == "real":  # It has had its share of this already.
        rough *= min(example.height / ROWS, 1) ** 2
    if rng.random() < 0.3 * rough:
        light = cv2.convertScaleAbs(clouds(rng, pixels.shape, rng.randint(2, 5)), None, 0.5, 128)
        pixels = cv2.multiply(pixels, light, scale=1 / 230)
    if rng.random() < 0.06 * rough:  # A wire, a scratch or a joint.
        ends = [(rng.randrange(size[0]), rng.randrange(-8, ROWS + 8)) for _ in "ab"]
        cv2.line(pixels, ends[0], ends[1], (rng.randrange(256),), rng.randint(1, 2), cv2.LINE_AA)
    blur = rng.random() / rough
    if blur < 0.25:
        pixels = cv2.GaussianBlur(pixels, (7, 7), rng.uniform(0.5, 1.6))
    elif blur < 0.35:
        x, y = rng.randint(0, 2), rng.randint(1, 5)
        streak = cv2.line(np.zeros((7, 7), np.float32), (x, y), (6 - x, 6 - y), (1,))
        pixels = cv2.filter2D(pixels, -1, streak / streak.sum())
    small_share = {"paper": 0.75, "screen": 0}.get(example.medium, 0.4 * rough)
    if rng.random() < small_share:
        rows = round(rng.triangular(9, 28, 12 if blur > 0.35 else 22))
        pixels = cv2.resize(cv2.blur(pixels, (2, 2)), (size[0] * rows // ROWS, rows))
    if rng.random() < 0.6 * rough:
        y, x = rng.randrange(3 * ROWS), rng.randrange(max(2048 - size[0], 1))
        noise = _NOISE[y : y + pixels.shape[0], x : x + pixels.shape[1]]
        strength = rng.uniform(0.03, 0.28) * cv2.meanStdDev(pixels)[1].item()
        pixels = cv2.addWeighted(pixels, 1, noise, strength, 0, dtype=cv2.CV_8U)
    if rng.random() < 0.1 + 0.2 * rough:
        quality = [cv2.IMWRITE_JPEG_QUALITY, rng.randint(25, 85)]
        pixels = np.asarray(cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], 0))
    inverted = {"sign": 0.5, "real": 0.35, "paper": 0.05, "screen": 0.3}[example.medium]
    return cv2.resize(~pixels if rng.random() < inverted else pixels, size)


def _without_surroundings(example: Example, rng: Random) -> Example:
    """As a word is at the edge of a picture, or when a user has cropped it."""
    left, top, right, bottom = example.box
    margins = [rng.triangular(-0.02, 0.1, 0.01) * (bottom - top) for _ in range(4)]
    x, y = max(round(left - margins[0]), 0), max(round(top - margins[1]), 0)
    pixels = example.pixels[y : round(bottom + margins[2]) + 1, x : round(right + margins[3]) + 1]
    return example._replace(pixels=pixels, box=(left - x, top - y, right - x, bottom - y))


def augmented(example: Example, rng: Random) -> Strip:
    if rng.random() < 0.12:
        example = _without_surroundings(example, rng)
    stretch = math.exp(rng.gauss(-0.05, 0.1 + 0.12 * _ROUGHNESS[example.medium]))
    pixels = _degraded(_cut(example, _frame(example, rng), stretch), example, rng)
    if example.kind == Kind.UPRIGHT and rng.random() < UPSIDE_DOWN_SHARE:
        return Strip(cv2.flip(pixels, -1), "", Kind.UPSIDE_DOWN, False)
    if example.kind == Kind.OTHER_SCRIPT and rng.random() < 0.15:
        pixels = cv2.flip(pixels, -1)
    return Strip(pixels, example.text, example.kind, example.any_case)


def as_it_stands(example: Example) -> Strip:
    margin = 0.08 * (example.box[3] - example.box[1])
    corners = box_corners(np.add(example.box, margin * np.array([-1.5, -1, 1.5, 1])))
    pixels = _cut(example, corners.astype(np.float32), 1)
    return Strip(pixels, example.text, example.kind, example.any_case)


def rendered_example(renderer: WordRenderer, rng: Random) -> Example:
    pixels, box, text, medium = renderer.draw(rng)
    kind = Kind.UPRIGHT if text else Kind.OTHER_SCRIPT if text is None else Kind.NOT_TEXT
    return Example(pixels, box, text or "", kind, medium=medium)


def packed(strips: Iterable[Strip], frames: int) -> Batch:
    """As many of the strips as fit in `frames`. One size for all batches suits torch's caches."""
    pixels, mask = np.zeros((ROWS, frames * STRIDE), np.float32), np.zeros(frames, np.float32)
    taken, starts, lengths, start = [], [], [], 0
    for strip in strips:
        end = start + strip.pixels.shape[1] // STRIDE
        if end > frames:
            break
        pixels[:, start * STRIDE : end * STRIDE] = standardised(strip.pixels)
        mask[start:end] = 1
        taken.append(strip)
        starts.append(start)
        lengths.append(end - start)
        start = end + 1
    return Batch(pixels, mask, np.array(starts), np.array(lengths), taken)


class Strips:
    """Draws from several sets of real words, each with its own share, and from the renderer."""

    def __init__(
        self,
        sets: Sequence[Sequence[Example]],
        shares: Sequence[float],
        renderer: WordRenderer,
        rendered_share: float,
    ) -> None:
        self._sets, self._shares = sets, list(accumulate(shares))
        self._renderer, self._rendered_share = renderer, rendered_share

    def endless(self, rng: Random) -> Iterator[Strip]:
        while True:
            if rng.random() < self._rendered_share:
                example = rendered_example(self._renderer, rng)
            else:
                example = rng.choice(rng.choices(self._sets, cum_weights=self._shares)[0])
            yield augmented(example, rng)
