"""Single words in grey, among their neighbours, for training the reader.

Training takes a thousand a second, so glyphs are drawn once, and a word is only their ink laid
side by side. Framing, blur and noise are the trainer's, which gives them to real words too.
"""

import string
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.synth import symbols, tokens
from scenetext.synth.fonts import Face, Fonts, Glyph, covers, glyph
from scenetext.synth.paint import Pixels, clouds, dotted, grown
from scenetext.synth.scripts import COMMON_WORDS, LATIN, Script, dictionary_word, number
from scenetext.synth.typeset import Style, display_style, monospaced_style, plain_style

_EM = 36
_SCREEN_SIZES = (10, 11, 12, 13, 14, 16, 18, 22)
"""Small type is drawn at its own size, since hinting changes its shapes."""
_STYLES = {"sign": 8000, "paper": 600, "screen": 600}
_LONGEST = 26
_FOREIGN_WORDS = 10_000
"""Other scripts have too many glyphs to keep, so this many whole words are kept instead."""
_EASILY_CONFUSED = (
    "rn",
    "rn",
    "m",
    "ll",
    "ll",
    "l",
    "fi",
    "fl",
    "ff",
    "il",
    "vv",
    "l1",
    "O0",
    "//",
)
_LIGATURES = {"fi": "\ufb01", "fl": "\ufb02", "ff": "\ufb00"}
_ENDINGS = "...,,,,::;!!?)-'\"*/%®™"
_DRESSES = (
    "({})",
    "({}",
    '"{}"',
    '"{}',
    "'{}'",
    "[{}]",
    "«{}»",
    "¿{}",
    "¡{}!",
    "{}'s",
    "-{}",
    "#{}",
)


class Rendered(NamedTuple):
    pixels: Pixels
    box: tuple[int, int, int, int]
    """Tight round the word's ink."""
    text: str | None
    """Empty for a symbol, and None for a word in a script other than Latin."""
    medium: str
    """`sign`, `paper` or `screen`."""


@cache
def _glyph(face: Face, size: int, character: str) -> Glyph | None:
    return glyph(face, size, character) if covers(face, character) else None


@cache
def _has_only_capitals(face: Face) -> bool:
    shapes = [_glyph(face, _EM, letter) for letter in "aezZ"]
    heights = [shape.ink.shape[0] if shape else 0 for shape in shapes]
    return min(heights[:3]) > 0.92 * heights[3]


def _side_by_side(shapes: Sequence[Glyph], tracking: float) -> Pixels:
    """The glyphs' ink, cropped."""
    pen, boxes = 0.0, []
    for shape in shapes:
        (rows, columns), x = shape.ink.shape, round(pen) + shape.left
        boxes.append((x, shape.top, x + columns, shape.top + rows))
        pen += shape.advance + tracking
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    x, y = min(lefts), min(tops)
    ink = np.zeros((max(bottoms) - y, max(rights) - x), np.uint8)
    for shape, (left, top, right, bottom) in zip(shapes, boxes, strict=True):
        window = ink[top - y : bottom - y, left - x : right - x]
        np.maximum(window, shape.ink, out=window)
    return ink


def _stacked(shapes: Sequence[Glyph], gap: float) -> Pixels:
    """A column of upright letters, turned so that it runs from the left."""
    turned = [np.rot90(shape.ink) for shape in shapes]
    return _side_by_side([Glyph(ink, 0, -len(ink) // 2, ink.shape[1]) for ink in turned], gap)


def _arched(rng: Random, ink: Pixels) -> Pixels:
    height, width = ink.shape
    rise = rng.choice((-1, 1)) * min(rng.uniform(0.03, 0.22) * width, 1.1 * height)
    x = np.linspace(-1, 1, width + height, dtype=np.float32)[None] * (1 + height / width)
    y = np.arange(-abs(rise), height + abs(rise), dtype=np.float32)[:, None] - rise * x * x
    across = (x + 1) * width / 2 + (y - height / 2) * x * (4 * rise / width)
    return _cropped(cv2.remap(ink, across, y, cv2.INTER_LINEAR))


def _cropped(ink: Pixels) -> Pixels:
    x, y, width, height = cv2.boundingRect(ink)
    return ink[y : y + height, x : x + width] if width else ink


def _paste(page: Pixels, ink: Pixels, x: int, y: int) -> None:
    ink = ink[max(-y, 0) :, max(-x, 0) :]
    window = page[max(y, 0) :, max(x, 0) :][: ink.shape[0], : ink.shape[1]]
    np.maximum(window, ink[: window.shape[0], : window.shape[1]], out=window)


def _blend(below: Pixels, mask: Pixels, above: Pixels) -> Pixels:
    kept = cv2.multiply(below, ~mask, scale=1 / 255)
    return cv2.add(kept, cv2.multiply(above, mask, scale=1 / 255))


class WordRenderer:
    def __init__(
        self, fonts: Fonts, alphabet: str, vocabulary: Sequence[str], textures: Sequence[Pixels]
    ) -> None:
        """Without a `vocabulary` it uses the system's. `textures` are grey, and free of text."""
        self._fonts, self._textures = fonts, textures
        self._alphabet = set(alphabet)
        self._vocabulary = [word for word in vocabulary if self._alphabet.issuperset(word)]
        self._accented = [each for each in alphabet if each.islower() and not each.isascii()]
        self._marks = [each for each in alphabet if not each.isalnum() and each != " "]
        self._others = [script for script in fonts.scripts if script.name != LATIN.name]
        self._foreign = lru_cache(_FOREIGN_WORDS)(self._draw_foreign)
        self._style = cache(self._pick_style)
        self._neighbour: Pixels = np.zeros((1, 1), np.uint8)

    def draw(self, rng: Random) -> Rendered:
        medium = rng.choices(("sign", "paper", "screen"), (68, 14, 18))[0]
        size, kind = _EM, rng.random()
        text: str | None
        if kind < 0.06 and self._others:
            ink, text = self._foreign(rng.randrange(_FOREIGN_WORDS)), None
        elif kind > 0.992:
            ink, text = self._symbol(rng), ""
        else:
            ink, text, size = self._latin(rng, medium)
        page, box = self._among_neighbours(rng, ink, size, medium)
        pixels = self._sign(rng, page) if medium == "sign" else self._printed(rng, page, medium)
        return Rendered(pixels, box, text, medium)

    def _word(self, rng: Random) -> str:
        kind = rng.random()
        if kind < 0.06:  # No language's, so that codes and names are not bent towards words.
            return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(1, 7)))
        if kind < 0.1:
            return rng.choice(COMMON_WORDS.split())
        choices = rng.choices(self._vocabulary or [dictionary_word(rng)], k=rng.choice((1, 1, 4)))
        word = min(choices, key=len)
        if kind < 0.13:
            at = rng.randrange(len(word))
            word = word[:at] + rng.choice(self._accented) + word[at + 1 :]
        return word

    def _token(self, rng: Random, medium: str) -> str:
        kind = rng.random()
        if kind < (0.3 if medium == "sign" else 0.05):
            return "".join(number(rng))
        if kind > 0.94:
            return rng.choice(tokens.statement(rng).split())
        if kind > 0.88:
            return "".join(rng.sample([rng.choice(self._marks), tokens.count(rng)], 2))
        return tokens.token(rng)

    def _text(self, rng: Random, style: Style, medium: str) -> str:
        if rng.random() < (0.14 if medium == "sign" else 0.5):
            return self._token(rng, medium)
        if rng.random() < 0.03:
            return tokens.spoken(rng)
        word, kind = self._word(rng), rng.random()
        if style.case != "mixed":
            word = word.upper() if style.case == "upper" else word[0].upper() + word[1:]
        if kind < (0.07 if medium == "sign" else 0.2):
            return word + rng.choice(_ENDINGS)
        if kind > 0.98:
            return word + rng.choice("--/&.") + self._word(rng)
        return rng.choice(_DRESSES).format(word) if kind > 0.96 else word

    def _pick_style(self, medium: str, seed: int) -> Style:
        rng = Random(seed)
        size = rng.choice(_SCREEN_SIZES) if medium == "screen" else _EM
        if medium == "sign":
            return display_style(rng, self._fonts, LATIN, size)
        if rng.random() < 0.22:
            return monospaced_style(rng, self._fonts, size)
        return plain_style(rng, self._fonts, LATIN, size)

    def _latin(self, rng: Random, medium: str) -> tuple[Pixels, str, int]:
        """The ink, the text and the size."""
        style = self._style(medium, rng.randrange(_STYLES[medium]))
        size, text = style.size, self._text(rng, style, medium)
        if rng.random() < 0.07:
            text += " " + self._text(rng, style, medium)
        elif rng.random() < 0.025:  # The words that a detector most often joins to the next.
            text = f"{rng.choice(('a', 'I', 'A', 'It', 'of', 'in', 'to', '-', '&'))} {text}"
        if medium != "sign" and any(map(str.islower, text)) and rng.random() < 0.25:
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(_EASILY_CONFUSED) + text[at:]
        if medium == "sign" and self._fonts.seven_segment and rng.random() < 0.01:
            face = rng.choice(self._fonts.seven_segment)
            style = replace(style, face=face, tracking=0.04)
            text = "".join(mark for mark in tokens.amount(rng) if mark in "-.0123456789")
        if _has_only_capitals(style.face):
            text = text.upper()
        start = rng.randint(0, max(len(text) - _LONGEST, 0))
        text = text[start : start + _LONGEST].strip()
        space = Glyph(np.zeros((0, 0), np.uint8), 0, 0, style.space * size)
        drawn = text
        for letters, ligature in _LIGATURES.items():
            if letters in text and rng.random() < 0.6 and _glyph(style.face, size, ligature):
                drawn = drawn.replace(letters, ligature)
        found = [space if each == " " else _glyph(style.face, size, each) for each in drawn]
        shapes = [shape for shape in found if shape]
        if len(shapes) < len(drawn) or not self._alphabet.issuperset(text):
            return self._latin(rng, medium)
        can_stack = medium == "sign" and text.isalnum() and text == text.upper()
        if can_stack and 2 < len(text) < 12 and rng.random() < 0.15:
            return _stacked(shapes, rng.uniform(0.05, 0.6) * size), text, size
        tracking = style.tracking + (rng.uniform(-0.03, 0.04) if size == _EM else 0)
        ink = _side_by_side(shapes, tracking * size)
        if medium == "sign" and len(text) > 3 and rng.random() < 0.06:
            ink = _arched(rng, ink)
        return ink, text, size

    def _draw_foreign(self, seed: int) -> Pixels:
        rng = Random(seed)
        while True:
            script: Script = rng.choices(self._others, [each.share for each in self._others])[0]
            style = display_style(rng, self._fonts, script, _EM)
            clusters = script.word(rng)[: rng.randint(1, 6) if script.square else 9]
            if style.case == "upper":
                clusters = [cluster.upper() for cluster in clusters]
            if shapes := [shape for _, shape in style.spell(clusters)]:
                if script.square and rng.random() < 0.1:
                    return _stacked(shapes, 0.1 * _EM)
                return _side_by_side(shapes, style.tracking * _EM)

    def _symbol(self, rng: Random) -> Pixels:
        kind = rng.random()
        if kind < 0.7:
            return _cropped(symbols.pictogram(rng, self._fonts, _EM))
        if kind < 0.85:
            return symbols.barcode(rng, rng.randint(40, 140), _EM)
        return symbols.square_code(rng, 2 * _EM)

    def _among_neighbours(
        self, rng: Random, ink: Pixels, size: int, medium: str
    ) -> tuple[Pixels, tuple[int, int, int, int]]:
        """The word with a margin, into which other words and rules may reach; and its box."""
        # A lone mark is outlined as if it were half an em each way.
        height, width = (max(side, size // 2) for side in ink.shape)
        margin = height // 2 + 2
        page = np.zeros((height + 2 * margin, width + 2 * margin), np.uint8)
        right, bottom = margin + width, margin + height
        _paste(page, ink, (page.shape[1] - ink.shape[1]) // 2, (len(page) - len(ink)) // 2)
        other, self._neighbour = self._neighbour, ink
        if size != _EM or len(other) < _EM // 2:
            other = ink[:, ::-1]
        above, below = (round(size * rng.uniform(0.04, 0.45)) for _ in "ab")
        before, after = (round(size * rng.uniform(0.25, 0.6)) for _ in "ab")
        for x, y in (
            (rng.randint(-20, width // 2), margin - above - len(other)),
            (rng.randint(-20, width // 2), bottom + below),
            (margin - before - other.shape[1], bottom - len(other)),
            (right + after, bottom - len(other)),
        ):
            if rng.random() < 0.3:
                _paste(page, other, x, y)
        thickness = rng.randint(1, 1 + size // 14)
        share = 0.04 if medium == "sign" else 0.1
        if rng.random() < 1.5 * share:
            page[bottom + below // 2 :][:thickness] = rng.randint(60, 255)
        if rng.random() < share:
            page[max(margin - above - thickness, 0) :][:thickness] = rng.randint(60, 255)
        if rng.random() < share:
            x = rng.choice((max(margin - above - thickness - 1, 0), right + above + 1))
            page[:, x : x + thickness] = rng.randint(60, 255)
        return page, (margin, margin, right, bottom)

    def _texture(self, rng: Random, shape: tuple[int, ...], grey: float, depth: float) -> Pixels:
        """Around `grey`, over a range of about `depth`."""
        if depth < 8:
            return np.full(shape, min(max(grey, 0), 255), np.uint8)
        if self._textures and rng.random() < 0.6:
            pattern = cv2.resize(rng.choice(self._textures), (shape[1], shape[0]))
        else:
            pattern = clouds(rng, shape, rng.choice((2, 2, 3, 5, 12, 30)))
        gain = depth / 255
        return cv2.addWeighted(pattern, gain, pattern, 0, grey - gain * cv2.mean(pattern)[0])

    def _printed(self, rng: Random, ink: Pixels, medium: str) -> Pixels:
        if medium == "screen":
            return cv2.convertScaleAbs(ink, None, -rng.uniform(0.4, 0.9), rng.uniform(230, 255))
        if rng.random() < 0.06:
            ink = dotted(ink, rng.randint(3, 4))
        elif rng.random() < 0.6:  # Toner, a ribbon or a fax: strokes swell, thin and break.
            blots = clouds(rng, ink.shape, rng.choice((6, 25, 50)))
            soft = cv2.GaussianBlur(ink, (5, 5), rng.uniform(0.6, 1.4))
            gain, mottle = rng.uniform(1.5, 5), rng.uniform(0, 0.35)
            level = rng.uniform(0.25, 0.55) * soft.max() + 128 * mottle
            ink = cv2.addWeighted(soft, gain, blots, gain * mottle, 128 - gain * level)
        paper = self._texture(rng, ink.shape, 225, rng.choice((0, 0, 30)))
        return _blend(paper, ink, self._texture(rng, ink.shape, 60, rng.choice((0, 0, 160))))

    def _sign(self, rng: Random, ink: Pixels) -> Pixels:
        shape = ink.shape
        if rng.random() < 0.22:
            ink = cv2.dilate(ink, np.ones((rng.randint(1, 3), rng.randint(2, 3)), np.uint8))
        contrast = rng.uniform(35, 200)
        fill = rng.uniform(15, 240 - contrast)
        busy = rng.choices((0, 0.5, 1, 2), (30, 35, 25, 10))[0]
        pixels = self._texture(rng, shape, fill + contrast, busy * contrast)
        effect = rng.choices(
            ("none", "outline", "shadow", "glow", "hollow", "dots", "worn"),
            (66, 10, 13, 3, 3, 2, 3),
        )[0]
        behind, step = None, rng.randint(1, 3)
        if effect == "outline":
            behind = grown(ink, step)
        elif effect == "shadow":
            moved = np.roll(ink, (rng.randint(-step, step), rng.choice((-step, step))), (0, 1))
            behind = cv2.blur(moved, (rng.randint(1, 4),) * 2)
        elif effect == "glow":
            behind = cv2.blur(ink, (4 * step + 1,) * 2)
        elif effect == "hollow":
            ink = cv2.subtract(grown(ink, rng.randint(1, 2)), ink)
        elif effect == "dots":
            ink = dotted(ink, rng.randint(3, 4))
        elif effect == "worn":
            wear = cv2.convertScaleAbs(clouds(rng, shape, rng.randint(10, 50)), None, 1.6, 50)
            ink = cv2.multiply(ink, wear, scale=1 / 255)
        if behind is not None:
            grey = fill + contrast * rng.choice((rng.uniform(0.4, 2), rng.uniform(0.4, 2), -0.6))
            if effect == "outline" and rng.random() < 0.4:  # Only the outline stands out.
                grey, fill = fill, fill + contrast * rng.uniform(0.6, 1.5)
            pixels = _blend(pixels, behind, self._texture(rng, shape, grey, 0))
        depth = contrast * rng.choice((0, 0, 0, 0.6, 1.2))
        return _blend(pixels, ink, self._texture(rng, shape, fill, depth))
