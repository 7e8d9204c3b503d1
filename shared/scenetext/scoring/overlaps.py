"""Which truth and detections overlap, and which of them are still unmatched."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from scenetext.formats.truth import Region
from scenetext.scoring.counts import Counts, Score


class RegionOverlap(NamedTuple):
    """A truth region and a detection that share some area."""

    truth: int
    detection: int
    area_recall: float
    """The share of the truth region that is covered."""
    area_precision: float
    """The share of the detection that is covered."""
    iou: float


class Ledger:
    """Keeps track of what is still unmatched while a protocol hands out credit."""

    def __init__(self, truth: set[int], detections: set[int]) -> None:
        self.free_truth, self.free_detections = set(truth), set(detections)
        self._sizes = len(truth), len(detections)
        self._recall_credit = self._precision_credit = 0.0

    def is_free(self, pair: RegionOverlap) -> bool:
        return pair.truth in self.free_truth and pair.detection in self.free_detections

    def match(self, truth: list[int], detections: list[int], credit: float = 1.0) -> None:
        """Give `credit` to each of these that has had none yet."""
        self._recall_credit += credit * len(self.free_truth.intersection(truth))
        self._precision_credit += credit * len(self.free_detections.intersection(detections))
        self.free_truth.difference_update(truth)
        self.free_detections.difference_update(detections)

    def score(self) -> Score:
        missed, false = sorted(self.free_truth), sorted(self.free_detections)
        credits = self._recall_credit, self._precision_credit
        return Score(Counts(1, *self._sizes, *credits, len(missed), len(false)), missed, false)


def find_overlaps(
    truth: Sequence[Region], detections: Sequence[ArrayLike], *, upright: bool
) -> list[RegionOverlap]:
    """All overlaps, ordered by truth and then detection. `upright` compares bounding boxes.

    A spatial index finds the pairs, so that a dense page costs little more than its words.
    """
    if not len(truth) or not len(detections):
        return []
    labelled = _shapes([region.polygon for region in truth], upright)
    found = _shapes(detections, upright)
    rows, columns = _nearby(labelled, found)
    shared = _shared_areas(labelled[rows], found[columns], upright)
    rows, columns, shared = rows[shared > 0], columns[shared > 0], shared[shared > 0]
    truth_area, found_area = shapely.area(labelled)[rows], shapely.area(found)[columns]
    ratios = shared / truth_area, shared / found_area, shared / (truth_area + found_area - shared)
    fields = (values.tolist() for values in (rows, columns, *ratios))
    return [RegionOverlap(*values) for values in zip(*fields, strict=True)]


def covered_shares(
    polygons: Sequence[ArrayLike], covers: Sequence[ArrayLike]
) -> NDArray[np.float64]:
    """The share of each polygon that lies in any of `covers`, which may overlap each other."""
    if not len(polygons) or not len(covers):
        return np.zeros(len(polygons))
    below, above = _shapes(polygons, upright=False), _shapes(covers, upright=False)
    rows, columns = _nearby(below, above)
    # Each round takes every polygon's next cover out of it.
    rounds = np.arange(len(rows)) - np.searchsorted(rows, rows)
    bare = below.copy()
    for number in range(rounds.max(initial=-1) + 1):
        due = rounds == number
        bare[rows[due]] = shapely.difference(bare[rows[due]], above[columns[due]])
    areas = shapely.area(below)
    shares = (areas - shapely.area(bare)) / np.where(areas > 0, areas, 1)
    return np.asarray(shares.round(9))  # so that exactly a half is not a hair under


def open_ledger(
    truth: Sequence[Region], detections: int, overlaps: list[RegionOverlap], *, ignore_above: float
) -> Ledger:
    """A ledger less don't-care truth, and less detections more than `ignore_above` inside any."""
    ignored = {
        pair.detection
        for pair in overlaps
        if truth[pair.truth].ignore and pair.area_precision > ignore_above
    }
    cared = {index for index, region in enumerate(truth) if not region.ignore}
    return Ledger(cared, set(range(detections)) - ignored)


def _shapes(polygons: Sequence[ArrayLike], upright: bool) -> NDArray[np.object_]:
    corners = [np.asarray(polygon, np.float64).reshape(-1, 2) for polygon in polygons]
    owners = np.repeat(np.arange(len(corners)), [len(points) for points in corners])
    shapes = shapely.polygons(shapely.linearrings(np.concatenate(corners), indices=owners))
    if upright:
        return np.asarray(shapely.box(*shapely.bounds(shapes).T))
    return np.asarray(shapely.make_valid(shapes, method="structure", keep_collapsed=False))


def _nearby(first: NDArray[np.object_], second: NDArray[np.object_]) -> NDArray[np.intp]:
    """(2, m) positions of the pairs whose boxes meet, in order."""
    pairs = shapely.STRtree(second).query(first)
    return np.asarray(pairs[:, np.lexsort(pairs[::-1])])


def _shared_areas(
    first: NDArray[np.object_], second: NDArray[np.object_], upright: bool
) -> NDArray[np.float64]:
    if not upright:
        return np.asarray(shapely.area(shapely.intersection(first, second)))
    a, b = shapely.bounds(first), shapely.bounds(second)
    sides = np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])
    return np.asarray(sides.clip(min=0).prod(axis=1))
