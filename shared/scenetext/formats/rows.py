"""Text files with one region a row: ICDAR 2013 and 2015, polygons, MSRA-TD500 and characters.

Nothing in a row says where its numbers end and its text begins: `1,888` after four corners may be
a price or a fifth corner. So the layout is settled once, from all the files of a set.
"""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from scenetext.core.errors import InputError
from scenetext.formats.truth import DONT_CARE, Region, Truth, labelled_region, rectangle

_PADDING = ",;\t "
_FIRST_SEPARATOR = re.compile(r'[-+\d."]+(?:,[\d"]+)? *([;\t])|[-+\d."]+ *(,)')
_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+([^,\d]|$)")
_ROUND_THOUSANDS = re.compile(r"\d{1,3},0\d\d,\d{3}")

_SCRIPT = re.compile(
    '"?(?:Arabic|Bangla|Chinese|English|French|German|Hindi|Italian|Japanese|Korean|Latin|Mixed'
    r'|None|Symbols|null)"?\s*[,;\t]\s*'
)


def _field(separator: str, point: str) -> re.Pattern[str]:
    number = rf"[-+]?(?:\d+(?:[{point}]\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?"
    return re.compile(rf'("?) *({number}) *?\1(?:{separator}|$)')


# By a row's first separator. Only `;` and tab leave the comma free to be a decimal point.
_FIELDS = {
    ",": _field(r'\s*,\s*|\s+(?=")', "."),
    " ": _field(r",\s*|\s+,\s+|\s+", "."),
    ";": _field(r"\s*;\s*", ".,"),
    "\t": _field(r"\s+", ".,"),
}


class Layout(Enum):
    """Each value is how a message describes the row that was expected."""

    BOXES = "left, top, right, bottom, then any text"
    QUADS = "x and y of four corners, then any text"
    POLYGONS = "x and y of three or more corners, then any text (quoted, if it starts like 7,a)"
    BARE_POLYGONS = "x and y of three or more corners"
    TURNED_BOXES = "index, difficult (0 or 1), x, y, width, height, radians"
    CHARACTERS = "red, green, blue, centre x and y, left, top, right, bottom, then the character"


@dataclass(slots=True)
class LabelRow:
    """A line and the numbers that it starts with, of which the last few may belong to its text."""

    place: str
    line: str
    numbers: list[float]
    starts: list[int]
    separator: str
    padding: str = ""

    def text_after(self, count: int) -> str:
        return self.line[self.starts[count] :].rstrip(self.padding)

    @property
    def tail(self) -> str:
        """What follows all the numbers, less the empty cells that spreadsheets add."""
        return self.text_after(len(self.numbers)).strip(_PADDING)

    def refuse(self, layout: Layout) -> InputError:
        return InputError(f"{self.place}: expected {layout.value}; found {self.line[:80]!r}")


def split_rows(file: str, lines: list[str]) -> Iterator[LabelRow]:
    """The rows that are not blank."""
    rows = (_split_row(f"{file}:{number}", line) for number, line in enumerate(lines, start=1))
    return (row for row in rows if row.line)


def mark_padding(files: list[list[LabelRow]]) -> None:
    """A last `,` or `;` is text, unless the whole set has empty cells at the ends of its rows."""
    if all(map(_is_padded, files)):
        for row in (row for rows in files if len(rows) > 1 for row in rows):
            row.padding = row.separator


def skip_scripts(rows: list[LabelRow]) -> None:
    """ICDAR MLT names the script before every text."""
    scripts = [_SCRIPT.match(row.line, row.starts[-1]) for row in rows]
    if all(scripts) and any(_SCRIPT.match(row.tail) for row in rows):
        for row, script in zip(rows, filter(None, scripts), strict=True):
            row.starts[-1] = script.end()


def settle_layout(rows: list[LabelRow]) -> Layout:
    """What the rows of a whole set hold. A few damaged rows do not change the answer."""
    if 2 * sum(_is_turned_box(row) for row in rows) > len(rows):
        return Layout.TURNED_BOXES
    sizes = [_evident_size(row) for row in rows]
    if 2 * sum(size <= 4 for size in sizes) > len(rows):
        return Layout.BOXES
    if any(row.tail or len(row.numbers) % 2 for row in rows):
        return Layout.POLYGONS if max(sizes) > 8 else Layout.QUADS
    return Layout.BARE_POLYGONS if max(sizes, default=0) > 8 else Layout.QUADS


def read_regions(rows: list[LabelRow], layout: Layout) -> Truth:
    """One file's rows as truth."""
    if layout is Layout.TURNED_BOXES:
        return Truth([_turned_box(row) for row in rows], level="lines")
    if layout is Layout.BOXES:
        return Truth([_box(row) for row in rows])
    regions = (_polygon(row, layout) for row in rows)
    # Total-Text marks some unreadable specks with a single point, which covers nothing.
    return Truth([region for region in regions if len(region.polygon) >= 3])


def holds_characters(rows: list[LabelRow], *, named_so: bool) -> bool:
    """Whether rows have a colour, a centre, a box around that centre, and a character."""
    cared = (_split_row(row.place, row.line.removeprefix("#")) for row in rows)
    fitting = sum(map(_is_character, cared))
    if named_so:
        return fitting > 0 or not rows
    return 2 * fitting > len(rows)


def read_characters(file: str, lines: list[str]) -> list[Region]:
    """ICDAR 2013 character rows. A leading `#` means don't care, and a blank row ends a word."""
    characters: list[Region] = []
    word = 0
    for number, line in enumerate(lines, start=1):
        row = _split_row(f"{file}:{number}", line.lstrip().removeprefix("#"))
        if not row.line:
            if characters and characters[-1].word == word:
                word += 1
            continue
        if len(row.numbers) < 9 or not all(0 <= value <= 255 for value in row.numbers[:3]):
            raise row.refuse(Layout.CHARACTERS)
        red, green, blue = (int(value) for value in row.numbers[:3])
        ignore = line.lstrip().startswith("#")
        region = _inclusive_box(row, start=5)
        characters.append(replace(region, ignore=ignore, color=(red, green, blue), word=word))
    return characters


def _split_row(place: str, line: str) -> LabelRow:
    line = line.strip() if line.strip(_PADDING) else ""
    first = _FIRST_SEPARATOR.match(line)
    separator = first[1] or first[2] if first else " "
    field = _FIELDS[separator]
    # A number in quotes is text, unless the row quotes every field.
    quote = '"' if line.startswith('"') else ""
    numbers, starts = [], [0]
    while (match := field.match(line, starts[-1])) and match[1] == quote:
        numbers.append(float(match[2].replace(",", ".")))
        starts.append(match.end())
    return LabelRow(place, line, numbers, starts, separator)


def _is_padded(rows: list[LabelRow]) -> bool:
    """A spreadsheet pads rows to one width, and a script may end every cell with a separator."""
    widths = {row.line.count(row.separator) for row in rows}
    return len(widths) <= 1 or all(row.line.endswith(row.separator) for row in rows)


def _evident_size(row: LabelRow) -> int:
    """How many of a row's numbers are surely coordinates, and not a figure such as 1,234,567."""
    size = len(row.numbers) // 2 * 2
    if size == 10 and (_THOUSANDS.match(row.text_after(8)) or _fifth_corner_strays(row)):
        return 8
    return size


def _fifth_corner_strays(row: LabelRow) -> bool:
    corners = np.reshape(row.numbers[:10], (5, 2))
    extent = np.ptp(corners[:4], axis=0).max()
    return bool(np.ptp(corners, axis=0).max() > 2 * extent)


def _is_turned_box(row: LabelRow) -> bool:
    return len(row.numbers) == 7 and row.numbers[1] in (0, 1) and not row.tail


def _is_character(row: LabelRow) -> bool:
    if len(row.numbers) < 9 or not row.text_after(9) or max(row.numbers[:3]) > 255:
        return False
    x, y, left, top, right, bottom = row.numbers[3:9]
    return left <= x <= right and top <= y <= bottom


def _turned_box(row: LabelRow) -> Region:
    if not _is_turned_box(row) or min(row.numbers[4:6]) < 0:
        raise row.refuse(Layout.TURNED_BOXES)
    _, difficult, x, y, width, height, radians = row.numbers
    cos, sin = math.cos(radians), math.sin(radians)
    corners = rectangle(-width / 2, -height / 2, width / 2, height / 2)
    turned = corners @ np.array([[cos, sin], [-sin, cos]]) + (x + width / 2, y + height / 2)
    return labelled_region(row.place, turned, None, ignore=difficult == 1)


def _box(row: LabelRow) -> Region:
    if len(row.numbers) >= 8:
        return _polygon(row, settle_layout([row]))
    if len(row.numbers) < 4:
        raise row.refuse(Layout.BOXES)
    return _inclusive_box(row, start=0)


def _inclusive_box(row: LabelRow, start: int) -> Region:
    left, top, right, bottom = row.numbers[start : start + 4]
    if right < left or bottom < top:
        raise InputError(f"{row.place}: right is less than left, or bottom less than top")
    corners = rectangle(left, top, right + 1, bottom + 1)
    return labelled_region(row.place, corners, _text(row, start + 4))


def _polygon(row: LabelRow, layout: Layout) -> Region:
    count = len(row.numbers)
    size = 8 if layout is Layout.QUADS else count // 2 * 2
    if layout is Layout.POLYGONS and count > 8 and row.line[-1].isdigit() and not row.tail:
        size = (count - 1) // 2 * 2  # The text is itself a number.
        if size > 8 and _ROUND_THOUSANDS.fullmatch(row.text_after(size - 2)):
            size -= 2
    if count < max(size, 2 if row.tail == DONT_CARE else 6):
        raise row.refuse(layout)
    lost_a_number = size < count and row.tail and not _THOUSANDS.match(row.text_after(size))
    if lost_a_number and layout is Layout.POLYGONS:
        raise row.refuse(layout)
    return labelled_region(row.place, row.numbers[:size], _text(row, size), min_corners=1)


def _text(row: LabelRow, count: int) -> str:
    """The rest of the row, less its quotes. ICDAR escapes inner ones, spreadsheets double them."""
    text = row.text_after(count)
    if text.startswith('" ""'):
        # A spreadsheet took the quotes of ICDAR's `, "text"` for letters, and split it at commas.
        cells = next(csv.reader([text.rstrip(_PADDING)], delimiter=row.separator))
        text = ",".join(cells).lstrip()
    bare = text.rstrip(_PADDING)
    if len(bare) >= 2 and bare[0] == bare[-1] == '"':
        return re.sub(r'\\(["\\])|"(")', lambda match: match[1] or match[2], bare[1:-1])
    return bare if bare == DONT_CARE else text
