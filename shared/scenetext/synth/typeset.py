"""Setting words in lines and columns, while keeping track of whose ink each pixel is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np
from numpy.typing import NDArray

from scenetext.synth import tokens
from scenetext.synth.fonts import Face, Fonts, Glyph, advance, covers, glyph
from scenetext.synth.scripts import LATIN, Script, number

Run = list[tuple[str, Glyph]]  # One word: its clusters and their glyphs, in reading order.
_LEAST_SIDE = 0.5
"""In ems. The outline of a smaller word, such as "I" or "-", is widened so that it is learnt."""


@dataclass(frozen=True)
class Word:
    """`outline` has n points along the top, then n back along the bottom."""

    clusters: list[str]
    outline: NDArray[np.float64]
    first_label: int  # Its clusters are labelled with consecutive numbers from here.
    legible: bool = True

    @property
    def text(self) -> str:
        return "".join(self.clusters)


@dataclass(frozen=True)
class Block:
    """Typeset text: ink coverage, the label of the cluster at each pixel (or 0), and the words."""

    ink: NDArray[np.uint8]
    labels: NDArray[np.uint16]
    words: list[Word]


@dataclass(frozen=True)
class Style:
    """`size` is in pixels to the em; `tracking`, `space` and `embolden` are in ems."""

    script: Script
    face: Face
    size: int
    case: str = "mixed"
    tracking: float = 0
    space: float = 0.3
    embolden: float = 0
    numbers: float = 0.08  # The probability that a word is a number or another token.

    def spell(self, clusters: list[str]) -> Run:
        """The glyphs for a word, less any that the font lacks."""
        drawn = (
            (cluster, glyph(self.face, self.size, cluster, round(self.embolden * self.size)))
            for cluster in clusters
            if covers(self.face, cluster)
        )
        return [(cluster, shape) for cluster, shape in drawn if shape]

    def spell_text(self, text: str) -> list[Run]:
        return [run for word in text.split() if (run := self.spell(list(word)))]

    def word(self, rng: Random) -> Run:
        if rng.random() < self.numbers:
            return self.spell(number(rng) if rng.random() < 0.4 else list(tokens.token(rng)))
        clusters = self.script.word(rng)
        if self.case == "upper":
            clusters = [cluster.upper() for cluster in clusters]
        elif self.case == "title":
            clusters[0] = clusters[0].upper()
        run = self.spell(clusters)
        return run if any(cluster[0].isalnum() for cluster, _ in run) else []

    def width(self, runs: Sequence[Run]) -> float:
        advances = [shape.advance + self.tracking * self.size for run in runs for _, shape in run]
        return sum(advances) + self.space * self.size * (len(runs) - 1)

    def fitted(self, runs: Iterable[Run], width: float) -> list[Run]:
        """The first words that fit in `width`. A lone word is cut short to fit."""
        fitting: list[Run] = []
        for run in filter(None, runs):
            if (length := self.width([run])) > width:
                ends = np.cumsum([self.width([[piece]]) for piece in run])
                return fitting or list(filter(None, [run[: ends.searchsorted(width)]]))
            fitting.append(run)
            width -= length + self.space * self.size
        return fitting

    def line(self, rng: Random, width: float, most: int = 99) -> list[Run]:
        """Up to `most` random words that fit in `width`."""
        return self.fitted((self.word(rng) for _ in range(most)), width)


def plain_style(rng: Random, fonts: Fonts, script: Script, size: int) -> Style:
    face = fonts.pick_face(rng, script, plain=True)
    case = rng.choice(("mixed", "mixed", "mixed", "title", "upper"))
    space = max(advance(face, " "), 0.22) * rng.uniform(1, 1.2) + 0.3 * script.square
    return Style(script, face, size, case, space=space)


def monospaced_style(rng: Random, fonts: Fonts, size: int) -> Style:
    face = fonts.pick_monospaced(rng)
    return Style(LATIN, face, size, space=advance(face, " "))


def display_style(rng: Random, fonts: Fonts, script: Script, size: int) -> Style:
    tracking = 0.0
    if not script.joined:
        tracking = rng.choices((0, -0.03, 0.07, 0.18, 0.45), (50, 12, 22, 11, 5))[0]
    if script.square and rng.random() < 0.15:  # Names on signs are spread to fill the board.
        tracking = rng.uniform(0.3, 0.8)
    gap = rng.choice((0.22, 0.28, 0.33, 0.4, 0.55, 0.9)) + 0.35 * script.square
    return replace(
        plain_style(rng, fonts, script, size),
        face=fonts.pick_face(rng, script, plain=rng.random() < 0.25),
        case=rng.choice(("mixed", "title", "title", "upper", "upper", "upper")),
        tracking=tracking,
        space=gap + 1.6 * max(tracking, 0),
        embolden=rng.choice((0, 0, 0, 0.02, 0.04)),
    )


@dataclass
class Galley:
    """Collects words at any coordinates, and then makes a block of them."""

    _words: list[list[tuple[str, Glyph, int, int]]] = field(default_factory=list)
    _least_sides: list[float] = field(default_factory=list)
    _symbols: list[tuple[str, Glyph, int, int]] = field(default_factory=list)

    def add_line(self, style: Style, runs: list[Run], x: float, baseline: float) -> None:
        for run in runs:
            backwards = style.script.right_to_left and run[0][0] > "\u0590" and run[0][0].isalpha()
            placed = []
            for cluster, shape in reversed(run) if backwards else run:
                placed.append((cluster, shape, round(x) + shape.left, round(baseline) + shape.top))
                x += shape.advance + style.tracking * style.size
            self._words.append(placed[::-1] if backwards else placed)
            self._least_sides.append(_LEAST_SIDE * style.size)
            x += style.space * style.size

    def add_column(self, run: Run, centre: float, top: int, gap: int) -> None:
        """Stack a word's letters, upright, one under another."""
        pitch = max(shape.ink.shape[0] for _, shape in run) + gap
        placed = []
        for row, (cluster, shape) in enumerate(run):
            height, width = shape.ink.shape
            y = top + row * pitch + (pitch - height) // 2
            placed.append((cluster, shape, round(centre - width / 2), y))
        self._words.append(placed)
        self._least_sides.append(_LEAST_SIDE * pitch)

    def add_symbol(self, mask: NDArray[np.uint8], left: float, top: float) -> None:
        """Ink that is painted as the letters are, but is no word."""
        self._symbols.append(("", Glyph(mask, 0, 0, 0), round(left), round(top)))

    def block(self, margin_x: int, margin_y: int) -> Block | None:
        """Just large enough for the words and these margins. None if nothing was set."""
        if not self._words:
            return None
        boxes = np.array([_bounds(placed) for placed in (*self._words, self._symbols) if placed])
        margin = np.array([margin_x, margin_y])
        origin = boxes[:, :2].min(axis=0) - margin
        width, height = (boxes[:, 2:].max(axis=0) + margin - origin).tolist()
        return self.page(width, height, origin.tolist())

    def page(self, width: int, height: int, origin: Sequence[int] = (0, 0)) -> Block | None:
        """The words that lie wholly on a page with its top left at `origin`, if any do."""
        ink = np.zeros((height, width), np.uint8)
        labels = np.zeros((height, width), np.uint16)
        words = []
        label = 1
        for placed, least in zip(self._words, self._least_sides, strict=True):
            box = np.subtract(_bounds(placed), [*origin, *origin])
            if min(box[0], box[1], width - box[2], height - box[3]) < 0:
                continue
            lack = np.maximum(least - (box[2:] - box[:2]), 0) / 2
            corners = np.r_[box[:2] - lack, box[2:] + lack][[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
            words.append(Word([cluster for cluster, *_ in placed], corners, label))
            for _, shape, x, y in placed:
                (rows, columns), left, top = shape.ink.shape, x - origin[0], y - origin[1]
                window = np.s_[top : top + rows, left : left + columns]
                np.maximum(ink[window], shape.ink, out=ink[window])
                labels[window][shape.ink > 96] = label
                label += 1
        for _, shape, x, y in self._symbols:
            under = ink[y - origin[1] :, x - origin[0] :][: len(shape.ink), : shape.ink.shape[1]]
            np.maximum(under, shape.ink, out=under)
        return Block(ink, labels, words) if words else None


def _bounds(placed: list[tuple[str, Glyph, int, int]]) -> tuple[int, int, int, int]:
    return (
        min(x for _, _, x, _ in placed),
        min(y for _, _, _, y in placed),
        max(x + shape.ink.shape[1] for _, shape, x, _ in placed),
        max(y + shape.ink.shape[0] for _, shape, _, y in placed),
    )
