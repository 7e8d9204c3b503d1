"""Where the stroke stages work: on the whole picture at several scales, or in each word."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from scenetext.core.geometry import thickness
from scenetext.core.ground import ground_of
from scenetext.core.mask_batch import MaskBatch
from scenetext.core.picture import Picture, View
from scenetext.core.records import Component, Record, Word
from scenetext.stages.stroke.growth import COLOR, STROKE_WIDTH
from scenetext.stages.stroke.widths import POLARITIES

_WORD_MARGIN = 0.25
"""The surroundings of a word that are looked at, in its heights."""
_MAX_WORD_PIXELS = 4e6
_FEW_WORDS = 30
_LEAST_HEIGHT, _BUSY_HEIGHT = 12, 18
"""Enough to find a word's colours, on plain and on busy ground. `cct` takes a closer look."""
_TRACE = 0.15
"""A polarity with a smaller share of what differs from a word's ground is noise or a halo."""


def word_scale(word: Word, thickness: float, height: float, max_scale: float) -> float:
    """The power of two that makes the word between `height` and twice that.

    Pictures keep their halvings, so a view at such a scale needs no resampling.
    """
    left, top, right, bottom = word.box
    affordable = math.sqrt(_MAX_WORD_PIXELS / max((right - left) * (bottom - top), 1))
    scale = min(2 * height / thickness, max_scale, affordable)
    return float(2.0 ** math.floor(math.log2(scale)))


def word_view(picture: Picture, word: Word, scale: float) -> View:
    margin = _WORD_MARGIN * thickness(word.polygon) + 2 / scale
    left, top, right, bottom = word.box
    return picture.view(scale, (left - margin, top - margin, right + margin, bottom + margin))


def words_to_search(record: Record, picture: Picture) -> Iterator[tuple[Word, View, Sequence[str]]]:
    """The words in which strokes are sought to learn their colours, with views and polarities.

    A word on plain ground shows its colours without, which spares a page most of the work. Among
    a few words that would leave the stroke stages nothing to show, so it only narrows the search.
    """
    if not record.words:
        return
    whole = picture.view()
    for word in record.words:
        size = thickness(word.polygon)
        corners = np.array([(x - whole.left, y - whole.top) for x, y in word.polygon], float)
        ground = ground_of(whole.pixels, corners, size)
        if ground.is_plain and len(record.words) > _FEW_WORDS:
            continue
        height, polarities = _BUSY_HEIGHT, list(POLARITIES)
        if ground.is_plain:
            shares = {"dark": 1 - ground.lighter_share, "light": ground.lighter_share}
            height, polarities = _LEAST_HEIGHT, [name for name in shares if shares[name] > _TRACE]
        scale = word_scale(word, size, height, 2 if size < _LEAST_HEIGHT else 1)
        yield word, word_view(picture, word, scale), polarities


def sites(record: Record, picture: Picture, masks: MaskBatch) -> Iterator[tuple[View, list[int]]]:
    """Views at the scales of the components' masks, each with the positions of those in it."""
    groups = defaultdict(list)
    for position, scale in enumerate(masks.scales.tolist()):
        groups[record.components[position].word, scale].append(position)
    words: dict[int | None, Word] = {word.id: word for word in record.words}
    for (word, scale), positions in groups.items():
        if word in words:
            yield word_view(picture, words[word], scale), positions
        elif word is None:
            yield picture.view(scale), positions
        else:  # A user has removed their word.
            boxes = np.array([record.components[position].box for position in positions])
            box = [*boxes[:, :2].min(axis=0) - 8 / scale, *boxes[:, 2:].max(axis=0) + 8 / scale]
            yield picture.view(scale, box), positions


def state_ink(
    components: Sequence[Component], record: Record, masks: MaskBatch, inks: np.ndarray
) -> None:
    """Set the components' boxes, colours and stroke widths from their masks and inks."""
    boxes = masks.boxes(record.width, record.height).tolist()
    colors = np.rint(inks[:, COLOR : COLOR + 3]).astype(int).tolist()
    widths = (np.maximum(inks[:, STROKE_WIDTH], 1) / masks.scales).round(1).tolist()
    for component, box, color, width in zip(components, boxes, colors, widths, strict=True):
        component.box, component.color, component.stroke_width = tuple(box), tuple(color), width
