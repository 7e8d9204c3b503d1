"""Records with tracks: a stream in and a stream out, about a second apart."""

import itertools
import logging
import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TypeVar

import msgspec
import numpy as np

from scenetext.core.geometry import outline, text_axes
from scenetext.core.picture import Picture
from scenetext.core.records import Line, Outlined, Record, Word
from scenetext.stages.grouping.word_lines import line_outline
from scenetext.tracking.appearance import Frame
from scenetext.tracking.follower import Follower, Moment, Place
from scenetext.tracking.options import TrackOptions
from scenetext.tracking.overlaps import SAME_PLACE, overlaps

Kind = TypeVar("Kind", bound=Outlined)
WORD_IOU, LINE_IOU = 0.5, 0.3
"""The least overlap that continues a track. Lines often gain or lose a word."""
log = logging.getLogger(__name__)


def frame_of(record: Record, picture: Picture) -> Frame | None:
    """What tracking needs of a record's pixels. None for a still."""
    return None if record.time is None else Frame(picture)


def track(
    frames: Iterable[tuple[Record, Frame | None]], options: TrackOptions | None = None
) -> Iterator[Record]:
    """The same records in the same order, their words and lines numbered by `track`.

    Flicker is taken out, and text that was missed for a moment is put in, marked `bridged`.
    Stills and error records pass unchanged. No number is used twice, across levels or clips.
    """
    numbers, warned = itertools.count(1), False
    clip = _Clip(options or TrackOptions(), numbers)
    for record, frame in frames:
        if not clip.goes_on_with(record):
            yield from clip.finish()
            clip = _Clip(clip.options, numbers)
        if record.error or record.time is None or frame is None:
            if not record.error and not warned:
                log.warning("%s: only video is tracked; stills pass unchanged", record.label)
                warned = True
            yield record
        else:
            yield from clip.add(record, record.time, frame)
    yield from clip.finish()


class _Clip:
    def __init__(self, options: TrackOptions, numbers: Iterator[int]) -> None:
        self.options, self._numbers = options, numbers
        self._words, self._lines = Follower(options, WORD_IOU), Follower(options, LINE_IOU)
        self._waiting: deque[Record] = deque()
        self._step = math.inf
        self._line_of: dict[int | None, int | None] = {}

    def goes_on_with(self, record: Record) -> bool:
        if not self._waiting:
            return True
        last = self._waiting[-1]
        same = (last.image, last.width, last.height) == (record.image, record.width, record.height)
        return same and not record.error and (record.time or 0) > self._words.moments[-1].time

    def add(self, record: Record, time: float, frame: Frame) -> Iterator[Record]:
        moments = self._words.moments
        self._step = time - moments[-1].time if moments else math.inf
        self._words.add(time, frame, record.words)
        self._lines.add(time, frame, record.lines)
        self._waiting.append(record)
        delay = self.options.gap + self.options.min_duration
        while len(moments) > 2 and moments[-2].time - moments[0].time > delay:
            yield self._settle()

    def finish(self) -> Iterator[Record]:
        self._words.close(self._step)
        self._lines.close(self._step)
        while self._waiting:
            yield self._settle()

    def _settle(self) -> Record:
        record = self._waiting.popleft()
        words = record.words
        record.lines = self._kept(record, self._lines.moments.pop(0), Line, set())
        in_lines = {key for line in record.lines for key in line.words}
        record.words = self._kept(record, self._words.moments.pop(0), Word, in_lines)
        kept = {word.id for word in record.words}
        gone = {key for word in words if word.id not in kept for key in word.components}
        record.keep_components(c for c in record.components if c.id not in gone)
        self._refill_lines(record)
        record.stages.append({"name": "track", "options": asdict(self.options)})
        return record

    def _kept(
        self, record: Record, moment: Moment, kind: type[Kind], vouched: set[int]
    ) -> list[Kind]:
        """Confirmed tracks' detections and, where they leave room, what was bridged.

        `vouched` detections stay too: a steady line's words are text, however they are cut.
        """
        places = moment.places.values()
        sure = [p for p in places if p.detected and (p.track.confirmed or p.item.id in vouched)]
        others = [p for p in places if not p.detected and p.track.confirmed]
        polygons = [place.polygon for place in sure + others]
        crowded = set()
        for pair in sorted(overlaps(polygons[len(sure) :], polygons)):
            rival = pair.second - len(sure)
            if pair.share > SAME_PLACE and rival < pair.first and rival not in crowded:
                crowded.add(pair.first)
        order = {
            item.id: n for n, item in enumerate(record.words if kind is Word else record.lines)
        }
        kept = sure + [place for index, place in enumerate(others) if index not in crowded]
        items = []
        for place in sorted(kept, key=lambda p: order[p.item.id] if p.detected else len(order)):
            place.track.number = place.track.number or next(self._numbers)
            item = place.item if place.detected else _bridged(record, place, kind)
            assert isinstance(item, kind)
            items.append(msgspec.structs.replace(item, track=place.track.number))
        return items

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
                centres = np.array([np.mean(word.polygon, axis=0) for word in words])
                local = centres @ text_axes(line.angle).T
                words = [words[i] for i in np.argsort(local[:, np.ptp(local, axis=0).argmax()])]
                shape = outline(*line_outline(words), record.width, record.height)
                line.box, line.polygon, line.angle = shape["box"], shape["polygon"], shape["angle"]
            line.words = [word.id for word in words]
        self._line_of = {word.track: key for key, words in members.items() for word in words}


def _bridged(record: Record, place: Place, kind: type[Kind]) -> Kind:
    shape = outline(place.polygon, place.item.angle, record.width, record.height)
    model = place.item
    return kind(
        id=record.new_id(), score=model.score, text=model.text, extra={"bridged": True}, **shape
    )
