"""`cct` inside proposed words: each word's components give way to its characters."""

import math
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from scenetext.core.boxes import nms, pairs_with_iou
from scenetext.core.errors import UsageError
from scenetext.core.geometry import is_stack, text_axes, thickness
from scenetext.core.mask_batch import MaskBatch, load_batch, store_batch
from scenetext.core.picture import Picture, View
from scenetext.core.records import Component, Record, Word
from scenetext.stages.characters.ink import CORE, RIM, separate_characters
from scenetext.stages.stroke.growth import BACKGROUND, COLOR, INK_FIELDS, describe
from scenetext.stages.stroke.options import CctOptions
from scenetext.stages.stroke.regions import Regions
from scenetext.stages.stroke.sites import (
    sites,
    state_ink,
    word_scale,
    word_view,
)

_WORD_HEIGHT = 40
"""Masks are taken with the word between this many pixels high and twice that, or at full size."""
_SAME_CHARACTER = 0.6
"""Intersection over union."""
_FAINTEST, _LEAST_LIKELY = 0.35, 0.3
"""For a basic character, as shares of its word's usual contrast and best score."""


def segment_words(record: Record, picture: Picture, options: CctOptions) -> None:
    if options.rule != "contrast":
        raise UsageError("inside words, `cct` works only with --rule contrast")
    known = load_batch(record)
    known_inks = np.zeros((len(record.components), INK_FIELDS))
    for view, positions in sites(record, picture, known):
        known_inks[positions] = describe(view.pixels, *Regions.of(known.take(positions), view))
    members, words = _members(record), record.words
    batches, inks, characters = [], [np.zeros((0, INK_FIELDS))], []
    for word in words:
        view = word_view(picture, word, word_scale(word, _WORD_HEIGHT, 1))
        height = thickness(word.polygon)
        zones = _zones(word, view, height * view.scale)
        rim = cv2.mean(view.pixels, (zones == RIM).view(np.uint8))[:3]
        basic = _basic_characters(record.components, members[word.id], known_inks, word, rim)
        runs_down = len(basic) > 1 and is_stack(word.polygon)
        axes = text_axes(word.angle - 90 * runs_down)
        if basic:
            boxes = np.array([record.components[position].box for position in basic])
            centres = (boxes[:, :2] + boxes[:, 2:]) * (view.scale / 2) - (view.left, view.top)
            order = np.argsort(places := centres @ axes[0])
            places, colors = places[order], known_inks[basic][order]
        else:
            places, colors = np.zeros(1), _two_colors(view.pixels, zones)
        found = separate_characters(
            view.pixels, zones, axes, height * view.scale, places, colors, options.tolerance
        )
        batches.append(found.masks(view))
        inks.append(describe(view.pixels, *found))
        lighter = colors[0, COLOR : COLOR + 3].sum() > colors[0, BACKGROUND : BACKGROUND + 3].sum()
        polarity = "light" if lighter else "dark"
        characters += [
            Component(id=-1, box=word.box, polarity=polarity, word=word.id) for _ in found.spans
        ]
    masks = MaskBatch.joined(batches)
    state_ink(characters, record, masks, np.concatenate(inks))
    kept = _identify(record, characters)
    in_words = {position for word in words for position in members[word.id]}
    others = [position for position in range(len(known.starts)) if position not in in_words]
    record.keep_components([record.components[i] for i in others] + [characters[i] for i in kept])
    store_batch(record, MaskBatch.joined([known.take(others), masks.take(kept)]))


def _members(record: Record) -> dict[int | None, list[int]]:
    """The positions of each word's components."""
    listed_in = {member: word.id for word in record.words for member in word.components}
    members = defaultdict(list)
    for position, component in enumerate(record.components):
        members[listed_in.get(component.id, component.word)].append(position)
    return members


def _zones(word: Word, view: View, height: float) -> np.ndarray:
    zones = np.zeros(view.pixels.shape[:2], np.uint8)
    corners = np.array(word.polygon) * view.scale - (view.left + 0.5, view.top + 0.5)
    cv2.fillPoly(zones, [np.rint(corners * 4).astype(np.int32)], RIM, shift=2)
    side = 2 * round(0.22 * height) + 1
    return zones + cv2.erode(zones, np.ones((side, side), np.uint8)) * (CORE - RIM)


def _basic_characters(
    components: Sequence[Component],
    among: list[int],
    inks: np.ndarray,
    word: Word,
    rim: Sequence[float],
) -> list[int]:
    """The components to take colours from: likely characters, of the better supported polarity."""
    (left, top, right, bottom), height = word.box, thickness(word.polygon)
    votes: dict[str | None, dict[int, float]] = defaultdict(dict)
    contrasts = {}
    for position, ink in zip(among, inks[among].tolist(), strict=True):
        each = components[position]
        width, tall = each.box[2] - each.box[0], each.box[3] - each.box[1]
        across = min(each.box[2], right) - max(each.box[0], left)
        down = min(each.box[3], bottom) - max(each.box[1], top)
        if across > 0 and across * down >= 0.75 * width * tall and max(width, tall) > 0.3 * height:
            color, background = ink[COLOR : COLOR + 3], ink[BACKGROUND : BACKGROUND + 3]
            contrasts[position] = math.dist(color, background)
            # The rim of a word is mostly background, whatever its holes and plate may score.
            apart, near = math.dist(rim, color), math.dist(rim, background)
            score = 0.5 if each.score is None else each.score
            unlike_rim = (apart / (apart + near + 1e-6)) ** 2
            weight = min(math.sqrt(width * tall), height) * contrasts[position] * unlike_rim
            votes[each.polarity][position] = (score + 0.02) * weight
    best = max(votes.values(), key=lambda weights: sum(weights.values()), default={})
    if not best or not (total := sum(best.values())):
        return []
    contrast = sum(contrasts[position] * weight for position, weight in best.items()) / total
    score = max(components[position].score or 0 for position in best)
    # A faint or unlikely one would let the background through for its stretch of the word.
    return [
        position
        for position in best
        if contrasts[position] >= _FAINTEST * contrast
        and (components[position].score or 0) >= _LEAST_LIKELY * score
    ]


def _two_colors(pixels: np.ndarray, zones: np.ndarray) -> np.ndarray:
    """One ink for a word without any likely character, such as a faint or blurred one.

    Otsu's threshold splits its pixels, and the ink is the side that is commoner in its core.
    """
    ink, inside = np.zeros((1, INK_FIELDS)), zones > 0
    if inside.any():
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        light = grey > cv2.threshold(grey[inside], 0, 1, cv2.THRESH_OTSU)[0]
        core = zones == CORE
        if np.count_nonzero(light & core) * light.size < light.sum() * np.count_nonzero(core):
            light = ~light
        if (light & inside).any() and (~light & inside).any():
            for field, side in ((COLOR, light), (BACKGROUND, ~light)):
                ink[0, field : field + 3] = cv2.mean(pixels, (side & inside).view(np.uint8))[:3]
    return ink


def _identify(record: Record, characters: list[Component]) -> list[int]:
    """Give them ids, and return the positions of those that no neighbouring word has first.

    A character that was a component already keeps that one's id and score.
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
            new.id, new.score = other.id, other.score
            new.parents, new.extra = other.parents, other.extra
            inherited.add(second)
    kept: list[int] = nms(np.array(rivals, int).reshape(-1, 2).T, np.arange(count)).tolist()
    for position in kept:
        if characters[position].id < 0:
            characters[position].id = record.new_id()
    return kept
