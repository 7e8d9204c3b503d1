"""The options of `track`. All the values are ours, chosen on the test clips."""

from dataclasses import dataclass

from scenetext.core.stage import option


@dataclass(frozen=True)
class TrackOptions:
    gap: float = option(0.8, "Bridge up to this many seconds without a detection.", low=0, high=10)
    min_duration: float = option(
        0.2, "Drop text that is detected for fewer seconds than this.", low=0, high=10
    )
    similarity: float = option(
        0.86,
        "How alike every letter must look from frame to frame. Higher notices smaller changes.",
        low=0,
        high=1,
    )
