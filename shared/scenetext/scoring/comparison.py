"""Two runs on the same truth, image by image."""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from scenetext.scoring.counts import Counts
from scenetext.scoring.evaluation import Evaluation

_RESAMPLES = 1000


class ImageChange(NamedTuple):
    image: str
    baseline: Counts
    counts: Counts

    @property
    def gain(self) -> float:
        """How many fewer mistakes the run makes, with part credit counted in part."""
        return round(_mistakes(self.baseline) - _mistakes(self.counts), 6) + 0.0


class Comparison(NamedTuple):
    changes: list[ImageChange]
    """Every image, from the greatest loss to the greatest gain."""
    f_gain: float
    f_gain_interval: tuple[float, float]
    """Where 95% of the gains lie, when the images are drawn again with replacement."""


def compare(evaluation: Evaluation, baseline: Evaluation) -> Comparison:
    changes = [
        ImageChange(key, *(run.per_image.get(key, Counts()) for run in (baseline, evaluation)))
        for key in sorted(baseline.per_image | evaluation.per_image)
    ]
    before = np.array([astuple(change.baseline) for change in changes])
    after = np.array([astuple(change.counts) for change in changes])
    rng, count = np.random.default_rng(0), len(changes)
    draws = (np.bincount(rng.integers(0, count, count), minlength=count) for _ in range(_RESAMPLES))
    gains = [Counts(*draw @ after).f - Counts(*draw @ before).f for draw in draws]
    low, high = np.percentile(gains, [2.5, 97.5]).tolist()
    changes.sort(key=lambda change: change.gain)
    return Comparison(changes, evaluation.total.f - baseline.total.f, (low, high))


def _mistakes(counts: Counts) -> float:
    return counts.truth - counts.recall_credit + counts.detections - counts.precision_credit
