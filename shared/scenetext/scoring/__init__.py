"""Scoring protocols. Each image gives a `Score`, whose `Counts` add up over a set."""

from scenetext.scoring.counts import Counts, Protocol, Score
from scenetext.scoring.protocols import score_pixels, score_polygons

__all__ = ["Counts", "Protocol", "Score", "score_pixels", "score_polygons"]
