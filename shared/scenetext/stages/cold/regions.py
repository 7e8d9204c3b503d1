"""Connected regions of a label image, as packed masks."""

from typing import NamedTuple

import numpy as np

from scenetext.core.kernels import kernel

MAX_LENGTH = 4
"""A region may be this many times longer than the largest size: letters that touch."""


class PackedRegions(NamedTuple):
    windows: np.ndarray
    """int32 (n, 4): left, top, columns, rows."""
    pixels: np.ndarray
    """bool: each window's mask row by row, one window after another."""
    support: np.ndarray
    """The share of each outline that lies on an edge."""


def find_regions(
    labels: np.ndarray, on_edge: np.ndarray, *, smallest: int, largest: int, support: float
) -> PackedRegions:
    """8-connected regions of one non-zero label, from the top down.

    Keeps those with a long side of at least `smallest`, a short side of at most `largest`, and
    the share `support` of their left and right borders where `on_edge` is not zero.
    """
    return PackedRegions(*_find_regions(labels, on_edge, smallest, largest, support))


@kernel
def _root(parents: np.ndarray, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@kernel
def _join_runs(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Horizontal runs (y, start, end), and for each an earlier run of its region, or itself."""
    rows, columns = labels.shape
    most = rows
    for y in range(rows):
        for x in range(1, columns):
            most += labels[y, x] != labels[y, x - 1]
    runs, parents = np.empty((most, 3), np.int32), np.empty(most, np.int32)
    cuts = np.zeros(columns + 1, np.int32)
    count = above = 0
    for y in range(rows):
        row, pieces, first = labels[y], 1, count
        for x in range(1, columns):
            cuts[pieces] = x
            pieces += row[x] != row[x - 1]
        cuts[pieces] = columns
        for piece in range(pieces):
            start, end = cuts[piece], cuts[piece + 1]
            if row[start] == 0:
                continue
            runs[count, 0], runs[count, 1], runs[count, 2] = y, start, end
            parents[count] = count
            while above < first and runs[above, 2] < start:
                above += 1
            other = above
            while other < first and runs[other, 1] <= end:
                if labels[y - 1, runs[other, 1]] == row[start]:
                    mine, theirs = _root(parents, count), _root(parents, other)
                    parents[max(mine, theirs)] = min(mine, theirs)
                other += 1
            count += 1
        above = first
    return runs[:count], parents[:count]


@kernel
def _find_regions(
    labels: np.ndarray, on_edge: np.ndarray, smallest: int, largest: int, support: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    runs, owners = _join_runs(labels)
    found = np.empty((len(runs), 6), np.int32)  # left, top, right, bottom, run ends, those on edges
    count = 0
    for run in range(len(runs)):
        y, start, end = runs[run, 0], runs[run, 1], runs[run, 2]
        if owners[run] == run:
            owners[run] = count
            found[count, 0], found[count, 1], found[count, 2] = start, y, end
            found[count, 4] = found[count, 5] = 0
            count += 1
        else:
            owners[run] = owners[owners[run]]
        region = owners[run]
        found[region, 0] = min(found[region, 0], start)
        found[region, 2] = max(found[region, 2], end)
        found[region, 3] = y + 1
        found[region, 4] += 2
        found[region, 5] += (on_edge[y, start] != 0) + (on_edge[y, end - 1] != 0)

    windows, shares = np.empty((count, 4), np.int32), np.empty(count, np.float32)
    offsets = np.empty(count, np.int64)
    kept = size = 0
    for region in range(count):
        left, top = found[region, 0], found[region, 1]
        columns, rows = found[region, 2] - left, found[region, 3] - top
        share = found[region, 5] / found[region, 4]
        fits = smallest <= max(columns, rows) <= MAX_LENGTH * largest
        offsets[region] = -1
        if fits and min(columns, rows) <= largest and share >= support:
            windows[kept, 0], windows[kept, 1] = left, top
            windows[kept, 2], windows[kept, 3] = columns, rows
            shares[kept], offsets[region] = share, size
            kept, size = kept + 1, size + columns * rows

    pixels = np.zeros(size, np.bool_)
    for run in range(len(runs)):
        region = owners[run]
        if offsets[region] >= 0:
            left, top, right = found[region, 0], found[region, 1], found[region, 2]
            origin = offsets[region] + (runs[run, 0] - top) * (right - left) - left
            for x in range(runs[run, 1], runs[run, 2]):
                pixels[origin + x] = True
    return windows[:kept], pixels, shares[:kept]
