"""Real words for the reader, cut both as they are labelled and as the detector finds them."""

import logging
import time
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.errors import InputError
from scenetext.core.geometry import box_corners, extent_of, length_and_height, spine
from scenetext.core.picture import Picture
from scenetext.core.records import Word
from scenetext.core.straighten import straighten
from scenetext.formats.datasets import Split, load_dataset
from scenetext.formats.files import list_files
from scenetext.formats.truth import Region, Sample
from scenetext.formats.word_sets import LISTING, load_word_set
from scenetext.run.pipeline import run_recipe
from scenetext.scoring.overlaps import find_overlaps
from scenetext.stages.reading.strips import ROWS, Kind
from scenetext.training.reader_network import ALPHABET

_ALONG, _ACROSS = 0.5, 0.375
"""The surroundings that are kept with a word, in its heights."""
_LONGEST = 32
_SAME_MARKS = str.maketrans("‘’´“”„\xa0", "'''\"\"\" ")
_KNOWN = frozenset(ALPHABET)

log = logging.getLogger(__name__)


class Example(NamedTuple):
    pixels: np.ndarray
    """Grey: the word, level, with its surroundings."""
    box: tuple[float, float, float, float]
    text: str
    kind: Kind = Kind.UPRIGHT
    height: float = ROWS
    """The pixels of detail that the word has."""
    padding: float = 0
    """The margin that `box` has already, in heights."""
    medium: str = "real"
    any_case: bool = False
    """Its label does not tell capitals from small letters."""


def _labelled(text: str) -> tuple[str, Kind] | None:
    """None for a label with nothing to teach: too long, or partly in characters that we lack."""
    text = " ".join(unicodedata.normalize("NFC", text).translate(_SAME_MARKS).split())
    if _KNOWN.issuperset(text):
        return (text, Kind.UPRIGHT) if 0 < len(text) <= _LONGEST else None
    is_foreign = sum(each.isalpha() and each not in _KNOWN for each in text) > len(text) / 2
    return ("", Kind.OTHER_SCRIPT) if is_foreign else None


def _is_in_reading_order(polygon: np.ndarray) -> bool:
    """Whether the points run along the top from the left, then back along the bottom."""
    middle, down = spine(polygon)
    runs, heights = np.diff(middle, axis=0), np.hypot(*down.T)
    areas = runs[:, 0] * down[1:, 1] - runs[:, 1] * down[1:, 0]
    x, y = middle[-1] - middle[0]
    is_square = (areas > 0.5 * np.hypot(*runs.T) * heights[1:]).all()
    return bool(is_square and x > 0.5 * abs(y) and heights.max() < 2.5 * heights.min())


def _cut(picture: Picture, polygon: np.ndarray, text: str, kind: Kind, padding: float) -> Example:
    strip = straighten(picture, polygon, round(ROWS * (1 + 2 * _ACROSS)), _ALONG, _ACROSS)
    box = (ROWS * _ALONG, ROWS * _ACROSS, strip.shape[1] - ROWS * _ALONG, ROWS * (1 + _ACROSS))
    grey = cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY)
    return Example(grey, box, text, kind, length_and_height(polygon)[1], padding)


def _ends_agree(word: Word, region: Region) -> bool:
    found, true = (extent_of(each.polygon, word.angle) for each in (word, region))
    slack = np.array([true.start - found.start, found.end - true.end]) / max(found.height, 1)
    return bool(abs(word.angle) < 45 and slack.min() > -0.15 and slack.max() < 0.45)


def _as_detected(picture: Picture, regions: Sequence[Region]) -> Iterator[Example]:
    """The detector's own outlines: those of labelled words, and its false alarms."""
    words = run_recipe(picture, "fast", {"textmap.min_score": 0.5}).words
    overlaps = find_overlaps(regions, [word.polygon for word in words], upright=False)
    for pair in overlaps:
        word, region = words[pair.detection], regions[pair.truth]
        label = None if region.ignore else _labelled(region.text or "")
        if label and pair.iou > 0.55 and _ends_agree(word, region):
            yield _cut(picture, np.array(word.polygon), *label, 0.1)
    touching = {pair.detection for pair in overlaps}
    for index, word in enumerate(words):
        # What the detector is sure of is more often text that has no label.
        if index not in touching and (not regions or (word.score or 0) < 0.8):
            yield _cut(picture, np.array(word.polygon), "", Kind.NOT_TEXT, 0.1)


def _as_labelled(picture: Picture, regions: Sequence[Region]) -> Iterator[Example]:
    for region in regions:
        label = None if region.ignore else _labelled(region.text or "")
        if label and _is_in_reading_order(region.polygon):
            yield _cut(picture, region.polygon, *label, 0)


def _anywhere(picture: Picture, rng: Random) -> Iterator[Example]:
    for _ in range(30):
        height = rng.uniform(0.03, 0.25) * min(picture.width, picture.height)
        width = height * rng.uniform(0.7, 4)
        x, y = rng.uniform(0, picture.width - width), rng.uniform(0, picture.height - height)
        yield _cut(picture, box_corners((x, y, x + width, y + height)), "", Kind.NOT_TEXT, 0)


def _of_image(sample: Sample, split: Split, rng: Random) -> Iterator[Example]:
    picture, regions = sample.picture(), sample.truth.regions
    yield from _as_labelled(picture, regions) if regions else _anywhere(picture, rng)
    if split == "train":
        yield from _as_detected(picture, regions)


def _of_word_set(path: Path) -> Iterator[Example]:
    for word in load_word_set(path):
        if label := _labelled(word.text):
            grey = cv2.cvtColor(word.pixels(), cv2.COLOR_RGB2GRAY)
            height, width = grey.shape
            if height > 1.5 * ROWS:
                size = (max(width * ROWS // height, 1), ROWS)
                grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
            yield Example(grey, (0, 0, grey.shape[1], grey.shape[0]), *label, height, 0.1)


def _is_plausible(example: Example) -> bool:
    """Whether its text could fit in it. If not, it is a stack of letters or wrongly labelled."""
    left, top, right, bottom = example.box
    return 0.14 * len(example.text) < (right - left) / (bottom - top) < 24


def load_examples(path: Path, split: Split, ignore_exif: bool, most_bytes: int) -> list[Example]:
    """Those of a labelled folder, or of a set of cropped words, which is all for training."""
    if any(file.name == LISTING for file in list_files(path)):
        found = _of_word_set(path) if split == "train" else iter(())
    else:
        rng, samples = Random(0), load_dataset(path, split, ignore_exif=ignore_exif)
        rng.shuffle(samples)
        found = (example for sample in samples for example in _of_image(sample, split, rng))
    examples, due = [], time.monotonic() + 5
    for example in filter(_is_plausible, found):
        examples.append(example)
        if (most_bytes := most_bytes - example.pixels.nbytes) < 0:
            log.warning("%s: memory holds only %d of its words", path, len(examples))
            break
        if time.monotonic() > due:
            log.info("%s: %d crops so far", path, len(examples))
            due += 15
    if split == "train" and not examples:
        raise InputError(f"{path}: no words with their texts to train on")
    texts = "".join(example.text for example in examples)
    if len(examples) > 100 and (texts.isupper() or texts.islower()):
        return [example._replace(any_case=True) for example in examples]
    return examples
