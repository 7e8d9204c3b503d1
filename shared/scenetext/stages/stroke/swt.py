"""The `swt` stage."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.mask_batch import MaskBatch, load_batch, store_batch
from scenetext.core.picture import Picture, View
from scenetext.core.records import Component, Record
from scenetext.stages.stroke.options import SwtOptions
from scenetext.stages.stroke.sites import words_to_search
from scenetext.stages.stroke.widths import ANY_SHAPE, POLARITIES, Limits, stroke_width_transform

_SMALLEST_SIDE = 16
_FAINTER = 0.68
"""Halving averages the noise away, so each coarser level can afford fainter edges."""
_MOST_COLOR_PIXELS = 250_000
_LETTERS = Limits(shortest=7.0, longest=128.0, least_area=28.0, least_stroke=2.2, most_widths=15.0)


class _Search(NamedTuple):
    view: View
    edge: float
    polarities: Sequence[str] = POLARITIES
    word: int | None = None
    in_grey: bool = False
    limits: Limits = ANY_SHAPE


def run(record: Record, picture: Picture, options: SwtOptions) -> None:
    batches, widths, origins = [], [np.zeros(0)], []
    maps = _WidthMaps(record, options.size) if options.maps else None
    for search in _searches(record, picture, options):
        view, polarities, word = search.view, search.polarities, search.word
        found = stroke_width_transform(
            cv2.cvtColor(view.pixels, cv2.COLOR_RGB2GRAY) if search.in_grey else view.pixels,
            polarities,
            blur=options.blur,
            edge=search.edge,
            tolerance=options.tolerance,
            max_width=options.max_width,
            limits=search.limits,
        )
        for polarity, strokes in zip(polarities, found, strict=True):
            batches.append(strokes.regions.masks(view))
            widths.append(strokes.mean_widths / view.scale)
            origins += [(polarity, word)] * len(strokes.mean_widths)
            if maps:
                maps.add(polarity, view, strokes.widths)
    masks, earlier = MaskBatch.joined(batches), [load_batch(record)] if record.components else []
    boxes = masks.boxes(record.width, record.height).tolist()
    record.components += [
        Component(
            id=record.new_id(), box=tuple(box), stroke_width=width, polarity=polarity, word=word
        )
        for box, width, (polarity, word) in zip(
            boxes, np.concatenate(widths).round(1).tolist(), origins, strict=True
        )
    ]
    store_batch(record, MaskBatch.joined([*earlier, masks]) if earlier else masks)
    if maps:
        record.arrays["maps"] = maps.arrays


def _searches(record: Record, picture: Picture, options: SwtOptions) -> Iterator[_Search]:
    if record.works_by_words():
        for word, view, polarities in words_to_search(record, picture):
            yield _Search(view, options.edge, polarities, word.id)
        return
    left, top, right, bottom = picture.bounds
    scale = _fitting_scale(right - left, bottom - top, options.size)
    for level in range(options.levels):
        view, edge = picture.view(scale), options.edge * _FAINTER**level
        scale /= 2
        if level + 1 == options.levels or min(right - left, bottom - top) * scale < _SMALLEST_SIDE:
            yield _Search(view, edge)
            return
        # What is long, or differs only in hue, is left to the next level, which costs far less.
        is_large = view.pixels[..., 0].size > _MOST_COLOR_PIXELS
        yield _Search(view, edge, in_grey=is_large, limits=_LETTERS)


def _fitting_scale(width: int, height: int, size: int) -> float:
    return float(2.0 ** min(math.floor(math.log2(size / math.sqrt(width * height))), 0))


class _WidthMaps:
    """For each polarity, stroke widths in full-size pixels, from the finest view that has one."""

    def __init__(self, record: Record, size: int) -> None:
        self.scale = _fitting_scale(record.width, record.height, size)
        shape = (math.ceil(record.height * self.scale), math.ceil(record.width * self.scale))
        self.arrays = {f"stroke_width_{name}": np.zeros(shape, np.uint16) for name in POLARITIES}

    def add(self, polarity: str, view: View, widths: np.ndarray) -> None:
        zoom = self.scale / view.scale
        left, top = round(view.left * zoom), round(view.top * zoom)
        rows, columns = (max(round(side * zoom), 1) for side in widths.shape)
        spread = cv2.resize(widths, (columns, rows), interpolation=cv2.INTER_NEAREST)
        window = self.arrays[f"stroke_width_{polarity}"][top : top + rows, left : left + columns]
        full_size = np.ceil(spread[: window.shape[0], : window.shape[1]] / view.scale)
        np.copyto(window, full_size, casting="unsafe", where=window == 0)
