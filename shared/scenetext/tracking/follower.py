"""Linking one level's detections, words or lines, into tracks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.neighbours import overlapping_pairs
from scenetext.records import Outlined
from scenetext.tracking.appearance import Frame, Sighting, Template
from scenetext.tracking.options import TrackOptions

MIN_IOU = 0.3
SAME_IOU = 0.85
"""Below this, a detection takes in more than its track did, and that part is checked too."""
SAME_PLACE = 0.4
"""Two outlines claim the same text when this share of the smaller lies in the other."""
SLACK = 1e-3
"""Seconds: containers round their times."""


class Place(NamedTuple):
    """Where a track is in one frame: the detection `item`, or else that one moved to `polygon`."""

    track: "Track"
    item: Outlined
    polygon: np.ndarray
    detected: bool


@dataclass(eq=False)
class Moment:
    """A frame whose tracks are not yet settled."""

    time: float
    frame: Frame
    places: dict["Track", Place] = field(default_factory=dict)


@dataclass(eq=False)
class Track:
    item: Outlined
    """Its latest detection, of which `template` and `time` are."""
    template: Template
    time: float
    shift: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """How far it has moved since."""
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    duration: float = 0.0
    """For how long it has been detected in all."""
    confirmed: bool = False
    number: int | None = None

    @property
    def polygon(self) -> np.ndarray:
        return np.add(self.item.polygon, self.shift)


class Overlap(NamedTuple):
    first: int
    second: int
    iou: float
    share: float
    """Of the smaller polygon."""


def overlaps(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> Iterator[Overlap]:
    """The overlaps between two lists of polygons, each taken as its convex hull."""
    if not first or not second:
        return
    hulls = [cv2.convexHull(polygon.astype(np.float32)) for polygon in (*first, *second)]
    boxes = [(*hull.min(axis=(0, 1)), *hull.max(axis=(0, 1))) for hull in hulls]
    for one, other in overlapping_pairs(boxes).tolist():
        if one < len(first) <= other:
            smaller, larger = sorted(cv2.contourArea(hulls[index]) for index in (one, other))
            if smaller and (shared := cv2.intersectConvexConvex(hulls[one], hulls[other])[0]) > 0:
                iou = shared / (smaller + larger - shared)
                yield Overlap(one, other - len(first), iou, shared / smaller)


class Follower:
    """Each live track is first sought by its pixels. Only where found may it take a detection."""

    def __init__(self, options: TrackOptions) -> None:
        self.moments: list[Moment] = []
        """Oldest first. The caller takes them away once they can no longer change."""
        self._options = options
        self._live: list[Track] = []

    def add(self, time: float, frame: Frame, items: Sequence[Outlined]) -> None:
        now = Moment(time, frame)
        before = self.moments[-1] if self.moments else now
        self.close(time - before.time)
        # The frame after a gap may come late, as in sampled video: the gap ends at the one before.
        self._live = [t for t in self._live if before.time - t.time <= self._options.gap + SLACK]
        self.moments.append(now)
        seen = {track for track in self._live if self._seek(track, before, now)}

        polygons = [np.array(item.polygon, float) for item in items]
        pairs = list(overlaps([track.polygon for track in self._live], polygons))
        owners: dict[int, Track] = {}
        for pair in sorted(pairs, key=lambda p: (not self._live[p.first].confirmed, -p.iou)):
            track, item = self._live[pair.first], items[pair.second]
            if (
                pair.iou < MIN_IOU
                or track not in seen
                or track in now.places
                or pair.second in owners
            ):
                continue
            template = Template(frame, polygons[pair.second], item.angle)
            if pair.iou < SAME_IOU and self._has_grown(track, template, before, now):
                seen.remove(track)
                continue
            self._bridge(track)
            track.item, track.template, track.time, track.shift = item, template, time, np.zeros(2)
            now.places[track] = Place(track, item, track.polygon, True)
            owners[pair.second] = track

        replaced = {
            self._live[pair.first]
            for pair in pairs
            if pair.share > SAME_PLACE and pair.second in owners and owners[pair.second].confirmed
        } - seen
        self._live = [track for track in self._live if track not in replaced]
        for track in self._live:
            if track in seen and time - track.time <= self._options.gap + SLACK:
                now.places.setdefault(track, Place(track, track.item, track.polygon, False))
        for index, item in enumerate(items):
            if index not in owners:
                track = Track(item, Template(frame, polygons[index], item.angle), time)
                now.places[track] = Place(track, item, track.polygon, True)
                self._live.append(track)

    def close(self, duration: float) -> None:
        """Credit the latest frame's detections with the time for which it was shown."""
        for place in list(self.moments[-1].places.values()) if self.moments else []:
            track = place.track
            track.duration += duration * place.detected
            if not track.confirmed and track.duration >= self._options.min_duration - SLACK:
                track.confirmed = True
                self._trace_back(track)

    def _seek(self, track: Track, before: Moment, now: Moment) -> bool:
        """Move the track to where it is now, and say whether it can be seen there."""
        elapsed = now.time - before.time
        expected = track.shift + track.velocity * elapsed
        found = track.template.find(now.frame, expected)
        if not self._is_same(found):
            found = track.template.find(
                now.frame, track.shift + now.frame.camera_shift(before.frame)
            )
        if not self._is_same(found):
            track.shift = expected
            return False
        track.velocity, track.shift = (found.shift - track.shift) / elapsed, found.shift
        return True

    def _has_grown(self, track: Track, template: Template, before: Moment, now: Moment) -> bool:
        """Whether the detection holds text that was not there before, as when a line grows."""
        shift = -track.velocity * (now.time - before.time)
        return track in before.places and not self._is_same(template.find(before.frame, shift))

    def _bridge(self, track: Track) -> None:
        """Place the track in the frames since its last detection in which it was hidden."""
        now = self.moments[-1].time
        for moment in reversed(self.moments[:-1]):
            if moment.time <= track.time:
                break
            still_to_go = track.shift * (now - moment.time) / (now - track.time)
            place = Place(track, track.item, track.polygon - still_to_go, False)
            moment.places.setdefault(track, place)

    def _trace_back(self, track: Track) -> None:
        """Place a track in the frames before its first detection, as far as it can be seen."""
        index = next(i for i, moment in enumerate(self.moments) if track in moment.places)
        start, first = self.moments[index], self.moments[index].places[track]
        template, shift = Template(start.frame, first.polygon, first.item.angle), np.zeros(2)
        for moment in reversed(self.moments[:index]):
            found = template.find(moment.frame, shift)
            if start.time - moment.time > self._options.gap + SLACK or not self._is_same(found):
                break
            shift = found.shift
            moment.places[track] = Place(track, first.item, first.polygon + shift, False)

    def _is_same(self, sighting: Sighting) -> bool:
        return sighting.similarity >= self._options.similarity
