"""Records as pictures."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np

from scenetext.core.errors import InputError
from scenetext.core.geometry import box_corners
from scenetext.core.masks import load_masks
from scenetext.core.picture import Picture
from scenetext.core.records import Box, Outlined, Record
from scenetext.outputs.shapes import part, polygon_of, text_height, trace, window_around
from scenetext.outputs.sheets import caption, heat, side_by_side
from scenetext.recipes import steps_of

MOST_PIXELS = 16_000_000
"""Larger images are drawn reduced to this."""
COMPONENT, WORD, LINE = (255, 200, 0), (0, 230, 90), (40, 140, 255)
_INKS = np.array(
    [(255, 64, 129), (0, 229, 255), (255, 214, 0), (179, 100, 255), (255, 109, 0), (118, 255, 3)],
    np.uint8,
)


def drawing(show: str, component: int | None) -> Callable[[Record, Picture], np.ndarray]:
    """The function behind a value of `--show`."""
    if show in ("cold", "clouds"):
        from scenetext.outputs import cold_figures as figures

        return figures.steps if show == "cold" else partial(figures.clouds, component_id=component)
    plain = {"result": draw_result, "masks": draw_masks, "strokes": draw_strokes, "maps": draw_maps}
    return plain[show]


def drawing_scale(record: Record) -> float:
    return min(1.0, math.sqrt(MOST_PIXELS / (record.width * record.height)))


def draw_result(record: Record, picture: Picture) -> np.ndarray:
    """Lines, words and their tinted characters; before there are any, the components' boxes."""
    scale = drawing_scale(record)
    canvas = picture.view(scale).pixels.copy()
    thickness = max(1, round(math.sqrt(canvas.size / 3) / 500))
    members = {key for word in record.words for key in word.components}
    tinted = set()
    for key, box, ink in _inks(record, scale) if members else ():
        if key in members:
            window = part(canvas, box)
            window[ink] = window[ink] // 4 + _INKS[key % len(_INKS)] // 4 * 3
            tinted.add(key)
    for component in record.components:
        if component.id not in tinted and (component.id in members or not record.lines):
            trace(canvas, box_corners(component.box) * scale, COMPONENT, (thickness + 1) // 2)
    for line in record.lines:
        trace(canvas, _loosened(polygon_of(line) * scale, 2 * thickness), LINE, thickness)
    for word in record.words:
        corners = polygon_of(word) * scale
        trace(canvas, corners, WORD, thickness)
        cv2.circle(canvas, np.round(corners[0]).astype(int).tolist(), 2 * thickness, WORD, -1)
    for item in record.lines if any(i.track is not None for i in record.lines) else record.words:
        _label_track(canvas, item, scale)
    return canvas


def draw_masks(record: Record, picture: Picture) -> np.ndarray:
    """Each component's pixels in a colour of its own."""
    return _painted(record, picture, {c.id: _INKS[c.id % len(_INKS)] for c in record.components})


def draw_strokes(record: Record, picture: Picture) -> np.ndarray:
    """Each component's pixels coloured by its stroke width, with a key."""
    widths = {c.id: max(c.stroke_width, 1) for c in record.components if c.stroke_width}
    widest = max([*widths.values(), 2.0])
    palette = heat(np.arange(256, dtype=np.uint8)[None])[0]
    colors = {key: palette[round(255 * math.log(width, widest))] for key, width in widths.items()}
    canvas = _painted(record, picture, colors)
    key_strip = np.zeros((24, canvas.shape[1], 3), np.uint8)
    key_strip[:8] = palette[np.linspace(0, 255, canvas.shape[1]).astype(int)]
    for power in range(int(math.log2(widest)) + 1):
        x = round(math.log(2**power, widest) * canvas.shape[1])
        caption(key_strip, f"{2**power} px", (min(x, canvas.shape[1] - 44), 21), 0.4)
    return np.vstack([canvas, key_strip])


def draw_maps(record: Record, picture: Picture) -> np.ndarray:
    """The maps that stages kept with `--maps`, each over the darkened image, side by side."""
    backdrop, scale = _backdrop(record, picture)
    panels = {}
    for name in sorted({"maps", "textmap"} & set(record.arrays)):
        bundle = record.arrays[name]
        for key in (key for key in bundle if bundle[key].ndim == 2):
            values = _placed(bundle[key], bundle.get("grid"), backdrop.shape[1::-1], scale)
            shown = values > (values.max() / 50 if name == "textmap" else 0)
            top = (
                255 if name == "textmap" else np.percentile(values[shown], 99) if shown.any() else 1
            )
            colored = heat((values * (255 / top)).clip(0, 255).astype(np.uint8))
            panels[key] = np.where(shown[..., None], colored, backdrop)
    if not panels:
        raise InputError(f"{record.image}: the record has no maps; give its first stage --maps")
    return side_by_side(panels)


def map_overrides(recipe: str) -> dict[str, str]:
    """What makes a recipe's first stage keep its maps, if it has any."""
    first = steps_of(recipe)[0].stage
    return {f"{first.name}.maps": "true"} if hasattr(first.options, "maps") else {}


def _placed(
    values: np.ndarray, grid: np.ndarray | None, size: tuple[int, ...], scale: float
) -> np.ndarray:
    """A map on the drawing's pixels. `grid` is its left, top and scale, if it is not the whole."""
    values = values.astype(np.float32)
    if grid is None:
        return cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)
    left, top, zoom = grid[0], grid[1], scale / grid[2]
    matrix = np.array([[zoom, 0, (left + 0.5) * zoom - 0.5], [0, zoom, (top + 0.5) * zoom - 0.5]])
    return cv2.warpAffine(values, matrix, size, flags=cv2.INTER_NEAREST)


def _painted(record: Record, picture: Picture, colors: dict[int, np.ndarray]) -> np.ndarray:
    """Before there are words, dark and light components lie over each other, so they are parted."""
    if record.components and "masks" not in record.arrays:
        raise InputError(f"{record.image}: the record has no masks; run `detect` with --arrays")
    backdrop, scale = _backdrop(record, picture)
    side = {c.id: "" if record.words else c.polarity or "" for c in record.components}
    panels = {name: backdrop.copy() for name in sorted(set(side.values())) or [""]}
    for key, box, ink in _inks(record, scale):
        if key in colors:
            part(panels[side[key]], box)[ink] = colors[key]
    return side_by_side(panels)


def _backdrop(record: Record, picture: Picture) -> tuple[np.ndarray, float]:
    scale = drawing_scale(record)
    grey = cv2.cvtColor(picture.view(scale).pixels, cv2.COLOR_RGB2GRAY)
    return cv2.cvtColor(grey // 4, cv2.COLOR_GRAY2RGB), scale


def _inks(record: Record, scale: float) -> Iterator[tuple[int, Box, np.ndarray]]:
    """Id, box on the drawing and pixels of each masked component, small ones last."""
    masks = load_masks(record)
    size = (round(record.width * scale), round(record.height * scale))
    masked = (component for component in record.components if component.id in masks)
    for component in sorted(masked, key=lambda c: (c.box[0] - c.box[2]) * (c.box[3] - c.box[1])):
        box = window_around(np.multiply(component.box, scale), 0, *size)
        if box[0] < box[2] and box[1] < box[3]:
            yield component.id, box, masks[component.id].filling(box)


def _loosened(points: np.ndarray, reach: float) -> np.ndarray:
    """Moved outward, so that a line's outline does not hide under its words'."""
    return points + reach * np.sign(points - points.mean(axis=0))


def _label_track(canvas: np.ndarray, item: Outlined, scale: float) -> None:
    if item.track is not None:
        size = min(max(text_height(item) * scale / 60, 0.4), 1.0)
        corner = (round(item.box[0] * scale), max(round(item.box[1] * scale) - 6, 12))
        caption(canvas, f"#{item.track}", corner, size)
