"""Coarse to fine: which parts of a picture the network sees, and at which scales."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.patches import patches_of
from scenetext.core.picture import Picture
from scenetext.stages.textmap.channels import SMALL_TEXT, STRIDE, Channel
from scenetext.stages.textmap.maps import ALIGNMENT, Maps, Network, Window, compute_maps, logit
from scenetext.stages.textmap.options import TextmapOptions
from scenetext.stages.textmap.sideways import is_surer, lies_on_its_side, turned
from scenetext.stages.textmap.small_print import (
    fill_a_page,
    likely_print,
    page_scale,
    unexplained_rows,
)
from scenetext.stages.textmap.stroke_rows import stroke_rows

_FIRST_ENLARGEMENT = 1.5
"""The most that a small picture is enlarged for the first pass."""
_FIRST_REDUCTION = 0.35
"""The most that a large one is reduced: 12 px text is then just big enough to be noticed."""
_SNUG = 0.955
_LARGE_TEXT = 48
"""Text thicker than this, in pixels as seen, is worth a coarser pass."""
_BLOCK = 4
"""Finer passes are planned on blocks of this many cells a side."""
_RUNS_OUT = logit(0.8)
_LEAST_GAIN = 1.45
"""A pass that would enlarge the last one by less than this is not made."""
_LEVEL_PIXELS = 160e6
"""No pass enlarges a picture past this, which bounds the memory of its maps."""


class Pass(NamedTuple):
    maps: Maps
    window: Window


def first_scale(width: float, height: float, size: int) -> float:
    """`size` squared pixels for an ordinary photograph. A larger one may hold finer text, so it
    gets more, though not in proportion."""
    scale = size / math.sqrt(width * height)
    scale = min(max(scale, math.sqrt(scale / 2), _FIRST_REDUCTION), _FIRST_ENLARGEMENT)
    # The network's input is padded to whole blocks, so a little less may save a row of them.
    snug = (side * scale // ALIGNMENT * ALIGNMENT / side for side in (width, height))
    return min((each for each in snug if each > _SNUG * scale), default=scale)


def _shows_large_text(maps: Maps) -> bool:
    thick = maps.cells[Channel.LOG_THICKNESS] > math.log(_LARGE_TEXT / STRIDE)
    return bool((maps.cells[Channel.TEXT][thick] > logit(0.15)).any())


def _rectangles(wanted: np.ndarray) -> np.ndarray:
    """Disjoint (n, 4) boxes that cover a mask, which they are drawn into."""
    while True:
        _, boxes, areas = patches_of(wanted)
        if ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) == areas).all():
            return boxes
        for left, top, right, bottom in boxes.tolist():
            wanted[top:bottom, left:right] = 1


def _cut_to(sides: list[float], within: Window) -> Window:
    left, top, right, bottom = sides
    return max(left, within[0]), max(top, within[1]), min(right, within[2]), min(bottom, within[3])


def _finer_windows(seen: Pass, rows: np.ndarray, detail: float) -> Iterator[Window]:
    maps, within = seen
    if detail == 1:
        yield within
        return
    small = (maps.cells[Channel.SMALL] > logit(1 - detail)) | unexplained_rows(maps, rows)
    if not small.any():
        return
    # Each block that holds small text or lies within two cells of some, for context.
    near = cv2.dilate(small.view(np.uint8), np.ones((_BLOCK + 4,) * 2, np.uint8), anchor=(2, 2))
    for box in _rectangles(np.ascontiguousarray(near[::_BLOCK, ::_BLOCK])):
        yield _cut_to(maps.to_image(box.reshape(2, 2) * _BLOCK).ravel().tolist(), within)


def _widened(maps: Maps, window: Window, bounds: Window) -> Window:
    """The window, with half as much again on each side that smallish text runs out of."""
    sides = list(window)
    for side, edge in enumerate((np.s_[:, :, :3], np.s_[:, :3], np.s_[:, :, -3:], np.s_[:, -3:])):
        cells = maps.cells[edge]
        thin = cells[Channel.LOG_THICKNESS] < math.log(2 * SMALL_TEXT / STRIDE)
        if (cells[Channel.CORE][thin] > _RUNS_OUT).any():
            step = max((window[side % 2 + 2] - window[side % 2]) / 2, 64 / maps.scale)
            sides[side] += step if side > 1 else -step
    return _cut_to(sides, bounds)


def _finer_passes(
    network: Network, picture: Picture, scale: float, wanted: list[Window]
) -> Iterator[Pass]:
    """A pass over each window, widened until it cuts no word: coarse ones miss parts of pages."""
    waiting = np.array(wanted).reshape(-1, 4)
    while len(waiting):
        wider = tuple(waiting[0].tolist())
        window = None
        while wider != window:
            window, maps = wider, compute_maps(network, picture, scale, wider)
            wider = _widened(maps, window, picture.bounds)
        yield Pass(maps, window)
        waiting = waiting[
            ((waiting[:, :2] < window[:2]) | (waiting[:, 2:] > window[2:])).any(axis=1)
        ]


def _overview(network: Network, picture: Picture, scale: float, size: int) -> list[Maps]:
    """The whole picture; and again, more coarsely, if it has large text."""
    left, top, right, bottom = whole = picture.bounds
    seen = [compute_maps(network, picture, scale, whole)]
    while (side := min(right - left, bottom - top) * seen[-1].scale) > _LARGE_TEXT and (
        side > size or _shows_large_text(seen[-1])
    ):
        seen.append(compute_maps(network, picture, seen[-1].scale / 2, whole))
    return seen


def scale_passes(network: Network, picture: Picture, options: TextmapOptions) -> Iterator[Pass]:
    """The overview, turned if the picture reads better so; then the finer passes."""
    whole = picture.bounds
    width, height = whole[2] - whole[0], whole[3] - whole[1]
    finest = min(options.max_scale, math.sqrt(_LEVEL_PIXELS / (width * height)))
    scale = min(first_scale(width, height, options.size), finest)
    overview = _overview(network, picture, scale, options.size)
    rows = stroke_rows(picture) if options.detail else np.zeros((0, 4))
    is_page = fill_a_page(rows, width * height)
    if lies_on_its_side(overview, rows):
        turns = [turned(network, clockwise=each) for each in (False, True)]
        downward, upward = (_overview(each, picture, scale, options.size) for each in turns)
        network, overview = (
            (turns[1], upward) if is_surer(upward, downward) else (turns[0], downward)
        )
    yield from (Pass(maps, whole) for maps in overview)

    if not is_page:
        rows = likely_print(rows, picture, scale)
    level = [Pass(overview[0], whole)] if options.detail else []
    second = page_scale(rows, 2 * scale, finest / _LEAST_GAIN) if is_page else 0
    while level and finest / _LEAST_GAIN > scale:
        scale = min(max(2 * scale, second), finest)
        wanted = [each for seen in level for each in _finer_windows(seen, rows, options.detail)]
        level = list(_finer_passes(network, picture, scale, wanted))
        yield from level
