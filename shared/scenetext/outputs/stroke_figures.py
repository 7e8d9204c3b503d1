"""What `gradfeat`, `cct` and `cnn-verify` did, after the stroke paper's figures 5, 8 and 9."""

import math

import cv2
import numpy as np

from scenetext.core.errors import InputError
from scenetext.core.geometry import box_corners
from scenetext.core.mask_batch import load_batch
from scenetext.core.masks import load_features
from scenetext.core.picture import Picture
from scenetext.core.records import Record, Word
from scenetext.core.straighten import straighten
from scenetext.outputs.drawing import backdrop_of, component_inks
from scenetext.outputs.replay import as_searched, last_turn, options_of, replayed
from scenetext.outputs.shapes import part, trace
from scenetext.outputs.sheets import FONT, PAPER, WHITE, heat, sheet, side_by_side
from scenetext.stages.stroke.gradients import DIRECTIONS, ZONES, normalised_patches
from scenetext.stages.stroke.sites import sites
from scenetext.stages.verify.options import CnnVerifyOptions
from scenetext.stages.verify.stage import polygon_seen, respond
from scenetext.stages.verify.strips import BACKGROUND, CHARACTERS, WIDTHS

CANDIDATE, RECOVERED = (255, 255, 255), (255, 109, 0)
CHARACTER, NOT_CHARACTER = (60, 200, 110), (240, 80, 80)
MOST_WORDS = 24
_PLANE, _ROW = 140, 56
_WORD_PANEL = (480, _ROW * (1 + len(WIDTHS)))


def gradient_planes(record: Record, picture: Picture, component_id: int | None) -> np.ndarray:
    """One component's patch, its eight planes, and their zone sums, which are its 200 features.

    The default is the component that the record scores best, or else the largest.
    """
    turn = last_turn(record, "gradfeat")
    state = _after(record, picture, turn)
    scores = {each.id: each.score or 0 for each in record.components}
    rows = [row for row, each in enumerate(state.components) if component_id in (None, each.id)]
    if not rows:
        wanted = "components" if component_id is None else f"component {component_id}"
        raise InputError(f"{record.label}: `gradfeat` saw no {wanted}")
    heights = [each.box[3] - each.box[1] for each in state.components]
    row = max(rows, key=lambda row: (scores.get(state.components[row].id, 0), heights[row]))
    component, masks = state.components[row], load_batch(state)
    view = next(v for v, rows in sites(state, as_searched(record, picture), masks) if row in rows)
    options = options_of(record, record.stages[turn])
    patch = normalised_patches(view, masks.take([row]), options.margin, options.mask_share)[0]
    planes = direction_planes(patch)
    zones = load_features(state, "gradfeat", [component.id]).reshape(DIRECTIONS, ZONES, ZONES)

    grey = cv2.normalize(patch, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    side = max(component.box[2] - component.box[0], heights[row])
    about = {
        f"component {component.id}": picture.view(_PLANE / side, component.box).pixels,
        "35 x 35 patch": _enlarged(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)),
        "gradient": _enlarged(_levels(planes.sum(axis=0))),
    }
    panels = {}
    for name, values in (("plane", planes), ("zones", zones.astype(np.float32))):
        for direction, plane in enumerate(values):
            panel = _enlarged(_levels(plane, values.max()))
            _point_along(panel, direction)
            panels[f"{name} {direction}"] = panel
    size = (_PLANE, _PLANE)
    return np.vstack([sheet(about, size, DIRECTIONS), sheet(panels, size, DIRECTIONS)])


def direction_planes(patch: np.ndarray) -> np.ndarray:
    """(8, 35, 35): what `gradient_features` sums over zones without ever holding it."""
    smooth = cv2.GaussianBlur(np.pad(patch, 3, "edge"), (5, 5), 1)
    dx, dy = (cv2.Sobel(smooth, -1, *order)[3:-3, 3:-3] for order in ((1, 0), (0, 1)))
    turns = np.arange(DIRECTIONS)[:, None, None] * math.tau / DIRECTIONS
    along = dx * np.cos(turns) + dy * np.sin(turns)
    across = dy * np.cos(turns) - dx * np.sin(turns)
    return np.maximum(along - np.abs(across), 0)  # The sides of Fig. 5's parallelogram.


def recovered_characters(record: Record, picture: Picture) -> np.ndarray:
    """The picture, the candidates that `cct` was given, and the characters that it left."""
    turn = last_turn(record, "cct")
    before, after = replayed(record, picture, record.stages[:turn]), _after(record, picture, turn)
    backdrop, scale = backdrop_of(record, picture)
    given, left = backdrop.copy(), backdrop
    for _, box, ink in component_inks(before, scale):
        part(given, box)[ink] = CANDIDATE
    recovered = 0
    for key, box, ink in component_inks(after, scale):
        is_new = key >= before.next_id
        part(left, box)[ink] = RECOVERED if is_new else CANDIDATE
        if is_new:
            trace(left, box_corners(box), RECOVERED, 1)
            recovered += 1
    return side_by_side(
        {
            "picture": picture.view(scale).pixels.copy(),
            f"{len(before.components)} candidates": given,
            f"{recovered} recovered": left,
        }
    )


def window_responses(record: Record, picture: Picture) -> np.ndarray:
    """The words that `cnn-verify` was given, dropped ones first, each over its histograms."""
    turn = last_turn(record, "cnn-verify")
    options = options_of(record, record.stages[turn])
    kept = {word.id: word for word in _after(record, picture, turn).words}
    given = {word.id: word for word in replayed(record, picture, record.stages[:turn]).words}
    dropped = [word for word in given.values() if word.id not in kept]
    words = [*dropped[: max(MOST_WORDS // 2, MOST_WORDS - len(kept))], *kept.values()][:MOST_WORDS]
    searched = as_searched(record, picture)
    panels = {
        f"word {word.id}: " + (f"kept, score {word.score}" if word.id in kept else "dropped"): (
            _histograms(word, searched, options)
        )
        for word in words
    }
    body = sheet(panels or {"no words": np.full((1, 1, 3), PAPER, np.uint8)}, _WORD_PANEL, 3)
    key = np.full((30, body.shape[1], 3), PAPER, np.uint8)
    shown = f"{len(words)} of {len(dropped) + len(kept)} words."
    meaning = "Each bar is a window's best class: up for a character, down for background."
    cv2.putText(key, f"{shown} {meaning}", (3, 20), FONT, 0.5, WHITE, 1, cv2.LINE_AA)
    return np.vstack([key, body])


def _after(record: Record, picture: Picture, turn: int) -> Record:
    """The record as a stage left it. If that was the last, it has the user's edits too."""
    if turn == len(record.stages) - 1 and "masks" in record.arrays:
        return record
    return replayed(record, picture, record.stages[: turn + 1])


def _histograms(word: Word, picture: Picture, options: CnnVerifyOptions) -> np.ndarray:
    """The word, and below it the paper's H for each window width k."""
    polygon = polygon_seen(word, options)
    responses = respond(picture, polygon, options)
    strip, margin = straighten(picture, polygon, _ROW), 44
    length = min(max(strip.shape[1], 24), _WORD_PANEL[0] - margin)
    canvas = np.zeros((*_WORD_PANEL[::-1], 3), np.uint8)
    canvas[:_ROW, margin : margin + length] = cv2.resize(strip, (length, _ROW))
    for index, (width, chances) in enumerate(zip(WIDTHS, responses, strict=True)):
        axis, reach = round((index + 1.6) * _ROW), 0.33 * _ROW
        cv2.putText(canvas, f"k={width:g}", (2, axis + 4), FONT, 0.4, WHITE, 1, cv2.LINE_AA)
        cv2.line(canvas, (margin, axis), (margin + length, axis), (90, 90, 90))
        inset = min(width * _ROW / strip.shape[1], 1) * length / 2
        xs = margin + np.linspace(inset, length - inset, len(chances))
        classes, scores = chances.argmax(axis=1), chances.max(axis=1)
        named = np.empty(0)
        for window in np.argsort(-scores, kind="stable").tolist():
            x, is_character = int(xs[window]), classes[window] != BACKGROUND
            end = axis - round(reach * scores[window]) * (1 if is_character else -1)
            cv2.line(canvas, (x, axis), (x, end), CHARACTER if is_character else NOT_CHARACTER, 2)
            if is_character and (np.abs(named - x) > 22).all():
                corner = (x - 4, axis - round(reach) - 3)
                cv2.putText(canvas, CHARACTERS[classes[window]], corner, FONT, 0.4, WHITE)
                named = np.append(named, x)
    return canvas


def _levels(values: np.ndarray, top: float | None = None) -> np.ndarray:
    return heat((values * (255 / max(top or values.max(), 1e-6))).astype(np.uint8))


def _enlarged(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, (_PLANE, _PLANE), interpolation=cv2.INTER_NEAREST_EXACT)


def _point_along(panel: np.ndarray, direction: int) -> None:
    """An arrow in the corner. Directions go clockwise from the right."""
    turn = direction * math.tau / DIRECTIONS
    x, y = round(9 * math.cos(turn)), round(9 * math.sin(turn))
    cv2.arrowedLine(panel, (13 - x, 13 - y), (13 + x, 13 + y), WHITE, 1, cv2.LINE_AA, tipLength=0.4)
