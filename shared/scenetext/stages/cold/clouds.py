"""Clouds of line distribution: the lines from each dominant point to the k-th after it."""

import math

import numpy as np

from scenetext.core.kernels import kernel
from scenetext.stages.cold.contours import Polygons

MAX_K = 10
"""The paper's choice, which gives 30 features."""
COMPARED_KS = (1, 2, 3)
ANGLE_BINS, RADIUS_BINS = 12, 7
SHORTEST = 1 / 16
"""The log-polar grid runs from this share of the component's size to its whole size."""
SAMPLE = 48
"""Distances are taken among this many points of a larger cloud, evenly spread."""


def cloud(polygons: Polygons, k: int) -> np.ndarray:
    """(m, 2): the line from each point to the k-th after it, going round its polygon."""
    owners = polygons.owners
    starts = polygons.starts[owners]
    ends = starts + (np.arange(len(owners)) - starts + k) % polygons.counts[owners]
    return polygons.points.take(ends, axis=0) - polygons.points


def log_polar(lines: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each line's direction in turns, counter-clockwise, and its log length; both in 0..1."""
    x, y = lines.T
    length = np.maximum(np.sqrt(x * x + y * y) / sizes, SHORTEST)
    turns = np.arctan2(y, -x) / (2 * math.pi) + 0.5
    return turns, np.minimum(1 - np.log(length) / math.log(SHORTEST), 1)


def common_points(canny: Polygons, sobel: Polygons, sizes: np.ndarray) -> np.ndarray:
    """Which points of a component's Canny clouds share a log-polar bin with its Sobel clouds.

    bool, with a row for each of `COMPARED_KS` and a column for each dominant point of `canny`.
    """
    occupied = np.zeros(len(sizes) * ANGLE_BINS * RADIUS_BINS, bool)
    occupied[_bins(sobel, sizes)] = True
    return occupied[_bins(canny, sizes)]


def agreement(canny: Polygons, sobel: Polygons, sizes: np.ndarray) -> np.ndarray:
    """For each component, the share of its Canny clouds' points that are common points."""
    common = common_points(canny, sobel, sizes).mean(axis=0)
    return np.bincount(canny.owners, common, len(sizes)) / canny.counts


def _bins(polygons: Polygons, sizes: np.ndarray) -> np.ndarray:
    owners = polygons.owners
    size = sizes.astype(np.float32)[owners]
    bins = []
    for k in COMPARED_KS:
        turns, radius = log_polar(cloud(polygons, k), size)
        # Bins are centred on the axes, along which most of a letter's lines run.
        sector = (turns * ANGLE_BINS + 0.5).astype(np.int32) % ANGLE_BINS
        ring = np.minimum((radius * RADIUS_BINS).astype(np.int32), RADIUS_BINS - 1)
        bins.append((owners * ANGLE_BINS + sector) * RADIUS_BINS + ring)
    return np.array(bins)


def equation_1_names(max_k: int = MAX_K) -> list[str]:
    return [f"eq1_{name}" for name in spread_names(max_k)]


def equation_1(polygons: Polygons, members: np.ndarray, max_k: int = MAX_K) -> np.ndarray:
    """The paper's features: a row of (mu, sigma, theta) for k = 1..`max_k`, for each group.

    Group i is the next `members[i]` polygons, whose clouds are pooled. Mu and sigma are of the
    lines' lengths in log-polar space: ln(1 + pixels). Theta, the cloud's principal axis, is in
    degrees from 0 to 180, counter-clockwise. A polygon of k points or fewer has no cloud for k,
    and a group with no cloud gets zeros.
    """
    features = _equation_1(polygons.points, polygons.counts, members, max_k)
    return features.reshape(len(members), 3 * max_k)


@kernel
def _equation_1(
    points: np.ndarray, counts: np.ndarray, members: np.ndarray, max_k: int
) -> np.ndarray:
    features = np.zeros((len(members), max_k, 3), np.float32)
    first_polygon = first_point = start = 0
    for group in range(len(members)):
        for k in range(1, max_k + 1):
            start, size = first_point, 0
            total = squares = xx = yy = xy = 0.0
            for count in counts[first_polygon : first_polygon + members[group]]:
                for index in range(count if k < count else 0):
                    one, other = start + index, start + (index + k) % count
                    x, y = points[other, 0] - points[one, 0], points[other, 1] - points[one, 1]
                    radius = math.log(1 + math.sqrt(x * x + y * y))
                    total, squares, size = total + radius, squares + radius * radius, size + 1
                    xx, yy, xy = xx + x * x, yy + y * y, xy + x * y
                start += count
            if size:
                features[group, k - 1, 0] = total / size
                features[group, k - 1, 1] = math.sqrt(max(squares / size - (total / size) ** 2, 0))
                features[group, k - 1, 2] = _principal_axis(xx, yy, xy)
        first_polygon, first_point = first_polygon + members[group], start
    return features


@kernel
def _principal_axis(xx: float, yy: float, xy: float) -> float:
    """From a cloud's moments. Lines round a closed polygon sum to zero, so it is centred."""
    return math.degrees(math.atan2(-2 * xy, xx - yy)) / 2 % 180


def spread_names(max_k: int = MAX_K) -> list[str]:
    return [f"{name}_{k}" for k in range(1, max_k + 1) for name in ("mu", "sigma", "theta")]


def spread_features(polygons: Polygons, members: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Our counterpart of `equation_1`, which does not change with the size of the text.

    Mu and sigma are of the distances between the cloud's points, in units of `sizes[i]`, and k
    wraps round a polygon of few points.
    """
    features = _spread(polygons.points, polygons.counts, members, MAX_K)
    features[:, :, :2] /= sizes[:, None, None]
    return features.reshape(len(members), 3 * MAX_K)


@kernel
def _spread(points: np.ndarray, counts: np.ndarray, members: np.ndarray, max_k: int) -> np.ndarray:
    features = np.zeros((len(members), max_k, 3), np.float32)
    xs, ys = np.empty(len(points), np.float32), np.empty(len(points), np.float32)
    first_polygon = first_point = size = 0
    for group in range(len(members)):
        for k in range(1, max_k + 1):
            size = 0
            xx = yy = xy = 0.0
            for count in counts[first_polygon : first_polygon + members[group]]:
                start, end = first_point + size, k % count
                for index in range(count):
                    x = xs[size] = points[start + end, 0] - points[start + index, 0]
                    y = ys[size] = points[start + end, 1] - points[start + index, 1]
                    xx, yy, xy, size = xx + x * x, yy + y * y, xy + x * y, size + 1
                    end = end + 1 if end + 1 < count else 0
            used = min(size, SAMPLE)
            if used < size:
                for index in range(used):
                    xs[index], ys[index] = xs[index * size // used], ys[index * size // used]
            total = squares = 0.0
            for one in range(used):
                for other in range(one):
                    dx, dy = xs[one] - xs[other], ys[one] - ys[other]
                    squared = dx * dx + dy * dy
                    total, squares = total + np.sqrt(squared), squares + squared
            pairs = max(used * (used - 1) // 2, 1)
            features[group, k - 1, 0] = total / pairs
            features[group, k - 1, 1] = math.sqrt(max(squares / pairs - (total / pairs) ** 2, 0))
            features[group, k - 1, 2] = _principal_axis(xx, yy, xy)
        first_polygon, first_point = first_polygon + members[group], first_point + size
    return features
