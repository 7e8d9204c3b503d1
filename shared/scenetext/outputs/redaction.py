"""Covering text for good: search hard, cover, and then search what is about to be written."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import cv2
import msgspec
import numpy as np
from numpy.typing import ArrayLike

from scenetext.core.errors import InputError
from scenetext.core.geometry import box_corners, outline, text_height, thickness
from scenetext.core.picture import Picture
from scenetext.core.records import Box, Record, Word
from scenetext.outputs.copies import Gap, kind_of_record
from scenetext.outputs.covers import covers, covers_of, lengthened, widened
from scenetext.outputs.gaps import gap_between
from scenetext.outputs.marks import marks_on_plain_ground
from scenetext.outputs.shapes import fill, part, window_around
from scenetext.outputs.transcript import lines_of, read
from scenetext.run.inputs import Task
from scenetext.run.pipeline import Call, Overrides, recipe_calls, stage_call
from scenetext.stages.textmap.passes import first_scale
from scenetext.stages.textmap.stroke_rows import stroke_rows

if TYPE_CHECKING:
    from scenetext.outputs.matching import Matcher

RECALL = {"threshold": 0.25, "min_score": 0.25, "detail": 0.95}
FURTHER_PASSES = {200: 0.6, 560: 0.71, 800: 0.84}
"""A word missed at one scale is often seen at another. Each is a size, and the share of its
scale to use if that was taken already. All chosen on validation images."""
FAINT = {"threshold": 0.15, "min_score": 0.15, "detail": 0.0, "size": 470}
_FAINT_PIXELS = 4e6
LIKELY = 0.5
"""A word that scores this much may well have lost a letter at either end."""
CHECK = {"threshold": 0.25, "min_score": 0.25, "detail": 0.95, "size": 470}
CHECKS = 3
"""A check is repeated while it finds anything, up to this many times in all."""
BARE_SHARE, THICKEST_FIND = 0.7, 0.25
"""Covers look like words, and several like one huge letter. So a find counts only if this
much of it lies outside them, and it is under this share of the picture's shorter side."""
SECOND_OPINION = {"min_score": 0.5, "detail": 0.95, "size": 470}
"""With a pattern, what is found with these options is read too."""


class Canvas:
    """A picture's own pixels, since they may be huge, and which of them are covered."""

    def __init__(self, picture: Picture, color: Sequence[int]) -> None:
        self.pixels = np.require(picture.whole(), requirements=["C", "W"])
        self.covered = np.zeros(self.pixels.shape[:2], np.uint8)
        self._bounds, self._color = picture.bounds, color

    def cover(self, polygons: Iterable[np.ndarray]) -> None:
        for polygon in polygons:
            fill(self.pixels, polygon, self._color)
            fill(self.covered, polygon)

    def picture(self) -> Picture:
        """As it is now."""
        rows, columns = self.pixels.shape[:2]
        return Picture(lambda: self.pixels, columns, rows, self._bounds)


@dataclass(frozen=True)
class Redaction:
    calls: Sequence[Call]
    margin: float
    color: Sequence[int]
    matcher: "Matcher | None" = None
    """Without one, all text is covered."""
    as_given: bool = False

    def __call__(self, task: Task) -> np.ndarray:
        is_given = task.origin is not None
        if is_given and self.matcher:
            picture = read(task, self.calls)
            polygons = self._over(task.record, picture, unsure=True)
        else:
            picture, polygons = task.picture(), list(covers(task.record, self.margin))
        if self.as_given and isinstance(task, Gap):
            raise InputError(f"{task.record.label}: --as-given needs a record for every part")
        if self.as_given and is_given:
            canvas = Canvas(picture, self.color)
            canvas.cover(polygons)
            return canvas.pixels
        search = self._cover_matches if self.matcher else self._cover_all
        return search(picture, polygons).pixels

    def _cover_all(self, picture: Picture, given: list[np.ndarray]) -> Canvas:
        found = _run([*self.calls, *self._further_passes(picture)], picture)
        # Most characters lie in a word's cover, so they get their own only if they show.
        letters = np.reshape([component.box for component in found.components], (-1, 4))
        boxes = np.vstack([marks_on_plain_ground(picture), letters])
        marks = [*box_corners(boxes), *_rows_of_print(picture)]
        found.components = []
        faint = list(self._faint_words(picture))
        canvas = Canvas(picture, self.color)
        canvas.cover([*given, *covers(found, self.margin), *faint])
        canvas.cover(lengthened(w, self.margin) for w in found.words if (w.score or 0) >= LIKELY)
        showing = [mark for mark in marks if _bare_share(canvas.covered, mark) > 0]
        canvas.cover(widened(mark, self.margin * text_height(mark)) for mark in showing)
        for _ in range(CHECKS):
            if not (left := list(self._still_like_text(canvas))):
                break
            canvas.cover(left)
        return canvas

    def _faint_words(self, picture: Picture) -> Iterator[np.ndarray]:
        """Covers for what shows once the contrast is equalised, part by part."""
        left, top, right, bottom = picture.bounds
        view = picture.view(min(1, math.sqrt(_FAINT_PIXELS / ((right - left) * (bottom - top)))))
        grey = cv2.createCLAHE(4, (6, 6)).apply(cv2.cvtColor(view.pixels, cv2.COLOR_RGB2GRAY))
        found = _run([self._textmap(FAINT)], Picture.of(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)))
        for polygon in covers(found, self.margin):
            yield (polygon + np.array([view.left, view.top])) / view.scale

    def _still_like_text(self, canvas: Canvas) -> Iterator[np.ndarray]:
        picture = canvas.picture()
        words = _run([self._textmap(CHECK)], picture).words
        thickest = THICKEST_FIND * min(picture.width, picture.height)
        outlines = [np.array(word.polygon) for word in words if thickness(word.polygon) < thickest]
        for points in [*outlines, *_rows_of_print(picture)]:
            if _bare_share(canvas.covered, points) > BARE_SHARE:
                yield widened(points, self.margin * thickness(points))

    def _further_passes(self, picture: Picture) -> Iterator[Call]:
        if self.calls[0].stage.name != "textmap":
            return
        left, top, right, bottom = picture.bounds
        options, sides = self.calls[0].options(_blank(picture)), (right - left, bottom - top)
        taken = [min(first_scale(*sides, options.size), options.max_scale)]
        for size, share in FURTHER_PASSES.items():
            values: dict[str, float] = {"size": size, "detail": 0.0}
            # Size makes no difference to a large or a tiny picture, so step back from it instead.
            if (scale := min(first_scale(*sides, size), options.max_scale)) in taken:
                values["max_scale"] = share * scale
            taken.append(scale)
            yield self._textmap(values)

    def _textmap(self, values: Overrides) -> Call:
        """With the user's own model, if the recipe has that stage."""
        first = self.calls[0]
        if first.stage.name != "textmap":
            return stage_call("textmap", values, "fused")
        return replace(first, given={**first.given, **values}, adds=True)

    def _cover_matches(self, picture: Picture, given: list[np.ndarray]) -> Canvas:
        """Other outlines give other readings, so each word gets a second opinion."""
        reader = next(call for call in self.calls if call.stage.name == "read-words")
        first = _run([call for call in self.calls if call is not reader], picture)
        _add_missed_rows(first, picture)
        reader.run(first, picture)
        grouping = stage_call("group-lines", {}, "fast")
        second = _run([self._textmap(SECOND_OPINION), grouping, reader], picture)
        found = self._over(first, picture, unsure=True) + self._over(second, picture, unsure=False)
        canvas = Canvas(picture, self.color)
        canvas.cover([*given, *found])
        return canvas

    def _over(self, record: Record, picture: Picture, *, unsure: bool) -> list[np.ndarray]:
        """Covers for the matches, for the gaps inside them, and perhaps for `unsure` words."""
        lines = [line.words for line in lines_of(record)]
        chosen = self.matcher.words(lines, picture, unsure=unsure) if self.matcher else []
        polygons = [polygon for word in chosen for polygon in covers_of(word, self.margin)]
        ids = {word.id for word in chosen}
        for line in lines:
            pairs = (pair for pair in pairwise(line) if all(word.id in ids for word in pair))
            polygons += [gap_between(*pair).corners() for pair in pairs]
        return polygons


def redaction_calls(recipe: str, overrides: Overrides, *, matching: bool) -> list[Call]:
    """The recipe with a reader, or else with options that favour recall at least this much."""
    first, *rest = recipe_calls(recipe, overrides, read=matching)
    if not matching and first.stage.name == "textmap":
        own = first.options(Record(recipe=recipe, image=""))
        recall = {
            key: (max if key == "detail" else min)(value, getattr(own, key))
            for key, value in RECALL.items()
        }
        first = replace(first, given={**recall, **first.given})
    return [first, *rest]


def refusing_video(tasks: Iterable[Task]) -> Iterator[Task]:
    """One error for each clip. A miss is rare in a frame, but nearly certain in thousands."""
    refused = None
    for task in tasks:
        record = task.record
        if record.error is not None or kind_of_record(record) != "video":
            refused = None
            yield task
        elif record.image != refused:
            refused = record.image
            record.fail(f"{record.image}: video cannot be redacted safely; `erase` takes it")
            yield replace(task, origin=None)


def _blank(picture: Picture) -> Record:
    return Record(recipe="fused", image="", width=picture.width, height=picture.height)


def _run(calls: Iterable[Call], picture: Picture) -> Record:
    record = _blank(picture)
    for call in calls:
        call.run(record, picture)
    return record


def _rows_of_print(picture: Picture) -> np.ndarray:
    """(n, 4, 2) corners. Widened, since a row spans only its small letters."""
    boxes = stroke_rows(picture)
    reach = 0.3 * (boxes[:, 2:] - boxes[:, :2]).min(axis=1, keepdims=True)
    return box_corners(boxes + reach * (-1, -1, 1, 1))


def _add_missed_rows(record: Record, picture: Picture) -> None:
    """As words, so that print which the recipe passed over is either read or covered."""
    known = np.zeros((record.height, record.width), np.uint8)
    for polygon in covers(msgspec.structs.replace(record, components=[]), 0.2):
        fill(known, polygon)
    for row in _rows_of_print(picture):
        if _bare_share(known, row) > BARE_SHARE:
            shape = outline(row, 0, record.width, record.height)
            record.words.append(Word(id=record.new_id(), **shape))


def _bare_share(covered: np.ndarray, polygon: ArrayLike) -> float:
    box: Box = window_around(polygon, 0, *covered.shape[::-1])
    window = part(covered, box)
    if window.all():
        return 0
    inside = np.zeros_like(window)
    fill(inside, np.subtract(polygon, box[:2]))
    return float((inside > window).sum() / max(inside.sum(), 1))
