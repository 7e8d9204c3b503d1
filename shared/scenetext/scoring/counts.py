"""What a protocol says about one image, and the sums over many."""

from dataclasses import dataclass, field
from typing import Literal

Protocol = Literal["deteval", "icdar13", "iou", "coverage", "end-to-end", "chars", "pixels"]


@dataclass(frozen=True)
class Counts:
    """Adds up over images: `sum(counts, Counts())`. Don't-care items are in none of the counts."""

    images: int = 0
    truth: int = 0
    detections: int = 0
    recall_credit: float = 0.0
    """How much of `truth` was found. A word split in pieces earns less than 1."""
    precision_credit: float = 0.0
    missed: int = 0
    """Truth that earned nothing."""
    false: int = 0
    """Detections that earned nothing."""

    @classmethod
    def of_matches(cls, found: int, missed: int, right: int, false: int) -> "Counts":
        """One image's counts, under a protocol that gives no part credit."""
        return cls(1, found + missed, right + false, found, right, missed, false)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{name: value + vars(other)[name] for name, value in vars(self).items()})

    @property
    def precision(self) -> float:
        return self.precision_credit / self.detections if self.detections else self._if_empty

    @property
    def recall(self) -> float:
        return self.recall_credit / self.truth if self.truth else 1.0

    @property
    def f(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0

    @property
    def false_per_image(self) -> float:
        return self.false / self.images if self.images else 0.0

    @property
    def _if_empty(self) -> float:
        """Finding nothing is right only where there is nothing to find."""
        return 0.0 if self.truth else 1.0


@dataclass(frozen=True)
class Score:
    """One image's counts, and its errors as positions in the truth and detections given."""

    counts: Counts
    missed: list[int] = field(default_factory=list)
    false: list[int] = field(default_factory=list)
