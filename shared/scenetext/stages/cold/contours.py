"""Dominant points: the corners of a polygon fitted to a contour."""

from typing import NamedTuple

import numpy as np

from scenetext.core.kernels import kernel
from scenetext.stages.cold.regions import PackedRegions

SOBEL_MARGIN = 1
"""Sobel's edge is a band astride the outline, so it is sought this far outside the window."""


class Polygons(NamedTuple):
    points: np.ndarray
    """float32 (m, 2): the dominant points x, y of one contour after another."""
    counts: np.ndarray
    """int64 (n,): how many belong to each."""

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    @property
    def owners(self) -> np.ndarray:
        """Each point's polygon."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @property
    def boxes(self) -> np.ndarray:
        """(n, 4), out to the pixels' edges. No polygon may be empty."""
        low, high = (pick.reduceat(self.points, self.starts) for pick in (np.minimum, np.maximum))
        return np.hstack([low - 0.5, high + 0.5]).astype(float)

    def levelled(self, angles: np.ndarray) -> "Polygons":
        """Each in the frame of text that runs at its angle."""
        turns = np.exp(1j * np.radians(angles))[self.owners]
        points = (self.points[:, 0] + 1j * self.points[:, 1]) * turns
        return Polygons(np.column_stack([points.real, points.imag]).astype(np.float32), self.counts)

    def take(self, indices: np.ndarray) -> "Polygons":
        counts = self.counts[indices]
        shifts = self.starts[indices] - (np.cumsum(counts) - counts)
        rows = np.repeat(shifts, counts) + np.arange(counts.sum())
        return Polygons(self.points.take(rows, axis=0), counts)


def dominant_points(
    regions: PackedRegions, sobel: np.ndarray, tolerance: float
) -> tuple[Polygons, Polygons]:
    """Polygons for each region's own outline, and for the Sobel image in its window.

    The Sobel image is thresholded by Otsu's method and its longest contour is taken. `tolerance`
    is a share of the contour's diameter. Points are the centres of pixels of `sobel`.
    """
    points, counts = _fit_polygons(regions.windows, regions.pixels, sobel, tolerance)
    points, half = points.reshape(-1, 2) + np.float32(0.5), len(counts) // 2
    middle = counts[:half].sum()
    return Polygons(points[:middle], counts[:half]), Polygons(points[middle:], counts[half:])


@kernel
def _otsu(values: np.ndarray) -> int:
    """The greatest value of the lower class."""
    histogram = np.zeros(256, np.int32)
    total = 0.0
    for y in range(values.shape[0]):
        for x in range(values.shape[1]):
            histogram[values[y, x]] += 1
            total += values[y, x]
    below = sum_below = best = 0.0
    threshold = 0
    for value in range(255):
        if histogram[value]:
            below += histogram[value]
            sum_below += value * histogram[value]
            spread = (total * below - sum_below * values.size) ** 2
            if below < values.size and spread > best * below * (values.size - below):
                best, threshold = spread / (below * (values.size - below)), value
    return threshold


@kernel
def _longest_contour(image: np.ndarray, stride: int, path: np.ndarray) -> tuple[int, int]:
    """Follow each border of a flat image with an empty rim. Returns the longest's span in `path`.

    Border pixels are marked with 2.
    """
    steps = (1, stride + 1, stride, stride - 1, -1, -stride - 1, -stride, -stride + 1)
    longest_start = longest_end = 0
    for first in range(stride, len(image) - stride):
        if image[first] != 1 or image[first - 1] != 0:
            continue
        here, heading, end = first, 5, longest_end
        while True:
            image[here] = 2
            turns = 0
            while turns < 8 and image[here + steps[(heading + turns) & 7]] == 0:
                turns += 1
            heading = (heading + turns) & 7
            following = here + steps[heading]
            if here == first and end > longest_end and following == path[longest_end + 1]:
                break
            path[end] = here
            end += 1
            if turns == 8:
                break
            here, heading = following, (heading + 7 - (heading & 1)) & 7
        if end - longest_end > longest_end - longest_start:
            longest_start, longest_end = longest_end, end
    return longest_start, longest_end


@kernel
def _corners(xs: np.ndarray, ys: np.ndarray, tolerance: float) -> np.ndarray:
    """Which points of a closed contour Douglas-Peucker keeps, starting from two far apart."""
    count = len(xs)
    kept = np.zeros(count, np.bool_)
    if count == 0:
        return kept
    one = other = diameter = 0
    for _ in range(2):
        one, diameter = other, 0
        for index in range(count):
            distance = (xs[index] - xs[one]) ** 2 + (ys[index] - ys[one]) ** 2
            if distance > diameter:
                other, diameter = index, distance
    kept[one] = kept[other] = True
    limit = max(tolerance**2 * diameter, 0.5)  # Below this, the pixel grid makes corners.
    start, done = one, False
    while not done:
        end = (start + 1) % count
        while not kept[end]:
            end = end + 1 if end + 1 < count else 0
        dx, dy = xs[end] - xs[start], ys[end] - ys[start]
        farthest, most = -1, limit * (dx * dx + dy * dy)
        index = (start + 1) % count
        while index != end:
            offset = (dx * (ys[index] - ys[start]) - dy * (xs[index] - xs[start])) ** 2
            if offset > most:
                farthest, most = index, offset
            index = index + 1 if index + 1 < count else 0
        if farthest >= 0:
            kept[farthest] = True
        else:
            start, done = end, end == one
    return kept


@kernel
def _fit_polygons(
    windows: np.ndarray, pixels: np.ndarray, sobel: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The polygons of all the masks, then those of the Sobel image in the same windows."""
    rim = SOBEL_MARGIN + 1
    most = 0
    for window in windows:  # Contours pass a pixel four times at most.
        most = max(most, 4 * (window[2] + 2 * rim) * (window[3] + 2 * rim))
    path, xs, ys = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.int32)
    points = []
    counts = np.zeros(2 * len(windows), np.int64)
    offset = 0
    for polygon in range(len(counts)):
        window = windows[polygon % len(windows)]
        left, top, columns, rows = window[0], window[1], window[2], window[3]
        stride = columns + 2 * rim
        image = np.zeros(stride * (rows + 2 * rim), np.uint8)
        if polygon < len(windows):
            for y in range(rows):
                for x in range(columns):
                    image[(y + rim) * stride + x + rim] = pixels[offset + y * columns + x]
            offset += rows * columns
        else:
            x0, y0 = max(left - SOBEL_MARGIN, 0), max(top - SOBEL_MARGIN, 0)
            part = sobel[y0 : top + rows + SOBEL_MARGIN, x0 : left + columns + SOBEL_MARGIN]
            threshold = _otsu(part)
            for y in range(part.shape[0]):
                origin = (y0 + y - top + rim) * stride + x0 - left + rim
                for x in range(part.shape[1]):
                    image[origin + x] = part[y, x] > threshold
        start, end = _longest_contour(image, stride, path)
        for index in range(end - start):
            ys[index], xs[index] = divmod(path[start + index], stride)
        kept = _corners(xs[: end - start], ys[: end - start], tolerance)
        for index in range(end - start):
            if kept[index]:
                points.append(xs[index] + left - rim)
                points.append(ys[index] + top - rim)
                counts[polygon] += 1
    return np.array(points, np.float32), counts
