"""Records with tracks: a stream in and a stream out, about a second apart."""

import itertools
import logging
import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

import msgspec
import numpy as np

from scenetext.core.geometry import outline, text_axes
from scenetext.core.picture import Picture
from scenetext.core.records import Line, Outlined, Record, Word
from scenetext.stages.grouping.line_outlines import line_outline
from scenetext.tracking.appearance import Frame
from scenetext.tracking.follower import Follower, Moment, Place
from scenetext.tracking.options import TrackOptions
from scenetext.tracking.overlaps import suppress_overlaps

Kind = TypeVar("Kind", bound=Outlined)
WORD_IOU, LINE_IOU = 0.5, 0.3
"""The least overlap that continues a track. Lines often gain or lose a word."""
_MOST_FAILED = 25
log = logging.getLogger(__name__)


def frame_of(record: Record, picture: Picture) -> Frame | None:
    """What tracking needs of a record's pixels. None for a still."""
    return None if record.time is None else Frame(picture)


def frame_with_arrays(record: Record, picture: Picture) -> Frame | None:
    """For records that will be written again, so that a lost array file fails its own alone."""
    for name in record.arrays:
        record.arrays.attach(name, partial(bytes, record.arrays.packed(name)))
    return frame_of(record, picture)


def track(
    frames: Iterable[tuple[Record, Frame | None]], options: TrackOptions | None = None
) -> Iterator[Record]:
    """The same records in the same order, their words and lines numbered by `track`.

    Flicker is taken out, and text that was missed for a moment is put in, marked `bridged`.
    Stills and error records pass unchanged. No number is used twice, across levels or clips.
    """
    clip, warned = _Clip(options or TrackOptions()), False
    for record, frame in frames:
        if record.error:
            yield from clip.pass_on(record)
            continue
        if not clip.goes_on_with(record):
            yield from clip.finish()
        if record.time is None or frame is None:
            if not warned:
                log.warning("%s: only video is tracked; stills pass unchanged", record.label)
                warned = True
            yield record
        else:
            yield from clip.add(record, record.time, frame)
    yield from clip.finish()


class _Clip:
    def __init__(self, options: TrackOptions) -> None:
        self.options, self._numbers = options, itertools.count(1)
        self._words, self._lines = _followers(options)
        self._waiting: deque[Record] = deque()
        self._failed: deque[list[Record]] = deque()
        """The error records that follow each of those. One bad frame ends no track."""
        self._step = math.inf
        self._line_of: dict[int | None, int | None] = {}

    def goes_on_with(self, record: Record) -> bool:
        if not self._waiting:
            return True
        last = self._waiting[-1]
        same = (last.image, last.width, last.height) == (record.image, record.width, record.height)
        return same and (record.time or 0) > self._words.moments[-1].time

    def pass_on(self, failed: Record) -> Iterator[Record]:
        """A run of them is not held for ever."""
        if self._failed and len(self._failed[-1]) < _MOST_FAILED:
            self._failed[-1].append(failed)
        else:
            yield from self.finish()
            yield failed

    def add(self, record: Record, time: float, frame: Frame) -> Iterator[Record]:
        moments = self._words.moments
        self._step = time - moments[-1].time if moments else math.inf
        self._words.add(time, frame, record.words)
        self._lines.add(time, frame, record.lines)
        self._waiting.append(record)
        self._failed.append([])
        delay = self.options.gap + self.options.min_duration
        while len(moments) > 2 and moments[-2].time - moments[0].time > delay:
            yield from (self._settle(), *self._failed.popleft())

    def finish(self) -> Iterator[Record]:
        self._words.close(self._step)
        self._lines.close(self._step)
        while self._waiting:
            yield from (self._settle(), *self._failed.popleft())
        self._words, self._lines = _followers(self.options)

    def _settle(self) -> Record:
        record = self._waiting.popleft()
        words = record.words
        record.lines = self._kept(record, self._lines.moments.pop(0), Line)
        record.words = self._kept(record, self._words.moments.pop(0), Word)
        kept = {word.id for word in record.words}
        gone = {key for word in words if word.id not in kept for key in word.components}
        record.keep_components(c for c in record.components if c.id not in gone)
        self._refill_lines(record)
        record.stages.append({"name": "track", "options": asdict(self.options)})
        return record

    def _kept(self, record: Record, moment: Moment, kind: type[Kind]) -> list[Kind]:
        order = {
            item.id: n for n, item in enumerate(record.words if kind is Word else record.lines)
        }
        places, items = self._reported(record, moment), []
        for place in sorted(places, key=lambda p: order[p.item.id] if p.detected else len(order)):
            place.track.number = place.track.number or next(self._numbers)
            item = place.item if place.detected else _bridged(record, place)
            assert isinstance(item, kind)
            extra = item.extra | {"moving": True} if place.track.has_moved else item.extra
            items.append(msgspec.structs.replace(item, track=place.track.number, extra=extra))
        return items

    def _reported(self, record: Record, moment: Moment) -> list[Place]:
        """Confirmed tracks' detections and, where they leave room, what was bridged."""
        places = [
            place
            for track, place in moment.places.items()
            if track.confirmed and not track.is_stray_mark() and _is_in_view(place, record)
        ]
        places.sort(key=lambda place: (not place.detected, -place.track.duration))
        polygons = [place.polygon for place in places]
        kept = suppress_overlaps(polygons, keep=sum(place.detected for place in places))
        return [places[index] for index in kept]

    def _refill_lines(self, record: Record) -> None:
        """Take dropped words out of their lines, and put others back where they last were."""
        loose = {word.id: word for word in record.words}
        members = {
            line.track: [loose.pop(key) for key in line.words if key in loose]
            for line in record.lines
        }
        for word in loose.values():
            members.get(self._line_of.get(word.track), []).append(word)
        for line in record.lines:
            words = members[line.track]
            if [word.id for word in words] != line.words and words:
                words = _in_reading_order(words, line.angle)
                shape = outline(*line_outline(words), record.width, record.height)
                line.box, line.polygon, line.angle = shape["box"], shape["polygon"], shape["angle"]
                read = [word for word in words if word.text]
                line.text = " ".join(word.text or "" for word in read) or None
                line.text_score = min((word.text_score or 0 for word in read), default=None)
            line.words = [word.id for word in words]
        self._line_of = {word.track: key for key, words in members.items() for word in words}


def _followers(options: TrackOptions) -> tuple[Follower, Follower]:
    return Follower(options, WORD_IOU), Follower(options, LINE_IOU)


def _in_reading_order(words: list[Word], angle: float) -> list[Word]:
    """Of one line, which may be a stack."""
    centres = np.array([np.mean(word.polygon, axis=0) for word in words]) @ text_axes(angle).T
    along, down = centres.T
    places = down if np.ptp(down) > np.ptp(along) else -along if reads_from_right(words) else along
    return [words[index] for index in np.argsort(places)]


def reads_from_right(words: list[Word]) -> bool:
    return 2 * sum(word.right_to_left for word in words) > len(words)


def _is_in_view(place: Place, record: Record) -> bool:
    x, y = place.polygon.mean(axis=0)
    return place.detected or bool(0 < x < record.width and 0 < y < record.height)


def _bridged(record: Record, place: Place) -> Outlined:
    shape = outline(place.polygon, place.item.angle, record.width, record.height)
    members: dict[str, Any] = {"components" if isinstance(place.item, Word) else "words": []}
    return msgspec.structs.replace(
        place.item, id=record.new_id(), parents=[], extra={"bridged": True}, **members, **shape
    )
