"""Records as pictures."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from scenetext.core.errors import InputError
from scenetext.core.geometry import box_corners, extent_of, is_stack, length_and_height, text_height
from scenetext.core.masks import load_masks
from scenetext.core.picture import Picture
from scenetext.core.records import Box, Line, Outlined, Record
from scenetext.core.text import terminal_safe
from scenetext.outputs.replay import restore_masks
from scenetext.outputs.shapes import part, polygon_of, trace, window_around
from scenetext.outputs.sheets import BLACK, FONT, WHITE, caption, heat, side_by_side
from scenetext.recipes import steps_of

MOST_PIXELS = 16_000_000
"""Larger images are drawn reduced to this."""
SMALL_TEXT = 28
"""Words under this height in pixels are not tinted, which would make them hard to read."""
COMPONENT, WORD, LINE, UNREAD = (255, 200, 0), (0, 230, 90), (40, 140, 255), (230, 60, 60)
_INKS = np.array(
    [(255, 64, 129), (0, 229, 255), (255, 214, 0), (179, 100, 255), (255, 109, 0), (118, 255, 3)],
    np.uint8,
)


def drawing(show: str, component: int | None) -> Callable[[Record, Picture], np.ndarray]:
    """The function behind a value of `--show`. The papers' figures load compiled code, so late."""
    plain = {"result": draw_result, "masks": draw_masks, "strokes": draw_strokes, "maps": draw_maps}
    if show in plain:
        return plain[show]
    if show in ("cold", "clouds"):
        from scenetext.outputs.cold_figures import clouds, steps

        return steps if show == "cold" else partial(clouds, component_id=component)
    from scenetext.outputs import stroke_figures

    if show == "gradfeat":
        return partial(stroke_figures.gradient_planes, component_id=component)
    return stroke_figures.recovered_characters if show == "cct" else stroke_figures.window_responses


def drawing_scale(record: Record, most_pixels: int = MOST_PIXELS) -> float:
    return min(1.0, math.sqrt(most_pixels / (record.width * record.height)))


def draw_result(record: Record, picture: Picture, most_pixels: int = MOST_PIXELS) -> np.ndarray:
    """Lines, words and their tinted characters; before there are any, the components' boxes.

    What was read goes on a second panel, where it hides nothing.
    """
    scale = drawing_scale(record, most_pixels)
    canvas = picture.view(scale).pixels.copy()
    heights = {word.id: text_height(word.polygon) * scale for word in record.words}
    large = {key for w in record.words if heights[w.id] >= SMALL_TEXT for key in w.components}
    tinted = set()
    for key, box, ink in component_inks(record, scale) if large else ():
        if key in large:
            window = part(canvas, box)
            window[ink] = window[ink] // 4 + _INKS[key % len(_INKS)] // 4 * 3
            tinted.add(key)
    for component in record.components:
        if component.id not in tinted and (component.id in large or not record.lines):
            corners = box_corners(component.box) * scale
            _outline(canvas, corners, COMPONENT, _pen(canvas, text_height(corners) / 2))
    for line in record.lines:
        height = max((heights.get(key, 0) for key in line.words), default=0)
        _draw_line(canvas, line, height or text_height(line.polygon) * scale, scale)
    for word in record.words:
        corners, pen = polygon_of(word) * scale, _pen(canvas, heights[word.id])
        start = _outline(canvas, corners, WORD, pen)
        cv2.circle(canvas, np.round(start - 0.5).astype(int).tolist(), 2 * pen, WORD, -1)
    for item in record.lines if any(i.track is not None for i in record.lines) else record.words:
        _label_track(canvas, item, scale)
    if record.has_run("read-words") or any(item.text for item in [*record.words, *record.lines]):
        return np.concatenate([canvas, _readings(record, canvas.shape, scale)], axis=1)
    return canvas


def _pen(canvas: np.ndarray, height: float) -> int:
    """A line's thickness: in step with the text, and never heavy for the picture."""
    return max(1, int(min(height / 20, math.sqrt(canvas.size / 3) / 300)))


def _outline(canvas: np.ndarray, points: np.ndarray, color: Sequence[int], pen: int) -> np.ndarray:
    """Just outside the points, so that it hides no ink. Gives its first corner."""
    outside = _loosened(points, pen / 2)
    trace(canvas, outside, color, pen)
    return np.asarray(outside[0])


def _draw_line(canvas: np.ndarray, line: Line, height: float, scale: float) -> None:
    """Small lines of words are underlined: a second outline would run into the next line."""
    points, pen = polygon_of(line) * scale, _pen(canvas, height)
    if height >= SMALL_TEXT or not line.words:
        _outline(canvas, _loosened(points, pen + 1), LINE, pen)
    elif len(line.words) > 1:
        trace(canvas, _loosened(points, 1.5)[len(points) // 2 :], LINE, pen, closed=False)


def _readings(record: Record, shape: tuple[int, ...], scale: float) -> np.ndarray:
    """A blank page with each text where it was read, and an outline for each unread word."""
    page = np.full(shape, 255, np.uint8)
    read = {word.id for word in record.words if word.text}
    whole = [line for line in record.lines if line.text and read.isdisjoint(line.words)]
    for item in [*record.words, *whole]:
        corners = extent_of(polygon_of(item) * scale, item.angle).corners()
        if item.text:
            _typeset(page, terminal_safe(item.text), corners)
        else:
            trace(page, corners, UNREAD, _pen(page, text_height(corners)))
    return page


def _typeset(page: np.ndarray, text: str, corners: np.ndarray) -> None:
    """`text` in black, as long as the rectangle with these corners, and lying as it does."""
    if is_stack(corners) and len(text) > 1:
        corners = np.roll(corners, -1, axis=0)
    length, height = length_and_height(corners)
    (unit_width, unit_height), _ = cv2.getTextSize(text, FONT, 1, 1)
    size = max(min(length / max(unit_width, 1), 1.4 * height / max(unit_height, 1)), 0.05)
    (columns, ascent), _ = cv2.getTextSize(text, FONT, size, 1)
    label = np.full((2 * ascent + 2, columns + 2, 3), 255, np.uint8)
    cv2.putText(label, text, (1, round(1.4 * ascent)), FONT, size, BLACK, 1, cv2.LINE_AA)
    along = (corners[1] - corners[0]) / length
    axes = np.column_stack([along, (-along[1], along[0])])
    origin = np.round(corners.mean(axis=0) - axes @ label.shape[1::-1] / 2)
    box = window_around(corners, len(label), *page.shape[1::-1])
    if (window := part(page, box)).size:
        matrix = np.column_stack([axes, origin - box[:2]])
        placed = cv2.warpAffine(label, matrix, window.shape[1::-1], borderValue=WHITE)
        np.minimum(window, placed, out=window)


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
    backdrop, scale = backdrop_of(record, picture)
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
    restore_masks(record, picture)
    if record.components and "masks" not in record.arrays:
        raise InputError(f"{record.image}: the record has no masks; run `detect` with --arrays")
    backdrop, scale = backdrop_of(record, picture)
    side = {c.id: "" if record.words else c.polarity or "" for c in record.components}
    panels = {name: backdrop.copy() for name in sorted(set(side.values())) or [""]}
    for key, box, ink in component_inks(record, scale):
        if key in colors:
            part(panels[side[key]], box)[ink] = colors[key]
    return side_by_side(panels)


def backdrop_of(record: Record, picture: Picture) -> tuple[np.ndarray, float]:
    scale = drawing_scale(record)
    grey = cv2.cvtColor(picture.view(scale).pixels, cv2.COLOR_RGB2GRAY)
    return cv2.cvtColor(grey // 4, cv2.COLOR_GRAY2RGB), scale


def component_inks(record: Record, scale: float) -> Iterator[tuple[int, Box, np.ndarray]]:
    """Id, box on the drawing and pixels of each masked component, small ones last."""
    masks = load_masks(record)
    size = (round(record.width * scale), round(record.height * scale))
    masked = (component for component in record.components if component.id in masks)
    for component in sorted(masked, key=lambda c: (c.box[0] - c.box[2]) * (c.box[3] - c.box[1])):
        box = window_around(np.multiply(component.box, scale), 0, *size)
        if box[0] < box[2] and box[1] < box[3]:
            yield component.id, box, masks[component.id].filling(box)


def _loosened(points: np.ndarray, reach: float) -> np.ndarray:
    return points + reach * np.sign(points - points.mean(axis=0))


def _label_track(canvas: np.ndarray, item: Outlined, scale: float) -> None:
    if item.track is not None:
        size = min(max(text_height(item.polygon) * scale / 60, 0.4), 1.0)
        corner = (round(item.box[0] * scale), max(round(item.box[1] * scale) - 6, 12))
        caption(canvas, f"#{item.track}", corner, size)
