"""The `swt` stage."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from scenetext.core.mask_batch import MaskBatch, load_batch, store_batch
from scenetext.core.picture import Picture, View
from scenetext.core.records import Component, Record
from scenetext.stages.stroke.options import SwtOptions
from scenetext.stages.stroke.sites import words_to_search
from scenetext.stages.stroke.widths import POLARITIES, stroke_width_transform

_SMALLEST_SIDE = 16
_FAINTER = 0.6
"""Halving averages the noise away, so each coarser level can afford fainter edges."""


def run(record: Record, picture: Picture, options: SwtOptions) -> None:
    batches, widths, origins = [], [np.zeros(0)], []
    maps = _WidthMaps(record, options.size) if options.maps else None
    for view, edge, word, polarities in _views(record, picture, options):
        found = stroke_width_transform(
            view.pixels,
            polarities,
            blur=options.blur,
            edge=edge,
            tolerance=options.tolerance,
            max_width=options.max_width,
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


def _views(
    record: Record, picture: Picture, options: SwtOptions
) -> Iterator[tuple[View, float, int | None, Sequence[str]]]:
    """What to transform, each with its edge threshold, the id of its word and its polarities."""
    if record.works_by_words():
        for word, view, polarities in words_to_search(record, picture):
            yield view, options.edge, word.id, polarities
        return
    left, top, right, bottom = picture.bounds
    scale = _fitting_scale(right - left, bottom - top, options.size)
    for level in range(options.levels):
        if level == 0 or min(right - left, bottom - top) * scale >= _SMALLEST_SIDE:
            yield picture.view(scale), options.edge * _FAINTER**level, None, POLARITIES
        scale /= 2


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
