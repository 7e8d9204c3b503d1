"""Replace each proposed word's components by its characters: all its ink, with its marks."""

import math
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from scenetext.core.binarise import ink_against
from scenetext.core.boxes import nms, overlapping_pairs, pairs_with_iou
from scenetext.core.errors import UsageError
from scenetext.core.geometry import extent_of, text_height, thickness
from scenetext.core.ground import corners_in, ground_of, is_cropped_tight
from scenetext.core.mask_batch import MaskBatch, load_batch, store_batch
from scenetext.core.picture import Picture, View
from scenetext.core.records import Component, Record, Word
from scenetext.stages.characters.colors import ink_by_colors
from scenetext.stages.characters.patches import RIM, separate_characters
from scenetext.stages.stroke.growth import BACKGROUND, COLOR, INK_FIELDS, describe
from scenetext.stages.stroke.options import CctOptions
from scenetext.stages.stroke.regions import Regions
from scenetext.stages.stroke.sites import sites, state_ink, word_scale

_WORD_HEIGHT = 40
"""Masks are taken with the word between this many pixels high and twice that, or at full size."""
_PRINT = 24
"""In thinner words on clean ground, a point is too pale to be told by the letters' colours."""
_SMALL = 14
"""Thinner words are enlarged twice, or their points and gaps would be a pixel or none."""
_REACH = (1.3, 0.6)
"""How far from a word its marks are sought, along and across it, in heights."""
_SAME_CHARACTER = 0.6
"""Intersection over union."""


def segment_words(record: Record, picture: Picture, options: CctOptions) -> None:
    if options.rule != "contrast":
        raise UsageError("inside words, `cct` works only with --rule contrast")
    known = load_batch(record)
    known_inks = np.zeros((len(record.components), INK_FIELDS))
    for view, positions in sites(record, picture, known):
        known_inks[positions] = describe(view.pixels, *Regions.of(known.take(positions), view))
    members, surroundings = _members(record), _Surroundings(record.words)
    batches, inks, characters = [], [np.zeros((0, INK_FIELDS))], []
    for index, word in enumerate(record.words):
        enlargement = 2 if thickness(word.polygon) < _SMALL else 1
        scale = word_scale(word, _WORD_HEIGHT, enlargement)
        view = picture.view(scale, surroundings.windows[index])
        ground, zones = ground_of(view, word.polygon), _zones(word, view)
        is_print = ground.is_clean and thickness(word.polygon) < _PRINT
        own, ink = members[word.id], None
        if own and not (is_print or is_cropped_tight(view, word.polygon)):
            components = [record.components[position] for position in own]
            ink = ink_by_colors(
                view, word, zones == RIM, components, known_inks[own], options.tolerance
            )
        if ink is None:
            side = 0.12 * thickness(word.polygon) * scale + 2
            ink = ink_against(view.pixels, ground.color, ground.contrast, side)
        with_marks = ground.is_clean and len(word.polygon) == 4
        frames = surroundings.frames_in(view, index)
        found = separate_characters(ink, zones, frames, with_marks=with_marks)
        batches.append(found.masks(view))
        inks.append(described := describe(view.pixels, *found))
        lift = (
            described[:, COLOR : COLOR + 3].sum() - described[:, BACKGROUND : BACKGROUND + 3].sum()
        )
        score, polarity = 1.0 if ground.is_clean else None, "light" if lift > 0 else "dark"
        characters += [
            Component(id=-1, box=word.box, score=score, polarity=polarity, word=word.id)
            for _ in range(len(found.spans))
        ]
    masks = MaskBatch.joined(batches)
    state_ink(characters, record, masks, np.concatenate(inks))
    kept = _identify(record, characters)
    in_words = {position for word in record.words for position in members[word.id]}
    others = [position for position in range(len(known.starts)) if position not in in_words]
    record.keep_components([record.components[i] for i in others] + [characters[i] for i in kept])
    store_batch(record, MaskBatch.joined([known.take(others), masks.take(kept)]))


class _Surroundings:
    """The part of the picture that is looked at for each word, and the other words in it."""

    def __init__(self, words: Sequence[Word]) -> None:
        frames = [_frame(word) for word in words]
        self._frames = np.array(frames).reshape(-1, 6)
        heights = np.array([text_height(word.polygon) for word in words])
        turn = abs(self._frames[:, :2])
        reach = np.maximum(_REACH[0] * turn, _REACH[1]) * heights[:, None] + 2
        windows = np.array([word.box for word in words]).reshape(-1, 4) + np.hstack([-reach, reach])
        self.windows: list[list[float]] = windows.tolist()
        self._near = [[index] for index in range(len(words))]
        for pair in overlapping_pairs(windows).tolist():
            for one, other in (pair, pair[::-1]):
                if len(words[other].polygon) == 4:  # The box round a curve says little.
                    self._near[one].append(other)

    def frames_in(self, view: View, index: int) -> np.ndarray:
        """The frames of a word and its neighbours, as `separate_characters` takes them."""
        frames, x, y = self._frames[self._near[index]], view.left, view.top
        frames[:, 2:] *= view.scale
        frames[:, 2:] -= frames[:, :2] @ ((x, y, x, y), (-y, x, -y, x))
        return frames


def _frame(word: Word) -> tuple[float, ...]:
    turn = math.radians(word.angle)
    return math.cos(turn), math.sin(turn), *extent_of(word.polygon, word.angle)[1:]


def _members(record: Record) -> dict[int | None, list[int]]:
    """The positions of each word's components."""
    listed_in = {member: word.id for word in record.words for member in word.components}
    members = defaultdict(list)
    for position, component in enumerate(record.components):
        members[listed_in.get(component.id, component.word)].append(position)
    return members


def _zones(word: Word, view: View) -> np.ndarray:
    zones: np.ndarray = np.zeros(view.pixels.shape[:2], np.uint8)
    corners = np.rint((corners_in(view, word.polygon) - 0.5) * 4).astype(np.int32)
    cv2.fillPoly(zones, [corners], RIM, shift=2)
    side = 2 * round(0.22 * thickness(word.polygon) * view.scale) + 1
    if is_cropped_tight(view, word.polygon):  # Or its stems would pass for rules.
        zones = cv2.dilate(zones, np.ones((side // 2 | 1,) * 2, np.uint8))
    return zones + cv2.erode(zones, np.ones((side, side), np.uint8))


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
