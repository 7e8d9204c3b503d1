"""A folder of crops, and its index, which names only files that are there as it describes them."""

import csv
import logging
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import count, takewhile
from pathlib import Path
from typing import IO

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Item, Record
from scenetext.core.text import path_cell
from scenetext.io.output import open_text, write_csv_row, write_output
from scenetext.io.output_folder import OutputFolder
from scenetext.io.sources import file_of

INDEX = "index.csv"
COLUMNS = ["file", "image", "page", "frame", "time", "id", "left", "top", "right", "bottom"]
Crops = list[tuple[Item, bytes | memoryview]]
log = logging.getLogger(__name__)


def save_crops(
    results: Iterable[tuple[Record, Crops | None]], folder: OutputFolder, root: Path
) -> None:
    """Write the crops. The index keeps the rows of other images that were cropped here before."""
    next(_rows_of(folder.path / INDEX), None)  # Refuse another's index.csv before any work is done.
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as rows,
        tempfile.TemporaryFile() as replacements,
    ):
        update = _Update(folder, rows, replacements)
        for record, crops in results:
            if crops is not None:
                try:
                    update.add(record, crops, file_of(record, root))
                except InputError as error:
                    log.error("%s", error)
        with folder.lock():
            update.commit()


class _Update:
    """New files are written at once. Those of an earlier run change only when this one is done."""

    def __init__(self, folder: OutputFolder, rows: IO[str], replacements: IO[bytes]) -> None:
        self._folder, self._rows, self._replacements = folder, rows, replacements
        self._replaced: list[tuple[Path, int]] = []
        self._surplus: set[str] = set()

    def add(self, record: Record, crops: Crops, source: Path) -> None:
        paths = self._folder.files(record, source, [_ending(n + 1) for n in range(len(crops))])
        for path, (item, content) in zip(paths, crops, strict=True):
            if path.exists():
                self._replaced.append((path, self._replacements.write(content)))
            else:
                write_output(path, content)
            place = (path_cell(record.image), record.page, record.frame, record.time)
            write_csv_row(self._rows, (path_cell(path.name), *place, item.id, *item.box))
        later = (self._folder.earlier(record, source, _ending(n)) for n in count(len(crops) + 1))
        self._surplus.update(filter(None, takewhile(bool, later)))

    def commit(self) -> None:
        if self._replaced or self._surplus:
            self._write_index(with_new_rows=False)
        self._replacements.seek(0)
        for path, size in self._replaced:
            write_output(path, self._replacements.read(size))
        for name in self._surplus:
            if not self._folder.has_given(name):
                self._folder.remove(name)
        self._write_index(with_new_rows=True)

    def _write_index(self, *, with_new_rows: bool) -> None:
        folder = self._folder
        with open_text(folder.path / INDEX) as file:
            write_csv_row(file, COLUMNS)
            for row in _rows_of(folder.path / INDEX):
                earlier = folder.path / row[0]
                is_outdated = earlier.name in self._surplus or folder.has_given(earlier.name)
                if earlier.exists() and not is_outdated:
                    write_csv_row(file, row)
            if with_new_rows:
                self._rows.seek(0)
                shutil.copyfileobj(self._rows, file)


def _ending(number: int) -> str:
    return f"_{number:04d}.png"


def _rows_of(index: Path) -> Iterator[list[str]]:
    if index.exists():
        with index.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = csv.reader(file)
            if next(rows, None) != COLUMNS:
                raise UsageError(f"{index}: is not an index of crops; choose another folder")
            yield from filter(None, rows)
