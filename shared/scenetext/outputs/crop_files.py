"""A folder of crops, and its index."""

import csv
import logging
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Item, Record
from scenetext.core.text import path_cell
from scenetext.io.partial_files import whole_file
from scenetext.io.sources import file_of
from scenetext.outputs.folder import OutputFolder
from scenetext.outputs.saving import write

INDEX = "index.csv"
COLUMNS = ["file", "image", "page", "frame", "time", "id", "left", "top", "right", "bottom"]
Crops = list[tuple[Item, bytes | memoryview]]
log = logging.getLogger(__name__)


def save_crops(
    results: Iterable[tuple[Record, Crops | None]], folder: OutputFolder, root: Path
) -> None:
    """Write the crops. The index keeps the rows of other images that were cropped here before."""
    index = folder.path / INDEX
    next(_earlier_rows(index), None)  # Refuse another's index.csv before any work is done.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as rows:
        for record, crops in results:
            if crops is not None:
                try:
                    _save(record, crops, folder, file_of(record, root), rows)
                except InputError as error:
                    log.error("%s", error)
        rows.seek(0)
        with folder.lock(), whole_file(index) as partial:
            _write_index(partial, folder, rows)


def _write_index(path: Path, folder: OutputFolder, rows: IO[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for row in _earlier_rows(folder.path / INDEX):
            earlier = folder.path / row[0]
            if earlier.exists() and not folder.has_given(earlier.name):
                writer.writerow(row)
        shutil.copyfileobj(rows, file)


def _save(record: Record, crops: Crops, folder: OutputFolder, source: Path, rows: IO[str]) -> None:
    for number, (item, content) in enumerate(crops, start=1):
        path = folder.file(record, source, _ending(number))
        write(path, content)
        place = (path_cell(record.image), record.page, record.frame, record.time)
        row = (path_cell(path.name), *place, item.id, *item.box)
        csv.writer(rows, lineterminator="\n").writerow(row)
    surplus = len(crops) + 1
    while folder.withdraw(record, source, _ending(surplus)):
        surplus += 1


def _ending(number: int) -> str:
    return f"_{number:04d}.png"


def _earlier_rows(index: Path) -> Iterator[list[str]]:
    if index.exists():
        with index.open(encoding="utf-8", errors="replace", newline="") as file:
            rows = csv.reader(file)
            if next(rows, None) != COLUMNS:
                raise UsageError(f"{index}: is not an index of crops; choose another folder")
            yield from filter(None, rows)
