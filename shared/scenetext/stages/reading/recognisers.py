"""Our own recogniser, and PaddleOCR's for the scripts that it lacks."""

import math
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from onnxruntime import InferenceSession

from scenetext.core.errors import UsageError
from scenetext.core.geometry import length_and_height
from scenetext.core.networks import network
from scenetext.core.picture import Picture
from scenetext.core.stage import model_path
from scenetext.core.straighten import straighten
from scenetext.stages.reading.ctc import best_path, likely_texts, score_of
from scenetext.stages.reading.strips import (
    ROWS,
    STRIDE,
    UPSIDE_DOWN_SHARE,
    Kind,
    columns_for,
    standardised,
)
from scenetext.stages.reading.transcript import Recogniser, Transcript, pieces_of, reworded
from scenetext.stages.reading.voting import vote

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LEFT_TO_RIGHT_RUN = re.compile(r"[A-Za-z\d]+(?:[.,:/%+-][A-Za-z\d]+)*|.")


class _Look(NamedTuple):
    """How a word is cut: its margins in heights, and a factor for its width."""

    along: float
    across: float
    stretch: float


_FIRST_LOOK = _Look(0.05, 0.04, 1)
_MORE_LOOKS = (
    _Look(0.06, 0.02, 0.75),
    _Look(0.05, 0, 1.35),
    _Look(0.18, 0.1, 1.05),
    _Look(0, -0.08, 1),
)
_SURE, _AGREED = 0.95, 0.7
"""The scores that end the looking: of the first look, and of a vote among several."""
_LONG, _STEPS_EACH = 10, 3.6
"""A token of more characters is widened until each has so many steps."""


class OwnRecogniser:
    def __init__(self, session: InferenceSession, dictionary: bool) -> None:
        self._session, self._dictionary = session, dictionary
        self._alphabet = session.get_modelmeta().custom_metadata_map["alphabet"]

    def _run(
        self, picture: Picture, polygon: np.ndarray, look: _Look, widen: float = 1
    ) -> list[np.ndarray]:
        """The strip, its characters' probabilities, and the logs of its kinds'."""
        strip = straighten(picture, polygon, ROWS, look.along, look.across)
        size = (columns_for(widen * look.stretch * strip.shape[1] / ROWS), ROWS)
        grey = cv2.resize(cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY), size)
        return [grey, *self._session.run(None, {"strip": standardised(grey)[None, None]})]

    def read(self, picture: Picture, polygon: np.ndarray) -> Transcript:
        grey, probabilities, logs = self._run(picture, polygon, _FIRST_LOOK)
        characters = best_path(probabilities, self._alphabet)
        widen = _STEPS_EACH * len(characters) / len(probabilities)
        if len(characters) > _LONG and widen > 1:  # Two like narrow letters would run together.
            grey, probabilities, logs = self._run(picture, polygon, _FIRST_LOOK, widen)
            characters = best_path(probabilities, self._alphabet)
        else:
            widen = 1
        kinds = np.exp(logs).tolist()
        latin = kinds[Kind.UPRIGHT] + kinds[Kind.UPSIDE_DOWN]
        upright = float(logs[Kind.UPRIGHT] - logs[Kind.UPSIDE_DOWN]) + math.log(UPSIDE_DOWN_SHARE)
        pieces = pieces_of(characters, grey, STRIDE / 2, _FIRST_LOOK.along * widen * ROWS)
        if kinds[Kind.UPRIGHT] > 0.3 and (not pieces or score_of(characters) < _SURE):
            texts = [likely_texts(probabilities, self._alphabet)]
            for look in _MORE_LOOKS:
                seen = self._run(picture, polygon, look, widen)[1]
                texts.append(likely_texts(seen, self._alphabet))
                text, score = vote(texts, dictionary=self._dictionary)
                if score > _AGREED:
                    break
            pieces = reworded(pieces, text, score)
        pieces = [piece._replace(score=latin * piece.score) for piece in pieces]
        return Transcript(pieces, latin * upright, kinds[Kind.OTHER_SCRIPT], kinds[Kind.NOT_TEXT])


class PaddleRecogniser:
    _MARGIN = 0.1

    def __init__(self, session: InferenceSession, path: Path) -> None:
        pixels, probabilities = session.get_inputs()[0], session.get_outputs()[0]
        if len(pixels.shape) != 4 or pixels.shape[1] != 3 or len(probabilities.shape) != 3:
            raise UsageError(
                f"{path}: not from `scenetext train reader`, nor a PaddleOCR recogniser"
            )
        self._session, self._input = session, pixels.name
        self._rows = pixels.shape[2] if isinstance(pixels.shape[2], int) else 48
        self._alphabet = [*_listed_characters(session, path), " "]
        classes = self._probabilities(np.zeros((self._rows, 1, 3), np.uint8))[0].shape[1]
        if classes - 1 not in (len(self._alphabet), len(self._alphabet) - 1):
            listed = len(self._alphabet) - 1
            raise UsageError(f"{path}: reads {classes - 2} characters, but its list has {listed}")

    def _probabilities(self, strip: np.ndarray) -> tuple[np.ndarray, float]:
        """And the columns in a step."""
        planes = np.zeros((1, 3, self._rows, max(strip.shape[1], 2 * self._rows)), np.float32)
        planes[0, :, :, : strip.shape[1]] = strip.transpose(2, 0, 1)[::-1] / 127.5 - 1
        probabilities = self._session.run(None, {self._input: planes})[0][0]
        return probabilities, planes.shape[3] / len(probabilities)

    def read(self, picture: Picture, polygon: np.ndarray) -> Transcript:
        strip = straighten(picture, polygon, self._rows, self._MARGIN)
        probabilities, step = self._probabilities(strip)
        found = best_path(probabilities, self._alphabet)
        found = [each for each in found if (each.step - 1) * step < strip.shape[1]]
        pieces = pieces_of(found, strip[..., 1], step, self._MARGIN * self._rows)
        if any(_RIGHT_TO_LEFT.search(piece.text) for piece in pieces):  # It reads from the left.
            text = logical_order(" ".join(piece.text for piece in pieces))
            pieces = [pieces[-1]._replace(text=text, score=min(each.score for each in pieces))]
        # These models do not say which way up a word is, but are unsure of one that is not.
        length, height = length_and_height(polygon)
        doubt = 1.001 - (np.mean([each.score for each in found]) if found else 0.5)
        return Transcript(pieces, -min(length / height, 3) * math.log(doubt / 0.05))


def logical_order(text: str) -> str:
    """Right-to-left text that was read from the left. Numbers and Latin keep their direction."""
    return "".join(_LEFT_TO_RIGHT_RUN.findall(text)[::-1])


def _listed_characters(session: InferenceSession, path: Path) -> list[str]:
    listed, beside = session.get_modelmeta().custom_metadata_map, path.with_suffix(".txt")
    if "character" not in listed and not beside.is_file():
        raise UsageError(f"{path}: has no list of its characters; save PaddleOCR's as {beside}")
    text = listed.get("character") or beside.read_text("utf-8-sig")
    return text.removesuffix("\n").split("\n")


@cache
def recogniser(model: str, dictionary: bool) -> Recogniser:
    session = network(model)
    if [output.name for output in session.get_outputs()] == ["characters", "kinds"]:
        return OwnRecogniser(session, dictionary)
    return PaddleRecogniser(session, model_path(model))
