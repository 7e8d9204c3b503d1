"""A run's scores at every score threshold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from scenetext.core.records import Record
from scenetext.formats.truth import Level, Truth
from scenetext.scoring.counts import Counts, Protocol
from scenetext.scoring.records import score_record, scored_kind

THRESHOLDS = tuple(step / 1000 for step in (*range(0, 990, 10), *range(990, 1001)))
"""Finer at the top, where a sure classifier puts most of its scores."""


class SweepPoint(NamedTuple):
    threshold: float
    counts: Counts
    """Of the items that score this much or more, and those without a score."""

    @property
    def label(self) -> str:
        return f"{self.threshold:.3f}".removesuffix("0")


@dataclass
class Sweep:
    """Adds up over images."""

    counts: list[Counts] = field(default_factory=lambda: [Counts()] * len(THRESHOLDS))
    lowest_score: float | None = None

    def add(self, truth: Truth, record: Record, protocol: Protocol, level: Level | None) -> None:
        kind = scored_kind(protocol, level or truth.level)
        items = getattr(record, kind)
        scores = np.array([np.inf if item.score is None else item.score for item in items])
        known: dict[int, Counts] = {}
        for index, threshold in enumerate(THRESHOLDS):
            kept = np.flatnonzero(scores >= threshold)
            if len(kept) not in known:
                passing = replace(record, **{kind: [items[position] for position in kept]})
                known[len(kept)] = score_record(truth, passing, protocol, level).counts
            self.counts[index] += known[len(kept)]
        lowest = scores.min(initial=np.inf if self.lowest_score is None else self.lowest_score)
        self.lowest_score = float(lowest) if lowest < np.inf else None

    def add_everywhere(self, counts: Counts) -> None:
        """An image on which no threshold has any effect."""
        self.counts = [total + counts for total in self.counts]

    @property
    def points(self) -> list[SweepPoint]:
        """From the highest threshold that drops nothing: the run cannot tell what lies below it."""
        first = sum(threshold <= (self.lowest_score or 0) for threshold in THRESHOLDS[1:])
        return list(map(SweepPoint, THRESHOLDS, self.counts))[first:]

    @property
    def best(self) -> SweepPoint:
        """The point of highest F. Of several, the middle one, which is safest on other images."""
        points = self.points
        highest = max(point.counts.f for point in points)
        tied = [point for point in points if point.counts.f > highest - 1e-9]
        return tied[(len(tied) - 1) // 2]


def sweep_scores(
    images: Iterable[tuple[Truth, Record]],
    protocol: Protocol = "deteval",
    level: Level | None = None,
) -> Sweep:
    """Sweep records that were made with a low threshold. `level` defaults to each truth's."""
    sweep = Sweep()
    for truth, record in images:
        sweep.add(truth, record, protocol, level)
    return sweep
