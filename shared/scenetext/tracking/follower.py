"""Linking one level's detections, words or lines, into tracks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scenetext.core.geometry import length_and_height
from scenetext.core.records import Outlined
from scenetext.tracking.appearance import Frame, Sighting, Template
from scenetext.tracking.options import TrackOptions
from scenetext.tracking.overlaps import SAME_PLACE, Overlap, overlaps

SLACK = 1e-3
"""Seconds: containers round their times."""
_SAME_IOU = 0.85
"""Below this, a detection may take in more than its track did, and that part is checked too."""
_MEMORY = 1.0
"""For this many seconds a track watches text that its detections have left out."""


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


class Track:
    def __init__(self, item: Outlined, now: Moment) -> None:
        self.item, self.time = item, now.time
        """Its latest detection."""
        self.shift, self.velocity = np.zeros(2), np.zeros(2)
        """How far it has moved since, and how fast."""
        self.duration = 0.0
        """For how long it has been detected in all."""
        self.confirmed = False
        self.number: int | None = None
        self._watched, self._watched_time = self.polygon, now.time
        self.remember(now.frame)

    @property
    def polygon(self) -> np.ndarray:
        return np.asarray(self.item.polygon + self.shift)

    def take(self, item: Outlined, time: float) -> None:
        watched = self._watched + self.shift
        self.item, self.time, self.shift = item, time, np.zeros(2)
        length, height = length_and_height(item.polygon)
        is_part = length + height < length_and_height(watched)[0]
        if is_part and time - self._watched_time < _MEMORY:
            self._watched = watched
        else:
            self._watched, self._watched_time = self.polygon, time

    def remember(self, frame: Frame) -> None:
        self._template = Template(frame, self._watched + self.shift, self.item.angle)
        self._template_shift = self.shift

    def find(self, frame: Frame, step: np.ndarray) -> Sighting:
        """Look for it about `step` from where it is. The sighting's shift is from there too."""
        drift = self.shift - self._template_shift
        found = self._template.find(frame, drift + step)
        return Sighting(found.shift - drift, found.similarity)


class Follower:
    """Each live track is first sought by its pixels. Only where found may it take a detection."""

    def __init__(self, options: TrackOptions, min_iou: float) -> None:
        self.moments: list[Moment] = []
        """Oldest first. The caller takes them away once they can no longer change."""
        self._options, self._min_iou = options, min_iou
        self._live: list[Track] = []

    def add(self, time: float, frame: Frame, items: Sequence[Outlined]) -> None:
        now = Moment(time, frame)
        before = self.moments[-1] if self.moments else now
        self.close(time - before.time)
        # This frame may come late, as in sampled video: a gap ends at the frame before.
        self._live = [track for track in self._live if self._within_gap(track.time, before.time)]
        self.moments.append(now)
        seen = {track for track in self._live if self._seek(track, before, now)}
        polygons = [np.array(item.polygon, float) for item in items]
        pairs = list(overlaps([track.polygon for track in self._live], polygons))
        owners, ended = self._assign(pairs, items, seen)
        ended |= {
            self._live[pair.first]
            for pair in pairs
            if pair.share > SAME_PLACE and pair.second in owners and owners[pair.second].confirmed
        } - seen
        self._live = [track for track in self._live if track not in ended]
        for track in self._live:
            if track in seen and self._within_gap(track.time, time):
                now.places.setdefault(track, Place(track, track.item, track.polygon, False))
                track.remember(frame)
        for index, item in enumerate(items):
            if index not in owners:
                self._live.append(track := Track(item, now))
                now.places[track] = Place(track, item, track.polygon, True)

    def close(self, duration: float) -> None:
        """Credit the latest frame's detections with the time for which it was shown."""
        for place in self.moments[-1].places.values() if self.moments else []:
            track = place.track
            track.duration += duration if place.detected else 0
            if not track.confirmed and track.duration >= self._options.min_duration - SLACK:
                track.confirmed = True
                self._trace_back(track)

    def _seek(self, track: Track, before: Moment, now: Moment) -> bool:
        """Move the track to where it is now, and say whether it can be seen there."""
        elapsed = now.time - before.time
        found = track.find(now.frame, track.velocity * elapsed)
        if not self._is_same(found):
            found = track.find(now.frame, now.frame.camera_shift(before.frame))
        if self._is_same(found):
            track.velocity = found.shift / elapsed
        track.shift = track.shift + track.velocity * elapsed
        return self._is_same(found)

    def _assign(
        self, pairs: list[Overlap], items: Sequence[Outlined], seen: set[Track]
    ) -> tuple[dict[int, Track], set[Track]]:
        """The track of each detection that continues one, and the tracks whose text has grown."""
        owners: dict[int, Track] = {}
        now, grown = self.moments[-1], set()
        for pair in sorted(pairs, key=lambda p: (not self._live[p.first].confirmed, -p.iou)):
            track, item = self._live[pair.first], items[pair.second]
            is_free = track in seen and track not in now.places and pair.second not in owners
            if not is_free or pair.iou < self._min_iou:
                continue
            if pair.iou < _SAME_IOU and self._has_grown(track, item):
                seen.remove(track)
                grown.add(track)
                continue
            self._bridge(track)
            track.take(item, now.time)
            now.places[track] = Place(track, item, track.polygon, True)
            owners[pair.second] = track
        return owners, grown

    def _has_grown(self, track: Track, item: Outlined) -> bool:
        """Whether the detection holds text that was not there before, as when a line grows."""
        before, now = self.moments[-2:]
        template = Template(now.frame, np.array(item.polygon, float), item.angle)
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
        later = start = self.moments[index]
        for moment in reversed(self.moments[:index]):
            _, item, polygon, _ = later.places[track]
            step = track.velocity * (moment.time - later.time)
            found = Template(later.frame, polygon, item.angle).find(moment.frame, step)
            if not self._within_gap(moment.time, start.time) or not self._is_same(found):
                break
            moment.places[track] = Place(track, item, polygon + found.shift, False)
            later = moment

    def _within_gap(self, earlier: float, later: float) -> bool:
        return later - earlier <= self._options.gap + SLACK

    def _is_same(self, sighting: Sighting) -> bool:
        return sighting.similarity >= self._options.similarity
