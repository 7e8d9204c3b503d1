"""The table that `scenetext export` writes, read back, perhaps from a spreadsheet."""

import csv
from collections.abc import Iterator

from scenetext.core.errors import InputError
from scenetext.core.text import csv_cell
from scenetext.formats.files import File
from scenetext.formats.truth import Entry, Region, Truth, labelled_region, rectangle

_SIDES = ("left", "top", "right", "bottom")


def read_csv(file: File, lines: list[str]) -> list[Entry] | None:
    """An entry for each image with a row; None if no header names `image` and a box's sides."""
    for number, line in enumerate(lines):
        for delimiter in ",;\t":
            header = [cell.strip(' "').lower() for cell in line.split(delimiter)]
            if {"image", *_SIDES}.issubset(header):
                return _entries(file, _rows(file, lines, number + 1, header, delimiter))
    return None


def _rows(
    file: File, lines: list[str], start: int, header: list[str], delimiter: str
) -> Iterator[tuple[str, dict[str, str]]]:
    body = (f"{line}\n" for line in lines[start:])
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            row = {name: cell.strip() for name, cell in zip(header, cells, strict=False)}
            if any(row.values()):
                yield f"{file}:{start + reader.line_num}", row
    except csv.Error as error:
        raise InputError(f"{file}:{start + reader.line_num}: {error}") from error


def _entries(file: File, rows: Iterator[tuple[str, dict[str, str]]]) -> list[Entry]:
    entries: dict[tuple[str, int | None, int | None], Entry] = {}
    for place, row in rows:
        try:
            frame, page = (
                int(row[name].removesuffix(".0")) if row.get(name) else None
                for name in ("frame", "page")
            )
            region = _region(place, row)
        except ValueError as error:
            raise InputError(f"{place}: a frame, page or side is not a number: {error}") from error
        image = row.get("image")
        if not image:
            raise InputError(f"{place}: the row names no image")
        truth = Truth(level="lines" if row.get("level") == "line" else "words")
        entry = Entry(image, truth, place, file.path.parent, frame, page)
        entries.setdefault((image, frame, page), entry).truth.regions.append(region)
    return list(entries.values())


def _region(place: str, row: dict[str, str]) -> Region:
    box = rectangle(*(float(row.get(side, "")) for side in _SIDES))
    corners = row.get("polygon", "").split() or box
    return labelled_region(place, corners, _as_typed(row.get("text", "")))


def _as_typed(cell: str) -> str:
    """Less the apostrophe that keeps a spreadsheet from taking the cell for a formula."""
    return cell[1:] if csv_cell(cell[1:]) == cell else cell
