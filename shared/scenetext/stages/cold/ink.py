"""Measurements of a component's shape, strokes, contrast and surroundings. None is the paper's."""

from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.kernels import kernel
from scenetext.stages.cold.edges import Edges
from scenetext.stages.cold.regions import PackedRegions

RIM = 2
DIRECTIONS = 8
LUMA = (0.299, 0.587, 0.114)
# The sums that the kernel collects for each region.
(
    AREA, INK, INK_SQUARED, GROUND_AREA, GROUND, GROUND_SQUARED, BORDER, EDGE, EDGE_SQUARED,
    ROW_RUNS, COLUMN_RUNS, ROW_SPANS, COLUMN_SPANS, EULER, X, Y, XX, YY, XY,
    RIDGE, DEPTH, DEPTH_SQUARED, DEEPEST, CORE, CORE_INK, RED, GREEN, BLUE, GROUND_LIGHT,
    DIRECTION,
) = range(30)  # fmt: skip


class Ink(NamedTuple):
    """A row for each region."""

    windows: np.ndarray
    sums: np.ndarray
    surroundings: np.ndarray
    """Mean Sobel magnitude inside the window, then left of, right of, above and below it."""

    @property
    def stroke_widths(self) -> np.ndarray:
        return np.maximum(2 * self.sums[:, DEPTH] / self.sums[:, RIDGE] - 0.5, 1)

    @property
    def colors(self) -> np.ndarray:
        return self.sums[:, RED : BLUE + 1] / self.sums[:, CORE, None]

    @property
    def is_dark(self) -> np.ndarray:
        ground = self.sums[:, GROUND_LIGHT] / np.maximum(self.sums[:, GROUND_AREA], 1)
        return (self.colors * LUMA).sum(axis=1) < ground


def measure_ink(regions: PackedRegions, edges: Edges, pixels: np.ndarray) -> Ink:
    """`pixels` is the RGB image from which `edges` came."""
    windows = regions.windows
    sums = _collect(windows, regions.pixels, pixels, edges.channel, edges.sobel, edges.dx, edges.dy)
    return Ink(windows, sums, _surroundings(windows, cv2.integral(edges.sobel)))


def ink_features(ink: Ink) -> dict[str, np.ndarray]:
    sums = ink.sums.T
    columns, rows = ink.windows[:, 2:].T.astype(np.float32)
    area, size, stroke = sums[AREA], np.maximum(columns, rows), ink.stroke_widths

    def mean_and_deviation(first: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        mean, square = sums[first : first + 2] / np.maximum(sums[count], 1)
        return mean, np.sqrt(np.maximum(square - mean**2, 0))

    level, level_deviation = mean_and_deviation(INK, AREA)
    ground, ground_deviation = mean_and_deviation(GROUND, GROUND_AREA)
    edge, edge_deviation = mean_and_deviation(EDGE, BORDER)
    depth, depth_deviation = mean_and_deviation(DEPTH, RIDGE)
    contrast, edge = np.abs(level - ground) + 1, edge + 1
    x, y = sums[X] / area, sums[Y] / area
    xx, yy, xy = sums[XX] / area - x * x, sums[YY] / area - y * y, sums[XY] / area - x * y
    lean = np.hypot(xx - yy, 2 * xy)
    major, minor = (np.sqrt(6 * np.maximum(xx + yy + sign * lean, 0) + 1) for sign in (1, -1))
    directions = sums[DIRECTION:] / np.maximum(sums[DIRECTION:].sum(axis=0), 1)
    axes = directions[:4] + directions[4:]
    inside, left, right, above, below = ink.surroundings.T / edge
    return {
        "size": size,
        "aspect": columns / rows,
        "elongation": major / minor,
        "slant": np.abs(2 * xy) / (xx + yy + 1),
        "fill": area / (columns * rows),
        "moment_fill": area / (major * minor),
        "row_fill": area / sums[ROW_SPANS],
        "column_fill": area / sums[COLUMN_SPANS],
        "row_crossings": sums[ROW_RUNS] / rows,
        "column_crossings": sums[COLUMN_RUNS] / columns,
        "holes": 1 - sums[EULER],
        "compactness": sums[BORDER] ** 2 / area,
        "stroke": stroke / major,
        "stroke_across": stroke / minor,
        "stroke_deviation": depth_deviation / depth,
        "stroke_peak": sums[DEEPEST] / depth,
        "contrast": contrast,
        "core_contrast": np.abs(sums[CORE_INK] / sums[CORE] - ground) / contrast,
        "ink_deviation": level_deviation / contrast,
        "ground_deviation": ground_deviation / contrast,
        "sharpness": edge / contrast,
        "edge_deviation": edge_deviation / edge,
        "upright_edges": axes[0],
        "level_edges": axes[2],
        "commonest_edges": axes.max(axis=0),
        "unpaired_edges": np.abs(directions[:4] - directions[4:]).sum(axis=0),
        "busy_inside": inside,
        "busy_beside_most": np.maximum(left, right),
        "busy_beside_least": np.minimum(left, right),
        "busy_over_most": np.maximum(above, below),
        "busy_over_least": np.minimum(above, below),
    }


@kernel
def _surroundings(windows: np.ndarray, integral: np.ndarray) -> np.ndarray:
    means = np.empty((len(windows), 5), np.float32)
    height, width = integral.shape[0] - 1, integral.shape[1] - 1
    for index, window in enumerate(windows):
        left, top, right, bottom = (
            window[0],
            window[1],
            window[0] + window[2],
            window[1] + window[3],
        )
        near = RIM + window[3] // 2
        for place in range(5):
            x0, y0, x1, y1 = left, top, right, bottom
            if place == 1:
                x0, x1 = max(left - 2 * near, 0), max(left - RIM, 0)
            elif place == 2:
                x0, x1 = min(right + RIM, width), min(right + 2 * near, width)
            elif place == 3:
                y0, y1 = max(top - near, 0), max(top - RIM, 0)
            elif place == 4:
                y0, y1 = min(bottom + RIM, height), min(bottom + near, height)
            total = integral[y1, x1] - integral[y0, x1] - integral[y1, x0] + integral[y0, x0]
            # The 32-bit sums of a large image wrap round, but their difference is still right.
            means[index, place] = (total & 0xFFFFFFFF) / max((x1 - x0) * (y1 - y0), 1)
    return means


@kernel
def _depths(pixels: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """Each pixel's distance to the background in thirds of a pixel, inside a rim of `RIM`."""
    depth = np.zeros((rows + 2 * RIM, columns + 2 * RIM), np.int32)
    for y in range(RIM, rows + RIM):
        for x in range(RIM, columns + RIM):
            if pixels[(y - RIM) * columns + x - RIM]:
                corner = min(depth[y - 1, x - 1], depth[y - 1, x + 1])
                depth[y, x] = min(depth[y, x - 1] + 3, depth[y - 1, x] + 3, corner + 4)
    for y in range(rows + RIM - 1, RIM - 1, -1):
        for x in range(columns + RIM - 1, RIM - 1, -1):
            if depth[y, x] > 3:
                corner = min(depth[y + 1, x - 1], depth[y + 1, x + 1])
                depth[y, x] = min(depth[y, x], depth[y, x + 1] + 3, depth[y + 1, x] + 3, corner + 4)
    return depth


@kernel
def _collect(
    windows: np.ndarray,
    masks: np.ndarray,
    pixels: np.ndarray,
    channel: np.ndarray,
    sobel: np.ndarray,
    dx: np.ndarray,
    dy: np.ndarray,
) -> np.ndarray:
    collected = np.zeros((len(windows), DIRECTION + DIRECTIONS))
    offset = 0
    for index, window in enumerate(windows):
        left, top, columns, rows = window[0] - RIM, window[1] - RIM, window[2], window[3]
        depth = _depths(masks[offset:], columns, rows)
        offset += columns * rows
        sums = collected[index]
        highest = np.full(depth.shape[1], -1)
        for row in range(max(-top, 0), min(depth.shape[0], channel.shape[0] - top)):
            leftmost, y = -1, top + row
            for column in range(max(-left, 0), min(depth.shape[1], channel.shape[1] - left)):
                x = left + column
                here, value = depth[row, column], float(channel[y, x])
                if here == 0:
                    sums[GROUND_AREA] += 1
                    sums[GROUND] += value
                    sums[GROUND_SQUARED] += value * value
                    red, green, blue = pixels[y, x, 0], pixels[y, x, 1], pixels[y, x, 2]
                    sums[GROUND_LIGHT] += LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue
                    continue
                west, east = depth[row, column - 1], depth[row, column + 1]
                north, south = depth[row - 1, column], depth[row + 1, column]
                sums[AREA] += 1
                sums[INK] += value
                sums[INK_SQUARED] += value * value
                sums[X] += column
                sums[Y] += row
                sums[XX] += column * column
                sums[YY] += row * row
                sums[XY] += column * row
                sums[ROW_SPANS] += column - leftmost if leftmost >= 0 else 1
                sums[COLUMN_SPANS] += row - highest[column] if highest[column] >= 0 else 1
                leftmost, highest[column] = column, row
                if here == 3:
                    strength = float(sobel[y, x])
                    sums[BORDER] += 1
                    sums[EDGE] += strength
                    sums[EDGE_SQUARED] += strength * strength
                    sums[DIRECTION + _octant(dx[y, x], dy[y, x])] += strength
                    sums[ROW_RUNS] += west == 0
                    sums[COLUMN_RUNS] += north == 0
                    # The Euler number is the count of runs less their contacts with the row above.
                    north_east = depth[row - 1, column + 1]
                    sums[EULER] += west == 0 and north == 0 and depth[row - 1, column - 1] == 0
                    sums[EULER] -= north == 0 and north_east != 0
                if here >= max(west, east, north, south):
                    sums[RIDGE] += 1
                    sums[DEPTH] += here / 3
                    sums[DEPTH_SQUARED] += (here / 3) ** 2
                    sums[DEEPEST] = max(sums[DEEPEST], here / 3)
                    sums[CORE] += here
                    sums[CORE_INK] += here * value
                    for color in range(3):
                        sums[RED + color] += here * float(pixels[y, x, color])
    return collected


@kernel
def _octant(dx: int, dy: int) -> int:
    """0 for a gradient to the right, 2 for one downwards, and so on round to 7."""
    if 5 * abs(dy) <= 2 * abs(dx):
        return 0 if dx > 0 else 4
    if 5 * abs(dx) <= 2 * abs(dy):
        return 2 if dy > 0 else 6
    if dy > 0:
        return 1 if dx > 0 else 3
    return 7 if dx > 0 else 5
