"""The steps of `cold` as pictures, after the paper's figures 3 to 6."""

import math

import cv2
import numpy as np

from scenetext.core.errors import InputError
from scenetext.core.picture import Picture, View
from scenetext.core.records import Record
from scenetext.outputs.replay import as_searched, last_turn, options_of
from scenetext.outputs.sheets import sheet
from scenetext.stages.cold.candidates import Outlines, layers, trace_outlines
from scenetext.stages.cold.clouds import (
    ANGLE_BINS,
    COMPARED_KS,
    RADIUS_BINS,
    agreement,
    cloud,
    common_points,
    equation_1,
    log_polar,
)
from scenetext.stages.cold.contours import Polygons
from scenetext.stages.cold.options import ColdOptions
from scenetext.stages.cold.stage import load_candidates

CANNY, SOBEL, COMMON = (255, 90, 90), (80, 170, 255), (90, 235, 120)
_GRID = (70, 70, 70)
_STEP_PANEL, _CLOUD_PANEL = (640, 480), (260, 260)


def steps(record: Record, picture: Picture) -> np.ndarray:
    """Nine panels, from the picture to its candidates. The edges are those of the largest size."""
    picture, options = _as_searched(record, picture)
    view, edges, _, _ = next(layers(picture, options))
    outlines = trace_outlines(layers(picture, options), options)
    masks, canny, sobel = outlines.masks, outlines.canny, outlines.sobel
    kept = np.flatnonzero(agreement(canny, sobel, outlines.sizes) >= options.agreement)

    zoom = min(np.divide(_STEP_PANEL, edges.canny.shape[::-1])) * view.scale
    shown = picture.view(zoom)
    corners, restored, colored = shown.pixels // 3, *np.zeros((2, *shown.pixels.shape), np.uint8)
    for x, y in _on(shown, canny.points).tolist():
        cv2.circle(corners, (x, y), 1, CANNY, -1)
    boxes = _on(shown, masks.boxes(record.width, record.height).reshape(-1, 2)).reshape(-1, 4)
    colors = np.random.default_rng(0).integers(70, 256, (len(boxes), 3)).tolist()
    for index in kept[::-1]:  # Coarse ones first, and dimmer, so that fine ones lie on top.
        left, top, right, bottom = boxes[index].tolist()
        ink = masks.mask(index).filling((left, top, max(right, left + 1), max(bottom, top + 1)))
        borders, _ = cv2.findContours(ink.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        grey = 255 * masks.scales[index] / view.scale
        cv2.drawContours(restored, borders, -1, (grey,) * 3, offset=(left, top))
        cv2.drawContours(colored, borders, -1, colors[index], cv2.FILLED, offset=(left, top))
    _, strong = cv2.threshold(edges.sobel, 0, 255, cv2.THRESH_OTSU)
    panels = {
        "picture": shown.pixels,
        "Canny": cv2.cvtColor(edges.canny, cv2.COLOR_GRAY2RGB),
        "Sobel": cv2.cvtColor(strong, cv2.COLOR_GRAY2RGB),
        "dominant points": corners,
        **_comparison(canny, sobel, outlines.sizes, _STEP_PANEL[1]),
        "restored edges": restored,
        f"components: {len(kept)} of {len(boxes)}": colored,
    }
    return sheet(panels, _STEP_PANEL, columns=3)


def clouds(record: Record, picture: Picture, component_id: int | None = None) -> np.ndarray:
    """One component's polygons, common points, and clouds for k = 1..10 with their features.

    The default is the component with the best score, or else the one with the most corners.
    """
    picture, options = _as_searched(record, picture)
    components = [each for each in record.components if component_id in (None, each.id)]
    if not components:
        wanted = "components" if component_id is None else f"component {component_id}"
        raise InputError(f"{record.label}: the record has no {wanted}")
    _, polygons = load_candidates(record, [each.id for each in components])
    row = np.lexsort((polygons.counts, np.array([each.score or 0 for each in components])))[-1]
    component, canny = components[row], polygons.take(np.array([row]))
    sobel, sizes = _sobel_polygon(record, trace_outlines(layers(picture, options), options), canny)

    side = max(component.box[2] - component.box[0], component.box[3] - component.box[1])
    around = np.add(component.box, np.multiply((-1, -1, 1, 1), 0.15 * side))
    shown = picture.view(_CLOUD_PANEL[0] / (1.3 * side), around.tolist())
    drawn = shown.pixels // 2
    for polygon, color in ((sobel, SOBEL), (canny, CANNY)):
        cv2.polylines(drawn, [_on(shown, polygon.points)], True, color, 1, cv2.LINE_AA)
        for x, y in _on(shown, polygon.points).tolist():
            cv2.circle(drawn, (x, y), 3, color, -1, cv2.LINE_AA)
    panels = {f"component {component.id}": shown.pixels, "dominant points": drawn}
    panels |= _comparison(canny, sobel, sizes, _CLOUD_PANEL[0])
    for k, (mu, sigma, theta) in enumerate(
        equation_1(canny, np.ones(1, np.int64)).reshape(-1, 3), start=1
    ):
        paired = canny.counts[canny.owners] > k
        plot = _plot(cloud(canny, k)[paired], sizes[canny.owners][paired], CANNY, _CLOUD_PANEL[0])
        panels[f"k={k}  mu {mu:.2f}  sigma {sigma:.2f}  theta {theta:.0f}"] = plot
    return sheet(panels, _CLOUD_PANEL, columns=5)


def _as_searched(record: Record, picture: Picture) -> tuple[Picture, ColdOptions]:
    entry = record.stages[last_turn(record, "cold")]
    return as_searched(record, picture), options_of(record, entry)


def _sobel_polygon(
    record: Record, outlines: Outlines, canny: Polygons
) -> tuple[Polygons, np.ndarray]:
    """The record keeps only the Canny polygon, so its partner is found again, with its size."""
    firsts = outlines.canny.points[outlines.canny.starts]
    for index in np.argwhere((firsts == canny.points[0]).all(axis=1)):
        if np.array_equal(outlines.canny.take(index).points, canny.points):
            return outlines.sobel.take(index), outlines.sizes[index]
    raise InputError(f"{record.label}: `cold` no longer finds this component; run it again")


def _on(view: View, points: np.ndarray) -> np.ndarray:
    return (points * view.scale - (view.left, view.top)).astype(np.int32)


def _comparison(
    canny: Polygons, sobel: Polygons, sizes: np.ndarray, side: int
) -> dict[str, np.ndarray]:
    def pooled(polygons: Polygons) -> tuple[np.ndarray, np.ndarray]:
        lines = np.concatenate([cloud(polygons, k) for k in COMPARED_KS])
        return lines, np.tile(sizes[polygons.owners], len(COMPARED_KS))

    lines, scales = pooled(canny)
    common = common_points(canny, sobel, sizes).ravel()
    share = f"{common.sum()} of {len(common)}"
    return {
        "Canny cloud, k=1..3": _plot(lines, scales, CANNY, side),
        "Sobel cloud, k=1..3": _plot(*pooled(sobel), SOBEL, side),
        f"common points: {share}": _plot(lines[common], scales[common], COMMON, side),
    }


def _plot(lines: np.ndarray, sizes: np.ndarray, color: tuple[int, ...], side: int) -> np.ndarray:
    """A cloud on the log-polar grid whose bins decide what is common."""
    canvas = np.zeros((side, side, 3), np.uint8)
    middle, reach = side // 2, side * 0.47

    def pixels(turns: np.ndarray, radii: np.ndarray | float) -> list[list[int]]:
        points = middle + reach * radii * np.array([np.cos(turns), -np.sin(turns)])
        return np.rint(points.T).astype(int).tolist()

    for ring in range(1, RADIUS_BINS + 1):
        cv2.circle(
            canvas, (middle, middle), round(reach * ring / RADIUS_BINS), _GRID, 1, cv2.LINE_AA
        )
    for end in pixels((np.arange(ANGLE_BINS) + 0.5) * math.tau / ANGLE_BINS, 1):
        cv2.line(canvas, (middle, middle), end, _GRID, 1, cv2.LINE_AA)
    turns, radii = log_polar(lines, sizes)
    for point in pixels(turns * math.tau, radii):
        cv2.circle(canvas, point, 3 if len(lines) < 500 else 0, color, -1)
    return canvas
