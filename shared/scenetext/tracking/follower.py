"""Linking one level's detections, words or lines, into tracks."""

import math
import statistics
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scenetext.core.geometry import length_and_height
from scenetext.core.records import Outlined
from scenetext.core.text import letters_and_digits
from scenetext.tracking.appearance import STILL, Frame, Sighting, Template
from scenetext.tracking.options import TrackOptions
from scenetext.tracking.overlaps import SAME_PLACE, Overlap, overlaps

SLACK = 1e-3
"""Seconds: containers round their times."""
_GROWTH = 0.3
"""A detection that is longer than the last by this many heights may hold new text."""
_ONE_GLYPH = 1.4
"""Heights. Two letters are mostly longer."""
_STEADY = 2 / 3
"""The share of its frames in which a lone glyph must be detected."""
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
    camera: np.ndarray
    """How far the scene has moved since the frame before."""
    places: dict["Track", Place] = field(default_factory=dict)


class Track:
    def __init__(self, item: Outlined, now: Moment) -> None:
        self.item, self.time = item, now.time
        """Its latest detection."""
        self.shift, self.velocity = np.zeros(2), np.zeros(2)
        """How far it has moved since, and how fast."""
        self.in_scene = False
        """Whether it moves with the scene, unlike a subtitle or a ticker."""
        self.duration = 0.0
        """For how long it has been detected in all."""
        self.confirmed = False
        self._first_time = now.time
        self._aspects: deque[float] = deque(maxlen=50)
        self._travel = np.zeros(2)
        self.has_moved = False
        self.number: int | None = None
        self._watched, self._watched_time = self.polygon, now.time
        self.remember(now.frame)

    @property
    def polygon(self) -> np.ndarray:
        return np.asarray(self.item.polygon + self.shift)

    def is_stray_mark(self) -> bool:
        """Whether it is one glyph, moving, unread and often missed: mostly an arrow or an icon."""
        if not self.has_moved or letters_and_digits(self.item.text or ""):
            return False
        is_steady = self.duration >= _STEADY * (self.time - self._first_time)
        return not is_steady and statistics.median(self._aspects) < _ONE_GLYPH

    def credit(self, duration: float) -> None:
        """Count its latest detection."""
        length, height = length_and_height(self.item.polygon)
        self._aspects.append(length / height)
        self.duration += duration

    def move(self, shift: np.ndarray, camera: np.ndarray, elapsed: float) -> None:
        """To where it was seen."""
        if max(distance := math.hypot(*shift), math.hypot(*camera)) > 2 * STILL:
            self.in_scene = math.dist(shift, camera) < distance
        self.shift, self.velocity = self.shift + shift, shift / elapsed
        self._travel += shift
        self.has_moved |= math.hypot(*self._travel) > self._template.letter_height / 3

    def steps(self, camera: np.ndarray, elapsed: float) -> tuple[np.ndarray, np.ndarray]:
        """How far it may have moved: with the camera or at its own speed, the likelier first."""
        own = self.velocity * elapsed
        return (camera, own) if self.in_scene else (own, camera)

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
        now = Moment(time, frame, np.zeros(2))
        before = self.moments[-1] if self.moments else now
        now.camera = frame.camera_shift(before.frame)
        self.close(time - before.time)
        # This frame may come late, as in sampled video: a gap ends at the frame before.
        self._live = [track for track in self._live if self._within_gap(track.time, before.time)]
        self.moments.append(now)
        sightings = ((track, self._seek(track, before, now)) for track in self._live)
        seen = {track: found.similarity for track, found in sightings if found}
        polygons = [np.array(item.polygon, float) for item in items]
        pairs = list(overlaps([track.polygon for track in self._live], polygons))
        owners, ended = self._assign(pairs, items, seen)
        ended |= {
            self._live[pair.first]
            for pair in pairs
            if pair.share > SAME_PLACE and pair.second in owners and owners[pair.second].confirmed
        } - seen.keys()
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
            if place.detected:
                track.credit(duration)
            if not track.confirmed and track.duration >= self._options.min_duration - SLACK:
                track.confirmed = True
                self._trace_back(track)

    def _seek(self, track: Track, before: Moment, now: Moment) -> Sighting | None:
        """Move the track to where it is now. None if it cannot be seen there."""
        elapsed = now.time - before.time
        steps = track.steps(now.camera, elapsed)
        found = self._first_same(track.find(now.frame, step) for step in steps)
        if found is None:
            track.shift = track.shift + steps[0]
        else:
            track.move(found.shift, now.camera, elapsed)
        return found

    def _assign(
        self, pairs: list[Overlap], items: Sequence[Outlined], seen: dict[Track, float]
    ) -> tuple[dict[int, Track], set[Track]]:
        """The track of each detection that continues one, and the tracks whose text has changed."""
        owners: dict[int, Track] = {}
        now, changed = self.moments[-1], set()
        for pair in sorted(pairs, key=lambda p: (not self._live[p.first].confirmed, -p.iou)):
            track, item = self._live[pair.first], items[pair.second]
            is_free = track in seen and track not in now.places and pair.second not in owners
            if not is_free or pair.iou < self._min_iou:
                continue
            if self._has_grown(track, item) or self._reads_otherwise(track, item, seen[track]):
                del seen[track]
                changed.add(track)
                continue
            self._bridge(track)
            track.take(item, now.time)
            now.places[track] = Place(track, item, track.polygon, True)
            owners[pair.second] = track
        return owners, changed

    def _reads_otherwise(self, track: Track, item: Outlined, similarity: float) -> bool:
        """Readings waver, and so do pixels. In still text, half a doubt from each is enough."""
        if track.has_moved or not (track.item.text and item.text):
            return False
        return item.text != track.item.text and similarity < (1 + self._options.similarity) / 2

    def _has_grown(self, track: Track, item: Outlined) -> bool:
        """Whether the detection holds text that was not there before, as when a line grows."""
        length, height = length_and_height(item.polygon)
        if length < length_and_height(track.item.polygon)[0] + _GROWTH * height:
            return False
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
            template = Template(later.frame, polygon, item.angle)
            steps = track.steps(-later.camera, moment.time - later.time)
            found = self._first_same(template.find(moment.frame, step) for step in steps)
            if not self._within_gap(moment.time, start.time) or found is None:
                break
            moment.places[track] = Place(track, item, polygon + found.shift, False)
            later = moment

    def _within_gap(self, earlier: float, later: float) -> bool:
        return later - earlier <= self._options.gap + SLACK

    def _first_same(self, sightings: Iterable[Sighting]) -> Sighting | None:
        return next(filter(self._is_same, sightings), None)

    def _is_same(self, sighting: Sighting) -> bool:
        return sighting.similarity >= self._options.similarity
