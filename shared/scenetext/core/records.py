"""What is known about one image, page or frame. docs/records.md describes the JSON form.

Hold only plain Python numbers here, rounded when they are set: a stage must see the same values
whether its record came through a pipe or straight from the stage before.
"""

from collections.abc import Iterable
from typing import Any

import msgspec

from scenetext.core.arrays import Arrays
from scenetext.core.errors import UsageError, printable

VERSION = 1

Box = tuple[int, int, int, int]
"""Left, top, right, bottom on pixel edges of the full-size image; right and bottom exclusive."""
Polygon = list[tuple[int, int]]
"""Clockwise from the text's top left."""
_SUPPLIERS = {
    "components": ("swt", "cold"),
    "words": ("group-lines", "textmap"),
    "lines": ("group-lines",),
}


class Item(msgspec.Struct, kw_only=True, omit_defaults=True):
    id: int
    box: Box
    score: float | None = None
    parents: list[int] = []
    """The items that this one was merged or split from."""
    extra: dict[str, Any] = {}
    """Fields that we do not know, to be written back as they came."""


class Component(Item, kw_only=True):
    """A connected patch of ink: a character, a part of one, or a false alarm."""

    stroke_width: float | None = None
    color: tuple[int, int, int] | None = None
    polarity: str | None = None
    """`dark` or `light`, against its background."""
    word: int | None = None
    """The proposed word inside which it was sought."""
    recovered_from: int | None = None
    """The character by whose colour `cct` found it, and to whose line it belongs."""


class Outlined(Item, kw_only=True):
    polygon: Polygon
    angle: float
    """Degrees, counter-clockwise as seen."""
    text: str | None = None
    text_score: float | None = None
    """How sure the reader is of `text`; `score` stays the detector's."""
    track: int | None = None


class Word(Outlined, kw_only=True):
    components: list[int] = []
    right_to_left: bool = False
    """Whether its script reads from the right, as Arabic and Hebrew do."""


class Line(Outlined, kw_only=True):
    words: list[int] = []


def mean_score(items: Iterable[Item]) -> float | None:
    scores = [item.score for item in items if item.score is not None]
    return round(sum(scores) / len(scores), 3) if scores else None


class Record(msgspec.Struct, kw_only=True):
    version: int = VERSION
    recipe: str
    image: str
    width: int = 0
    height: int = 0
    page: int | None = None
    frame: int | None = None
    pts: int | None = None
    time: float | None = None
    error: str | None = None
    source: dict[str, Any] = {}
    """How the first stage decoded the image, and its fingerprint."""
    stages: list[dict[str, Any]] = []
    components: list[Component] = []
    words: list[Word] = []
    lines: list[Line] = []
    doubtful: list[Word] = []
    """Words that scored too little to keep. `read-words` lets in those that it can read."""
    next_id: int = 0
    arrays: Arrays = msgspec.field(default_factory=Arrays)
    extra: dict[str, Any] = {}

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    @property
    def label(self) -> str:
        """The image with its page or frame, for messages."""
        if self.frame is not None:
            return f"{self.image} (frame {self.frame})"
        return self.image if self.page is None else f"{self.image} (page {self.page})"

    def fail(self, message: str) -> None:
        """Become an error record. Half-finished results go, lest they be taken for whole ones."""
        self.error = printable(message)
        self.clear()

    def clear(self) -> None:
        self.components, self.words, self.lines, self.doubtful = [], [], [], []
        self.arrays.clear()

    def has_run(self, stage: str) -> bool:
        return any(entry["name"] == stage for entry in self.stages)

    def last_run(self, *stages: str) -> str | None:
        """Whichever of these stages ran last."""
        return next((e["name"] for e in reversed(self.stages) if e["name"] in stages), None)

    def has_been_read(self) -> bool:
        """Whether a word without `text` is one that could not be read."""
        return self.has_run("read-words") or any(i.text for i in (*self.words, *self.lines))

    def require(self, items: str) -> None:
        """Refuse a record from too early in a pipe to have `components`, `words` or `lines`."""
        suppliers = _SUPPLIERS[items]
        has_only_others = (self.components or self.words) and not getattr(self, items)
        if has_only_others and self.stages and not any(map(self.has_run, suppliers)):
            stages = " or ".join(f"`{name}`" for name in suppliers)
            raise UsageError(f"{self.label}: has no {items} yet; run {stages} first")

    def works_by_words(self) -> bool:
        """Whether stages start from its words, even if none was found. `cold` discards them."""
        return bool(self.words) or self.last_run("textmap", "cold") == "textmap"

    def keep_components(self, components: Iterable[Component]) -> None:
        """Replace the components, and take those that are gone out of their words."""
        self.components = list(components)
        kept = {component.id for component in self.components}
        for word in self.words:
            word.components = [member for member in word.components if member in kept]
