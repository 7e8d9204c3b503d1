"""Labelled strips for the character CNN, cut from words, detections and bare background."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from scenetext.core.geometry import Extent, length_and_height, spine, text_axes
from scenetext.core.picture import Picture
from scenetext.core.records import Polygon
from scenetext.core.straighten import straighten
from scenetext.formats.truth import Sample, Truth
from scenetext.stages.verify.strips import (
    BACKGROUND,
    CHARACTERS,
    STRIDE,
    WIDTHS,
    WINDOW,
    band_of,
    lengthwise,
    strip_of,
)

SOME_CHARACTER = BACKGROUND + 1  # Text, but in another script, unlabelled, or between letters.
UNLABELLED = BACKGROUND + 2
LEVELS = 32  # Strips are stored as int8, with this many levels to a standard deviation.

_CLASSES = {case(c): index for index, c in enumerate(CHARACTERS) for case in (str.upper, str.lower)}
_LEAST_HEIGHT = 8
_MOST_WINDOWS = 20  # From one strip, so that long words do not outweigh short ones.
_CENTRED = 0.13  # Word heights between a window's centre and that of the character it shows.


class Example(NamedTuple):
    strip: np.ndarray
    labels: np.ndarray
    """One for each STRIDE columns: the class of the window that starts there."""


def examples_of(
    sample: Sample, detections: Sequence[Polygon], views: int, random: np.random.Generator
) -> Iterator[Example]:
    """`views` strips of the image's words, and about as many of true and of false detections."""
    picture, truth = sample.picture(), sample.truth
    words = [
        region.polygon
        for region in truth.regions
        if not region.ignore and _is_strip(region.polygon)
    ]
    letters = _letters(truth)
    for index in random.integers(len(words), size=min(views, 8 * len(words))) if words else ():
        yield _text_example(picture, words[index], letters, random)

    # A detector's outline may be askew or loose, most of all round scripts other than Latin.
    legible = shapely.STRtree([_hull(word) for word in words])
    true = [np.array(found, float) for found in detections if _holds_a_word(legible, found)]
    for index in random.permutation(2 * len(true))[:views]:
        example, centres = _example(
            picture, _jittered(lengthwise(true[index // 2]), random), random
        )
        example.labels[: len(centres)] = SOME_CHARACTER
        yield example

    labelled = shapely.STRtree([_hull(region.polygon) for region in truth.regions])
    false = [np.array(found, float) for found in detections if _is_clear(labelled, found)]
    for index in random.permutation(3 * len(false))[: 2 * views]:
        yield _example(picture, _jittered(lengthwise(false[index // 3]), random), random)[0]
    for _ in range(views // 2):
        boxes = (_random_box(picture, random) for _ in range(3))
        if clear := [box for box in boxes if _is_clear(labelled, box)]:
            busiest = max(clear, key=lambda box: _contrast(picture, box))
            yield _example(picture, busiest, random)[0]


def _is_strip(polygon: np.ndarray) -> bool:
    return len(polygon) % 2 == 0 and length_and_height(lengthwise(polygon))[1] >= _LEAST_HEIGHT


def _hull(polygon: np.ndarray | Polygon) -> shapely.Geometry:
    return shapely.multipoints(polygon).convex_hull


def _is_clear(labelled: shapely.STRtree, polygon: np.ndarray | Polygon) -> bool:
    """Whether next to none of it lies on labelled text, legible or not."""
    shape = _hull(polygon)
    touched = labelled.geometries[labelled.query(shape)]
    covered = shapely.area(shapely.intersection(shape, touched)).sum()
    return bool(covered <= 0.03 * shape.area)


def _holds_a_word(words: shapely.STRtree, polygon: Polygon) -> bool:
    shape = _hull(polygon)
    touched = words.geometries[words.query(shape)]
    shared = shapely.area(shapely.intersection(shape, touched))
    return bool((shared > 0.5 * shapely.area(touched)).any() and shared.sum() > 0.4 * shape.area)


def _letters(truth: Truth) -> np.ndarray:
    """Rows of x, y and class, for the characters that have a class."""
    rows = [
        (*character.polygon.mean(axis=0), _CLASSES[character.text])
        for character in truth.characters
        if character.text in _CLASSES and not character.ignore
    ]
    return np.array(rows).reshape(-1, 3)


def _text_example(
    picture: Picture, word: np.ndarray, letters: np.ndarray, random: np.random.Generator
) -> Example:
    turned = lengthwise(word)
    upright = np.array_equal(turned, word)
    if random.random() < 0.05:  # A detector cannot tell which way up a word is.
        turned, upright = np.roll(turned, len(turned) // 2, axis=0), False
    polygon = _jittered(turned, random)
    example, centres = _example(picture, polygon, random)
    labels = example.labels[: len(centres)]
    labels[:] = SOME_CHARACTER
    inside = letters[shapely.contains_xy(shapely.Polygon(word), letters[:, 0], letters[:, 1])]
    if upright and len(inside):
        middle = shapely.LineString(spine(polygon)[0])
        places = middle.project(shapely.points(inside[:, :2])) / length_and_height(polygon)[1]
        offsets = np.abs(centres[:, None] - places)
        centred = offsets.min(axis=1) < _CENTRED
        labels[centred] = inside[offsets.argmin(axis=1)[centred], 2]
    return example


def _example(
    picture: Picture, polygon: np.ndarray, random: np.random.Generator
) -> tuple[Example, np.ndarray]:
    """Part of the polygon at one window width, labelled as background; and the windows' centres."""
    strip, centres = strip_of(band_of(picture, polygon), WIDTHS[random.integers(len(WIDTHS))])
    count = min(len(centres), _MOST_WINDOWS)
    first = random.integers(len(centres) - count + 1)
    strip = strip[:, first * STRIDE : (first + count - 1) * STRIDE + WINDOW]
    labels = np.full(strip.shape[1] // STRIDE, UNLABELLED, np.uint8)
    labels[:count] = BACKGROUND
    stored = np.rint(strip * LEVELS).clip(-127, 127).astype(np.int8)
    return Example(stored, labels), centres[first : first + count]


def _jittered(polygon: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The polygon as a detector might have drawn it: looser or tighter, and a little askew."""
    middle, down = spine(polygon)
    lean = random.normal(0, 0.06) * down[:, ::-1] * (1, -1)
    ends = 0.5 + random.uniform(-0.06, 0.16, 2) + random.normal(0, 0.03, (2, 2))
    above, below = np.linspace(ends[0], ends[1], len(middle)).T[..., None] * (down + lean)
    return np.vstack([middle - above, (middle + below)[::-1]])


def _random_box(picture: Picture, random: np.random.Generator) -> np.ndarray:
    height = _LEAST_HEIGHT * 2 ** random.uniform(0.3, 3.8)
    angle = random.normal(0, 4) if random.random() < 0.75 else random.uniform(-90, 90)
    along, across = text_axes(angle) @ (random.random(2) * (picture.width, picture.height))
    reach = height * random.uniform(0.5, 2.5)
    return Extent(angle, along, across, along, across).padded(reach, height / 2).corners()


def _contrast(picture: Picture, box: np.ndarray) -> float:
    """How much the image changes along the box, as it does in text."""
    green = straighten(picture, box, 10)[..., 1].astype(np.int16)
    return float(np.abs(np.diff(green)).mean())
