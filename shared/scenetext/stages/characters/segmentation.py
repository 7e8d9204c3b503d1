"""Replace each proposed word's components by its characters: all its ink, with its marks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np

from scenetext.core.binarise import ground_of_crop
from scenetext.core.boxes import nms, overlapping_pairs, pairs_with_iou
from scenetext.core.errors import UsageError
from scenetext.core.geometry import STACK_ASPECT, length_and_height
from scenetext.core.ground import Ground, ground_of
from scenetext.core.kernels import kernel
from scenetext.core.mask_batch import MaskBatch, load_batch, store_batch
from scenetext.core.picture import Picture
from scenetext.core.records import Component, Record, Word
from scenetext.stages.characters.colors import BOX, IS_LIGHT, basic_characters, ink_by_colors
from scenetext.stages.characters.contrast import ink_against
from scenetext.stages.characters.patches import separate_characters, zones_of
from scenetext.stages.stroke.growth import BACKGROUND, COLOR, INK_FIELDS, describe
from scenetext.stages.stroke.options import CctOptions
from scenetext.stages.stroke.regions import Regions, paint
from scenetext.stages.stroke.sites import sites, state_ink, word_scale

_WORD_HEIGHT = 40
"""Masks are taken with the word between this many pixels high and twice that, or at full size."""
_PRINT = 24
"""In thinner words on clean ground, a point is too pale to be told by the letters' colours."""
_SMALL = 14
"""Thinner words are enlarged twice, or their points and gaps would be a pixel or none."""
_TIGHT = 1.2
"""A picture of fewer thicknesses is cropped to the word, and leaves no ground to sample."""
_REACH = (1.3, 0.6)
"""How far from a word its marks are sought, along and across it, in heights."""
_SAME_CHARACTER = 0.6
"""Intersection over union."""


def segment_words(record: Record, picture: Picture, options: CctOptions) -> None:
    if options.rule != "contrast":
        raise UsageError("inside words, `cct` works only with --rule contrast")
    if not record.words:
        return
    known, members = load_batch(record), _members(record)
    characters, masks = _characters(
        record, picture, _candidates(record, picture, known), members, float(options.tolerance)
    )
    kept = _identify(record, characters)
    in_words = {position for word in record.words for position in members[word.id]}
    others = [position for position in range(len(known.starts)) if position not in in_words]
    record.keep_components([record.components[i] for i in others] + [characters[i] for i in kept])
    store_batch(record, MaskBatch.joined([known.take(others), masks.take(kept)]))


def _candidates(record: Record, picture: Picture, masks: MaskBatch) -> np.ndarray:
    """A row for each component, as `basic_characters` takes them, but with full-size boxes."""
    candidates = np.zeros((len(record.components), IS_LIGHT + 1))
    for view, positions in sites(record, picture, masks):
        regions = Regions.of(masks.take(positions), view)
        candidates[positions, :INK_FIELDS] = describe(view.pixels, *regions)
    for row, each in zip(candidates, record.components, strict=True):
        row[BOX:] = *each.box, 0.5 if each.score is None else each.score, each.polarity == "light"
    return candidates


def _characters(
    record: Record,
    picture: Picture,
    candidates: np.ndarray,
    members: dict[int | None, list[int]],
    tolerance: float,
) -> tuple[list[Component], MaskBatch]:
    """Those of every word, still without ids."""
    characters, found, scales, none = [], [], [], candidates[:0]
    for word, thickness, window, outline, frames in _surroundings(record.words):
        scale = word_scale(word, thickness, _WORD_HEIGHT, 2 if thickness < _SMALL else 1)
        pixels, left, top, _ = picture.view(scale, window)
        corners, vertices = _placed(outline, scale, left, top)
        inside = cv2.fillPoly(np.zeros(pixels.shape[:2], np.uint8), [vertices], 1, shift=2)
        size = thickness * scale
        is_tight = len(pixels) < _TIGHT * size
        ground = Ground(*ground_of_crop(pixels)) if is_tight else ground_of(pixels, corners, size)
        is_evident = is_tight or (ground.is_clean and thickness < _PRINT)
        own = candidates[members[word.id]] if members[word.id] and not is_evident else none
        *arrays, is_light = _segment(
            (pixels, left, top, scale),
            (inside, corners, size),
            (ground.color, ground.contrast, is_tight),
            frames,
            own,
            tolerance,
            ground.is_clean and len(corners) == 4,
        )
        found.append(arrays)
        scales += [scale] * len(arrays[0])
        score, polarity = 1.0 if ground.is_clean else None, "light" if is_light else "dark"
        characters += [
            Component(id=-1, box=word.box, score=score, polarity=polarity, word=word.id)
            for _ in range(len(arrays[0]))
        ]
    windows, painted, inks = map(np.concatenate, zip(*found, strict=True))
    masks = MaskBatch.packed(windows, np.array(scales), painted)
    state_ink(characters, record, masks, inks)
    return characters, masks


@kernel
def _placed(
    outline: np.ndarray, scale: float, left: int, top: int
) -> tuple[np.ndarray, np.ndarray]:
    """An outline's corners in a view; and as OpenCV draws them, from centres in quarter pixels."""
    corners, vertices = np.empty_like(outline), np.empty(outline.shape, np.int32)
    for at in range(len(outline)):
        for axis, origin in enumerate((left, top)):
            corners[at, axis] = outline[at, axis] * scale - origin
            vertices[at, axis] = round((corners[at, axis] - 0.5) * 4)
    return corners, vertices


@kernel
def _segment(
    view: tuple[np.ndarray, int, int, float],
    word: tuple[np.ndarray, np.ndarray, float],
    ground: tuple[np.ndarray, float, bool],
    frames: np.ndarray,
    candidates: np.ndarray,
    tolerance: float,
    with_marks: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """The windows, pixels and inks of a word's characters, and whether they are light.

    `frames` and `candidates` come in full-size pixels, and are moved into the view in place.
    """
    (pixels, left, top, scale), (inside, corners, thickness) = view, word
    color, contrast, is_cropped_tight = ground
    for frame in frames:
        along, down = left * frame[0] - top * frame[1], left * frame[1] + top * frame[0]
        _move(frame[2:], scale, along, down)
    for candidate in candidates:
        _move(candidate[BOX:], scale, float(left), float(top))
    zones = zones_of(inside, thickness, is_cropped_tight)
    basic = basic_characters(candidates, pixels, zones, corners, thickness)
    if len(basic):
        cosine, sine, start, upper, end, lower = frames[0]
        is_stack = lower - upper > STACK_ASPECT * (end - start)
        x, y = (sine, cosine) if is_stack else (cosine, -sine)
        ink = ink_by_colors(pixels, basic, x, y, tolerance)
    else:
        ink = ink_against(pixels, color, contrast, 0.12 * thickness + 2)
    points, spans = separate_characters(ink, zones, frames, with_marks)
    inks, lift = describe(pixels, points, spans), 0.0
    for each in inks:
        for channel in range(3):
            lift += each[COLOR + channel] - each[BACKGROUND + channel]
    windows, _, painted = paint(points, spans, left, top)
    return windows, painted, inks, lift > 0


@kernel
def _move(box: np.ndarray, scale: float, x: float, y: float) -> None:
    for side in range(4):
        box[side] = box[side] * scale - (y if side % 2 else x)


def _surroundings(
    words: Sequence[Word],
) -> Iterator[tuple[Word, float, list[float], np.ndarray, np.ndarray]]:
    """Each word with its thickness, the box that is looked at, its outline, and the frames of it
    and of its neighbours, as `separate_characters` takes them."""
    counts = np.array([len(word.polygon) for word in words])
    points, starts = (
        np.array([p for w in words for p in w.polygon], float),
        counts.cumsum() - counts,
    )
    turns = np.radians([word.angle for word in words])
    axes = np.column_stack([np.cos(turns), np.sin(turns)])
    (x, y), (cosine, sine) = points.T, axes.repeat(counts, axis=0).T
    local = np.column_stack([x * cosine - y * sine, x * sine + y * cosine])
    frames = np.hstack([axes, *(f.reduceat(local, starts) for f in (np.minimum, np.maximum))])
    lengths, heights = np.array([length_and_height(word.polygon) for word in words]).T
    letters = np.minimum(heights, STACK_ASPECT * lengths)
    reach = np.maximum(_REACH[0] * abs(axes), _REACH[1]) * letters[:, None] + 2
    windows = np.array([word.box for word in words]) + np.hstack([-reach, reach])
    pairs = overlapping_pairs(windows).T
    pairs = np.hstack([pairs, pairs[::-1]])
    pairs = pairs[:, counts[pairs[1]] == 4]  # The box round a curve says little.
    owners, seen = np.hstack([np.tile(np.arange(len(words)), (2, 1)), pairs])
    near = frames[seen[owners.argsort(kind="stable")]]
    return zip(
        words,
        np.minimum(lengths, heights).tolist(),
        windows.tolist(),
        _split(points, counts),
        _split(near, np.bincount(owners)),
        strict=True,
    )


def _split(rows: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return [rows[start:end] for start, end in pairwise([0, *counts.cumsum().tolist()])]


def _members(record: Record) -> dict[int | None, list[int]]:
    """The positions of each word's components."""
    listed_in = {member: word.id for word in record.words for member in word.components}
    members = defaultdict(list)
    for position, component in enumerate(record.components):
        members[listed_in.get(component.id, component.word)].append(position)
    return members


def _identify(record: Record, characters: list[Component]) -> list[int]:
    """Give them ids, and return the positions of those that no neighbouring word has first.

    A character that was a component already keeps that one's id and, on busy ground, its score.
    """
    both, count = characters + record.components, len(characters)
    pairs, overlap = pairs_with_iou(np.array([each.box for each in both]).reshape(-1, 4))
    pairs = pairs[:, (overlap > _SAME_CHARACTER) & (pairs[0] < count)]
    inherited, rivals = set(), []
    for first, second in pairs.T.tolist():
        new, other = both[first], both[second]
        if second < count:
            rivals += [(first, second)] if new.word != other.word else []
        elif (
            new.id < 0
            and second not in inherited
            and (new.word, new.polarity) == (other.word, other.polarity)
        ):
            new.id, new.score = other.id, new.score or other.score
            new.parents, new.extra = other.parents, other.extra
            inherited.add(second)
    kept: list[int] = nms(np.array(rivals, int).reshape(-1, 2).T, np.arange(count)).tolist()
    for position in kept:
        if characters[position].id < 0:
            characters[position].id = record.new_id()
    return kept
