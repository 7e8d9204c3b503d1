"""What a recogniser makes of one outline."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from scenetext.core.picture import Picture
from scenetext.stages.reading.ctc import Character, score_of

LEGIBLE = 0.3
"""The least score of a reading that may add or join words."""
_SURE_SPACE = 0.6


class Piece(NamedTuple):
    """A run of characters between spaces."""

    text: str
    score: float
    end: float
    """Where the next piece begins, as a share of the outline's length."""


class Transcript(NamedTuple):
    pieces: list[Piece]
    upright: float
    """The log of how much likelier the strip is if it is the right way up than if it is not."""
    other_script: float = 0
    not_text: float = 0
    """Probabilities. A model that cannot tell gives 0."""

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)

    @property
    def score(self) -> float:
        return min((piece.score for piece in self.pieces), default=0)


class Recogniser(Protocol):
    def read(self, picture: Picture, polygon: np.ndarray) -> Transcript: ...


def pieces_of(
    characters: Sequence[Character], grey: np.ndarray, step: float, margin: float
) -> list[Piece]:
    """Split at the spaces. A `step`, and the `margin` at each end, are in columns of the strip."""
    runs: list[list[Character]] = [[]]
    spaces = []
    for character in characters:
        if not character.text.isspace():
            runs[-1].append(character)
        elif runs[-1] and character.score > _SURE_SPACE:
            runs.append([])
            spaces.append(character)
    runs = [run for run in runs if run]
    if _is_spread_out([run[0].text * len(run) for run in runs]):
        runs = [[run[0] for run in runs]]
    length = max(grey.shape[1] - 2 * margin, 1)
    ends = [(_gap(grey, (each.step + 0.5) * step) - margin) / length for each in spaces]
    return [
        Piece("".join(each.text for each in run), score_of(run), end)
        for run, end in zip(runs, [*ends[: max(len(runs) - 1, 0)], 1], strict=False)
    ]


def reworded(pieces: Sequence[Piece], text: str, score: float) -> list[Piece]:
    """The pieces with a better text. One with other spaces is left whole."""
    words = text.split()
    if len(words) == len(pieces):
        return [Piece(word, score, piece.end) for word, piece in zip(words, pieces, strict=True)]
    return [Piece("".join(words) if _is_spread_out(words) else text, score, 1)] if words else []


def _is_spread_out(words: Sequence[str]) -> bool:
    """Whether they are the letters of one word."""
    return len(words) > 2 and all(len(word) == 1 and word.isalpha() for word in words)


def _gap(grey: np.ndarray, column: float) -> float:
    """The middle of the barest columns nearby: CTC places a space only roughly."""
    reach = len(grey) // 3
    start = max(round(column) - reach, 0)
    ink = grey[len(grey) // 5 : -len(grey) // 5, start : round(column) + reach].std(axis=0)
    window = np.bartlett(min(len(grey) // 4, len(ink)) + 2)[1:-1]
    return float(start + np.convolve(ink, window, "valid").argmin() + len(window) / 2)
