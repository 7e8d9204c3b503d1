"""The installed fonts, sorted by the scripts that they cover, and their glyphs as arrays."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, features

from scenetext.synth.scripts import LATIN, SCRIPTS, Script

# A font file, or None for the one inside Pillow.
Face = Path | None

SYSTEM_FOLDERS = (
    Path("/usr/share/fonts"),
    Path("/usr/local/share/fonts"),
    Path("/System/Library/Fonts"),
    Path("C:/Windows/Fonts"),
)
# These put pictures or other alphabets where letters should be, so their labels would be wrong.
_NOT_LETTERS = re.compile(
    r"symbol|ding|D050000L|awesome|emoji|music|math|TSCu|^TAMu|DSEG|keycaps", re.I
)
_HEAVY = re.compile(r"bold|black|heavy|medium|demi", re.I)
_FAINT = re.compile(r"thin|light|italic|oblique", re.I)
_PLAIN = re.compile(
    r"^(Noto|Liberation|Roboto|DejaVu|Nimbus|OpenSans|PT|Lohit|NanumGothic"
    r"|Carlito|Caladea|Inter|Lato|Free|Cantarell|EBGaramond|cmun|C059|P052)"
)
# Arrows, technical signs, shapes, dingbats, transport signs, and the start of Font Awesome's icons.
_PICTOGRAMS = (
    (0x2190, 0x219A),
    (0x23CE, 0x23FB),
    (0x25A0, 0x25C8),
    (0x2600, 0x2776),
    (0x1F680, 0x1F6C0),
    (0xF000, 0xF031),
)
_UNASSIGNED = "\U0010fffd"


@dataclass(frozen=True)
class Glyph:
    """A cluster's ink, cropped, and where it lies from the pen's place on the baseline."""

    ink: NDArray[np.uint8]
    left: int
    top: int
    advance: float


@lru_cache(maxsize=64)
def _font(face: Face, size: int, shaped: bool) -> ImageFont.FreeTypeFont:
    if face is None:
        bundled = ImageFont.load_default(size)
        assert isinstance(bundled, ImageFont.FreeTypeFont)
        return bundled
    engine = ImageFont.Layout.RAQM if shaped else ImageFont.Layout.BASIC
    return ImageFont.FreeTypeFont(face, size, layout_engine=engine)


@lru_cache(maxsize=8192)
def glyph(face: Face, size: int, cluster: str, embolden: int = 0) -> Glyph | None:
    """Draw one cluster at `size` pixels to the em, thickened by `embolden`. None if it is blank."""
    font = _font(face, size, len(cluster) > 1)
    length = font.getlength(cluster)
    # Measuring the ink first costs as much as drawing it, so leave ample room instead.
    sheet = Image.new("L", (int(length) + 2 * size, 3 * size))
    ImageDraw.Draw(sheet).text((size, 2 * size), cluster, 255, font, "ls")
    if (box := sheet.getbbox()) is None:
        return None
    ink = np.asarray(sheet.crop((box[0], box[1], box[2] + embolden, box[3] + embolden)))
    if embolden:
        brush = np.ones((embolden + 1,) * 2, np.uint8)
        ink = cv2.dilate(ink, brush, anchor=(embolden, embolden))
    return Glyph(ink, box[0] - size, box[1] - 2 * size, length + embolden)


@lru_cache(maxsize=65536)
def _thumbprint(face: Face, character: str) -> bytes:
    return bytes(_font(face, 12, False).getmask(character))


@lru_cache(maxsize=8192)
def covers(face: Face, text: str) -> bool:
    """Whether each character has ink of its own, and not the font's missing-glyph box."""
    missing = (b"", _thumbprint(face, _UNASSIGNED))
    return all(_thumbprint(face, character) not in missing for character in text)


def advance(face: Face, character: str) -> float:
    """How far the pen moves, in ems."""
    return _font(face, 100, False).getlength(character) / 100


class Fonts:
    """The fonts under some folders. With none for Latin, Pillow's own stands in."""

    def __init__(self, folders: Sequence[Path] = SYSTEM_FOLDERS) -> None:
        files = sorted(
            path
            for folder in folders
            for path in folder.rglob("*")
            if path.suffix.lower() in (".ttf", ".otf", ".ttc") and not path.is_symlink()
        )
        scripts = [script for script in SCRIPTS if features.check("raqm") or not script.joined]
        self.faces: dict[str, list[Face]] = {}
        self.pictograms: list[tuple[Face, str]] = []
        self.monospaced: list[Face] = []
        self.seven_segment: list[Face] = [path for path in files if path.name.startswith("DSEG7")]
        for path in files:
            try:
                self._enrol(path, scripts)
            except OSError:  # A bitmap-only or damaged font: the others will do.
                continue
        self.faces.setdefault(LATIN.name, [None])
        self.scripts = [script for script in scripts if script.name in self.faces]
        self._weights = {name: _weights(faces) for name, faces in self.faces.items()}

    def _enrol(self, path: Path, scripts: Sequence[Script]) -> None:
        has_letters = not _NOT_LETTERS.search(path.name)
        if not has_letters or covers(path, "☎✈"):
            marks = (chr(code) for span in _PICTOGRAMS for code in range(*span))
            self.pictograms += [(path, mark) for mark in marks if covers(path, mark)]
        if not has_letters:
            return
        for script in scripts:
            if covers(path, script.probe):
                self.faces.setdefault(script.name, []).append(path)
        if covers(path, LATIN.probe + "{|") and advance(path, "i") == advance(path, "W"):
            self.monospaced.append(path)

    def pick_script(self, rng: Random) -> Script:
        return rng.choices(self.scripts, [script.share for script in self.scripts])[0]

    def pick_monospaced(self, rng: Random) -> Face:
        faces = self.monospaced or self.faces[LATIN.name]
        return max(rng.choices(faces, _weights(faces), k=3), key=partial(_suits_prose, rng))

    def pick_face(self, rng: Random, script: Script, *, plain: bool = False) -> Face:
        """A font for the script; if `plain`, most likely one made for running text."""
        for _ in range(30):
            face = rng.choices(self.faces[script.name], self._weights[script.name])[0]
            if not plain or (face and _PLAIN.match(face.name) and _suits_prose(rng, face)):
                break
        return face


def _suits_prose(rng: Random, face: Face) -> bool:
    """Running text is only now and then bold or slanted."""
    name = face.name if face else ""
    return not (_HEAVY.search(name) or _FAINT.search(name)) or rng.random() < 0.2


def _weights(faces: Sequence[Face]) -> list[float]:
    """Favour the heavy faces that signs use, and keep large families from crowding out small."""
    paths = [face or Path() for face in faces]
    siblings = Counter(path.parent for path in paths)
    return [
        siblings[path.parent] ** -0.55
        * (2 if _HEAVY.search(path.name) else 1)
        * (0.3 if _FAINT.search(path.name) else 1)
        * (2.5 if _PLAIN.match(path.name) else 1)
        for path in paths
    ]
